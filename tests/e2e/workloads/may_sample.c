/* may_sample user|kernel|hardware|deferred: succeeds if the kernel lets this process sample itself so. */
#include <linux/perf_event.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	/* Event 0 is cycles for one type and cpu-clock for the other. */
	struct perf_event_attr attr = {
		.type = strcmp(argv[1], "hardware") == 0 ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1000000,
		.exclude_kernel = strcmp(argv[1], "kernel") != 0,
	};
	/* Older headers have no name for defer_callchain, which is bit 38 of the word after read_format. */
	if (!strcmp(argv[1], "deferred"))
		((unsigned char *)&attr)[offsetof(struct perf_event_attr, read_format) + 8 + 38 / 8] |=
			__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x80 >> 38 % 8 : 1 << 38 % 8;
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
}
