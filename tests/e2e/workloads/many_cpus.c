/* Preloaded, it tells a program that it may use as many CPUs as the variable CPUS says. */
#include <sched.h>
#include <stdlib.h>

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
	(void)pid;
	const char *count = getenv("CPUS");
	CPU_ZERO_S(cpusetsize, cpuset);
	for (size_t cpu = count ? strtoul(count, NULL, 10) : 1; cpu--;)
		CPU_SET_S(cpu, cpusetsize, cpuset);
	return 0;
}
