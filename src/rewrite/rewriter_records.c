/* What the rewriter makes of each kind of record. */
#include <sys/mman.h>

#include "rewrite/recap.h"
#include "rewrite/rewriter_state.h"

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

void rewriter_emit(struct rewriter *rewriter, const struct record *record, enum conversion result)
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

void rewriter_take_sample(void *context, const struct paired_sample *sample)
{
	struct rewriter *rewriter = context;
	struct rewrite_totals *totals = &rewriter->totals;
	enum conversion result = converter_put_sample(&rewriter->converter, sample, &rewriter->draft);
	rewriter_emit(rewriter, sample->record, result);
	if (result == MALFORMED)
		return;
	uint64_t time = record_time(sample->event, sample->record);
	struct sample_head head;
	bool is_wait = UNLIKELY(sample->event->waiting) &&
		       sample_decode_head(&sample->event->attr, sample->record, &head);
	uint64_t start = is_wait ? time - MIN(time, head.period) : time;
	totals->first_time = totals->health.samples++ ? MIN(totals->first_time, start) : start;
	totals->health.first_samples += !sample->event->index;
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
	health_note(&rewriter->totals.health, rewriter->input, record);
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

/* Returns whether the mappings of generated code have taken the record's place. */
static bool expand(struct rewriter *rewriter, const struct event *event, const struct record *record)
{
	AUTO(text_release) struct text mappings = { .swap = rewriter->input->swap };
	bool is_replaced;
	fail(rewriter, jit_expansion_take(&rewriter->expansion, event, record, &mappings, &is_replaced));
	struct cursor rest = cursor_over(mappings.data, mappings.len, mappings.swap);
	for (struct record mapping; record_take(&rest, &mapping);)
		rewriter_emit(rewriter, &mapping, take_other(rewriter, event, &mapping));
	rewriter->catalog->failed |= mappings.failed;
	return is_replaced;
}

void rewriter_take(struct rewriter *rewriter, const struct record *record)
{
	const struct event *event = rewriter_event_of(rewriter, record);
	const struct rewrite_options *options = rewriter->options;
	if (UNLIKELY(options->admits) && event && !options->admits(options->context, event, record))
		return;
	if (UNLIKELY(options->expands_jit) && event && expand(rewriter, event, record))
		return;
	if (record->type != PERF_RECORD_SAMPLE)
		rewriter_emit(rewriter, record, take_other(rewriter, event, record));
	else if (!event)
		rewriter->totals.health.orphans++;
	else if (!rewriter->options->merges)
		rewriter_take_sample(rewriter, &(struct paired_sample){ event, .record = record });
	if (event && rewriter->options->merges)
		deferral_take(&rewriter->deferral, event, record);
}
