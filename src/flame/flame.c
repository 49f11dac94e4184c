#include "flame/flame.h"

#include <inttypes.h>

#include "flame/flame_title.h"
#include "flame/own_lines.h"
#include "perfdata/aux.h"
#include "session/wall.h"
#include "tally/event_choice.h"

enum {
	LISTED_EVENTS = 8
};

struct wick_error *flame_check_output(const char *path)
{
	if (ends_with(path, ".svg") || ends_with(path, ".html") || ends_with(path, ".folded") ||
	    !strcmp(path, "-"))
		return NULL;
	return error_new("cannot tell what to write to %s: its name must end in .folded, .html or .svg",
			 path);
}

static uint64_t merit_of(const struct flame_tree *tree, const struct event *event)
{
	return event ? event_merit(event, tally_total(tree->tally, event).count) : 0;
}

/* Periods of different events have different units, so a graph shows one. */
static struct wick_error *choose_event(struct flame_tree *tree, const char *name)
{
	const struct session *session = tree->tally->session;
	AUTO(text_release) struct text sampled = { 0 };
	uint64_t events = 0;
	vec_each(event, &session->header->events) {
		uint64_t count = tally_total(tree->tally, *event).count;
		if (!count || (tree->comparison && !comparison_shares_event(tree->comparison, *event)))
			continue;
		if (events++ < LISTED_EVENTS)
			text_format(&sampled, events > 1 ? ", %s" : "%s", (*event)->name);
		if (event_is_called(*event, name) && merit_of(tree, *event) > merit_of(tree, tree->event))
			tree->event = *event;
	}
	if (events > LISTED_EVENTS)
		text_format(&sampled, " and %" PRIu64 " more", events - LISTED_EVENTS);
	if (!tree->event && events && tree->comparison)
		return error_new("%s is not on both sides; these are: %s", name, text_string(&sampled));
	if (!tree->event && events)
		return error_new("%s has no samples of %s, only of %s", session->name, name,
				 text_string(&sampled));
	if (!name && events && tree->event->attr.type == SYNTH_EVENT_TYPE)
		notify(&session->options->notifier,
		       "the trace gave no samples of instructions, so %s is drawn; a shorter period, as in --itrace=i1000ig, gives some",
		       tree->event->name);
	else if (events > 1 && !name)
		notify(&session->options->notifier, "drawing %s; flame --event picks another of %s%s",
		       tree->event->name, text_string(&sampled), event_choice_wall_hint(session));
	return NULL;
}

static const struct tally_options needs = { .by_comm = true,
					    .by_machine = true,
					    .chains = true,
					    .names = true,
					    .filters_code = true,
					    .cut_stacks = CUT_STACKS_JOIN };

/* A sound recording of nothing gets an empty graph. Where the options left nothing, that is a mistake. */
static struct wick_error *settle_empty(struct flame_tree *tree, struct tally *tally)
{
	const struct session *session = tally->session;
	TRY(MOVE(tally->damage));
	bool is_undecoded = session->totals.records.by_type[RECORD_AUXTRACE];
	vec_each(event, &session->header->events)
		is_undecoded &= !(*event)->is_synthesized;
	if (session->totals.health.samples)
		return error_new("nothing to draw: %s has no samples that pass the filters", session->name);
	if (tree->comparison || !session->header->events.len)
		return error_new("nothing to draw: %s has no samples", session->name);
	tree->event = session->header->events.items[0];
	notify(&session->options->notifier, "%s has no samples%s, so the graph is empty", session->name,
	       is_undecoded ? ", only a hardware trace that is not decoded" : "");
	return NULL;
}

static struct wick_error *grow(struct flame_tree *tree, const struct flame_options *options,
			       struct tally *tally)
{
	tree->is_drawn = !ends_with(options->output, ".folded");
	TRY(choose_event(tree, options->event));
	TRY(flame_tree_build(tree));
	return tree->boxes.items->all.count ? NULL : settle_empty(tree, tally);
}

struct wick_error *flame_grow(struct flame *flame, struct session *session,
			      const struct flame_options *options)
{
	struct tally_options wanted = needs;
	if (ends_with(options->output, ".html")) {
		wanted.watcher = page_timeline_watcher(&flame->timeline, session);
		wanted.keeps_stacks = wanted.needs.lines = true;
	}
	TRY(event_choice_merge_cores(session, options->event));
	TRY(tally_collect(&flame->tally, session, &wanted));
	flame->tree.tally = &flame->tally;
	TRY_ALLOC(!wanted.keeps_stacks ||
		  (flame_tree_label(&flame->tree) && own_lines_mark(&flame->tree, &flame->timeline)));
	/* The timeline needs only the path of each, and the tree needs the room. */
	weighted_keys_release(&flame->tally.stacks);
	return grow(&flame->tree, options, &flame->tally);
}

void flame_release(struct flame *flame)
{
	page_timeline_release(&flame->timeline);
	flame_tree_release(&flame->tree);
	tally_release(&flame->tally);
}

static void add_title(const struct flame_tree *tree, struct text *out)
{
	const struct session *session = tree->tally->session;
	const struct recording *shown =
		&session->recordings.items[tree->comparison ? tree->comparison->options.baselines : 0];
	size_t start = out->len;
	flame_add_subject(shown->header, session->catalog, out);
	if (out->len == start)
		text_add_printable(out, tree->comparison ? shown->path : session->name);
	else if (session->recordings.len > 1 && !tree->comparison)
		text_format(out, " (%zu recordings)", session->recordings.len);
}

void flame_add_subtitle(const struct flame_tree *tree, struct text *out)
{
	struct weight all = tree->boxes.items->all;
	text_format(out, "%" PRIu64 " sample%s of %s, ", all.count, plural(all.count), tree->event->name);
	const char *meaning = tree->event->waiting		       ? "of waiting"
			      : !strcmp(tree->event->name, WALL_EVENT) ? "of running and waiting"
								       : "of CPU time";
	if (event_is_timed(tree->event))
		text_format(out, "%.*f s %s", all.period < NS_PER_SECOND ? 3 : 2,
			    (double)all.period / (double)NS_PER_SECOND, meaning);
	else
		text_format(out, "%" PRIu64 " events", all.period);
}

static void add_diff_subtitle(const struct flame_tree *tree, const struct flame_diff *diff, struct text *out)
{
	text_add_string(out, tree->event->name);
	if (diff->is_judged)
		text_format(out, ", %u and %u runs: ", diff->runs[BEFORE], diff->runs[AFTER]);
	else
		text_add_string(out, ", one run a side, so any change may be noise: ");
	flame_diff_add_change(diff, tree->event, 0, out);
	text_add_string(out, diff->remark.len ? ". " : "");
	text_add(out, diff->remark.data, diff->remark.len);
}

/* If the recording has `damage`, that error comes to say where the picture is. */
static struct wick_error *write_picture(struct flame_picture picture, const char *path,
					struct wick_error **damage)
{
	AUTO(text_release) struct text title = { 0 }, subtitle = { 0 };
	add_title(picture.tree, &title);
	if (picture.diff)
		add_diff_subtitle(picture.tree, picture.diff, &subtitle);
	else
		flame_add_subtitle(picture.tree, &subtitle);
	picture.title = text_string(&title);
	picture.subtitle = text_string(&subtitle);
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open(&file, path, 0666));
	struct sink sink = { .fd = file.fd, .name = path };
	if (ends_with(path, ".html"))
		flame_add_html(&picture, &sink);
	else if (ends_with(path, ".folded"))
		flame_add_folded(&picture, &sink);
	else
		flame_add_svg(&picture, &sink);
	TRY(sink_finish(&sink));
	if (*damage)
		TRY(output_file_spare_earlier(&file, strrchr(path, '.') ?: ""));
	TRY(output_file_publish(&file));
	*damage = *damage ? output_file_blame_partial(&file, path, *damage) : NULL;
	return NULL;
}

static struct flame_picture picture_of(struct flame *flame, const struct flame_options *options)
{
	return (struct flame_picture){ &flame->tree, NULL, &options->page, &flame->timeline };
}

struct wick_error *flame_write(struct flame *flame, const struct flame_options *options)
{
	return write_picture(picture_of(flame, options), options->output, &(struct wick_error *){ NULL });
}

static struct wick_error *draw_diff(struct session *session, const struct flame_options *options)
{
	AUTO(comparison_release) struct comparison comparison = { 0 };
	AUTO(flame_tree_release) struct flame_tree tree = { &comparison.tally, .comparison = &comparison };
	AUTO(flame_diff_release) struct flame_diff diff = { 0 };
	TRY(event_choice_merge_cores(session, options->event));
	TRY(comparison_collect(&comparison, session, (struct comparison_options){ options->baselines, true },
			       needs));
	TRY(grow(&tree, options, &comparison.tally));
	TRY(flame_diff_build(&diff, &tree));
	struct flame_picture picture = { &tree, &diff, &options->page };
	return tally_conclude(&comparison.tally,
			      write_picture(picture, options->output, &comparison.tally.damage));
}

struct wick_error *flame_draw(struct session *session, const struct flame_options *options)
{
	if (options->baselines)
		return draw_diff(session, options);
	AUTO(flame_release) struct flame flame = { 0 };
	TRY(flame_grow(&flame, session, options));
	if (flame.tree.boxes.items->all.count && !header_has_chains(session->header))
		notify(&session->options->notifier,
		       "%s has no stacks, so the graph is flat; profile records them, as does --call-graph live",
		       session->name);
	return tally_conclude(&flame.tally, write_picture(picture_of(&flame, options), options->output,
							  &flame.tally.damage));
}
