/*
 * perfwick's implementation of the libperf API: what all of its headers share.
 *
 * Use an evsel or an evlist, with all that belongs to it, from one thread at a time. CPU maps and thread maps
 * may be shared. A call that returns an error code also sets errno.
 */
#ifndef PERFWICK_PERF_CORE_H
#define PERFWICK_PERF_CORE_H

#include <stdarg.h>

#ifndef LIBPERF_API
#define LIBPERF_API extern __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* From the gravest to the most talkative. */
enum libperf_print_level {
	LIBPERF_ERR,
	LIBPERF_WARN,
	LIBPERF_INFO,
	LIBPERF_DEBUG,
	LIBPERF_DEBUG2,
	LIBPERF_DEBUG3
};

/* Gets a whole line, in the form that vprintf takes. Its result is not used. */
typedef int (*libperf_print_fn_t)(enum libperf_print_level level, const char *format, va_list args);

/* Says where the library's messages go, for the whole process. Until then, or with NULL, they are dropped. */
LIBPERF_API void libperf_init(libperf_print_fn_t print);

#ifdef __cplusplus
}
#endif

#endif
