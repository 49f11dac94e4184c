/*
 * Calls through generated code as Python 3.12 does with -X perf: each of its functions has a copy of one
 * trampoline, which keeps no frame pointer. With -DFRAMED it keeps one, as from 3.13 on. Page faults are its
 * work, or with an argument the calls themselves.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGES = 300,
	PAGE = 4096,
	SLOT = 16
};

typedef int evaluator(int depth);
typedef int trampoline(int depth, void *second, void *third, evaluator *evaluate);

static char *code, *pages;
static size_t faults = PAGES;

static __attribute__((noinline)) int evaluate(int depth)
{
	if (depth < 2)
		return 1 + ((trampoline *)(code + (size_t)depth * SLOT))(depth + 1, NULL, NULL, evaluate);
	for (size_t i = 0; i < faults; i++)
		((volatile char *)pages)[i * PAGE] = 1;
	return 0;
}

int main(int argc, char **argv)
{
#ifdef FRAMED
	/* push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret */
	static const unsigned char body[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd1, 0x5d, 0xc3 };
#else
	/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
	static const unsigned char body[] = { 0x48, 0x83, 0xec, 8, 0xff, 0xd1, 0x48, 0x83, 0xc4, 8, 0xc3 };
#endif
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
	pages = mmap(NULL, sizeof(char[PAGES][PAGE]), PROT_READ | PROT_WRITE, flags, -1, 0);
	char path[40];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = code == MAP_FAILED || pages == MAP_FAILED ? NULL : fopen(path, "w");
	if (!map)
		return 1;
	for (size_t i = 0; i < 2; i++) {
		memcpy(code + i * SLOT, body, sizeof(body));
		fprintf(map, "%lx %x py::%s\n", (unsigned long)(code + i * SLOT), SLOT,
			i ? "inner" : "outer");
	}
	faults = argc > 1 ? 0 : faults;
	int failed = fclose(map);
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds; rounds--)
		failed |= evaluate(0) != 2;
	return failed;
}
