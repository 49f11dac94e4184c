/* What only some views need beside a sample's frames, resolved as the machine is at that moment. */
#pragma once

#include "model/machine.h"
#include "perfdata/reader.h"
#include "session/sample.h"

/*
 * Each of these adds to the batch, and running out of memory sticks in the catalog. The first returns the
 * index of the details.
 */
uint32_t details_add(struct machine *machine, const struct thread *thread, const struct event *event,
		     const struct record *record, bool with_branches, struct batch *batch);
/* Call it after the record has been applied, but before a sample is added. `event` may be NULL. */
void details_add_record(struct machine *machine, const struct event *event, const struct record *record,
			uint64_t position, struct batch *batch);
/* Gives the latest record of the batch the trace data that the reader has just passed. */
void details_add_trace(struct catalog *catalog, const struct reader *reader, struct batch *batch);
/* For the sample that was added last, if a deferred record has completed its chain. */
void details_add_whole_chain(struct catalog *catalog, const struct sample_code *code, struct batch *batch);
