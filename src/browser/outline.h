/*
 * The lines of a table: its rows, and whatever is open below them. What the user has opened is known by
 * identities, which outlast the sums, so it stays open through a zoom or a refresh.
 */
#pragma once

#include "browser/call_tree.h"
#include "browser/page.h"

enum line_kind {
	LINE_ROW,
	LINE_SIDE, /* the heading of a row's callers or callees */
	LINE_CALL,
	LINE_REST, /* stands for the light ones among a branch's children */
};

struct line {
	const struct row *row; /* that it is, or is below */
	uint64_t identity;
	struct weight weight; /* unless it is a row */
	uint64_t whole;	      /* what a call's share is of */
	uint32_t node,
		index; /* a branch; and a call's place in it, or how many of its children are the rest */
	uint32_t depth;
	uint8_t kind;
	uint8_t level; /* of the row */
	bool of_callees;
	bool is_pending; /* it is open, but what is below has not been looked for */
	char sign;	 /* '+', '-' or ' ' */
};

enum opening {
	OPENING_UNSAID,
	OPENING_CLOSED,
	OPENING_OPEN,
	OPENING_DEEP, /* and so is all below it that is heavy enough */
};

/* Zero it and set the first field. Running out of memory sticks in the browser. */
struct outline {
	struct browser *browser;
	VEC(struct line) lines;
	struct idmap choices; /* from an identity to when it was made, and an enum opening */
	uint32_t clock, opened_all_at;
	struct call_tree trees[2]; /* by of_callees */
	struct idmap roots;	   /* from a row and of_callees to a node */
	VEC(struct visit) visits;
};

/* Call it after the sums have changed. */
void outline_forget(struct outline *outline);
/* Makes the lines anew. */
void outline_list(struct outline *outline);
/* Looks for what is below a row, in one pass over all paths. The next list has it. */
void outline_fetch(struct outline *outline, const struct line *line);
void outline_choose(struct outline *outline, uint64_t identity, enum opening opening);
void outline_choose_all(struct outline *outline, bool opens);
void outline_release(struct outline *outline);

uint64_t outline_row_identity(const struct outline *outline, const struct line *line);

static inline struct rows *outline_rows(const struct outline *outline, const struct line *line)
{
	return &outline->browser->sums->levels.items[line->level].rows;
}

static inline const struct chain_branch *outline_branch(const struct outline *outline,
							const struct line *line)
{
	return call_tree_branch(&outline->trees[line->of_callees], line->node);
}

/* That of a call, or else one that stands for the row. */
static inline uint32_t outline_place(const struct outline *outline, const struct line *line)
{
	return line->kind == LINE_CALL
		       ? call_tree_place(&outline->trees[line->of_callees], line->node, line->index)
		       : line->row->place;
}
