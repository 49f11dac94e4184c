/* Writes a profile of its own making: each allocation is a sample with its stack, weighed by its size. */
#define _DEFAULT_SOURCE /* NOLINT: for getpid */
#include <execinfo.h>
#include <perfwick/perfwick.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MAX_DEPTH = 64
};

static void check(struct wick_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", wick_error_message(error));
	wick_error_free(error);
	exit(1);
}

static void add_mappings(struct wick_writer *writer)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4200];
	while (maps && fgets(line, sizeof(line), maps)) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		line[strcspn(line, "\n")] = '\0';
		struct wick_new_mapping mapping = { .size = sizeof(mapping),
						    .flags = WICK_MAPPING_READ_BUILD_ID,
						    .pid = getpid(),
						    .start = start,
						    .length = end - start,
						    .offset = strtoull(rest + strlen(" r-xp"), NULL, 16),
						    .path = strchr(line, '/') };
		if (rest[3] == 'x' && mapping.path)
			check(wick_writer_add_mapping(writer, &mapping));
	}
	if (maps)
		fclose(maps);
}

__attribute__((noinline)) static void *allocate(struct wick_writer *writer, size_t bytes)
{
	void *callers[MAX_DEPTH];
	uint64_t stack[MAX_DEPTH];
	size_t depth = (size_t)backtrace(callers, MAX_DEPTH);
	for (size_t i = 0; i < depth; i++)
		stack[i] = (uintptr_t)callers[i];
	struct wick_new_sample sample = { .size = sizeof(sample),
					  .pid = getpid(),
					  .tid = getpid(),
					  .period = bytes,
					  .stack = stack,
					  .depth = depth };
	check(wick_writer_add_sample(writer, &sample));
	return malloc(bytes);
}

__attribute__((noinline)) static void load_picture(struct wick_writer *writer)
{
	free(allocate(writer, 30000));
}

__attribute__((noinline)) static void parse_words(struct wick_writer *writer)
{
	for (int i = 0; i < 100; i++)
		free(allocate(writer, 100));
}

int main(int argc, char **argv)
{
	struct wick_new_event event = { .size = sizeof(event), .flags = WICK_EVENT_STACK, .name = "bytes" };
	struct wick_writer *writer;
	check(wick_writer_open(argc > 1 ? argv[1] : "perf.data", NULL, &writer));
	check(wick_writer_add_event(writer, &event, NULL));
	check(wick_writer_name_thread(writer, getpid(), getpid(), "allocator"));
	add_mappings(writer);
	load_picture(writer);
	parse_words(writer);
	check(wick_writer_finish(writer));
	wick_writer_free(writer);
	return 0;
}
