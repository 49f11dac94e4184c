/*
 * Sends recordings to a fleet. Each attempt stores its samples under numbers of its own, and ends with one
 * small insert into the table of pushes. Readers count only what that names, and one attempt of each
 * recording.
 */
#pragma once

#include "fleet/haul.h"
#include "fleet/labels.h"
#include "fleet/tables.h"

/* Zero it and set the first two fields. */
struct pusher {
	struct clickhouse *server; /* borrowed */
	bool waits_its_turn;	   /* to drop old days, as one of many */
	uint32_t ended; /* the time that the last recording has in the fleet, which its first push decides */
	struct idmap sent; /* see struct glossary */
	uint64_t forgets_at;
	uint16_t expired_on; /* the day on which old days were last dropped */
};

enum push_outcome {
	PUSH_FAILED,   /* with an error, and it is worth trying again some time */
	PUSH_REJECTED, /* with an error that will stay */
	PUSH_STORED,
	PUSH_WAS_THERE,
};

/* A haul without samples must have a span. Without a label for the host, that is the one that the recording
 * names. */
MUST_CHECK struct wick_error *pusher_push(struct pusher *pusher, const struct haul *haul,
					  const struct string_list *labels, enum push_outcome *outcome);
void pusher_release(struct pusher *pusher);
