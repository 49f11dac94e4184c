/* The grammar of a list of events. It takes the text apart, and looks nothing up. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/* A piece of the list, without any quotes around it. */
struct word {
	const char *text; /* NULL if the piece is absent */
	size_t at, length;
};

struct event_setting {
	struct word name, value;
};

struct event_settings {
	struct event_setting *items;
	size_t len, cap;
};

enum phrase_kind {
	PHRASE_NAME,	   /* head: what comes before the terms or the modifiers, with any colons */
	PHRASE_BREAKPOINT, /* mem:head/detail:access */
	PHRASE_PROBE,	   /* uprobe:detail:head */
	PHRASE_RETURN_PROBE,
};

/* One event, as it was typed. */
struct phrase {
	enum phrase_kind kind;
	struct word whole, head, detail, access, modifiers;
	bool has_terms; /* though there may be nothing between the slashes */
	struct event_settings terms;
};

/* A group, or an event that is in none. */
struct clause {
	VEC(struct phrase) phrases;
	bool is_group;
	struct word name, modifiers;
};

/* Zero it and set `text`, which is borrowed. */
struct sentence {
	const char *text;
	VEC(struct clause) clauses;
	struct arena copies;
};

MUST_CHECK struct wick_error *sentence_parse(struct sentence *sentence);
/* Takes the text for nothing but terms, as in a PMU's file for an event. The words live in the sentence. */
MUST_CHECK struct wick_error *sentence_parse_terms(struct sentence *sentence, struct event_settings *terms);
void sentence_release(struct sentence *sentence);

/* Gives the error a caret under the word. */
MUST_CHECK __attribute__((returns_nonnull)) struct wick_error *
sentence_blame(const struct sentence *sentence, struct word word, struct wick_error *error);
/* Splits a word at its first colon. Without one, `after` is absent. */
MUST_CHECK struct wick_error *sentence_split(struct sentence *sentence, struct word word, struct word *before,
					     struct word *after);
