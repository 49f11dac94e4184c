/* What a host's recording tells of one virtual machine: which threads are its vCPUs, and where they ran. */
#pragma once

#include "inject/guest_data.h"
#include "inject/survey.h"

/* From this time on a thread of the hypervisor runs on a CPU, or with -1 on none. */
struct stay {
	uint64_t time;
	int32_t tid, cpu;
};

struct vcpu {
	int32_t tid;	   /* 0 if no thread has this number */
	int32_t first_cpu; /* -1 if it is never seen to run */
};

/* A zeroed one can be released. */
struct host_survey {
	struct survey survey;
	const struct guest_data *guest;
	VEC(struct vcpu) vcpus;	  /* by number */
	struct idmap vcpu_by_tid; /* to number + 1 */
	VEC(struct stay) stays;	  /* in time order */
	bool has_trace, has_finished_init;
	/*
	 * TSC packets from inside guests that are not the host's time: all, and those that are this guest's.
	 */
	uint64_t foreign_stamps, uncorrected_stamps;
};

/* Borrows both. Fails if the recording cannot take that guest. */
MUST_CHECK struct wick_error *host_survey_read(struct host_survey *host, const char *path, bool force,
					       const struct guest_data *guest);
void host_survey_release(struct host_survey *host);
