#include "view/flame.h"

#include <inttypes.h>

struct wick_error *flame_check_output(const char *path)
{
	if (ends_with(path, ".svg") || ends_with(path, ".html") || !strcmp(path, "-"))
		return NULL;
	return error_new("cannot tell what to write to %s: its name must end in .html or .svg", path);
}

/* "cycles" also names "cycles:u" and "cycles/period=1000/". */
static bool is_called(const struct event *event, const char *name)
{
	return starts_with(event->name, name) && strchr(":/", event->name[strlen(name)]);
}

/* Periods of different events have different units, so a graph shows one. */
static struct wick_error *choose_event(const struct tally *tally, const char *name,
				       const struct event **chosen)
{
	const struct session *session = tally->session;
	AUTO(text_release) struct text sampled = { 0 };
	uint64_t most = 0, events = 0;
	vec_each(event, &session->header->events) {
		uint64_t count = tally_total(tally, *event).count;
		if (count)
			text_format(&sampled, events++ ? ", %s" : "%s", (*event)->name);
		if (count > most && (!name || is_called(*event, name))) {
			most = count;
			*chosen = *event;
		}
	}
	if (!most && events)
		return error_new("%s has no samples of %s, only of %s", session->name, name,
				 text_string(&sampled));
	if (events > 1 && !name)
		notify(&session->options->notifier, "drawing %s; flame --event picks another of %s",
		       (*chosen)->name, text_string(&sampled));
	return NULL;
}

struct wick_error *flame_grow(struct session *session, const char *event_name, struct tally *tally,
			      struct flame_tree *tree)
{
	const struct event *event = NULL;
	TRY(tally_collect(tally, session,
			  &(struct tally_options){
				  .by_comm = true, .chains = true, .names = true, .filters_code = true }));
	TRY(choose_event(tally, event_name, &event));
	TRY(flame_tree_build(tree, tally, event));
	if (tree->boxes.items->all.count)
		return NULL;
	TRY(MOVE(tally->damage));
	bool has_samples = session->totals.health.samples;
	return error_new("nothing to draw: %s has no samples%s", session->name,
			 has_samples ? " that pass the filters" : "");
}

/* The recorder's arguments after "--" are the command that it ran. */
static void add_title(const struct flame_tree *tree, struct text *out)
{
	const struct session *session = tree->tally->session;
	struct cursor c = header_feature(session->recordings.items->header, FEATURE_CMDLINE);
	size_t start = out->len;
	bool in_command = false;
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		const char *word = cursor_counted_string(&c);
		text_add_repeated(out, ' ', out->len > start);
		text_add_printable(out, in_command ? word : "");
		in_command |= !strcmp(word, "--");
	}
	if (out->len == start)
		text_add_printable(out, session->name);
	else if (session->recordings.len > 1)
		text_format(out, " (%zu recordings)", session->recordings.len);
}

void flame_add_subtitle(const struct flame_tree *tree, struct text *out)
{
	struct weight all = tree->boxes.items->all;
	text_format(out, "%" PRIu64 " sample%s of %s, ", all.count, all.count == 1 ? "" : "s",
		    tree->event->name);
	if (attr_is_clock(&tree->event->attr))
		text_format(out, "%.*f s of CPU time", all.period < NS_PER_SECOND ? 3 : 2,
			    (double)all.period / (double)NS_PER_SECOND);
	else
		text_format(out, "%" PRIu64 " events", all.period);
}

struct wick_error *flame_write(const struct flame_tree *tree, const char *path)
{
	AUTO(text_release) struct text title = { 0 }, subtitle = { 0 };
	add_title(tree, &title);
	flame_add_subtitle(tree, &subtitle);
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open(&file, path, 0666));
	struct sink sink = { .fd = file.fd, .name = path };
	(ends_with(path, ".html") ? flame_add_html : flame_add_svg)(tree, text_string(&title),
								    text_string(&subtitle), &sink);
	TRY(sink_finish(&sink));
	return output_file_publish(&file);
}

struct wick_error *flame_draw(struct session *session, const struct flame_options *options)
{
	AUTO(tally_release) struct tally tally = { 0 };
	AUTO(flame_tree_release) struct flame_tree tree = { 0 };
	TRY(flame_grow(session, options->event, &tally, &tree));
	return tally_conclude(&tally, flame_write(&tree, options->output));
}
