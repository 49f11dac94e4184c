#include <inttypes.h>

#include "perfdata/attr.h"
#include "perfdata/event_names.h"

enum {
	RULE_WIDTH = 60,
	NAME_WIDTH = 32
};

/* Each list of names is separated by spaces, and in bit order, except that the first is in perf's. */
static const char sample_names[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER "
	"IDENTIFIER REGS_INTR DATA_SRC WEIGHT PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE "
	"WEIGHT_STRUCT TRANSACTION BUILD_ID_OFFSET CALLCHAIN_BUILD_ID_OFFSET";
static const uint8_t sample_places[] = { 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13,
					 16, 18, 15, 14, 19, 20, 21, 22, 23, 24, 17, 25, 26 };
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

/* The fields so far, and what stands around each one's name. */
struct fields {
	struct text *out;
	const char *before, *between, *equals;
	int name_width;
};

static void begin_field(struct fields *fields, const char *name, int size)
{
	text_format(fields->out, "%s %-*.*s%s", fields->before, fields->name_width, size, name,
		    fields->equals);
	fields->before = fields->between;
}

static PRINTF_LIKE(3, 4) void add_field(struct fields *fields, const char *name, const char *format, ...)
{
	begin_field(fields, name, (int)strlen(name));
	va_list args;
	va_start(args, format);
	text_vformat(fields->out, format, args);
	va_end(args);
}

/* `places` gives the bit of each name, where those are not in bit order. */
static void add_bits(struct fields *fields, const char *field, uint64_t bits, const char *names,
		     const uint8_t *places)
{
	if (bits)
		begin_field(fields, field, (int)strlen(field));
	const char *separator = "";
	for (unsigned i = 0; *names; i++) {
		const char *name = names;
		int size = take_name(&names);
		if (bits & BIT(places ? places[i] : i)) {
			text_format(fields->out, "%s%.*s", separator, size, name);
			separator = "|";
		}
	}
}

/* "-" stands for the upper bit of a two-bit number. */
static void add_flags(struct fields *fields, uint64_t bits, const char *names)
{
	for (; *names; bits >>= 1) {
		const char *name = names;
		int size = take_name(&names);
		uint64_t value = *name == '-' ? 0 : bits & (*names == '-' ? 3 : 1);
		if (value) {
			begin_field(fields, name, size);
			text_add_decimal(fields->out, value, 0);
		}
	}
}

static void add_decimal(struct fields *fields, const char *field, uint64_t value)
{
	if (value)
		add_field(fields, field, "%" PRIu64, value);
}

static void add_hex(struct fields *fields, const char *field, uint64_t value)
{
	if (value)
		add_field(fields, field, "%#" PRIx64, value);
}

static void add_cache_constants(uint64_t config, struct text *out)
{
	static const char *const caches[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" },
				 *const operations[] = { "READ", "WRITE", "PREFETCH" },
				 *const results[] = { "ACCESS", "MISS" };
	uint64_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;
	if (cache < ARRAY_LEN(caches) && operation < ARRAY_LEN(operations) && result < ARRAY_LEN(results))
		text_format(
			out,
			" (PERF_COUNT_HW_CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | PERF_COUNT_HW_CACHE_%s)",
			results[result], operations[operation], caches[cache]);
}

static void add_type(struct fields *fields, const struct event_attr *attr, const char *pmu)
{
	add_field(fields, "type", "%u", attr->type);
	if (pmu && (attr->type == PERF_TYPE_RAW || attr->type >= ARRAY_LEN(type_names)))
		text_format(fields->out, " (%s)", pmu);
	else if (attr->type < ARRAY_LEN(type_names))
		text_format(fields->out, " (PERF_TYPE_%s)", type_names[attr->type]);
}

static void add_config(struct fields *fields, const struct event_attr *attr, struct attr_names names)
{
	add_field(fields, "config", "%#" PRIx64, attr->config);
	struct event_attr plain = *attr;
	if (attr_pmu_type(attr) != attr->type)
		plain.config = (uint32_t)attr->config;
	const char *constant = event_constant_name(&plain);
	if (constant && plain.config != attr->config && names.pmu)
		text_format(fields->out, " (%s/PERF_COUNT_%s/)", names.pmu, constant);
	else if (constant)
		text_format(fields->out, " (PERF_COUNT_%s)", constant);
	else if (attr->type == PERF_TYPE_HW_CACHE)
		add_cache_constants(plain.config, fields->out);
	else if (names.tracepoint)
		text_format(fields->out, " (%s)", names.tracepoint);
}

static void add_all(struct fields *fields, const struct event_attr *attr, struct attr_names names)
{
	add_type(fields, attr, names.pmu);
	add_decimal(fields, "size", attr->size);
	add_config(fields, attr, names);
	add_decimal(fields, "{ sample_period, sample_freq }", attr->period);
	add_bits(fields, "sample_type", attr->sample_type, sample_names, sample_places);
	add_bits(fields, "read_format", attr->read_format, read_names, NULL);
	add_flags(fields, attr->flags, flag_names);
	add_decimal(fields, "{ wakeup_events, wakeup_watermark }", attr->wakeup);
	add_decimal(fields, "bp_type", attr->bp_type);
	add_hex(fields, "{ bp_addr, config1 }", attr->config1);
	add_hex(fields, "{ bp_len, config2 }", attr->config2);
	add_bits(fields, "branch_sample_type", attr->branch_sample_type, branch_names, NULL);
	add_hex(fields, "sample_regs_user", attr->sample_regs_user);
	add_decimal(fields, "sample_stack_user", attr->sample_stack_user);
	if (attr->clockid)
		add_field(fields, "clockid", "%d", attr->clockid);
	add_hex(fields, "sample_regs_intr", attr->sample_regs_intr);
	add_decimal(fields, "aux_watermark", attr->aux_watermark);
	add_decimal(fields, "sample_max_stack", attr->sample_max_stack);
	add_decimal(fields, "aux_sample_size", attr->aux_sample_size);
	add_decimal(fields, "sig_data", attr->sig_data);
	add_flags(fields, attr->aux_action, "aux_start_paused aux_pause aux_resume");
}

void attr_describe(const struct event_attr *attr, struct text *out)
{
	add_all(&(struct fields){ out, ",", ",", " = " }, attr, (struct attr_names){ 0 });
}

void attr_list(const struct event_attr *attr, struct attr_names names, struct text *out)
{
	add_all(&(struct fields){ out, "", ",", ": " }, attr, names);
}

void attr_tabulate(const struct event_attr *attr, struct attr_names names, struct text *out)
{
	text_add_repeated(out, '-', RULE_WIDTH);
	text_add_string(out, "\nperf_event_attr:");
	struct fields fields = { out, "\n ", "\n ", " ", NAME_WIDTH };
	add_all(&fields, attr, names);
	add_hex(&fields, "config3", attr->config3);
	add_hex(&fields, "config4", attr->config4);
	text_add_char(out, '\n');
	text_add_repeated(out, '-', RULE_WIDTH);
	text_add_char(out, '\n');
}
