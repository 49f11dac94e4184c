/*
 * What perf's inject --jit does, for tools that read no jitdump: each piece of code in one becomes an ELF
 * file beside it, and is mapped from the time of its load on.
 */
#pragma once

#include "model/machine.h"
#include "rewrite/form.h"

/* Zero it and set the first two fields. */
struct jit_expansion {
	const struct rewrite_options *options;
	const struct machine *machine;
	VEC(struct expanding *) dumps; /* those with loads that are not mapped yet */
	struct idmap pids;	       /* 1 while a process's dump stands for its generated code, else 2 */
};

void jit_expansion_release(struct jit_expansion *expansion);

/* Appends the mappings that are due before a kernel record. Says whether they take the record's place. */
MUST_CHECK struct wick_error *jit_expansion_take(struct jit_expansion *expansion, const struct event *event,
						 const struct record *record, struct text *mappings,
						 bool *is_replaced);
