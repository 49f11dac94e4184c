#include "libperf/report.h"

static _Atomic libperf_print_fn_t libperf_print_hook;

void libperf_init(libperf_print_fn_t print)
{
	libperf_print_hook = print;
}

void libperf_tell(enum libperf_print_level level, const char *format, ...)
{
	libperf_print_fn_t print = libperf_print_hook;
	if (!print)
		return;
	int saved = errno;
	va_list args;
	va_start(args, format);
	print(level, format, args);
	va_end(args);
	errno = saved;
}
