#include "rewrite/rewriter.h"

#include "embedded/section.h"
#include "rewrite/recap.h"
#include "rewrite/rewriter_state.h"

/* Fields that hold addresses which stay addresses. */
#define FIELDS_THAT_NEED_MAPPINGS                                                                            \
	(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK |              \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_AUX)

void rewriter_free(struct rewriter *rewriter)
{
	if (!rewriter)
		return;
	unwinder_free(rewriter->converter.unwinder);
	lazy_mappings_release(&rewriter->lazy);
	generated_keeper_release(&rewriter->keeper);
	jit_expansion_release(&rewriter->expansion);
	converter_release(&rewriter->converter);
	binaries_release(&rewriter->binaries);
	deferral_release(&rewriter->deferral);
	order_release(&rewriter->order);
	embedded_release(&rewriter->embedded);
	machine_free(rewriter->machine);
	catalog_free(rewriter->catalog);
	text_release(&rewriter->draft);
	error_free(rewriter->failure);
	free(rewriter);
}

static struct wick_error *make_unwinder(struct rewriter *rewriter)
{
	struct cursor section = header_feature(rewriter->input, FEATURE_EMBEDDED_SYMBOLS);
	struct wick_error *damage = section.failed || embedded_is_newer(section)
					    ? NULL
					    : embedded_decode(&rewriter->embedded, section, 0);
	if (damage)
		return error_wrap(damage, "cannot read the embedded symbols");
	struct unwinder *unwinder =
		unwinder_new(rewriter->machine, header_machine(rewriter->input), &rewriter->options->search);
	TRY_ALLOC(rewriter->converter.unwinder = unwinder);
	unwinder_use_embedded(unwinder, &rewriter->embedded);
	unwinder_use_supplier(unwinder, (struct binary_supplier){ binaries_open, &rewriter->binaries });
	if (rewriter->options->is_live)
		unwinder_use_kernel(unwinder, rewriter->options->kernel, rewriter->options->tops);
	return NULL;
}

struct wick_error *rewriter_new(const struct rewrite_options *options, const struct header *input,
				struct header *output, struct writer *writer, struct rewriter **out)
{
	AUTO(rewriter_drop) struct rewriter *rewriter = malloc(sizeof(*rewriter));
	TRY_ALLOC(rewriter);
	uint64_t fields = header_sample_types(output);
	*rewriter = (struct rewriter){
		options,
		input,
		output,
		writer,
		.catalog = catalog_new(),
		.deferral = { input, .deliver = rewriter_take_sample, .context = rewriter },
		.draft.swap = input->swap,
		.keeps_mappings = options->form != FORM_BUILD_IDS || fields & FIELDS_THAT_NEED_MAPPINGS,
		/* Who is in a stack that is yet to be unwound cannot be told. */
		.uses_all_code = options->listing == LIST_MAPPED || fields & PERF_SAMPLE_STACK_USER,
	};
	TRY_ALLOC(rewriter->catalog);
	struct machine *machine = rewriter->machine = machine_new(rewriter->catalog);
	TRY_ALLOC(machine);
	machine->search = &options->search;
	machine->header = input;
	if (!options->is_live)
		*machine->source = (struct source){ 0, header_may_be_of_this_boot(input), input->modified,
						    .ended = header_latest_end(input) };
	machine_list_build_ids(machine, input);
	if (options->unwinds)
		TRY(make_unwinder(rewriter));
	struct unwinder *unwinder = rewriter->converter.unwinder;
	rewriter->deferral.machine = machine;
	rewriter->tidying = (struct tidying){ machine, unwinder };
	rewriter->keeper = generated_keeper_begin(options, machine, output);
	rewriter->expansion = (struct jit_expansion){ options, machine };
	rewriter->binaries = (struct binaries){ options, machine, .listing.swap = input->swap };
	rewriter->converter = (struct converter){
		options, output, machine, unwinder, &rewriter->binaries, &rewriter->totals.health, { machine }
	};
	/* Only the sampled address and the chain are looked at. */
	if (options->mappings == MAPPINGS_LAZY && options->form == FORM_KEPT && !deferral_is_needed(input) &&
	    !(fields & (FIELDS_THAT_NEED_MAPPINGS | SAMPLE_BUILD_ID_FIELDS) &
	      ~(uint64_t)(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN)))
		rewriter->converter.lazy = &rewriter->lazy;
	*out = MOVE(rewriter);
	return NULL;
}

static struct wick_error *check(struct rewriter *rewriter)
{
	TRY(MOVE(rewriter->failure));
	TRY_ALLOC(!rewriter->catalog->failed && !rewriter->deferral.failed && !rewriter->lazy.failed &&
		  !rewriter->binaries.listing.failed);
	return NULL;
}

struct wick_error *rewriter_add_in_order(struct rewriter *rewriter, const struct record *record)
{
	rewriter_take(rewriter, record);
	return check(rewriter);
}

struct wick_error *rewriter_add(struct rewriter *rewriter, const struct record *record)
{
	const struct event *event = rewriter_event_of(rewriter, record);
	uint64_t time = event ? record_time(event, record) : 0;
	if (UNLIKELY(record->type == PERF_RECORD_MMAP2))
		generated_keeper_foresee(&rewriter->keeper, record);
	if (!time)
		return rewriter_add_in_order(rewriter, record);
	TRY_ALLOC(order_add(&rewriter->order, time, record->bytes));
	return NULL;
}

/* Another CPU may have copied it, and the unwinder would wait for one word after the other. */
static void prefetch_stack(struct record sample)
{
	for (size_t at = 0; at < MIN(sample.size, KIB(16)); at += 64)
		__builtin_prefetch(sample.bytes + at);
}

static struct wick_error *end_round(struct rewriter *rewriter, bool is_last)
{
	generated_keeper_read_clocks(&rewriter->keeper, is_last, &rewriter->draft);
	rewriter_emit(rewriter, NULL, CONVERTED);
	struct timed_records ready;
	TRY_ALLOC(order_end_round(&rewriter->order, is_last, &ready));
	if (rewriter->options->merges)
		deferral_look_ahead(&rewriter->deferral, &rewriter->order);
	for (size_t i = 0; i < ready.len && !rewriter->failure; i++) {
		struct record record = record_at(ready.items[i].bytes, rewriter->input->swap);
		if (rewriter->options->unwinds && i + 1 < ready.len)
			prefetch_stack(record_at(ready.items[i + 1].bytes, rewriter->input->swap));
		rewriter_take(rewriter, &record);
	}
	if (ready.len)
		rewriter->time = MAX(rewriter->time, vec_last(&ready)->time);
	if (is_last)
		deferral_finish(&rewriter->deferral);
	generated_keeper_end_round(&rewriter->keeper, rewriter->time, is_last);
	if (rewriter->options->is_live)
		tidying_end_round(&rewriter->tidying);
	return check(rewriter);
}

struct wick_error *rewriter_end_round(struct rewriter *rewriter)
{
	return end_round(rewriter, false);
}

uint64_t rewriter_time(const struct rewriter *rewriter)
{
	return rewriter->time;
}

void rewriter_cut(struct rewriter *rewriter, struct text *out)
{
	recap_put(rewriter->options->recap, rewriter->machine, &rewriter->input->events.items[0]->attr,
		  rewriter->time, out);
	struct order *order = &rewriter->order;
	for (size_t i = order->released; i < order->queue.len; i++) {
		struct record record = record_at(order->queue.items[i].bytes, rewriter->input->swap);
		text_add(out, record.bytes, record.size);
	}
	order->queue.len = order->released;
}

struct wick_error *rewriter_finish(struct rewriter *rewriter, struct rewrite_totals *totals)
{
	TRY(end_round(rewriter, true));
	binaries_finish(&rewriter->binaries);
	TRY(generated_keeper_finish(&rewriter->keeper, rewriter->output));
	survey_judge(&rewriter->converter.survey, rewriter->options->search,
		     rewriter->totals.health.without_frame_pointers);
	*totals = rewriter->totals;
	totals->absent = rewriter->binaries.absent;

	const struct feature_section *given = &rewriter->output->features[FEATURE_BUILD_ID];
	AUTO(text_release) struct text all = { 0 };
	text_add(&all, given->bytes, given->size);
	text_add(&all, rewriter->binaries.listing.data, rewriter->binaries.listing.len);
	TRY_ALLOC(!all.failed);
	return all.len ? header_set_feature(rewriter->output, FEATURE_BUILD_ID, all.data, all.len) : NULL;
}
