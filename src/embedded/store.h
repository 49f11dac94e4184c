/*
 * What recordings carry about their own code, so that they can be read without the binaries: the names,
 * lines and unwind rules of the offsets that their frames use. Any number of threads may look things up
 * while none adds. Running out of memory sticks in `failed`, and yields id 0, which stands for "none".
 * A zeroed store is empty.
 */
#pragma once

#include "model/catalog.h"

/* These numbers are part of the format. */
enum place_flags {
	PLACE_IS_LINKED = 1,	    /* `bias` is known */
	PLACE_IS_STRIPPED = 2,	    /* only the exported symbols were at hand */
	PLACE_HAS_DWARF = 4,	    /* debug information was at hand, even if it says nothing of the place */
	PLACE_PRECEDES_POINTER = 8, /* a function starts at the next offset, and no call ends before that */
};

/* So are these. */
enum embedded_kind {
	EMBEDDED_FILE = 1,
	EMBEDDED_KERNEL,
	EMBEDDED_KERNEL_MODULE,
	EMBEDDED_JIT,
};

/* Strings, functions and calls go by their ids in the store. */
struct embedded_function {
	uint64_t start;
	uint32_t name; /* mangled */
	uint32_t is_stub;
};

/* A function that was inlined, and the line that called it. */
struct embedded_call {
	uint32_t outer; /* the call that this one lies in, which has a lower id */
	uint32_t name, file, line;
};

struct embedded_place {
	uint64_t offset;
	uint64_t bias; /* the link-time address minus the offset */
	uint32_t function;
	uint32_t call; /* the innermost one */
	uint32_t file, line;
	uint32_t depth; /* without a function: 1 + how far into an unnamed one it lies, or 0 */
	uint8_t flags;
};

struct embedded_rule {
	uint64_t offset;
	uint32_t row;
};

/* A build ID stands for the same code anywhere; a path, only in its own recording. */
struct embedded_key {
	uint64_t mark; /* tells modules of one path apart: the inode, or where kernel code was loaded */
	uint32_t name; /* the path; or with a build ID, the symbol from which the kernel's offsets count */
	uint32_t recording;
	uint8_t build_id[BUILD_ID_MAX];
	uint8_t kind; /* an enum embedded_kind */
	bool is_path;
	uint16_t padding;
};

struct embedded_module {
	VEC(struct embedded_place) places;
	VEC(struct embedded_rule) rules;
	struct idmap place_by_offset, rule_by_offset; /* to index + 1 */
};

struct embedded {
	struct interner strings, functions, calls, keys;
	struct interner rows;		     /* as embedded/row.h packs them */
	VEC(uint32_t) module_by_key;	     /* by the key's id */
	VEC(struct embedded_module) modules; /* by id - 1 */
	bool merges;			     /* several recordings are read together */
	bool failed;
};

void embedded_release(struct embedded *store);

/* Adds to one of the store's own interners. */
uint32_t embedded_intern(struct embedded *store, struct interner *table, const void *bytes, size_t size);
/* NULL yields 0. */
uint32_t embedded_add_string(struct embedded *store, const char *string);

/* Lives as long as the store. NULL for id 0. */
static inline const char *embedded_string(const struct embedded *store, uint32_t id)
{
	return id ? interner_key(&store->strings, id) : NULL;
}

uint32_t embedded_module_by_key(const struct embedded *store, const struct embedded_key *key);
/* Makes a new key lead to `module`, or if that is 0 to a new one. Returns where the key leads. */
uint32_t embedded_add_key(struct embedded *store, const struct embedded_key *key, uint32_t module);

/* The store's id for a module of the catalog. */
uint32_t embedded_find_module(const struct embedded *store, const struct module *module);
/* `binary_id` is that of the file that was found for the module, or NULL. */
uint32_t embedded_add_module(struct embedded *store, const struct module *module,
			     const struct build_id *binary_id);

/* Of two accounts of one offset, the better name and the better lines are kept. */
void embedded_add_place(struct embedded *store, uint32_t module, const struct embedded_place *place);
/* Gives a place that is there, and has no name, its `depth`. */
void embedded_delimit_place(struct embedded *store, uint32_t module, uint64_t offset, uint32_t depth);
void embedded_add_rule(struct embedded *store, uint32_t module, struct embedded_rule rule);

/* The place that names a frame, or NULL. It may move when the store is added to. */
const struct embedded_place *embedded_find_place(const struct embedded *store, uint32_t module,
						 const struct frame *frame);
/* The id of the row that unwinds a frame. */
uint32_t embedded_find_row(const struct embedded *store, uint32_t module, const struct frame *frame);

/* Any name is better than none, and a whole symbol table is better than the exported part. */
static inline int name_merit(bool is_named, bool is_stripped)
{
	return 2 * is_named + !is_stripped;
}

static inline int place_merit(const struct embedded_place *place)
{
	return name_merit(place->function, place->flags & PLACE_IS_STRIPPED);
}
