/* The value of --guest-data: a recording that was made inside a virtual machine, and that machine's clock. */
#pragma once

#include "base/error.h"

/* A zeroed one names no guest. */
struct guest_data {
	char *path;
	int32_t pid;	 /* of the hypervisor */
	uint64_t offset; /* the guest's time-stamp counter is the host's times `scale`, plus this */
	double scale;
};

/* "PATH,PID[,OFFSET[,SCALE]]" */
MUST_CHECK struct wick_error *guest_data_parse(struct guest_data *data, const char *text);
uint64_t guest_data_host_tsc(const struct guest_data *data, uint64_t guest_tsc);
void guest_data_release(struct guest_data *data);
