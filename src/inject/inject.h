/* Copies a recording, and changes its form on the way. */
#pragma once

#include "base/progress.h"
#include "inject/guest_data.h"
#include "pt/itrace.h"
#include "symbol/module_symbols.h"

/* The strings are borrowed. */
struct inject_options {
	const char *input, *output; /* "-" is standard input or output */
	bool force;
	bool repairs; /* damage is stepped over, made up for and told, and is no error */
	bool to_build_ids, to_addresses;
	bool plain_chains;
	bool lists_sampled, lists_mapped;
	bool stamps_sampled, stamps_mapped; /* the same, with the IDs in the mappings */
	bool embeds, expands_jit;
	bool decodes, strips; /* a hardware trace becomes samples, as `itrace` says; the recorded ones go */
	struct itrace_options itrace;
	struct guest_data guest;
	int zstd_level;		    /* 0 keeps the input's */
	const char *scratch_folder; /* for a recording on its way into a pipe with its symbols */
	/*
	 * Is called with true before work that must not be cut short, and with false after it. May be NULL.
	 */
	void (*hold_signals)(bool holds);
	struct symbol_options symbols;
	struct notifier notifier;
	struct progress *progress; /* or NULL */
};

/*
 * Of a damaged recording, all that can be read is written before the error is returned. That copy says that
 * it is incomplete, and displaces no earlier output.
 */
MUST_CHECK struct wick_error *inject_run(const struct inject_options *options);
