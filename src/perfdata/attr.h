/*
 * An event's attributes, free of the kernel header's version and of the compiler's bit-field order.
 * The layout is the kernel's.
 */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"

struct event_attr {
	uint32_t type, size;
	uint64_t config;
	uint64_t period; /* a frequency with ATTR_FREQ */
	uint64_t sample_type, read_format;
	uint64_t flags;
	uint32_t wakeup, bp_type;
	uint64_t config1, config2;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack, reserved;
	uint32_t aux_sample_size, aux_action;
	uint64_t sig_data, config3, config4;
};

#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_PINNED BIT(2)
#define ATTR_EXCLUSIVE BIT(3)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_EXCLUDE_IDLE BIT(7)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_INHERIT_STAT BIT(11)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_PRECISE_ONE BIT(15) /* the unit of a two-bit number */
#define ATTR_PRECISE (3 * ATTR_PRECISE_ONE)
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_EXCLUDE_CALLCHAIN_KERNEL BIT(21)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)
#define ATTR_NAMESPACES BIT(28)
#define ATTR_KSYMBOL BIT(29)
#define ATTR_BPF_EVENT BIT(30)
#define ATTR_AUX_OUTPUT BIT(31)
#define ATTR_CGROUP BIT(32)
#define ATTR_TEXT_POKE BIT(33)
#define ATTR_BUILD_ID BIT(34)
#define ATTR_DEFER_CALLCHAIN BIT(38)
#define ATTR_DEFER_OUTPUT BIT(39)

static inline unsigned attr_precision(const struct event_attr *attr)
{
	return (unsigned)((attr->flags & ATTR_PRECISE) / ATTR_PRECISE_ONE);
}

/* Reads an attr of any version from all of `bytes`. Fields that it lacks are zero. */
void attr_decode(struct cursor bytes, struct event_attr *attr);
/* The smallest size that holds every field in use. No size is below 128, which perf 6.1 reads. */
uint32_t attr_size_needed(const struct event_attr *attr);
/* The attr as this machine's kernel and files hold it. Only the first `size` bytes are to be used. */
struct event_attr attr_encode(const struct event_attr *attr, uint32_t size);

/* Appends the first `size` bytes of that, in the byte order of `out`. */
void attr_put(struct text *out, const struct event_attr *attr, uint32_t size);

/* Whether the event takes no samples, and is there to carry side-band records. */
static inline bool attr_is_dummy(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

/* On a machine with two kinds of core, a generic hardware event says which it is for. */
static inline uint32_t attr_pmu_type(const struct event_attr *attr)
{
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	return is_generic && attr->config >> 32 ? (uint32_t)(attr->config >> 32) : attr->type;
}

/* Whether the event counts nanoseconds of CPU time. */
bool attr_is_clock(const struct event_attr *attr);
/* Whether it measures work as it goes on, as clocks and cycles do, and not single occurrences. */
static inline bool attr_measures_work(const struct event_attr *attr)
{
	return attr_is_clock(attr) || attr->type == PERF_TYPE_HARDWARE;
}

/* The kernel stretches a clock's shorter period to this, without a word. */
#define SHORTEST_CLOCK_PERIOD 10000
/* Appends ", name = value" for each field in use, as `perf script --header` does. */
void attr_describe(const struct event_attr *attr, struct text *out);

/* What an attr's numbers meant on the machine that recorded. Each is printable, or NULL. */
struct attr_names {
	const char *pmu, *tracepoint;
};

/* The fields as `perf evlist -v` has them. */
void attr_list(const struct event_attr *attr, struct attr_names names, struct text *out);
/* The same a line each between two rules, as perf's -vv has them. */
void attr_tabulate(const struct event_attr *attr, struct attr_names names, struct text *out);
