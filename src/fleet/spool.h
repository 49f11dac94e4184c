/*
 * The folder in which an agent's recordings wait to be pushed. Each is an ordinary recording, NUMBER.data,
 * with a note beside it, NUMBER.note. docs/fleet-tables.md has the format. One thread may add while another
 * takes.
 */
#pragma once

#include "fleet/haul.h"
#include "fleet/labels.h"

struct spool_note {
	struct day_span span; /* its end is 0 until the recording is complete */
	struct string_list labels;
};

/* Set it to AGENT_SPOOL_INIT. */
struct agent_spool {
	char *folder, *current; /* the latter is the path for the recorder to write to */
	int lock;
	uint64_t latest, inherited; /* the number of the last entry, now and when it was opened */
};

#define AGENT_SPOOL_INIT ((struct agent_spool){ .lock = -1 })

struct spool_entry {
	uint64_t number; /* milliseconds since 1970 */
	uint64_t bytes;
	bool is_rejected; /* it is kept only to be looked at */
};

struct spool_entries {
	struct spool_entry *items;
	size_t len, cap;
};

/* Makes the folder if need be, and keeps other agents out of it. */
MUST_CHECK struct wick_error *agent_spool_open(struct agent_spool *spool, const char *folder);
void agent_spool_close(struct agent_spool *spool);

/* Says what `current` is going to hold, in case that is never completed. */
MUST_CHECK struct wick_error *agent_spool_announce(const struct agent_spool *spool,
						   const struct spool_note *note);
/* Makes an entry of `current`. */
MUST_CHECK struct wick_error *agent_spool_add(struct agent_spool *spool, const struct spool_note *note);
/* The same for what an agent that was killed has left there, if anything. That may have to be repaired. */
MUST_CHECK struct wick_error *agent_spool_recover(struct agent_spool *spool);

/* Oldest first. */
MUST_CHECK struct wick_error *agent_spool_list(const struct agent_spool *spool,
					       struct spool_entries *entries);
bool agent_spool_holds(const struct agent_spool *spool, const struct spool_entry *entry);
/* Appends the path of its recording. */
void agent_spool_add_path(const struct agent_spool *spool, const struct spool_entry *entry, struct text *out);
MUST_CHECK struct wick_error *agent_spool_read_note(const struct agent_spool *spool,
						    const struct spool_entry *entry, struct spool_note *note);
MUST_CHECK struct wick_error *agent_spool_reject(const struct agent_spool *spool, struct spool_entry *entry);
MUST_CHECK struct wick_error *agent_spool_remove(const struct agent_spool *spool,
						 const struct spool_entry *entry);
void spool_note_release(struct spool_note *note);
