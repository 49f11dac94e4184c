/*
 * Follows the code from one packet's branch to the next, and notes the steps. It knows which code a thread
 * has at which time, and nothing of packets.
 */
#pragma once

#include "pt/clock.h"
#include "pt/filters.h"
#include "pt/steps.h"

/* What the decoders of all stretches share. */
struct decoding {
	const struct pt_setup *setup;
	const struct timeline *timeline;
	const struct address_filters *filters;
	struct block_cache *blocks;
	bool sees_switches; /* when they are done: in the kernel's code, or by a record of the next thread */
};

enum {
	RETURN_SLOTS = 128, /* the processor remembers 64 calls */
	WINDOWS = 8,
};

/* Addresses at which a region is mapped. */
struct window {
	uint64_t start, size;
	const struct region *region;
};

/* Zero it, set the first two fields, the clock's and the view's, and call walker_start. */
struct walker {
	const struct decoding *decoding;
	struct step_list *out;
	struct trace_clock clock;
	struct viewpoint view;

	uint64_t address;	   /* of the next instruction */
	const struct block *block; /* the one there, or NULL if it is yet to be found */
	bool is_tracing;
	bool in_guest, goes_to_guest; /* the second is for the target of the next far branch */
	uint8_t bits;		      /* of the processor's mode, or 0 */
	uint16_t flags;		      /* those that every instruction has for now */

	uint64_t time;	   /* that of the latest step */
	bool is_time_due;  /* packets have told a time, which holds from the next branch that they describe */
	bool may_be_exact; /* as to cycles: nothing has come between that and the latest CYC */

	struct pending_return {
		uint64_t address;
		const struct block *call; /* or NULL */
		bool left_trace;	  /* the call went out of an address filter */
	} returns[RETURN_SLOTS];
	uint64_t calls, forgotten_calls; /* the slots in use are those between the two */
	struct window windows[WINDOWS];
	unsigned next_window;

	/* Why the latest call failed. */
	enum trace_fault fault;
	const struct region *faulty_region;
};

/* Where a walk is to end if the code gets there before it needs a packet. */
struct walk_goal {
	uint64_t stop;	       /* before this instruction; 0 for none */
	bool may_leave;	       /* at a direct branch that ends the tracing */
	uint64_t leaving_for;  /* the target of that, or 0 if only the filters can tell */
	bool stops_at_ptwrite; /* after the jump that starts an emulated one */
};

enum walk_end {
	WALK_AT_BRANCH, /* the walker's block ends with one that needs a packet, and has not been run */
	WALK_AT_GOAL,
	WALK_FAILED,
};

void walker_start(struct walker *walker, uint64_t time);
enum walk_end walker_reach(struct walker *walker, struct walk_goal goal);
/* Goes on elsewhere, without a step. */
void walker_move(struct walker *walker, uint64_t address);
/* Sets the walker's block, or else its fault. */
bool walker_find_code(struct walker *walker);
/* A far branch has been taken, which may have been into a guest or out of it. */
void walker_cross(struct walker *walker);
void walker_set_mode(struct walker *walker, uint8_t bits);
void walker_forget_calls(struct walker *walker);
/* Tracing begins at an address, which may be the return from a call that ended it. */
void walker_come_back(struct walker *walker, uint64_t address);

/* These run the block after WALK_AT_BRANCH. The first returns false if the branch takes no TNT bit. */
MUST_CHECK bool walker_take_outcome(struct walker *walker, bool is_taken);
/* `target` may be 0. Without `has_time` the clock is not the branch's, whose TIP was deferred. */
void walker_take_target(struct walker *walker, uint64_t target, uint16_t flags, bool has_time);
/* Runs linked blocks for as many of the `count` low bits as it can without more ado. Returns the rest. */
unsigned walker_race(struct walker *walker, uint64_t outcomes, unsigned count);
/* Runs all but the branch, which does not fit the trace. */
void walker_stop_at_branch(struct walker *walker);
/* Runs the next instruction with these flags, if it is no branch. */
void walker_take_plain(struct walker *walker, uint16_t flags);

/* The clock has been set. */
void walker_note_clock(struct walker *walker);
/* Notes an incident, with the clock's time. The guest's part of its passage is filled in. */
void walker_note(struct walker *walker, const struct incident *incident);
