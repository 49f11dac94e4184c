#include <inttypes.h>

#include "perfdata/attr.h"
#include "perfdata/event_names.h"

/* Each list of names is in bit order and separated by spaces. */
static const char sample_names[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
	"WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE "
	"CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_names[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_names[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK IND_JUMP "
	"CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm "
	"freq inherit_stat enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host "
	"exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
	"context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id "
	"inherit_thread remove_on_exec sigtrap defer_callchain defer_output";
static const char *const type_names[] = { "HARDWARE", "SOFTWARE", "TRACEPOINT",
					  "HW_CACHE", "RAW",	  "BREAKPOINT" };

/* Returns the length of the name at *names, and moves on to the next. */
static int take_name(const char **names)
{
	size_t size = strcspn(*names, " ");
	*names += size + ((*names)[size] == ' ');
	return (int)size;
}

static void add_bits(struct text *out, const char *field, uint64_t bits, const char *names)
{
	if (bits)
		text_format(out, ", %s = ", field);
	for (; bits && *names; bits >>= 1) {
		const char *name = names;
		int size = take_name(&names);
		if (bits & 1)
			text_format(out, "%.*s%s", size, name, bits > 1 && *names ? "|" : "");
	}
}

static void add_flags(struct text *out, const struct event_attr *attr)
{
	const char *names = flag_names;
	for (uint64_t bit = 1; *names; bit <<= 1) {
		const char *name = names;
		int size = take_name(&names);
		unsigned value = bit == ATTR_PRECISE_ONE ? attr_precision(attr)
							 : !!(attr->flags & bit & ~ATTR_PRECISE);
		if (value)
			text_format(out, ", %.*s = %u", size, name, value);
	}
}

static void add_decimal(struct text *out, const char *field, uint64_t value)
{
	if (value)
		text_format(out, ", %s = %" PRIu64, field, value);
}

static void add_hex(struct text *out, const char *field, uint64_t value)
{
	if (value)
		text_format(out, ", %s = %#" PRIx64, field, value);
}

void attr_describe(const struct event_attr *attr, struct text *out)
{
	text_format(out, ", type = %u", attr->type);
	if (attr->type < ARRAY_LEN(type_names))
		text_format(out, " (PERF_TYPE_%s)", type_names[attr->type]);
	add_decimal(out, "size", attr->size);
	text_format(out, ", config = %#" PRIx64, attr->config);
	const char *constant = event_constant_name(attr);
	if (constant)
		text_format(out, " (PERF_COUNT_%s)", constant);
	add_decimal(out, "{ sample_period, sample_freq }", attr->period);
	add_bits(out, "sample_type", attr->sample_type, sample_names);
	add_bits(out, "read_format", attr->read_format, read_names);
	add_flags(out, attr);
	add_decimal(out, "{ wakeup_events, wakeup_watermark }", attr->wakeup);
	add_decimal(out, "bp_type", attr->bp_type);
	add_hex(out, "{ bp_addr, config1 }", attr->config1);
	add_hex(out, "{ bp_len, config2 }", attr->config2);
	add_bits(out, "branch_sample_type", attr->branch_sample_type, branch_names);
	add_hex(out, "sample_regs_user", attr->sample_regs_user);
	add_decimal(out, "sample_stack_user", attr->sample_stack_user);
	if (attr->clockid)
		text_format(out, ", clockid = %d", attr->clockid);
	add_hex(out, "sample_regs_intr", attr->sample_regs_intr);
	add_decimal(out, "aux_watermark", attr->aux_watermark);
	add_decimal(out, "sample_max_stack", attr->sample_max_stack);
	add_decimal(out, "aux_sample_size", attr->aux_sample_size);
	add_decimal(out, "sig_data", attr->sig_data);
}
