/*
 * What all of libperfwick shares. These rules hold wherever a declaration does not say otherwise.
 *
 * Errors. A call that can fail returns NULL on success, or else an error that the caller frees. It then sets
 * its `out` parameter, if that is a pointer, to NULL.
 *
 * Handles. The caller owns a handle until it gives it to its _free call, which accepts NULL. One thread at a
 * time may use a handle, and any thread may be that one. Different handles share nothing. After fork, the
 * child may only free its parent's handles, which does the parent no harm.
 *
 * Structs that the caller fills in start with `size`. Zero the struct and set that to its sizeof. A zero
 * field means the default, and NULL options mean all defaults. Fields are only ever added at the end: those
 * that an older program lacks get their defaults, and an older library refuses fields and flags that it does
 * not know unless they are zero. The library copies what it keeps, strings included.
 *
 * Structs that the library fills in are read-only and grow at the end too, so lists of them are arrays of
 * pointers. Their `size` tells a program that may meet an older library which fields there are. Their
 * strings are never NULL, and hold no control characters.
 *
 * The library never prints, exits, reads the environment or installs a signal handler. Its descriptors are
 * closed on exec, and its threads block every signal but those of their own faults.
 */
#ifndef PERFWICK_COMMON_H
#define PERFWICK_COMMON_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define WICK_API __attribute__((visibility("default")))
#define WICK_MUST_CHECK __attribute__((warn_unused_result))
#else
#define WICK_API
#define WICK_MUST_CHECK
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the library that is loaded, such as "0.1.0". The string is static. Any thread may ask. */
WICK_API const char *wick_version(void);

/* It does not depend on the handle that it came from, and never changes. */
struct wick_error;

/* One line for people, which names the file and the cause; "" for NULL. It lives as long as the error. */
WICK_API const char *wick_error_message(const struct wick_error *error);
/*
 * For a mistake in a list of events, two lines that each end with a newline: the text, and a caret under the
 * place. Otherwise "". It lives as long as the error.
 */
WICK_API const char *wick_error_excerpt(const struct wick_error *error);
/* The errno behind the error, or 0. NULL where it may not be, or an impossible struct, gives EINVAL. */
WICK_API int wick_error_code(const struct wick_error *error);
/* Accepts NULL. */
WICK_API void wick_error_free(struct wick_error *error);

/*
 * Hears what the command would say on standard error without failing, such as that samples were lost. It is
 * called only from within a call on the handle, on that call's thread, and must not use the handle or throw.
 * The line has no newline, and lives until the hook returns.
 */
typedef void wick_notice_hook(void *context, const char *line);

/* What the samples of an event carry, beyond their time, period, thread and instruction. */
enum wick_event_flags {
	WICK_EVENT_STACK = 1 << 0,
	WICK_EVENT_CPU = 1 << 1,
	WICK_EVENT_DATA_ADDRESS = 1 << 2
};

/* How far a recording can be trusted. In a flawless one, all but `samples` are 0. */
struct wick_health {
	size_t size;
	uint64_t samples;
	uint64_t lost_samples;	  /* taken, but dropped while recording or of an undeclared event */
	uint64_t throttles;	  /* how often the kernel paused sampling because it cost too much */
	uint64_t cut_stacks;	  /* that lack outer callers for want of room, or of a deferred record */
	uint64_t broken_stacks;	  /* that end in code which cannot be unwound */
	uint64_t unnamed_samples; /* whose innermost frame has no name; only a reader finds that out */
};

#ifdef __cplusplus
}
#endif

#endif
