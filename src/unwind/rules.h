/* The unwind rule of each frame, compiled from its module's CFI on first use. For one thread. */
#pragma once

#include "binary/locate.h"
#include "binary/x86.h"
#include "embedded/store.h"
#include "unwind/arch.h"

enum rule_kind {
	RULE_NONE,	/* no CFI covers the frame */
	RULE_OUTERMOST, /* the frame has no caller */
	RULE_SIMPLE,	/* the CFA is a register plus an offset, and registers are saved at offsets from it */
	RULE_GENERAL,	/* `row` has to be interpreted */
	RULE_SIGNAL,	/* see unwind/signal_frame.h; the stack tells this, so no book has it */
};

struct rule {
	const struct cfi_row *row;
	int32_t cfa_offset;
	uint32_t undefined;	 /* a bit for each register that the caller's frame lacks */
	uint32_t saved_mask;	 /* and for each of `saved` */
	int32_t lowest, highest; /* of their offsets */
	uint8_t kind, cfa_register, return_register, saved_count;
	bool is_signal_frame, switches_stacks;
	/* The frame pointer points at the saved one, and the return address follows that. */
	bool has_frame_record;
	/*
	 * As nearly all of 64-bit code: it is simple, and the caller's address, stack pointer and frame
	 * pointer follow from no other registers than those two pointers.
	 */
	bool is_plain;
	bool saves_frame_pointer;
	/* Of a plain one. Unless the frame pointer is saved, they are equal. */
	int16_t return_offset, frame_pointer_offset;
	struct saved_register {
		int32_t offset;
		uint16_t number, mark_place; /* see unwind/register_marks.h */
	} saved[];
};

struct rule_book {
	const struct arch *arch;
	const struct catalog *catalog;
	struct binary_search search;
	const struct embedded *embedded; /* asked before the binaries; may be NULL */
	struct binary_supplier supplier; /* if it is set, asked in place of the search */
	VEC(const struct rule *) by_frame;
	VEC(struct module_cfi *) by_module;
	struct interner distinct_rules;
	struct arena rows;
	struct x86 *x86; /* opened for the first code without CFI */
	bool tried_x86;
};

void rule_book_release(struct rule_book *book);
/* Ends the life of every rule. Call it when the catalog forgets its frames. */
void rule_book_forget_frames(struct rule_book *book);
/* All but those whose modules' ids are given. Each is opened again when it is needed. */
void rule_book_close_binaries(struct rule_book *book, const struct idmap *spared);

/* Copies the binaries' rows for all of the catalog's frames into the store that a recording will carry. */
void rule_book_harvest(struct rule_book *book, struct embedded *store);

/* As in a rule. */
bool row_has_frame_record(const struct arch *arch, const struct cfi_row *row);

/* If a direct call of x86-64 ends with the frame's byte: how far its target is from the return address. */
MUST_CHECK bool rule_book_read_call(struct rule_book *book, uint32_t frame, int32_t *reach);

/* See x86_frame_size. */
MUST_CHECK bool rule_book_read_frame_size(struct rule_book *book, uint32_t frame, int32_t *size);

const struct rule *rule_book_compile(struct rule_book *book, uint32_t frame);

/* Never NULL. The rule lives until the book forgets or closes anything. */
static ALWAYS_INLINE const struct rule *rule_book_find(struct rule_book *book, uint32_t frame)
{
	const struct rule *rule = LIKELY(frame < book->by_frame.len) ? book->by_frame.items[frame] : NULL;
	return LIKELY(rule) ? rule : rule_book_compile(book, frame);
}
