#include "rewrite/rewriter.h"

#include <sys/mman.h>

#include "embedded/section.h"
#include "rewrite/converter.h"
#include "rewrite/generated_keeper.h"
#include "rewrite/jit_expansion.h"
#include "rewrite/recap.h"
#include "rewrite/tidying.h"

/* Fields that hold addresses which stay addresses. */
#define FIELDS_THAT_NEED_MAPPINGS                                                                            \
	(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ADDR | PERF_SAMPLE_BRANCH_STACK |              \
	 PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_AUX)

struct rewriter {
	const struct rewrite_options *options;
	const struct header *input;
	struct header *output;
	struct writer *writer;
	struct catalog *catalog;
	struct machine *machine;
	struct embedded embedded;
	struct order order;
	struct deferral deferral;
	struct binaries binaries;
	struct converter converter;
	struct lazy_mappings lazy;
	struct tidying tidying;
	struct generated_keeper keeper;
	struct jit_expansion expansion;
	struct rewrite_totals totals;
	uint64_t time;
	struct text draft;
	size_t announced; /* this much of the binaries' listing is in the stream, or is not to be */
	bool keeps_mappings, uses_all_code;
	struct wick_error *failure;
};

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

static void fail(struct rewriter *rewriter, struct wick_error *error)
{
	rewriter->failure = error_first(rewriter->failure, error);
}

/* What the records need to be listed goes first. */
static void emit(struct rewriter *rewriter, const void *records, size_t size)
{
	const struct text *listing = &rewriter->binaries.listing;
	if (rewriter->options->lists_in_stream && listing->len > rewriter->announced && !rewriter->failure)
		fail(rewriter, writer_add(rewriter->writer, listing->data + rewriter->announced,
					  listing->len - rewriter->announced));
	rewriter->announced = listing->len;
	if (!rewriter->failure)
		fail(rewriter, writer_add(rewriter->writer, records, size));
}

static void emit_conversion(struct rewriter *rewriter, const struct record *record, enum conversion result)
{
	struct text *draft = &rewriter->draft;
	if (draft->failed)
		fail(rewriter, error_no_memory());
	else if (result == TOO_LONG)
		fail(rewriter, error_new("a sample is so large that its record has no room for build IDs"));
	else if (result == MALFORMED)
		rewriter->totals.malformed++;
	else if (result == CONVERTED || draft->len)
		emit(rewriter, draft->data, draft->len);
	if (result == UNCHANGED)
		emit(rewriter, record->bytes, record->size);
	draft->len = 0;
}

static void take_sample(void *context, const struct paired_sample *sample)
{
	struct rewriter *rewriter = context;
	struct rewrite_totals *totals = &rewriter->totals;
	enum conversion result = converter_put_sample(&rewriter->converter, sample, &rewriter->draft);
	emit_conversion(rewriter, sample->record, result);
	if (result == MALFORMED)
		return;
	uint64_t time = record_time(sample->event, sample->record);
	struct sample_head head;
	bool is_wait = UNLIKELY(sample->event->waiting) &&
		       sample_decode_head(&sample->event->attr, sample->record, &head);
	uint64_t start = is_wait ? time - MIN(time, head.period) : time;
	totals->first_time = totals->health.samples++ ? MIN(totals->first_time, start) : start;
	totals->last_time = MAX(totals->last_time, time);
	binaries_note_samples(&rewriter->binaries, totals->health.samples);
}

/* Whether the mapping's record is to say what it did not say when it came in. */
static bool is_completed(struct rewriter *rewriter, const struct module *module, bool has_found)
{
	const struct rewrite_options *options = rewriter->options;
	if (has_found && fingerprint_is_known(&module->key.fingerprint))
		return true;
	if (options->mappings == MAPPINGS_KEPT)
		return binaries_cannot_list(&rewriter->binaries, module);
	return module->key.build_id.size &&
	       (options->mappings != MAPPINGS_COMPLETED || has_found || options->form != FORM_KEPT);
}

static bool is_left_out(const struct rewriter *rewriter, const struct module *module)
{
	if (!module_goes_by_id(&module->key))
		return false;
	const struct known_binary *known = catalog_find_binary(rewriter->catalog, &module->key.build_id);
	return (!rewriter->keeps_mappings && known && !known->has_aliases) || rewriter->converter.lazy;
}

static enum conversion take_mapping(struct rewriter *rewriter, const struct event *event,
				    const struct record *record)
{
	struct mmap_record map;
	if (!mmap_decode(record, &map))
		return MALFORMED;
	if (cpumode_is_guest(map.cpumode))
		return UNCHANGED;
	map.time = event ? record_time(event, record) : 0;
	bool had_id = map.build_id.size, has_found = binaries_identify(&rewriter->binaries, &map);
	const struct module *module = machine_map(rewriter->machine, &map);
	binaries_note_mapping(&rewriter->binaries, module, &map);
	if (rewriter->uses_all_code && map.protection & PROT_EXEC)
		binaries_note_use(&rewriter->binaries, module);
	if (is_left_out(rewriter, module))
		return CONVERTED; /* into nothing */
	struct sample_head moment;
	if (module->key.kind != MODULE_FILE || had_id || !is_completed(rewriter, module, has_found) ||
	    !event || !sample_decode_trailer(event, record, &moment))
		return UNCHANGED;
	map.build_id = module->key.build_id;
	map.fingerprint = module->key.fingerprint;
	mmap_encode_at(&rewriter->draft, &event->attr, &map, &moment);
	return rewriter->draft.len ? CONVERTED : UNCHANGED;
}

/* It goes on through the listing, so that it ends up in the header of a file. */
static enum conversion take_listing(struct rewriter *rewriter, const struct record *record)
{
	if (!machine_apply(rewriter->machine, record))
		return MALFORMED;
	if (rewrite_keeps_listing(rewriter->options, record))
		build_id_copy(&rewriter->binaries.listing, record);
	return CONVERTED;
}

static enum conversion take_other(struct rewriter *rewriter, const struct event *event,
				  const struct record *record)
{
	health_note(&rewriter->totals.health, record);
	if (rewriter->options->recap && event)
		recap_note(rewriter->options->recap, record, record_time(event, record));
	if (rewriter->converter.lazy)
		lazy_mappings_note(&rewriter->lazy, record);
	if (rewriter->converter.unwinder)
		unwinder_note(rewriter->converter.unwinder, record);
	if (record->type == PERF_RECORD_EXIT && event && rewriter->options->is_live)
		tidying_note_exit(&rewriter->tidying, record_time(event, record));
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return take_mapping(rewriter, event, record);
	if (record->type == RECORD_BUILD_ID)
		return take_listing(rewriter, record);
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		return event ? converter_put_deferred(&rewriter->converter, event, record, &rewriter->draft)
			     : MALFORMED;
	return machine_apply(rewriter->machine, record) ? UNCHANGED : MALFORMED;
}

static const struct event *event_of(const struct rewriter *rewriter, const struct record *record)
{
	return record->type < RECORD_FIRST_FROM_TOOL ? header_event_of(rewriter->input, record) : NULL;
}

/* Returns whether the mappings of generated code have taken the record's place. */
static bool expand(struct rewriter *rewriter, const struct event *event, const struct record *record)
{
	AUTO(text_release) struct text mappings = { .swap = rewriter->input->swap };
	bool is_replaced;
	fail(rewriter, jit_expansion_take(&rewriter->expansion, event, record, &mappings, &is_replaced));
	struct cursor rest = cursor_over(mappings.data, mappings.len, mappings.swap);
	for (struct record mapping; record_take(&rest, &mapping);)
		emit_conversion(rewriter, &mapping, take_other(rewriter, event, &mapping));
	rewriter->catalog->failed |= mappings.failed;
	return is_replaced;
}

static void take(struct rewriter *rewriter, const struct record *record)
{
	const struct event *event = event_of(rewriter, record);
	const struct rewrite_options *options = rewriter->options;
	if (UNLIKELY(options->admits) && event && !options->admits(options->context, event, record))
		return;
	if (UNLIKELY(options->expands_jit) && event && expand(rewriter, event, record))
		return;
	if (record->type != PERF_RECORD_SAMPLE)
		emit_conversion(rewriter, record, take_other(rewriter, event, record));
	else if (!event)
		rewriter->totals.health.orphans++;
	else if (!rewriter->options->merges)
		take_sample(rewriter, &(struct paired_sample){ event, .record = record });
	if (event && rewriter->options->merges)
		deferral_take(&rewriter->deferral, event, record);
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
		unwinder_use_kernel(unwinder, rewriter->options->kernel);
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
		.deferral = { input, .deliver = take_sample, .context = rewriter },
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
	take(rewriter, record);
	return check(rewriter);
}

struct wick_error *rewriter_add(struct rewriter *rewriter, const struct record *record)
{
	const struct event *event = event_of(rewriter, record);
	uint64_t time = event ? record_time(event, record) : 0;
	if (UNLIKELY(record->type == PERF_RECORD_MMAP2))
		generated_keeper_foresee(&rewriter->keeper, record);
	if (!time)
		return rewriter_add_in_order(rewriter, record);
	TRY_ALLOC(order_add(&rewriter->order, time, record->bytes));
	return NULL;
}

static struct wick_error *end_round(struct rewriter *rewriter, bool is_last)
{
	generated_keeper_read_clocks(&rewriter->keeper, is_last, &rewriter->draft);
	emit_conversion(rewriter, NULL, CONVERTED);
	struct timed_records ready;
	TRY_ALLOC(order_end_round(&rewriter->order, is_last, &ready));
	if (rewriter->options->merges)
		deferral_look_ahead(&rewriter->deferral, &rewriter->order);
	for (size_t i = 0; i < ready.len && !rewriter->failure; i++) {
		struct record record = record_at(ready.items[i].bytes, rewriter->input->swap);
		take(rewriter, &record);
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
