#include "session/session.h"

#include <sys/stat.h>

#include "embedded/section.h"
#include "session/health_unread.h"
#include "session/hybrid.h"

static void tell_repetition(const struct session *session)
{
	AUTO(interner_release) struct interner files = { 0 };
	vec_each(recording, &session->recordings) {
		struct stat status;
		size_t before = files.keys.len;
		if (!stat(recording->path, &status) &&
		    interner_add(&files, (uint64_t[]){ status.st_dev, status.st_ino },
				 2 * sizeof(uint64_t)) &&
		    files.keys.len == before) {
			notify(&session->options->notifier,
			       "%s is given more than once, and counts each time", recording->path);
			return;
		}
	}
}

static bool samples_kernel(const struct header *header)
{
	vec_each(event, &header->events)
		if (!((*event)->attr.flags & ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

/* Only the first damage is returned in the end, so that of further recordings is told at once. */
static void note_damage(struct session *session, struct wick_error *damage)
{
	if (damage && session->damage)
		notify(&session->options->notifier, "%s", error_message(damage));
	session->damage = error_first(session->damage, damage);
}

/* Without its section a recording can still be shown, from the binaries. */
static void read_embedded(struct session *session)
{
	session->embedded.merges = session->device.has_several = session->catalog->merges;
	for (uint32_t i = 0; i < session->recordings.len; i++) {
		const struct recording *recording = &session->recordings.items[i];
		const char *name = reader_name_of(recording->path);
		struct cursor section = header_feature(recording->header, FEATURE_EMBEDDED_SYMBOLS);
		struct wick_error *damage = NULL;
		if (embedded_is_newer(section))
			notify(&session->options->notifier,
			       "the symbols in %s need a newer perfwick, so names come from the binaries",
			       name);
		else if (!section.failed)
			damage = embedded_decode(&session->embedded, section, i);
		damage = error_first(damage, device_symbols_add(&session->device, recording->header, i));
		if (damage)
			note_damage(session, error_wrap(damage, "cannot read the symbols in %s", name));
	}
}

static void prepare_scans(struct session *session, const struct session_needs *needs)
{
	if (!needs->tells_apart)
		tell_repetition(session);
	if (record_set_is_empty(&needs->records) && !needs->unordered)
		vec_each(recording, &session->recordings)
			scanner_read_ahead(recording->scanner, &session->options->symbols.search);
	read_embedded(session);
}

static struct wick_error *start_scan(struct session *session)
{
	struct recording *recording = &session->recordings.items[session->current];
	struct aggregate *aggregate = session->options->aggregate;
	if (aggregate) {
		session->summed =
			(struct aggregate_reader){ aggregate, &aggregate->summaries.items[session->current],
						   session->catalog, &session->resolving,
						   .batch = session->summed.batch };
		session->is_scanning = true;
		return NULL;
	}
	session->filter.times = recording->times;
	struct time_range span = time_ranges_span(&recording->times);
	struct scan_plan plan = { &session->resolving,
				  &session->options->symbols,
				  &session->embedded,
				  { &session->options->filter.cpus, span.first,
				    span.last == UINT64_MAX ? 0 : span.last } };
	TRY(scanner_start(recording->scanner, &plan));
	session->is_scanning = true;
	return NULL;
}

struct wick_error *session_merge_cores(struct session *session)
{
	AUTO(event_map_release) struct event_map cores = { 0 };
	TRY_ALLOC(hybrid_merge(session->header, session->catalog, &cores));
	for (size_t i = 0; i < cores.len; i++) {
		if (i == session->leads.len)
			TRY_ALLOC(vec_push(&session->leads, cores.items[i]));
		else if (cores.items[i]->index != i)
			session->leads.items[i] = cores.items[i];
	}
	return NULL;
}

struct wick_error *session_start(struct session *session, struct session_needs needs)
{
	const struct session_options *options = session->options;
	needs.chains &= header_has_chains(session->header);
	struct symbol_options symbols = options->symbols;
	symbols.inlines = needs.all_inlines || (symbols.inlines && needs.chains);
	symbols.lines = needs.lines || options->screen;
	symbols.device = &session->device;
	symbols.spans_runs = session->recordings.len > 1 || options->aggregate;
	needs.raw |= !!options->screen;
	needs.code |= !!options->screen;
	session->sifts = options->screen && !needs.screens_itself;
	if (!options->aggregate)
		prepare_scans(session, &needs);
	else if (needs.raw || needs.branches || needs.scanners || !record_set_is_empty(&needs.records))
		return error_new("that needs each single sample, but %s has only sums by command and stack",
				 session->name);
	session->symbolizer = symbolizer_new(session->catalog, &session->embedded, &symbols);
	TRY_ALLOC(session->symbolizer);
	session->prefetches = needs.names || needs.lines;
	if (session->prefetches && samples_kernel(session->header))
		sources_prefetch_kernel(symbolizer_sources(session->symbolizer));
	session->filter = (struct filter){ &options->filter, session->catalog, session->symbolizer };
	session->resolving = (struct resolver_options){
		.frame_counts = &session->frame_counts,
		.chains = needs.chains,
		.raw = needs.raw || needs.branches,
		.max_frames = options->max_frames ? options->max_frames : UINT32_MAX,
		.cut_stacks = options->cut_stacks ? options->cut_stacks : needs.cut_stacks,
		.marks_waits = options->wall,
		.keeps_deferred_apart = needs.deferred_apart,
		.branches = needs.branches,
		.surroundings = options->screen,
		.code = needs.code,
		.call_depths = needs.call_depths,
		.records = needs.records,
		.positions = needs.positions,
		.is_unordered = needs.unordered,
	};
	TRY(screen_start(session));
	return start_scan(session);
}

/* A pipe may declare an event late, which is then merged late. NULL when memory runs out. */
static const struct event *merged_event(struct session *session, const struct event *event)
{
	struct event_map *map = &session->recordings.items[session->current].events;
	if (session->header != &session->merged)
		return event;
	if (UNLIKELY(event->index >= map->len || !map->items[event->index]))
		note_damage(session, merged_header_add(&session->merged, map, event));
	return event->index < map->len ? map->items[event->index] : NULL;
}

static const struct event *counted_as(struct session *session, const struct event *event)
{
	event = merged_event(session, event);
	return event && event->index < session->leads.len ? session->leads.items[event->index] : event;
}

static bool add_totals(struct session *session, const struct recording *recording,
		       const struct scan_totals *part)
{
	struct scan_totals *sum = &session->totals;
	sum->records.total += part->records.total;
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		sum->records.by_type[type] += part->records.by_type[type];
	health_add(&sum->health, &part->health);
	for (size_t i = 0; i < part->by_event.len; i++) {
		const struct event *event = counted_as(session, recording->header->events.items[i]);
		if (!event || !vec_cover(&sum->by_event, event->index))
			return false;
		sum->by_event.items[event->index].samples += part->by_event.items[i].samples;
		sum->by_event.items[event->index].lost += part->by_event.items[i].lost;
	}
	return true;
}

static void stop_scan(struct session *session)
{
	const struct recording *recording = &session->recordings.items[session->current];
	session->is_scanning = false;
	if (session->options->aggregate) {
		if (session->summed.failed ||
		    !add_totals(session, recording, &session->summed.summary->totals))
			note_damage(session, error_no_memory());
		return;
	}
	struct wick_error *damage = scanner_stop(recording->scanner);
	note_damage(session, error_first(MOVE(session->screen_failure), damage));
	if (!add_totals(session, recording, scanner_totals(recording->scanner)))
		note_damage(session, error_no_memory());
	session->totals.records.total -= recording->header->unread->made_up_rounds;
	session->totals.records.by_type[RECORD_FINISHED_ROUND] -= recording->header->unread->made_up_rounds;
	health_examine_unread(recording->header, &session->diagnosis);
}

static struct batch *next_batch(struct session *session)
{
	while (session->is_scanning && !session->screen_failure) {
		struct scanner *scanner = session->recordings.items[session->current].scanner;
		struct batch *batch =
			scanner ? scanner_next(scanner) : aggregate_reader_next(&session->summed);
		if (batch)
			return batch;
		stop_scan(session);
		if (session->current + 1 < session->recordings.len) {
			session->current++;
			note_damage(session, start_scan(session));
		}
	}
	return NULL;
}

static bool renames_events(const struct session *session)
{
	return session->header == &session->merged || session->leads.len;
}

const struct batch *session_next(struct session *session)
{
	struct batch *batch = next_batch(session);
	if (!batch)
		return NULL;
	if (session->prefetches)
		sources_prefetch(symbolizer_sources(session->symbolizer), batch->frame_count);
	if (renames_events(session))
		vec_each(sample, &batch->samples)
			if (!(sample->event = counted_as(session, sample->event)))
				return NULL;
	if (session->filter.times.len)
		vec_each(sample, &batch->samples)
			if (sample->layout->waiting)
				time_ranges_clip(&session->filter.times, &sample->time, &sample->period);
	if (session->sifts)
		screen_sift(session, batch);
	return batch;
}

bool session_is_loading(struct session *session)
{
	struct pool *pool = symbolizer_sources(session->symbolizer)->pool;
	return pool_width(pool) > 1 && pool_is_busy(pool);
}

const struct batch *session_peek(struct session *session, unsigned skipped)
{
	if (!session->is_scanning || session->options->aggregate || session->screen ||
	    renames_events(session))
		return NULL;
	const struct batch *batch =
		scanner_peek(session->recordings.items[session->current].scanner, skipped);
	if (batch && session->prefetches)
		sources_prefetch(symbolizer_sources(session->symbolizer), batch->frame_count);
	return batch;
}

struct wick_error *session_finish(struct session *session)
{
	if (session->is_scanning)
		stop_scan(session);
	screen_stop(session);
	return MOVE(session->damage);
}
