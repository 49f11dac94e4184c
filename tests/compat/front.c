/*
 * The `perf` that perf's shell tests find on PATH. They take their workloads from `perf test`, so it is
 * linked with those. Every other command goes to the program at $PERF_UNDER_TEST.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct workload {
	const char *name;
	int (*run)(int count, char **words);
};

static int run_workload(const char *name, int count, char **words)
{
	char symbol[128];
	snprintf(symbol, sizeof(symbol), "workload__%s", name);
	const struct workload *workload = dlsym(RTLD_DEFAULT, symbol);
	if (workload)
		return workload->run(count, words);
	fprintf(stderr, "there is no workload called %s\n", name);
	return EXIT_FAILURE;
}

/* The tests look for their workloads' names in what perf's test of its own symbols prints. */
static void list_own_symbols(void)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/exe", getpid());
	char *own = realpath(path, NULL);
	if (own)
		execlp("nm", "nm", own, NULL);
}

int main(int argc, char **argv)
{
	const char *program = getenv("PERF_UNDER_TEST");
	if (argc > 3 && !strcmp(argv[1], "test") && !strcmp(argv[2], "-w"))
		return run_workload(argv[3], argc - 4, argv + 4);
	if (argc > 2 && !strcmp(argv[1], "test") && !strcmp(argv[argc - 1], "Symbols"))
		list_own_symbols();
	else if (program)
		execv(program, argv);
	perror("perf");
	return EXIT_FAILURE;
}
