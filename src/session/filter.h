/* Which samples the user wants to see. An empty list admits everything. */
#pragma once

#include "base/parse.h"
#include "session/sample.h"
#include "session/time_ranges.h"
#include "symbol/symbolizer.h"

struct filter_options {
	struct string_list comms, dsos, symbols;
	struct number_list pids, tids, cpus;
	const char *time;
	uint64_t address_range; /* how many bytes an address among the symbols stands for; 0 for one */
};

void filter_options_release(struct filter_options *options);

enum {
	WATCHED_SYMBOLS = 64
};

/* For the thread that uses the symbolizer. The first four fields are borrowed. */
struct filter {
	const struct filter_options *options;
	const struct catalog *catalog;
	struct symbolizer *symbolizer;
	struct time_ranges times;
	VEC(uint8_t) by_task, by_frame; /* 0 until judged, then 1 + the verdict */
	_Atomic uint64_t
		met_symbols; /* a bit for each of the first of the options' symbols that has been admitted */
};

void filter_release(struct filter *filter);

/* Time and CPU. Samples outside these do not count towards any total. */
static ALWAYS_INLINE bool filter_in_scope(const struct filter *filter, const struct sample *sample)
{
	const struct number_list *cpus = &filter->options->cpus;
	return LIKELY(!filter->times.len && !cpus->len) ||
	       (time_ranges_hold(&filter->times, sample->time) &&
		(!cpus->len || number_list_has(cpus, sample->cpu)));
}

/* Whether any of the symbols is given as an address. */
bool filter_lists_addresses(const struct filter_options *options);
/* Command, pid and tid. */
bool filter_admits_task(struct filter *filter, uint32_t task);
/* Binary and symbol. `name` is NULL for an address without one. */
bool filter_admits_code(struct filter *filter, const struct frame *frame, const char *name);
/* The same for a frame's real function. */
bool filter_admits_frame(struct filter *filter, uint32_t frame);
/* Binary, and the address at which the code ran. */
bool filter_admits_address(const struct filter *filter, const struct sample *sample);

static inline bool filter_is_of_tasks(const struct filter_options *options)
{
	return options->comms.strings.len || options->pids.len || options->tids.len;
}

static inline bool filter_is_of_code(const struct filter_options *options)
{
	return options->dsos.strings.len || options->symbols.strings.len;
}

static inline bool filter_admits_all(const struct filter *filter)
{
	return !filter->times.len && !filter->options->cpus.len && !filter_is_of_tasks(filter->options) &&
	       !filter_is_of_code(filter->options);
}

static ALWAYS_INLINE bool filter_admits(struct filter *filter, const struct sample *sample)
{
	return filter_in_scope(filter, sample) &&
	       (!filter_is_of_tasks(filter->options) || filter_admits_task(filter, sample->task)) &&
	       (!filter_is_of_code(filter->options) || filter_admits_frame(filter, sample->frame) ||
		filter_admits_address(filter, sample));
}
