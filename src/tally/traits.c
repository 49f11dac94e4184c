#include "tally/traits.h"

#include <inttypes.h>

#define DEFAULT_PARENT "^sys_|^do_page_fault"

enum {
	USUAL_CACHE_LINE = 64,
	BRANCH_CONDITIONAL = 1
};

void traits_want(struct traits *traits, unsigned id, struct trait trait)
{
	if (traits->slot_by_id[id])
		return;
	traits->by_slot[traits->count++] = trait;
	traits->slot_by_id[id] = (uint8_t)traits->count;
}

static bool reads(const struct traits *traits, trait_reader *reader)
{
	for (size_t slot = 0; slot < traits->count; slot++)
		if (traits->by_slot[slot].read == reader)
			return true;
	return false;
}

static struct wick_error *compile_pattern(struct traits *traits)
{
	const char *pattern =
		traits->options->parent_pattern ? traits->options->parent_pattern : DEFAULT_PARENT;
	int code = regcomp(&traits->parent_pattern, pattern, REG_EXTENDED | REG_NOSUB);
	traits->has_pattern = !code;
	if (!code)
		return NULL;
	char cause[128];
	regerror(code, &traits->parent_pattern, cause, sizeof(cause));
	return error_new("cannot use the pattern '%s': %s", pattern, cause);
}

struct wick_error *traits_start(struct traits *traits)
{
	const struct header *header = traits->session->recordings.items->header;
	struct cursor cpus = header_feature(header, FEATURE_NRCPUS);
	struct cursor line = header_feature(header, FEATURE_CLN_SIZE);
	traits->cpus = cursor_u32(&cpus);
	traits->cache_line = cursor_u32(&line);
	if (__builtin_popcount(traits->cache_line) != 1)
		traits->cache_line = USUAL_CACHE_LINE;
	vec_each(recording, &traits->session->recordings)
		TRY_ALLOC(vec_push(&traits->topologies, header_topology(recording->header)));
	traits->running = 1;
	traits->needs.raw = true;
	traits->needs.branches = traits->mode == MODE_BRANCHES;
	if (reads(traits, traits_read_parallelism)) {
		record_set_add(&traits->needs.records, PERF_RECORD_SWITCH);
		record_set_add(&traits->needs.records, PERF_RECORD_SWITCH_CPU_WIDE);
		record_set_add(&traits->needs.records, PERF_RECORD_EXIT);
	}
	traits->needs.chains = reads(traits, traits_read_parent);
	return traits->needs.chains ? compile_pattern(traits) : NULL;
}

struct wick_error *traits_finish(struct traits *traits)
{
	struct wick_error *damage = traits->printer.session ? trace_printer_finish(&traits->printer) : NULL;
	if (traits->failed || traits->scratch.failed || traits->trace.failed || traits->plain.failed)
		return error_first(error_no_memory(), damage);
	if (damage || !traits->short_samples)
		return damage;
	return error_new("%s is damaged: %" PRIu64 " samples are too short for their fields",
			 traits->session->name, traits->short_samples);
}

void traits_release(struct traits *traits)
{
	vec_release(&traits->totals);
	trace_printer_release(&traits->printer);
	if (traits->has_pattern)
		regfree(&traits->parent_pattern);
	vec_release(&traits->is_parent);
	interner_release(&traits->vectors);
	interner_release(&traits->texts);
	interner_release(&traits->spot_keys);
	vec_release(&traits->spots);
	text_release(&traits->scratch);
	text_release(&traits->trace);
	text_release(&traits->plain);
	vec_release(&traits->topologies);
	vec_release(&traits->line_by_frame);
	idmap_release(&traits->text_by_source);
}

uint64_t traits_keep_spot(struct traits *traits, struct spot spot)
{
	uint32_t id = interner_add(&traits->spot_keys, &spot, offsetof(struct spot, name));
	if (id && id < traits->spots.len)
		return id;
	if (!id || !vec_cover(&traits->spots, id)) {
		traits->failed = true;
		return 0;
	}
	traits->spots.items[id] = spot;
	return id;
}

uint64_t traits_keep_text(struct traits *traits)
{
	const char *string = text_string(&traits->scratch);
	uint32_t id = interner_add(&traits->texts, string, traits->scratch.failed ? 0 : traits->scratch.len);
	traits->scratch.len = 0;
	traits->failed |= !id;
	return id ? (uintptr_t)interner_key(&traits->texts, id) : 0;
}

void traits_advance(struct traits *traits, const struct batch *batch, size_t sample)
{
	if (traits->recording != traits->session->current)
		traits->running = 1;
	traits->recording = traits->session->current;
	for (; traits->next_record < batch->records.len; traits->next_record++) {
		const struct batch_record *kept = &batch->records.items[traits->next_record];
		if (kept->samples_before > sample)
			return;
		struct record record = batch_record_at(batch, kept->raw_at);
		if (record.type == PERF_RECORD_SWITCH_CPU_WIDE && !traits->watches_cpus) {
			traits->watches_cpus = true;
			if (!traits->implies_latency)
				notify(&traits->session->options->notifier,
				       "latency and parallelism are not known where whole CPUs were recorded; they take it that one thread ran");
		}
		bool stops = record.type == PERF_RECORD_EXIT || record.misc & PERF_RECORD_MISC_SWITCH_OUT;
		traits->running += stops ? -1 : 1;
	}
	if (sample == batch->samples.len)
		traits->next_record = 0;
}

static uint64_t parallelism(const struct traits *traits)
{
	int64_t most = traits->watches_cpus ? 1 : traits->cpus ? traits->cpus : INT32_MAX;
	return (uint64_t)MAX(1, MIN(traits->running, most));
}

uint64_t traits_read_parallelism(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)seen, (void)argument;
	return parallelism(traits);
}

/* The name of the first function in the chain that matches, or 0. */
uint64_t traits_read_parent(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	struct symbolizer *symbolizer = traits->session->symbolizer;
	const struct chain_link *chain = sample_chain(seen->batch, seen->sample);
	for (uint32_t i = 0, depth = seen->sample->depth; i < depth; i++) {
		uint32_t id = symbolizer_function_at(symbolizer,
						     chain[traits->callers_first ? depth - 1 - i : i].frame);
		const char *name = symbolizer_function(symbolizer, id)->name;
		traits->failed |= !vec_cover(&traits->is_parent, id);
		if (!name || traits->failed)
			continue;
		uint8_t *verdict = &traits->is_parent.items[id];
		if (!*verdict)
			*verdict = 1 + !regexec(&traits->parent_pattern, name, 0, NULL, 0);
		if (*verdict > 1)
			return (uintptr_t)name;
	}
	return 0;
}

static void count_branch(struct branch_totals *totals, const struct branch *branch)
{
	if (!branch->type || !branch->from)
		return;
	if (branch->type == BRANCH_EXTENDED)
		totals->by_extended_type[branch->extended_type % BRANCH_TYPES]++;
	else
		totals->by_type[branch->type % BRANCH_TYPES]++;
	totals->forward += branch->type == BRANCH_CONDITIONAL && branch->to > branch->from;
	totals->backward += branch->type == BRANCH_CONDITIONAL && branch->to <= branch->from;
	uint64_t differing = branch->from ^ branch->to;
	totals->across_2m += differing >= MIB(2);
	totals->across_4k += differing >= KIB(4) && differing < MIB(2);
}

static void decode(struct traits *traits, struct observation *seen)
{
	const struct event_attr *attr = &seen->sample->layout->attr;
	struct record record = sample_record(seen->batch, seen->sample);
	seen->details = sample_details(seen->batch, seen->sample);
	if (!sample_decode_head(attr, &record, &seen->head) ||
	    !sample_decode_tail(attr, seen->head.rest, &seen->tail)) {
		seen->tail = (struct sample_tail){ 0 };
		traits->is_short = true;
	}
}

static bool find_next(struct traits *traits, struct observation *seen)
{
	if (traits->mode != MODE_BRANCHES) {
		seen->frame = seen->sample->frame;
		seen->period = traits->mode == MODE_MEMORY ? MAX(seen->tail.weight, 1) : seen->sample->period;
		return !seen->count;
	}
	if (seen->count == seen->details->branch_count || !branch_next(&seen->tail.branches, &seen->branch))
		return false;
	seen->ends = seen->batch->branches.items[seen->details->first_branch + seen->count];
	seen->frame = seen->ends.to;
	seen->period = 1;
	count_branch(&traits->branches, &seen->branch);
	return true;
}

static bool is_wanted(struct traits *traits, const struct observation *seen)
{
	const struct trait_options *options = traits->options;
	struct filter *filter = &traits->session->filter;
	/* Elsewhere the filter chooses among rows, but a branch's row does not say where its sample was. */
	if (traits->mode == MODE_BRANCHES && filter_is_of_code(filter->options) &&
	    !filter_admits_frame(filter, seen->sample->frame))
		return false;
	if (options->parallelism.len && !number_list_has(&options->parallelism, (int32_t)parallelism(traits)))
		return false;
	return !options->needs_parent || traits_read_parent(traits, seen, 0);
}

static void add_to_totals(struct traits *traits, const struct observation *seen)
{
	struct trait_totals *totals = &traits->totals.items[seen->sample->event->index];
	uint64_t latency = latency_of(seen->period, parallelism(traits));
	totals->latency += MIN(latency, UINT64_MAX - totals->latency);
	totals->samples += !seen->count;
	traits->samples++;
	traits->serial_samples += parallelism(traits) == 1;
}

bool traits_observe(struct traits *traits, struct observation *seen)
{
	if (!seen->count) {
		traits->is_short = false;
		decode(traits, seen);
	}
	traits->failed |= !vec_cover(&traits->totals, seen->sample->event->index);
	if (traits->failed || !find_next(traits, seen)) {
		traits->short_samples += traits->is_short;
		return false;
	}
	add_to_totals(traits, seen);
	seen->count++;
	seen->values = NULL;
	if (!is_wanted(traits, seen))
		return true;
	uint64_t values[TRAIT_LIMIT];
	traits->trace.len = 0;
	for (size_t slot = 0; slot < traits->count; slot++)
		values[slot] = traits->by_slot[slot].read(traits, seen, traits->by_slot[slot].argument);
	uint32_t id = interner_add(&traits->vectors, values, traits->count * sizeof(*values));
	traits->failed |= !id;
	seen->values = traits->failed ? NULL : interner_key(&traits->vectors, id);
	return true;
}
