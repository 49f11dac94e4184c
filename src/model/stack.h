/* Call stacks: spelled out as a chain for one sample, or interned for adding up. */
#pragma once

#include "base/vec.h"

struct chain_link {
	uint64_t address;
	uint32_t frame;
	/* The unwinder found a return address, and both fields above are for the byte before it. */
	bool is_inside_call;
	bool is_cookie; /* the address stands for a deferred chain that is shown apart */
};

/* Innermost first. */
struct chain {
	struct chain_link *items;
	size_t len, cap;
};

/* A stack is its parent and one more item: a frame, or whatever else its owner stacks up. */
struct stack {
	uint32_t parent, item;
};
