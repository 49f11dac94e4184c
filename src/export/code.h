/* How exports speak of code. */
#pragma once

#include "export/stack_tree.h"
#include "tally/placer.h"

struct id_list {
	uint32_t *items;
	size_t len, cap;
};

/*
 * A chain need not start where its sample was taken: it may lack the kernel's part, or the address may be
 * more precise. The sample's own frame then goes on top, so that each function's own time is as in `report`.
 */
bool chain_lacks_leaf(struct session *session, uint32_t innermost, uint32_t leaf);

/* The number in a line such as "x.c:12", or 0. */
uint32_t line_number(const char *file, const char *line);

/* Whether its offsets are those of a binary, and not addresses. */
static inline bool has_binary(const struct module *module)
{
	return module->key.kind == MODULE_FILE || module->key.kind == MODULE_KERNEL ||
	       module->key.kind == MODULE_KERNEL_MODULE;
}

/* What viewers that know no addresses take for one function. */
struct routine {
	const char *name; /* "[libc.so.6]" stands for all of that binary's code that has none */
	const struct module *module;
};

/* Zero it and set the first two fields, whose session must be finished. Ids start at 1. */
struct routines {
	struct placer *placer;
	const struct stack_tree *tree;
	VEC(struct routine) all; /* by id - 1 */
	struct interner keys;
	struct arena names;
	struct id_list by_place, frames;
};

void routines_release(struct routines *routines);
/* 0 when memory runs out. */
uint32_t routines_at(struct routines *routines, uint32_t place);
/* Sets `list` to the routines of a stack, outermost first. Returns false when memory runs out. */
MUST_CHECK bool routines_list(struct routines *routines, uint32_t stack, struct id_list *list);

static inline const struct routine *routines_get(const struct routines *routines, uint32_t id)
{
	return &routines->all.items[id - 1];
}
