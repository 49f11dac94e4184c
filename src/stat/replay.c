#include "stat/replay.h"

#include "perfdata/reader.h"
#include "stat/sheet.h"
#include "stat/splits.h"

struct replay {
	const char *name;
	struct stat_options options;
	struct reader *reader;
	struct stat_state state;
	VEC(const char *) command;
	struct baseline baseline;
};

/* What a live count would have had at the end of a round. */
struct scene {
	struct agenda agenda;
	struct meters meters;
	struct event_rows rows;
	struct places places;
};

static void replay_release(struct replay *replay)
{
	reader_free(replay->reader);
	stat_state_release(&replay->state);
	vec_release(&replay->command);
	baseline_release(&replay->baseline);
}

static void scene_release(struct scene *scene)
{
	places_release(&scene->places);
	event_rows_release(&scene->rows);
	vec_release(&scene->meters.all);
	vec_release(&scene->meters.counts);
	agenda_release(&scene->agenda);
}

static struct wick_error *add_events(struct agenda *agenda, const struct stat_state *state)
{
	vec_each(event, &state->events) {
		TRY_ALLOC(vec_push(&agenda->purposes, (struct purpose){ 0 }) &&
			  vec_push(&agenda->specs, (struct event_spec){ event->attr, .scale = event->scale,
									.is_missing = true }));
		struct event_spec *spec = vec_last(&agenda->specs);
		TRY_ALLOC(spec->name = strdup(event->name));
		TRY_ALLOC(!event->unit || (spec->unit = strdup(event->unit)));
	}
	return NULL;
}

static struct wick_error *set_scene(struct scene *scene, const struct stat_state *state)
{
	struct event_target *target = &scene->agenda.target;
	struct meters *meters = &scene->meters;
	*meters = (struct meters){ .agenda = &scene->agenda, .duration = state->time };
	TRY(add_events(&scene->agenda, state));
	vec_each(reading, &state->readings) {
		int32_t tid = state->threads.items[reading->thread].tid;
		TRY_ALLOC(vec_push(&meters->all, (struct meter){ reading->event, tid, reading->cpu }) &&
			  vec_push(&meters->counts,
				   (struct count){ reading->value, reading->enabled, reading->running }) &&
			  vec_push(&target->threads, tid) && vec_push(&target->cpus, reading->cpu));
	}
	number_list_sort(&target->threads);
	number_list_sort(&target->cpus);
	return NULL;
}

/* Why the counts cannot be split so, or NULL. */
static const char *find_obstacle(enum grouping grouping, const struct event_target *target,
				 const struct topology *topology)
{
	if (grouping == BY_NOTHING)
		return NULL;
	if (!target->cpus.len)
		return "it has none";
	if (grouping == BY_THREAD)
		return *vec_last(&target->cpus) != ANY_CPU ? "it counted whole CPUs" : NULL;
	if (number_list_has(&target->cpus, ANY_CPU))
		return "it followed threads, and not CPUs";
	if (grouping == BY_CACHE || grouping == BY_CLUSTER || grouping == BY_NODE)
		return "only threads, CPUs, cores, dies and sockets are known of a recording";
	bool is_located = topology_socket(topology, *vec_last(&target->cpus)) >= 0;
	return grouping == BY_CPU || is_located ? NULL : "it does not say where its CPUs lie";
}

static struct wick_error *settle(struct replay *replay, const struct event_target *target,
				 const struct topology *topology)
{
	const struct stat_settings *settings = &replay->state.settings;
	struct stat_layout *layout = &replay->options.layout;
	bool is_asked = layout->grouping != BY_NOTHING;
	enum grouping grouping = is_asked ? layout->grouping : grouping_of(settings->split);
	const char *obstacle = find_obstacle(grouping, target, topology);
	if (obstacle && is_asked)
		return error_new("cannot split the counts of %s in that way: %s", replay->name, obstacle);
	if (obstacle && replay->state.rounds == 1)
		notify(&replay->options.scope.notifier, "the counts of %s are not split as they were: %s",
		       replay->name, obstacle);
	layout->grouping = obstacle ? BY_NOTHING : grouping;
	layout->is_unscaled |= settings->is_unscaled;
	return NULL;
}

static struct wick_error *name_command(struct replay *replay)
{
	const struct header *header = reader_header(replay->reader);
	struct cursor c = header_feature(header, FEATURE_CMDLINE);
	replay->command.len = 0;
	for (uint32_t count = header->is_pipe ? 0 : cursor_u32(&c); count; count--) {
		const char *word = cursor_counted_string(&c);
		if (c.failed)
			break;
		TRY_ALLOC(vec_push(&replay->command, word));
	}
	TRY_ALLOC(replay->command.len || vec_push(&replay->command, header->is_pipe ? "pipe" : replay->name));
	TRY_ALLOC(vec_push(&replay->command, NULL));
	replay->options.target.command = (char *const *)replay->command.items;
	return NULL;
}

static struct wick_error *print_round(struct replay *replay, struct text *out)
{
	const struct stat_state *state = &replay->state;
	const struct stat_layout *layout = &replay->options.layout;
	struct recorded_site site = { state, header_topology(reader_header(replay->reader)) };
	AUTO(scene_release) struct scene scene = { .agenda.kind = TARGET_COMMAND };
	TRY(set_scene(&scene, state));
	TRY(settle(replay, &scene.agenda.target, &site.topology));
	TRY(name_command(replay));
	TRY(event_rows_form(&scene.rows, &scene.meters, layout));
	TRY(places_find(&scene.places, &scene.meters, layout, &site));
	AUTO(ledger_release) struct ledger ledger = { &scene.rows, &scene.places };
	TRY(ledger_add(&ledger, &scene.meters, &replay->baseline, layout->is_unscaled));
	struct run_times times = { 0 };
	spread_add(&times.elapsed, (double)state->time / (double)NS_PER_SECOND);
	sheet_add(&(struct sheet){ &replay->options, &scene.agenda, &ledger,
				   sheet_heading_is_due(layout, state->rounds - 1),
				   state->settings.interval ? NULL : &times, state->time },
		  out);
	return NULL;
}

struct wick_error *stat_replay(const char *path, bool force, const struct stat_options *options,
			       struct sink *output)
{
	AUTO(replay_release) struct replay replay = { reader_name_of(path), *options };
	TRY(reader_open(path, force, &replay.reader));
	for (struct record record; reader_next(replay.reader, &record);) {
		if (record.type == RECORD_ATTR || record.type == RECORD_FEATURE)
			continue; /* the events' names may be yet to come */
		stat_state_adopt(&replay.state, reader_header(replay.reader));
		if (!stat_state_take(&replay.state, &record))
			continue;
		TRY(print_round(&replay, &output->text));
		/* An earlier output gives way only to a recording that turns out whole. */
		if (!sink_would_destroy(output) && !sink_flush(output))
			return NULL; /* which the sink tells of */
		reader_end_round(replay.reader);
	}
	TRY(reader_finish(replay.reader));
	return stat_state_damage(&replay.state, replay.name);
}
