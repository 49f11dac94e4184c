/* One sample's way from its registers to its outermost caller. For the unwinder's own files. */
#pragma once

#include "unwind/history.h"
#include "unwind/rules.h"
#include "unwind/unwinder.h"

enum {
	KNOWN_CALLERS = 4096
};

/*
 * The latest callers in 64-bit code. Their frames and rules are otherwise in two large tables, and each
 * look-up waits for memory. Zero it whenever the rules' lives end.
 */
struct known_callers {
	struct known_caller {
		uint64_t offset;
		uint32_t module, frame; /* the frame is 0 in one that is unused */
		const struct rule *rule;
	} items[KNOWN_CALLERS];
};

/* Set the first eight fields. The chain, and the calls, must have room for the frames that `limit` allows. */
struct walk {
	struct machine *machine;
	struct rule_book *rules;
	const struct unwind_request *request;
	struct chain *chain;
	size_t limit;		       /* of the chain's length */
	struct stack_history *history; /* the thread's, or NULL if stacks are not joined */
	struct calls *calls;	       /* with a history: empty room for those in the copy */
	struct known_callers *known;
	struct unwind_state state;
	uint64_t first_frame_pointer;
	size_t outer_calls; /* how many of the history's open calls lie beyond the copy, if they are known */
	size_t sure_frames, sure_calls; /* the lengths when a frame pointer was first guessed, or 0 */
	bool met_gap;			/* the copy ran out before its full size */
	bool has_switched;		/* a signal frame, or a runtime, has led to another stack */
};

/* Appends the callers of the frame whose registers are in `state`. STACK_TOO_LONG if the limit ends that. */
enum stack_end walk_callers(struct walk *walk, uint32_t frame);

/*
 * A short cut through the callers of a frame with a plain rule, as far as nothing is unusual. Returns the
 * rule of the frame that it has come to. If the walk has to end there, `state` may hold only its two
 * pointers.
 */
const struct rule *walk_plain_frames(struct walk *walk, const struct rule *rule);
