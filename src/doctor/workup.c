#include "doctor/workup.h"

static void widen(struct time_span *span, uint64_t time)
{
	if (time)
		*span = (struct time_span){ span->first ? MIN(span->first, time) : time,
					    MAX(span->last, time) };
}

static struct module_use *use_of(struct workup *workup, const struct catalog *catalog, uint32_t frame)
{
	uint32_t module = catalog_frame(catalog, frame)->module;
	workup->failed |= !vec_cover(&workup->by_module, module);
	return workup->failed ? NULL : &workup->by_module.items[module];
}

static void note_presence(const struct workup *workup, struct module_use *use)
{
	if (!use)
		return;
	use->stacks += use->last_sample != workup->samples;
	use->last_sample = workup->samples;
}

static void note_stuck(struct module_use *use, uint32_t frame)
{
	use->stuck_stacks++;
	use->stuck_at = use->stuck_lead ? use->stuck_at : frame;
	if (use->stuck_at == frame)
		use->stuck_lead++;
	else
		use->stuck_lead--;
}

static void note_sample(struct workup *workup, const struct catalog *catalog, const struct batch *batch,
			const struct sample *sample)
{
	workup->samples++;
	uint64_t time = event_real_time(sample->layout, sample->time);
	widen(&workup->span, time);
	workup->disordered += time && time < workup->newest;
	workup->newest = MAX(workup->newest, time);
	struct module_use *own = use_of(workup, catalog, sample->frame);
	if (own)
		own->samples++;
	note_presence(workup, own);
	workup->with_chain += sample->has_chain;
	workup->frames += sample->depth;
	workup->deepest = MAX(workup->deepest, sample->depth);
	const struct chain_link *links = sample_chain(batch, sample);
	struct module_use *outermost = own;
	for (uint32_t i = 0; i < sample->depth; i++)
		note_presence(workup, outermost = use_of(workup, catalog, links[i].frame));
	if (outermost)
		outermost->cut_stacks += !!(BIT(sample->stack_end) & STACK_ENDS_SHORT);
	if (outermost && sample->stack_end == STACK_STUCK)
		note_stuck(outermost, sample->depth ? links[sample->depth - 1].frame : sample->frame);
}

static void note_gap(struct workup *workup, const struct batch *batch, const struct batch_record *kept)
{
	struct record record = batch_record_at(batch, kept->raw_at);
	struct gaps *gaps = record.type == PERF_RECORD_LOST ? &workup->losses : &workup->pauses;
	struct sample_head head;
	gaps->records++;
	if (!kept->event || !sample_decode_trailer(kept->event, &record, &head))
		return;
	widen(&gaps->span, head.time);
	if (head.cpu >= 0 && !idmap_get(&gaps->seen_cpus, (uint32_t)head.cpu))
		workup->failed |= !idmap_put(&gaps->seen_cpus, (uint32_t)head.cpu, 1) ||
				  !vec_push(&gaps->cpus, head.cpu);
}

struct wick_error *workup_take(struct workup *workup, struct session *session)
{
	struct session_needs needs = { .chains = true, .names = true, .lines = true };
	record_set_add(&needs.records, PERF_RECORD_LOST);
	record_set_add(&needs.records, PERF_RECORD_THROTTLE);
	TRY(session_start(session, needs));
	for (const struct batch *batch; (batch = session_next(session));) {
		workup->newest = workup->recording == session->current ? workup->newest : 0;
		workup->recording = session->current;
		vec_each(sample, &batch->samples)
			note_sample(workup, session->catalog, batch, sample);
		vec_each(record, &batch->records)
			note_gap(workup, batch, record);
	}
	workup->damage = session_finish(session);
	number_list_sort(&workup->losses.cpus);
	number_list_sort(&workup->pauses.cpus);
	for (uint32_t id = 1; id < session->catalog->frames.count; id++)
		sources_find_name(symbolizer_sources(session->symbolizer),
				  catalog_frame(session->catalog, id));
	TRY_ALLOC(!workup->failed && !symbolizer_failed(session->symbolizer));
	return NULL;
}

static void gaps_release(struct gaps *gaps)
{
	vec_release(&gaps->cpus);
	idmap_release(&gaps->seen_cpus);
}

void workup_release(struct workup *workup)
{
	gaps_release(&workup->losses);
	gaps_release(&workup->pauses);
	vec_release(&workup->by_module);
	error_free(workup->damage);
}
