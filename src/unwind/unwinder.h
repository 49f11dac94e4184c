/* Turns a sample's registers and its copy of the stack into a call chain. For one thread. */
#pragma once

#include "binary/locate.h"
#include "embedded/store.h"
#include "kernel/seam.h"
#include "kernel/stack_tops.h"
#include "model/machine.h"
#include "model/stack.h"
#include "perfdata/sample.h"
#include "unwind/stack_end.h"

/* A record's size is a 16-bit number. */
#define MAX_STACK_COPY (UINT16_MAX / 8 * 8)

/* As many addresses fit a record, beside a chain of the kernel's. The bound also ends cycles through signal
 * frames. */
enum {
	MAX_UNWOUND_FRAMES = 8000
};

struct unwind_request {
	struct process *process;
	const struct sample_tail *sample;
	/* The kernel's frame-pointer chain for user space, from the interrupted address on; may be empty. */
	struct cursor kernel_chain;
	uint32_t max_frames; /* the most that are wanted */
	int32_t joins_for;   /* the thread, if a cut stack is to be completed from its earlier ones; else 0 */
	const struct event_attr *attr; /* that the sample was taken with; may be NULL */
	uint64_t time;
};

struct unwinder;

/* Borrows the machine and the search's strings. `elf_machine` may be one that cannot be unwound. */
struct unwinder *unwinder_new(struct machine *machine, uint16_t elf_machine,
			      const struct binary_search *search);
void unwinder_free(struct unwinder *unwinder);

/* Borrows what the recordings carry, and prefers its rules to the binaries. */
void unwinder_use_embedded(struct unwinder *unwinder, const struct embedded *embedded);
/* For binaries that only their running processes lead to. */
void unwinder_use_supplier(struct unwinder *unwinder, struct binary_supplier supplier);

/*
 * Says that the threads are running, so that those whose stacks are joined can be looked at; see running.h.
 * `tops`, unless it is NULL, is told where their stacks end.
 */
void unwinder_use_kernel(struct unwinder *unwinder, const struct kernel *kernel, struct stack_tops *tops);

/* Takes in any record but a sample, in its turn. A thread that begins, ends or calls exec has no earlier
 * stacks. */
void unwinder_note(struct unwinder *unwinder, const struct record *record);

/* Each does what the rule book's function of that name does. */
void unwinder_forget_frames(struct unwinder *unwinder);
void unwinder_close_binaries(struct unwinder *unwinder, const struct idmap *spared);

/* Appends the user frames. Running out of memory sticks in the machine's catalog. */
enum stack_end unwinder_unwind(struct unwinder *unwinder, const struct unwind_request *request,
			       struct chain *chain);
/*
 * Where calls leave their return address in a register, a frame-pointer chain skips the caller of a
 * function that has not saved it. Returns that address for a sample taken at `leaf`, or 0.
 */
uint64_t unwinder_linked_caller(struct unwinder *unwinder, const struct sample_tail *sample, uint32_t leaf);
