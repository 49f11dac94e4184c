/* Flame graphs, weighted by period: a still SVG picture, an HTML page that needs no other file, or folded
 * stacks. */
#pragma once

#include "annotate/source_files.h"
#include "base/file.h"
#include "flame/flame_diff.h"
#include "flame/page_timeline.h"

struct page_options {
	bool omits_source; /* lines have their numbers, but no text */
	struct source_paths paths;
	bool is_own_recording;		     /* it was just made here, so the paths in it can be trusted */
	const struct diagnosis *blind_spots; /* what only its recorder knows to be missing, or NULL */
};

struct flame_options {
	const char *output; /* its ending picks the format; "-" is SVG on standard output */
	const char *event;  /* NULL for the one with the most samples */
	size_t baselines;   /* how many of the session's recordings the others are to be held against */
	struct page_options page;
};

/* A recording, summed up. A zeroed one is empty. */
struct flame {
	struct tally tally;
	struct flame_tree tree;
	struct page_timeline timeline; /* only for a page */
};

/* What each format is made from. */
struct flame_picture {
	const struct flame_tree *tree;
	const struct flame_diff *diff; /* or NULL */
	const struct page_options *page;
	struct page_timeline *timeline; /* NULL with a diff */
	const char *title, *subtitle;
};

MUST_CHECK struct wick_error *flame_check_output(const char *path);
/* Takes a session that is open and not yet started. */
MUST_CHECK struct wick_error *flame_draw(struct session *session, const struct flame_options *options);

/* The two halves of that without a baseline, for those who want more from the tree. Write it only once. */
MUST_CHECK struct wick_error *flame_grow(struct flame *flame, struct session *session,
					 const struct flame_options *options);
MUST_CHECK struct wick_error *flame_write(struct flame *flame, const struct flame_options *options);
void flame_release(struct flame *flame);

/* How much was profiled. */
void flame_add_subtitle(const struct flame_tree *tree, struct text *out);

void flame_add_svg(const struct flame_picture *picture, struct sink *sink);
void flame_add_html(const struct flame_picture *picture, struct sink *sink);
void flame_add_folded(const struct flame_picture *picture, struct sink *sink);
