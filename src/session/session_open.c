/* The start and the end of a session's life: its inputs are opened, and their events merged. */
#include "session/session.h"

#include <stdio.h>

#include "session/tracepoint_names.h"
#include "session/wall.h"

static struct wick_error *name_recordings(struct session *session)
{
	const char *const *paths = session->options->paths.items;
	size_t count = session->options->paths.len;
	int size = count == 1 ? asprintf(&session->name, "%s", paths[0])
		   : count == 2
			   ? asprintf(&session->name, "the merger of %s and %s", paths[0], paths[1])
			   : asprintf(&session->name, "the merger of %s and %zu more", paths[0], count - 1);
	if (size < 0)
		session->name = NULL;
	TRY_ALLOC(session->name);
	return NULL;
}

static struct wick_error *add_recording(struct session *session, const char *path)
{
	vec_each(earlier, &session->recordings)
		if (!strcmp(path, "-") && !strcmp(earlier->path, "-"))
			return error_new("standard input can be read only once");
	TRY_ALLOC(vec_push(&session->recordings, (struct recording){ path }));
	struct recording *recording = vec_last(&session->recordings);
	const struct session_options *options = session->options;
	uint32_t index = (uint32_t)session->recordings.len - 1;
	TRY(scanner_open(path, options->descriptors ? options->descriptors[index] : -1, options->force,
			 session->catalog, index, &recording->scanner));
	recording->header = scanner_header(recording->scanner);
	return NULL;
}

static struct wick_error *prepare_recording(struct session *session, struct recording *recording)
{
	const struct filter_options *filter = &session->options->filter;
	TRY(scanner_complete_header(recording->scanner, &session->options->itrace));
	name_tracepoints(recording->header, session->catalog);
	struct wick_error *error =
		filter->time ? time_ranges_parse(&recording->times, filter->time, recording->header) : NULL;
	if (error)
		return session->recordings.len > 1 ? error_wrap(error, "in %s", recording->path) : error;
	if (filter->cpus.len && !(header_sample_types(recording->header) & PERF_SAMPLE_CPU))
		return error_new("cannot select CPUs: the samples in %s do not say where they were taken",
				 recording->path);
	return NULL;
}

static struct wick_error *open_recordings(struct session *session)
{
	TRY_ALLOC(session->catalog = catalog_new());
	TRY(name_recordings(session));
	session->catalog->merges = session->options->paths.len > 1;
	/* Every list of binaries is taken in first, so that a module is made with its best path. */
	vec_each(path, &session->options->paths)
		TRY(add_recording(session, *path));
	vec_each(recording, &session->recordings)
		TRY(prepare_recording(session, recording));
	return NULL;
}

static struct wick_error *open_aggregate(struct session *session, struct aggregate *aggregate)
{
	session->catalog = MOVE(aggregate->catalog);
	session->embedded = aggregate->names;
	aggregate->names = (struct embedded){ 0 };
	TRY_ALLOC(session->name = strdup(aggregate->name));
	vec_each(summary, &aggregate->summaries)
		TRY_ALLOC(vec_push(&session->recordings,
				   (struct recording){ summary->name, &summary->header }));
	return NULL;
}

static struct wick_error *merge_events(struct session *session)
{
	session->header = session->recordings.len == 1 ? session->recordings.items->header : &session->merged;
	if (session->header == &session->merged)
		vec_each(recording, &session->recordings)
			vec_each(event, &recording->header->events)
				TRY(merged_header_add(&session->merged, &recording->events, *event));
	return session->options->wall ? wall_merge(session) : NULL;
}

struct wick_error *session_open(const struct session_options *options, struct session **out)
{
	AUTO(session_drop) struct session *session = calloc(1, sizeof(*session));
	TRY_ALLOC(session);
	session->options = options;
	TRY(options->aggregate ? open_aggregate(session, options->aggregate) : open_recordings(session));
	TRY(merge_events(session));
	*out = MOVE(session);
	return NULL;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	screen_stop(session);
	error_free(session->screen_failure);
	symbolizer_free(session->symbolizer);
	vec_each(recording, &session->recordings) {
		scanner_free(recording->scanner);
		vec_release(&recording->times);
		event_map_release(&recording->events);
	}
	vec_release(&session->recordings);
	aggregate_reader_release(&session->summed);
	header_release(&session->merged);
	vec_release(&session->totals.by_event);
	frame_counts_release(&session->frame_counts);
	error_free(session->damage);
	diagnosis_release(&session->diagnosis);
	filter_release(&session->filter);
	vec_release(&session->leads);
	embedded_release(&session->embedded);
	device_symbols_release(&session->device);
	catalog_free(session->catalog);
	free(session->name);
	free(session);
}
