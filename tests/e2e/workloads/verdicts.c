/*
 * A plug-in that prints its calls. Its arguments are what start and stop return, and then for each filter
 * what it returns in turn, round and round: 'k' keeps, 'd' drops and 'f' fails.
 */
#include <errno.h>
#include <perf/perf_dlfilter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

static char **arguments;

static int judge(const char *name, const char *verdicts, size_t turn,
		 const struct perf_dlfilter_sample *sample, void *ctx)
{
	char verdict = verdicts[turn % strlen(verdicts)];
	printf("<%s %llu%s>", name, sample->time,
	       perf_dlfilter_fns.resolve_ip(ctx)->filtered ? " filtered" : "");
	return verdict == 'f' ? -EDOM : verdict == 'd';
}

int start(void **data, void *ctx)
{
	int count;
	*data = arguments = perf_dlfilter_fns.args(ctx, &count);
	puts("<start>");
	return (int)strtol(arguments[0], NULL, 0);
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	static size_t turn;
	return data == arguments ? judge("early", arguments[2], turn++, sample, ctx) : -1;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	static size_t turn;
	return data == arguments ? judge("late", arguments[3], turn++, sample, ctx) : -1;
}

int stop(void *data, void *ctx)
{
	(void)ctx;
	puts("<stop>");
	return data == arguments ? (int)strtol(arguments[1], NULL, 0) : -1;
}

const char *filter_description(const char **details)
{
	*details = "one\n\nthree";
	return "Does as it is told";
}
