/* A kernel to put behind the seam, for hardware, versions and limits that the machine at hand lacks. */
#pragma once

#include "kernel/event_set.h"
#include "support/bytes.h"

/* Its /proc shows the process, whose second thread is FAKE_PID + 1. */
enum {
	FAKE_CPUS = 2,
	FAKE_PID = 100
};

struct fake_event {
	int fd, tid, cpu;
	struct event_attr attr;
	bool is_enabled;
	struct perf_event_mmap_page *ring;
	uint64_t lost, untold; /* the second part has had no LOST record yet */
};

/* What the kernel makes of sample_type bits 25 and 26. */
enum fake_id_support {
	FAKE_REFUSES_IDS,
	FAKE_WRITES_ENTRIES,
	FAKE_WRITES_TABLES,
	FAKE_WRITES_OTHER_FIELDS, /* a word for each bit, as other proposals have it */
	FAKE_WRITES_ADDRESSES,	  /* the right layout, with an address for the offset */
	FAKE_WRITES_NOTHING,
};

/* Each byte of the build ID that it knows the process's binary by. */
#define FAKE_ID_BYTE 0x5a

/* Set the fields up to `notices`, where zero stands for a new kernel without limits, and start it. */
struct fake_kernel {
	struct kernel kernel;
	bool has_pmu;
	unsigned max_precision;
	int precision_error; /* the errno for asking more; EOPNOTSUPP by default */
	unsigned version;    /* 510 for 5.10 */
	int paranoia;	     /* 0 for a privileged user */
	size_t lock_limit;   /* of the rings' data, in bytes */
	int ended_tid;
	enum fake_id_support id_support;

	struct text notices; /* one a line */
	size_t locked;
	VEC(struct fake_event) events; /* all that were ever opened; the id is the index + 1 */
};

void fake_kernel_start(struct fake_kernel *fake);
/* Fails the test if a ring is still mapped or an event still open. */
void fake_kernel_release(struct fake_kernel *fake);
struct notifier fake_kernel_notifier(struct fake_kernel *fake);
struct fake_event *fake_kernel_event(const struct fake_kernel *fake, int fd);
/* Writes a sample to the event's ring, or counts it as lost. */
void fake_kernel_sample(struct fake_kernel *fake, struct fake_event *event, uint64_t time);
/* Writes an MMAP2 record that gives the process's binary its build ID. */
void fake_kernel_map(struct fake_kernel *fake, struct fake_event *event, uint64_t time);
