/* may_sample user|kernel|hardware: succeeds if the kernel lets this process sample that much of itself. */
#include <linux/perf_event.h>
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
	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
}
