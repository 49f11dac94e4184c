/*
 * The pieces of code that a runtime has announced, and which of them lay at an address at a time. One thread
 * adds, seals and finds. Another may use the functions that say so. Running out of memory sticks in `failed`.
 */
#pragma once

#include <pthread.h>

#include "base/interner.h"
#include "base/stable.h"

enum {
	MAX_CODE_LOADS = 1 << 25
};

/*
 * A perf map has no times, but its lines are in order. Where it is known which of them came before all
 * samples, these stand for their times, and else 0 does. See model/map_dates.h for lines that have real ones.
 */
enum {
	BEFORE_SAMPLES = 1,
	AMONG_SAMPLES,
};

/* It holds from its offset in the code up to the next one's. Number 0 is no line. */
struct code_line {
	uint32_t offset, number;
	const char *file;
};

/* The strings and the lines are the list's own. Equal names are equal pointers. */
struct code_load {
	uint64_t start, size;
	uint64_t time; /* by the runtime's clock, or 0 */
	const char *name;
	const struct code_line *lines; /* by offset */
	uint32_t line_count;
};

struct code_list {
	struct stable loads;
	struct interner strings;
	struct arena lines;
	struct code_index *index;
	pthread_mutex_t lock; /* held to replace the index, and by other threads to use it */
	bool failed;
};

#define CODE_LIST_INIT ((struct code_list){ .lock = PTHREAD_MUTEX_INITIALIZER })

void code_list_release(struct code_list *list);

/* The list's copy. */
const char *code_list_keep(struct code_list *list, const char *string, size_t length);
/* Room for a load's lines, or NULL. */
struct code_line *code_list_new_lines(struct code_list *list, size_t count);
/* Leaves out a load that is empty or reaches past the last address. Returns false if the list is full. */
bool code_list_add(struct code_list *list, struct code_load load);
/* Makes all that has been added findable. */
void code_list_seal(struct code_list *list);

/* Any thread may ask for an id that it has been given. */
static inline const struct code_load *code_list_at(const struct code_list *list, uint32_t id)
{
	return stable_at(&list->loads, id, sizeof(struct code_load));
}

/* Who had an address during a span of time. A load has it from its time until another's. */
struct code_owners {
	uint32_t latest;  /* 1 + the id of the last of them, or 0 if there is none */
	uint32_t next;	  /* likewise the first load there after the span */
	bool are_several; /* `latest` was not alone */
	bool names_differ;
};

struct code_owners code_list_find(const struct code_list *list, uint64_t address, uint64_t from, uint64_t to);
/* In a perf map: during all of the samples. */
struct code_owners code_list_find_in_map(const struct code_list *list, uint64_t address);
/* For any thread: the last of those, or NULL if there is none or they differ in name. */
const struct code_load *code_list_find_sole(struct code_list *list, uint64_t address);

/* For any thread: NULL unless the load has been sealed. */
const struct code_load *code_list_find_id(struct code_list *list, uint32_t id);

/* The line at an offset in the code, or NULL. */
const struct code_line *code_load_line(const struct code_load *load, uint64_t offset);
