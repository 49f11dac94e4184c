/* What the recording from inside a virtual machine holds that its host's can use. */
#pragma once

#include "inject/survey.h"

struct guest_record {
	uint64_t time; /* 0 for one that describes what ran already */
	size_t at;     /* in `bytes` */
	const struct event *event;
	int32_t vcpu; /* -1 if it does not say */
};

/* A zeroed one can be released. */
struct guest_survey {
	struct survey survey;
	int32_t pid;			  /* of the hypervisor */
	struct text bytes;		  /* of the side-band records, as they were */
	VEC(struct guest_record) records; /* in time order */
	struct text listing;		  /* BUILD_ID records, as the host's recording is to have them */
	uint64_t samples, switches;
};

MUST_CHECK struct wick_error *guest_survey_read(struct guest_survey *guest, const char *path, bool force,
						int32_t pid);
/*
 * Copies the binaries that the guest's processes mapped to the store of `search`, which is the only place
 * where perf looks for them. Tells of those that a decoder will lack.
 */
MUST_CHECK struct wick_error *guest_survey_store_binaries(struct guest_survey *guest,
							  const struct binary_search *search,
							  const struct notifier *notifier);
void guest_survey_release(struct guest_survey *guest);

static inline struct record guest_record_at(const struct guest_survey *guest, size_t at)
{
	return record_at((const uint8_t *)guest->bytes.data + at, guest->survey.header->swap);
}

static inline uint8_t cpumode_in_guest(unsigned misc)
{
	return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER
		       ? PERF_RECORD_MISC_GUEST_USER
		       : PERF_RECORD_MISC_GUEST_KERNEL;
}
