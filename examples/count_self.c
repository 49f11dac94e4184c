/* Counts what it costs to touch 1000 fresh pages. The argument is a list of events. */
#define _DEFAULT_SOURCE /* NOLINT: for MAP_ANONYMOUS */
#include <perfwick/perfwick.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 1000 * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	munmap(memory, size);
}

static struct wick_error *measure(struct wick_counters *counters)
{
	const struct wick_reading *reading;
	struct wick_error *error = wick_counters_start(counters);
	if (error)
		return error;
	touch_pages();
	if ((error = wick_counters_stop(counters)) || (error = wick_counters_read(counters, &reading)))
		return error;
	for (size_t i = 0; i < reading->length; i++) {
		const struct wick_count *count = reading->counts[i];
		if (count->status == WICK_COUNT_VALID)
			printf("%-20s %12.2f %s\n", count->name, count->value, count->unit);
		else
			printf("%-20s %12s\n", count->name,
			       count->status == WICK_COUNT_FORBIDDEN ? "forbidden" : "unavailable");
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const char *events = argc > 1 ? argv[1] : "task-clock,page-faults,context-switches,cycles";
	struct wick_counters *counters;
	struct wick_error *error = wick_counters_open(events, NULL, &counters);
	if (!error)
		error = measure(counters);
	wick_counters_free(counters);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n%s", wick_error_message(error), wick_error_excerpt(error));
	wick_error_free(error);
	return 1;
}
