/*
 * Pairs each sample whose user stack was deferred with the record that holds it. That record is written
 * when the thread leaves the kernel: on any CPU, perhaps much later, perhaps just before a sample of its
 * own, or never. A sample keeps its place in time if its record has arrived by then; else it is set
 * aside, and follows when the record does.
 */
#pragma once

#include "model/machine.h"
#include "session/order.h"

/* The records are valid during the call that delivers them. */
struct paired_sample {
	const struct event *event, *deferred_event;
	const struct record *record;
	const struct record *deferred; /* NULL if none is needed, or none came */
	bool is_late;		       /* it was set aside */
	bool is_in_exec;	       /* if so, whether its stack is in a program that was not mapped then */
	uint32_t task;		       /* if so, its thread as it was named then */
};

/* Zero it and set the first four fields. Running out of memory sticks in `failed`. */
struct deferral {
	const struct header *header;
	struct machine *machine;
	void (*deliver)(void *context, const struct paired_sample *sample);
	void *context;
	bool failed;

	VEC(struct waiting_thread) threads;
	struct idmap thread_by_tid; /* to index + 1 */
	size_t set_aside;	    /* bytes, in all threads */
	uint64_t round;
	struct timed_records coming;
	struct idmap coming_by_cookie; /* to index + 1 */
	struct sample_code code;
};

/* Whether any event of the recording has such records written. */
bool deferral_is_needed(const struct header *header);
/* Call it after each order_end_round, before the records that it released are taken. */
void deferral_look_ahead(struct deferral *deferral, const struct order *order);
/* Takes every record of the kernel's, in time order, after its effect on threads and mappings. */
void deferral_take(struct deferral *deferral, const struct event *event, const struct record *record);
/* Delivers the samples whose record never came. */
void deferral_finish(struct deferral *deferral);
void deferral_release(struct deferral *deferral);
