/* Restates what a stream of records has told of the threads that still run, for a file that starts here. */
#pragma once

#include "model/machine.h"

/* A zeroed one has seen nothing. Running out of memory sticks in `failed`. */
struct recap {
	struct idmap ends; /* by tid: roughly when it ended */
	bool failed;
};

/* Give it every record but the samples, in order. */
void recap_note(struct recap *recap, const struct record *record, uint64_t time);
/* Appends the names and the mappings of user space as they are at the time `now`. */
void recap_put(const struct recap *recap, const struct machine *machine, const struct event_attr *attr,
	       uint64_t now, struct text *out);
/* The record that makes a mapping of user space. */
struct mmap_record recap_mapping(const struct mapping *mapping, int32_t pid);
void recap_release(struct recap *recap);
