/*
 * Summarises a week of web server logs, which it makes up as it goes. `make demo` profiles it.
 *
 * What the flame graph shows:
 *  - count_visitors is the widest box, because find_visitor searches a list from its start for every
 *    request. The time is in strcmp, and only the whole stack says whose fault that is.
 *  - parse_log spends nearly all its time in sscanf.
 *  - latency_percentile sorts the same numbers three times. The stack goes down through the C library's
 *    recursive sort and comes back out in compare_latencies.
 *  - Most of these functions are inlined, and each still has its own box.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DAYS = 7,
	REQUESTS_A_DAY = 130000,
	MAX_VISITORS = 600,
	MAX_LINE = 96
};

struct request {
	char visitor[16];
	char path[40];
	unsigned status;
	unsigned latency_us;
};

struct visitors {
	const char *names[MAX_VISITORS];
	size_t count;
};

static void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);
	if (!memory) {
		perror("access_log");
		exit(EXIT_FAILURE);
	}
	return memory;
}

static unsigned random_below(uint64_t *state, unsigned limit)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (unsigned)(*state >> 33) % limit;
}

static void format_line(char *line, uint64_t *state)
{
	static const char *const sections[] = { "products", "search", "cart", "help" };
	unsigned visitor = random_below(state, MAX_VISITORS);
	const char *section = sections[random_below(state, 4)];
	unsigned page = random_below(state, 5000);
	unsigned status = random_below(state, 50) ? 200 : 500;
	unsigned latency_us = 200 + random_below(state, 1 + random_below(state, 90000));
	snprintf(line, MAX_LINE, "10.0.%u.%u \"GET /%s/%u\" %u %u", visitor / 250, visitor % 250, section,
		 page, status, latency_us);
}

/* Returns REQUESTS_A_DAY lines, MAX_LINE bytes apart. */
static char *generate_log(unsigned day)
{
	char *log = allocate(REQUESTS_A_DAY, MAX_LINE);
	uint64_t state = day;
	for (size_t i = 0; i < REQUESTS_A_DAY; i++)
		format_line(log + i * MAX_LINE, &state);
	return log;
}

static size_t parse_log(const char *log, struct request *requests)
{
	size_t count = 0;
	for (size_t i = 0; i < REQUESTS_A_DAY; i++) {
		struct request *request = &requests[count];
		/* NOLINTNEXTLINE(cert-err34-c): the numbers are our own, and in range */
		if (sscanf(log + i * MAX_LINE, "%15s \"GET %39[^\"]\" %u %u", request->visitor, request->path,
			   &request->status, &request->latency_us) == 4)
			count++;
	}
	return count;
}

/* Returns the visitor's place in the list, or the list's length. */
static size_t find_visitor(const struct visitors *seen, const char *name)
{
	size_t at = 0;
	while (at < seen->count && strcmp(seen->names[at], name) != 0)
		at++;
	return at;
}

static size_t count_visitors(const struct request *requests, size_t count)
{
	struct visitors seen = { .count = 0 };
	for (size_t i = 0; i < count; i++) {
		if (find_visitor(&seen, requests[i].visitor) == seen.count && seen.count < MAX_VISITORS)
			seen.names[seen.count++] = requests[i].visitor;
	}
	return seen.count;
}

static size_t count_errors(const struct request *requests, size_t count)
{
	size_t errors = 0;
	for (size_t i = 0; i < count; i++)
		errors += requests[i].status >= 500;
	return errors;
}

static int compare_latencies(const void *left, const void *right)
{
	unsigned a = *(const unsigned *)left;
	unsigned b = *(const unsigned *)right;
	return (a > b) - (a < b);
}

static double latency_percentile(const struct request *requests, size_t count, unsigned percent)
{
	unsigned *sorted = allocate(count + 1, sizeof(*sorted));
	for (size_t i = 0; i < count; i++)
		sorted[i] = requests[i].latency_us;
	qsort(sorted, count, sizeof(*sorted), compare_latencies);
	unsigned latency_us = sorted[count * percent / 100];
	free(sorted);
	return latency_us / 1000.0;
}

static void summarise_day(unsigned day)
{
	char *log = generate_log(day);
	struct request *requests = allocate(REQUESTS_A_DAY, sizeof(*requests));
	size_t count = parse_log(log, requests);
	printf("%3u %9zu %9zu %7zu %7.1f %7.1f %7.1f\n", day, count, count_visitors(requests, count),
	       count_errors(requests, count), latency_percentile(requests, count, 50),
	       latency_percentile(requests, count, 90), latency_percentile(requests, count, 99));
	free(requests);
	free(log);
}

int main(void)
{
	puts("day  requests  visitors  errors  p50 ms  p90 ms  p99 ms");
	for (unsigned day = 1; day <= DAYS; day++)
		summarise_day(day);
	return 0;
}
