/* How a stack ends, and how a sample record says so. docs/stacks.md has the format. */
#pragma once

#include "perfdata/code.h"

/* These numbers are stored. */
enum stack_end {
	STACK_UNJUDGED, /* there is none, or nothing tells */
	STACK_WHOLE,	/* it reaches the thread's first function */
	STACK_JOINED,	/* so it does, with the outer callers of the thread's earlier stacks */
	STACK_CUT,	/* the copy of the stack ran out */
	STACK_STUCK,	/* some frame has no usable unwind information */
	STACK_FOREIGN,	/* the process runs an instruction set that cannot be unwound */
	STACK_UNREAD,	/* the kernel could copy nothing, as during exec */
	STACK_TOO_LONG, /* it has more frames than a record holds */
	STACK_CAPPED,	/* the kernel followed as many frame pointers as it may */
	STACK_GAP,	/* the copy stopped early, at a page that the program had not touched */
	STACK_SWITCHED, /* a signal handler or Go's runtime has its own stack, and the other was not copied */
	STACK_ASLEEP, /* the thread was found waiting, and the two registers that /proc tells were too few */
	STACK_UNSEEN, /* it waited, and nothing tells where */
	STACK_ENDS,
};

/* Those whose outer callers were there to be had, a bit for each. */
#define STACK_ENDS_SHORT                                                                                     \
	(BIT(STACK_CUT) | BIT(STACK_UNREAD) | BIT(STACK_TOO_LONG) | BIT(STACK_CAPPED) | BIT(STACK_GAP) |     \
	 BIT(STACK_SWITCHED) | BIT(STACK_ASLEEP))

enum {
	SMALLEST_PAGE = 4096,
	USUAL_FRAME_LIMIT = 127,    /* kernel.perf_event_max_stack */
	DEFERRED_FRAME_LIMIT = 510, /* for user space alone; nothing changes it */
};

/* Whether the chains of user space are the kernel's own. */
static ALWAYS_INLINE bool follows_frame_pointers(const struct event_attr *attr)
{
	return attr->sample_type & SAMPLE_ANY_CHAIN && !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER) &&
	       !(attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	       !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* The most frames that the kernel puts in such a chain. */
static ALWAYS_INLINE size_t frame_limit(const struct event_attr *attr)
{
	if (attr->flags & ATTR_DEFER_CALLCHAIN)
		return DEFERRED_FRAME_LIMIT;
	return attr->sample_max_stack ? attr->sample_max_stack : USUAL_FRAME_LIMIT;
}

/* A longer chain shows that the limit was another, or that two were put together. */
static ALWAYS_INLINE bool is_at_frame_limit(const struct event_attr *attr, size_t frames)
{
	return frames == frame_limit(attr) ||
	       (frames > DEFERRED_FRAME_LIMIT && attr->flags & ATTR_DEFER_CALLCHAIN);
}

/* The kernel hands out the bits of `misc` from both ends, and has left these alone. */
enum {
	MISC_END_SHIFT = 4,
	MISC_END_MASK = 0x00f0,
	MISC_END_VERSION_MASK = 0x0f00,
	MISC_END_VERSION_1 = 0x0500,
};

static ALWAYS_INLINE enum stack_end stack_end_of_misc(uint16_t misc)
{
	unsigned end = ((unsigned)misc & MISC_END_MASK) >> MISC_END_SHIFT;
	return (misc & MISC_END_VERSION_MASK) == MISC_END_VERSION_1 && end < STACK_ENDS ? (enum stack_end)end
											: STACK_UNJUDGED;
}

static inline uint16_t misc_with_stack_end(uint16_t misc, enum stack_end end)
{
	if (end == STACK_UNJUDGED)
		return misc;
	return (uint16_t)((misc & ~(unsigned)(MISC_END_MASK | MISC_END_VERSION_MASK)) | MISC_END_VERSION_1 |
			  end << MISC_END_SHIFT);
}

/* By the address where a copy ends. The kernel's copying may give up a little before a missing page. */
static inline bool stack_copy_may_meet_gap(uint64_t end)
{
	return -end % SMALLEST_PAGE < 64;
}
