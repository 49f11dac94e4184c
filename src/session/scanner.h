/*
 * Reads a recording on a thread of its own: puts the records in order, applies the side-band ones, and
 * sends the samples on in batches.
 */
#pragma once

#include "base/progress.h"
#include "session/tracing.h"

struct scanner;

/* All that it points to is borrowed. */
struct scan_plan {
	const struct resolver_options *resolving;
	const struct symbol_options *symbols;
	const struct embedded *embedded;
	struct trace_scope scope;
};

/* Borrows the catalog and the path. `recording` tells this one from others that share the catalog. */
MUST_CHECK struct wick_error *scanner_open(const char *path, int fd, bool force, struct catalog *catalog,
					   uint32_t recording, struct scanner **out);
/*
 * Reads a pipe up to its first sample or the end of its first round, by which it has described itself. A
 * recording with a trace to decode is read to its end, and gains the events that are made of that.
 */
MUST_CHECK struct wick_error *scanner_complete_header(struct scanner *scanner,
						      const struct itrace_options *itrace);
/*
 * Applies the records before the first sample. They name the kernel, whose symbols can then be loaded at
 * once. Not for a scan that is to deliver records, or to leave them in their order.
 */
void scanner_read_ahead(struct scanner *scanner, const struct binary_search *search);
void scanner_free(struct scanner *scanner);
DEFINE_DROP(scanner)

/* Not to be used between scanner_start and scanner_stop. */
const struct header *scanner_header(const struct scanner *scanner);
bool scanner_maps_file(const struct scanner *scanner);
/* Before the start. It borrows the progress until it is stopped. */
void scanner_report_to(struct scanner *scanner, struct progress *progress);
/* From here until scanner_stop, only the scanner adds to the catalog. */
MUST_CHECK struct wick_error *scanner_start(struct scanner *scanner, const struct scan_plan *plan);
/* The batch lives until the next call. NULL at the end. */
struct batch *scanner_next(struct scanner *scanner);
/* The batch that will come after `skipped` others, if it can be had now. Not with surroundings. */
const struct batch *scanner_peek(struct scanner *scanner, unsigned skipped);
/*
 * Ends the scan, early if need be, and frees its buffers. Returns what kept the
 * recording from being read whole, if anything.
 */
MUST_CHECK struct wick_error *scanner_stop(struct scanner *scanner);
const struct scan_totals *scanner_totals(const struct scanner *scanner);
/* The threads and mappings as the recording left them. Only after scanner_stop. */
const struct machine *scanner_machine(const struct scanner *scanner);
/* Says where its trace could not be followed. Only after scanner_stop. */
void scanner_tell_trace(const struct scanner *scanner, const struct itrace_options *itrace,
			const struct notifier *notifier, struct diagnosis *diagnosis);

/*
 * scanner_live.c. Before the start: the pipe is our own recorder's, whose rounds are in order. The scanner
 * then applies each round at once, and holds a lock from then until its batches have come back.
 */
void scanner_go_live(struct scanner *scanner);
/* Whoever holds that lock has the catalog and all that the batches go to, and may call the rest. */
void scanner_hold(struct scanner *scanner);
void scanner_let_go(struct scanner *scanner);
void scanner_drop_samples(struct scanner *scanner, bool drops);
struct health scanner_health(const struct scanner *scanner);
/*
 * Once enough threads have ended, it drops those that had by the time before. Ids of tasks may be void then.
 */
void scanner_forget_threads(struct scanner *scanner);
/* Makes the ids of frames void. */
void scanner_forget_frames(struct scanner *scanner);
