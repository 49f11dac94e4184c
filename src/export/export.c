#include "export/formats.h"
#include "tally/event_choice.h"

enum {
	LISTED_EVENTS = 8
};

const struct export_format export_formats[] = {
	{ "folded", export_folded },
	{ "pprof", export_pprof, .is_binary = true },
	{ "firefox", export_firefox },
	{ "speedscope", export_speedscope },
	{ "trace", export_trace, .follows_calls = true },
	{ "jsonl", export_jsonl },
	{ 0 },
};

bool export_wants(const struct export *export, const struct event *event)
{
	return event_is_called(event, export->event);
}

static uint64_t merit_of(const struct export *export, const struct event *event)
{
	return event_merit(event, export_total(export, event).count);
}

const struct event *export_main_event(const struct export *export)
{
	const struct event *best = NULL;
	vec_each(event, &export->session->header->events)
		if (export_wants(export, *event) &&
		    (!best || merit_of(export, *event) > merit_of(export, best)))
			best = *event;
	return best ? best : export->session->header->events.items[0];
}

static void list_event(struct text *list, size_t *count, const struct event *event)
{
	if (*count <= LISTED_EVENTS)
		text_format(list, *count ? ", %s" : "%s", *count < LISTED_EVENTS ? event->name : "...");
	++*count;
}

void export_tell_left_out(const struct export *export, const struct event *only)
{
	AUTO(text_release) struct text others = { 0 };
	size_t count = 0;
	vec_each(event, &export->session->header->events)
		if (*event != only && export_wants(export, *event) && merit_of(export, *event))
			list_event(&others, &count, *event);
	if (count)
		notify(&export->session->options->notifier,
		       "this format holds one event, so it is %s; --event picks one of the others: %s%s",
		       only->name, text_string(&others), event_choice_wall_hint(export->session));
}

static struct wick_error *settle_events(const struct export *export)
{
	struct session *session = export->session;
	TRY(event_choice_merge_cores(session, export->event));
	AUTO(text_release) struct text all = { 0 };
	size_t count = 0;
	vec_each(event, &session->header->events) {
		if (session_hides_event(session, *event))
			continue;
		if (export_wants(export, *event))
			return NULL;
		list_event(&all, &count, *event);
	}
	return error_new("%s has no event named '%s', only %s", session->name, export->event,
			 text_string(&all));
}

/*
 * A line means little without the inlined function that it is of, so lines bring those even without chains.
 */
struct session_needs export_needs(const struct export *export, bool lines)
{
	return (struct session_needs){ .chains = true,
				       .cut_stacks = CUT_STACKS_JOIN,
				       .names = true,
				       .lines = lines,
				       .all_inlines = lines && export->session->options->symbols.inlines };
}

struct wick_error *export_start_tally(struct export *export, struct tally *tally,
				      struct tally_options options)
{
	options.chains = options.names = options.filters_code = true;
	options.needs = export_needs(export, options.lines);
	options.cut_stacks = options.needs.cut_stacks;
	TRY(tally_start(tally, export->session, &options));
	/* Unlike a report by lines, a viewer cannot show an address in place of a function. */
	tally->placer.wants_stand_ins = !filter_lists_addresses(&export->session->options->filter);
	return NULL;
}

struct wick_error *export_finish_tally(struct export *export, struct tally *tally)
{
	for (const struct batch *batch; (batch = session_next(export->session));)
		TRY_ALLOC(tally_count(tally, batch));
	TRY(tally_finish(tally));
	export->damage = MOVE(tally->damage);
	for (uint32_t id = 1; id <= tally_path_count(tally); id++)
		TRY_ALLOC(export_count(export, tally_origin(tally, tally_path(tally, id)->origin)->event,
				       tally_weight(tally, id)));
	return NULL;
}

static void tell_of_nothing(const struct export *export)
{
	const struct session *session = export->session;
	if (!export->damage && !merit_of(export, export_main_event(export)))
		notify(&session->options->notifier, "%s has no samples%s, so the export is empty",
		       session->name, session->totals.health.samples ? " that pass the filters" : "");
}

static struct wick_error *publish(struct export *export, struct output_file *file)
{
	const char *wanted = file->path;
	TRY(sink_finish(&export->sink));
	tell_of_nothing(export);
	if (export->damage)
		TRY(output_file_spare_earlier(file, strchr(path_base(wanted), '.') ?: ""));
	TRY(output_file_publish(file));
	if (export->damage && strcmp(wanted, "-") != 0)
		export->damage = output_file_blame_partial(file, wanted, export->damage);
	return NULL;
}

static void export_release(struct export *export)
{
	text_release(&export->sink.text);
	vec_release(&export->totals);
	error_free(export->damage);
}

struct wick_error *export_run(struct session *session, const struct export_options *options,
			      struct output_file *file)
{
	const char *name = strcmp(file->path, "-") ? file->path : "standard output";
	AUTO(export_release) struct export export = { session,
						      options->event,
						      { .fd = file->fd, .name = name } };
	TRY(settle_events(&export));
	TRY(options->format->write(&export));
	struct wick_error *error = publish(&export, file);
	return session_conclude(session, MOVE(export.damage), error);
}
