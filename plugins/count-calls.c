/* Counts how often each function was called, from the branches of a trace. */
#include <errno.h>
#include <perf/perf_dlfilter.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

struct callee {
	const char *name, *binary;
	unsigned long long calls;
	struct callee *next;
	char strings[];
};

struct census {
	void *tree; /* by name */
	struct callee *list;
	size_t count;
};

static int by_name(const void *left, const void *right)
{
	const struct callee *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->binary, b->binary);
}

static int by_calls(const void *left, const void *right)
{
	const struct callee *a = *(struct callee *const *)left, *b = *(struct callee *const *)right;
	return a->calls == b->calls ? by_name(a, b) : a->calls < b->calls ? 1 : -1;
}

/* NULL when memory runs out. */
static struct callee *callee_of(struct census *census, const char *name, const char *binary)
{
	struct callee **found =
		tfind(&(struct callee){ .name = name, .binary = binary }, &census->tree, by_name);
	if (found)
		return *found;
	size_t name_size = strlen(name) + 1, binary_size = strlen(binary) + 1;
	struct callee *callee = calloc(1, sizeof(*callee) + name_size + binary_size);
	if (!callee)
		return NULL;
	callee->name = memcpy(callee->strings, name, name_size);
	callee->binary = memcpy(callee->strings + name_size, binary, binary_size);
	if (!tsearch(callee, &census->tree, by_name)) {
		free(callee);
		return NULL;
	}
	callee->next = census->list;
	census->count++;
	return census->list = callee;
}

int start(void **data, void *ctx)
{
	int count;
	perf_dlfilter_fns.args(ctx, &count);
	if (count) {
		fputs("count-calls: it takes no --dlarg\n", stderr);
		return -EINVAL;
	}
	*data = calloc(1, sizeof(struct census));
	return *data ? 0 : -ENOMEM;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	/* Interrupts and system calls are marked as calls too. */
	__u32 telling = PERF_DLFILTER_FLAG_CALL | PERF_DLFILTER_FLAG_INTERRUPT |
			PERF_DLFILTER_FLAG_SYSCALLRET | PERF_DLFILTER_FLAG_ASYNC | PERF_DLFILTER_FLAG_VMENTRY;
	const struct perf_dlfilter_al *to = (sample->flags & telling) == PERF_DLFILTER_FLAG_CALL
						    ? perf_dlfilter_fns.resolve_addr(ctx)
						    : NULL;
	if (!to)
		return 1;
	struct callee *callee =
		callee_of(data, to->sym ? to->sym : "[unknown]", to->dso ? to->dso : "[unknown]");
	if (!callee)
		return -ENOMEM;
	callee->calls++;
	return 1;
}

static int print(const struct census *census)
{
	struct callee **sorted = calloc(census->count, sizeof(struct callee *)), **end = sorted;
	if (!sorted)
		return -ENOMEM;
	for (struct callee *callee = census->list; callee; callee = callee->next)
		*end++ = callee;
	qsort(sorted, census->count, sizeof(struct callee *), by_calls);
	for (struct callee **at = sorted; at < end; at++)
		printf("%12llu  %s (%s)\n", (*at)->calls, (*at)->name, (*at)->binary);
	free(sorted);
	return 0;
}

int stop(void *data, void *ctx)
{
	(void)ctx;
	struct census *census = data;
	if (!census)
		return 0;
	if (!census->count)
		fputs("count-calls: there were no calls; it needs a trace, decoded with --itrace=c\n",
		      stderr);
	int result = census->count ? print(census) : 0;
	tdestroy(census->tree, free);
	free(census);
	return result;
}

const char *filter_description(const char **details)
{
	*details = "For script --itrace=c. Prints a table at the end, most calls first,\n"
		   "in place of the samples.";
	return "Count the calls of each function in a trace";
}
