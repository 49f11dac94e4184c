/* How exports speak of code. */
#pragma once

#include "view/tally.h"

/* Outermost first. */
struct id_list {
	uint32_t *items;
	size_t len, cap;
};

/*
 * A chain need not start where its sample was taken: it may lack the kernel's part, or the address may be
 * more precise. The sample's own frame then goes on top, so that each function's own time is as in `report`.
 */
bool chain_lacks_leaf(struct session *session, uint32_t innermost, uint32_t leaf);
/* Sets `frames` to those of one of the tally's stacks. Returns false when memory runs out. */
MUST_CHECK bool list_frames(const struct tally *tally, uint32_t stack, struct id_list *frames);

/* The number in a line such as "x.c:12", or 0. */
uint32_t line_number(const char *file, const char *line);
/* Adds the name of a function, or else that of its binary in brackets. */
void add_code_name(struct text *out, const char *function, const struct module *module);

/* Whether its offsets are those of a binary, and not addresses. */
static inline bool has_binary(const struct module *module)
{
	return module->key.kind == MODULE_FILE || module->key.kind == MODULE_KERNEL ||
	       module->key.kind == MODULE_KERNEL_MODULE;
}

/* What viewers that know no addresses take for one function. */
struct routine {
	const char *name; /* NULL for all of a binary's code that has none */
	const char *binary;
};

/* Zero it and set the tally, which must be finished. Ids start at 1. */
struct routines {
	struct tally *tally;
	struct interner keys;
	VEC(uint32_t) by_place, first_places; /* the second is by id - 1 */
	struct id_list frames;
};

void routines_release(struct routines *routines);
/* 0 when memory runs out. */
uint32_t routines_at(struct routines *routines, uint32_t place);
/* Sets `list` to the routines on one of the tally's stacks. Returns false when memory runs out. */
MUST_CHECK bool routines_list(struct routines *routines, uint32_t stack, struct id_list *list);
/* Adds a routine's name as a JSON string. */
void routines_add_name(const struct routines *routines, uint32_t id, struct text *out);

/* The first of its places that was met. */
static inline const struct place *routines_place(const struct routines *routines, uint32_t id)
{
	return tally_place(routines->tally, routines->first_places.items[id - 1]);
}
