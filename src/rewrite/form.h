/* What a rewriting is to change, and what that does to a recording's header. */
#pragma once

#include "binary/locate.h"
#include "kernel/seam.h"
#include "perfdata/header.h"

enum code_form {
	FORM_KEPT,
	FORM_ADDRESSES,
	FORM_BUILD_IDS,
};

/* Which binaries get their build ID looked up, if the recording lacks it, and listed. */
enum binary_listing {
	LIST_NONE,
	LIST_SAMPLED,
	LIST_MAPPED,
};

/* What becomes of a mapping that lacks a build ID which is known. */
enum mapping_form {
	MAPPINGS_COMPLETED, /* it gets one that had to be looked up */
	MAPPINGS_KEPT,	    /* it never gets one, which is in the list alone */
	MAPPINGS_STAMPED,   /* it always does */
	MAPPINGS_LAZY, /* likewise, and where that is safe a binary's is left out until a sample needs it */
};

/* Those that stacks went through, and that were not found. */
struct absent_binaries {
	size_t count;
	const char *first, *reason;
};

struct recap;
struct shelter;
struct stack_tops;

/* The strings, the recap and the kernel are borrowed. */
struct rewrite_options {
	enum code_form form;
	enum binary_listing listing;
	enum mapping_form mappings;
	bool unwinds;		  /* registers and copies of the stack become plain chains */
	bool merges;		  /* so do deferred chains */
	bool keeps_generated;	  /* what runtimes say of their code goes into the output, as it does while
				     recording */
	bool expands_jit;	  /* see jit_expansion.h */
	bool is_live;		  /* the processes are running, and their binaries are taken from them */
	bool lists_in_stream;	  /* the list is not left to the end of the file alone */
	bool keeps_code_of_trace; /* the vDSO and the kernel's symbols are kept without any sample */
	uint64_t kept_registers;  /* those of user space that stay in a sample that is unwound */
	const char *store;	  /* where listed binaries are copied to, or NULL */
	struct recap
		*recap; /* NULL unless rewriter_cut may be called; it goes on to the next file's rewriter */
	/* If not NULL, it sees the kernel's records in order, and those that it refuses are left out. */
	bool (*admits)(void *context, const struct event *event, const struct record *record);
	void *context;
	struct binary_search search;
	const struct kernel *kernel;
	struct shelter *shelter; /* has binaries that were gone too soon to be opened; may be NULL */
	struct stack_tops *tops; /* is told where running threads' stacks end; may be NULL */
	struct notifier notifier;
};

/* Whether the event's samples hold registers or a stack that `unwinds` would use up. */
bool rewrite_can_unwind(const struct rewrite_options *options, const struct event_attr *attr,
			uint16_t machine);
/* Whether an entry of the input's list of build IDs belongs in the output. */
bool rewrite_keeps_listing(const struct rewrite_options *options, const struct record *record);
/* Fills a zeroed header with the events and features that the rewritten records follow. */
MUST_CHECK struct wick_error *rewrite_header(const struct rewrite_options *options,
					     const struct header *input, struct header *output);
