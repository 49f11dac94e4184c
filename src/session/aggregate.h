/*
 * Samples that have been added up by stack elsewhere, such as in a fleet's database. A session reads them in
 * place of recordings. They have no times, CPUs or numbers of threads, and no records behind them.
 */
#pragma once

#include "base/weight.h"
#include "embedded/store.h"
#include "session/intake.h"

struct summed_stack {
	uint32_t task;	/* 0 until the stack is known */
	uint32_t frame; /* where the samples were taken */
	size_t first;	/* its chain, innermost first, among `frames` */
	uint32_t depth;
};

struct stack_sum {
	struct weight weight;
	uint32_t stack, event; /* indexes */
};

/* What stands for one recording. */
struct summary {
	char *name;
	struct header header;
	VEC(struct stack_sum) sums;
	struct scan_totals totals; /* the session fills in how many samples each event has */
};

/* A zeroed one is empty. */
struct aggregate {
	char *name;
	const char *naming_remedy; /* static; what to do about a binary that has no names */
	struct catalog *catalog;   /* a session takes over these two */
	struct embedded names;
	VEC(struct summed_stack) stacks;
	VEC(uint32_t) frames;
	VEC(struct summary) summaries;
};

void aggregate_release(struct aggregate *aggregate);

/* Turns one summary into batches, in which each sample stands for those of one stack. Set the first four. */
struct aggregate_reader {
	const struct aggregate *aggregate;
	struct summary *summary;
	struct catalog *catalog;
	const struct resolver_options *options;
	size_t next;
	struct batch batch;
	bool failed; /* memory ran out */
};

/* The batch lives until the next call. NULL at the end. */
struct batch *aggregate_reader_next(struct aggregate_reader *reader);
void aggregate_reader_release(struct aggregate_reader *reader);
