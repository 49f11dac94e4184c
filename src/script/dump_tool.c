#include <inttypes.h>

#include "script/dump_parts.h"

static void add_id_index(struct cursor *c, struct text *out)
{
	uint64_t count = cursor_u64(c);
	struct cursor entries = cursor_split(c, count, 4 * sizeof(uint64_t)), rest = *c;
	struct cursor guests = cursor_split(&rest, count, 2 * sizeof(uint64_t));
	text_format(out, " nr: %" PRIu64 "\n", count);
	while (cursor_left(&entries)) {
		uint64_t id = cursor_u64(&entries), index = cursor_u64(&entries);
		int64_t cpu = (int64_t)cursor_u64(&entries), tid = (int64_t)cursor_u64(&entries);
		text_format(out, " ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64 "  tid: %" PRId64,
			    id, index, cpu, tid);
		if (!guests.failed) {
			text_format(out, "  machine_pid: %" PRId64, (int64_t)cursor_u64(&guests));
			text_format(out, "  vcpu: %" PRIu64, cursor_u64(&guests));
		}
		text_add_char(out, '\n');
	}
}

static void add_threads(struct cursor *c, struct text *out)
{
	uint64_t count = cursor_u64(c);
	struct cursor entries = cursor_split(c, count, 24);
	text_format(out, " nr: %" PRIu64 " thread%s: ", count, count > 1 ? "s" : "");
	for (const char *comma = ""; cursor_left(&entries); comma = ", ") {
		text_format(out, "%s%d", comma, (int32_t)cursor_u64(&entries));
		cursor_take(&entries, 16, 1); /* its name */
	}
	text_add_char(out, '\n');
}

/* Joins neighbouring CPUs into ranges. Zero it, but for the first field. */
struct cpu_ranges {
	struct text *out;
	int64_t first, last;
	bool is_open;
};

static void end_range(const struct cpu_ranges *ranges, char after)
{
	if (ranges->is_open)
		text_add_signed(ranges->out, ranges->first, 0);
	if (ranges->last != ranges->first)
		text_format(ranges->out, "-%" PRId64, ranges->last);
	text_add_char(ranges->out, after);
}

static void add_cpus(struct cpu_ranges *ranges, int64_t first, int64_t last)
{
	bool continues = ranges->is_open && first == ranges->last + 1 && first > 0;
	if (ranges->is_open && !continues)
		end_range(ranges, ',');
	*ranges = (struct cpu_ranges){ ranges->out, continues ? ranges->first : first, last, true };
}

static void add_cpu_mask(struct cursor *c, struct cpu_ranges *ranges)
{
	uint16_t count = cursor_u16(c), width = cursor_u16(c);
	if (width != 4 && width != 8)
		cursor_fail(c);
	cursor_take(c, width == 8, 4);
	for (int64_t word = 0; word < count && !c->failed; word++)
		for (uint64_t bits = cursor_uint(c, width); bits; bits &= bits - 1)
			add_cpus(ranges, word * width * 8 + __builtin_ctzll(bits),
				 word * width * 8 + __builtin_ctzll(bits));
}

static void add_cpu_map(struct cursor *c, struct text *out)
{
	enum {
		LIST,
		MASK,
		RANGE
	};
	struct cpu_ranges ranges = { out };
	uint16_t form = cursor_u16(c);
	if (form == LIST) {
		for (uint16_t count = cursor_u16(c); count && !c->failed; count--) {
			int16_t cpu = (int16_t)cursor_u16(c);
			add_cpus(&ranges, cpu, cpu);
		}
	} else if (form == MASK) {
		add_cpu_mask(c, &ranges);
	} else if (form == RANGE) {
		if (cursor_u8(c))
			add_cpus(&ranges, -1, -1);
		cursor_u8(c);
		uint16_t first = cursor_u16(c), last = cursor_u16(c);
		add_cpus(&ranges, first, last);
	}
	end_range(&ranges, '\n');
}

static void add_event_update(struct cursor *c, struct text *out)
{
	uint64_t kind = cursor_u64(c);
	text_format(out, "\n... id:    %" PRIu64 "\n... ", cursor_u64(c));
	if (kind == EVENT_UPDATE_UNIT || kind == EVENT_UPDATE_NAME) {
		text_add_string(out, kind == EVENT_UPDATE_UNIT ? "unit:  " : "name:  ");
		text_add_printable(out, cursor_string(c));
		text_add_char(out, '\n');
	} else if (kind == EVENT_UPDATE_SCALE) {
		union {
			uint64_t bits;
			double value;
		} scale = { cursor_u64(c) };
		text_format(out, "scale: %f\n", scale.value);
	} else if (kind == EVENT_UPDATE_CPUS) {
		add_cpu_map(c, out);
	} else {
		text_add_string(out, "unknown type\n");
	}
}

static void add_time_conversion(struct cursor *c, struct text *out)
{
	text_format(out, "\n... Time Shift      %" PRIu64 "\n", cursor_u64(c));
	text_format(out, "... Time Multiplier %" PRIu64 "\n", cursor_u64(c));
	text_format(out, "... Time Zero       %" PRIu64 "\n", cursor_u64(c));
	if (!cursor_left(c))
		return;
	text_format(out, "... Time Cycles     %" PRIu64 "\n", cursor_u64(c));
	text_format(out, "... Time Mask       %#" PRIx64 "\n", cursor_u64(c));
	text_format(out, "... Cap Time Zero   %d\n", cursor_u8(c));
	text_format(out, "... Cap Time Short  %d\n", cursor_u8(c));
}

static void add_trace_info(struct cursor *c, struct text *out)
{
	uint32_t kind = cursor_u32(c);
	text_format(out, " type: %u\n", kind);
	if (kind != AUX_KIND_INTEL_PT)
		return;
	cursor_u32(c);
	dump_trace_settings(c, out);
}

static void add_trace(struct cursor *c, struct text *out)
{
	add_number(out, " size: ", cursor_u64(c));
	add_number(out, "  offset: ", cursor_u64(c));
	add_number(out, "  ref: ", cursor_u64(c));
	uint32_t index = cursor_u32(c);
	int32_t tid = (int32_t)cursor_u32(c), cpu = (int32_t)cursor_u32(c);
	text_format(out, "  idx: %u  tid: %d  cpu: %d\n", index, tid, cpu);
}

/* A string in a field of a fixed size, which it may fill. */
static void add_field(struct text *out, struct cursor field, unsigned width)
{
	AUTO(text_release) struct text copy = { 0 };
	text_add(&copy, field.pos, cursor_left(&field));
	const char *string = text_string(&copy);
	text_add_repeated(out, ' ', width - MIN(width, strlen(string)));
	text_add_printable(out, string);
	out->failed |= copy.failed;
}

static void add_trace_error(struct cursor *c, struct text *out)
{
	uint32_t type = cursor_u32(c), code = cursor_u32(c);
	int32_t cpu = (int32_t)cursor_u32(c), pid = (int32_t)cursor_u32(c), tid = (int32_t)cursor_u32(c);
	uint32_t version = cursor_u32(c);
	uint64_t address = cursor_u64(c), time = version ? cursor_u64(c) : 0;
	struct cursor message = cursor_split(c, MIN(64, cursor_left(c)), 1), guest = *c;
	text_format(out, " %s error type %u time %" PRIu64, type == 1 ? "instruction trace" : "unknown AUX",
		    type, time / NS_PER_SECOND);
	if (time)
		text_format(out, ".%09" PRIu64, time % NS_PER_SECOND);
	int32_t machine = (int32_t)cursor_u32(&guest), vcpu = (int32_t)cursor_u32(&guest);
	if (version >= 2 && machine && !guest.failed)
		text_format(out, " machine_pid %d vcpu %d", machine, vcpu);
	text_format(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ", cpu, pid, tid, address, code);
	add_field(out, message, 0);
	text_add_char(out, '\n');
}

static void add_stat_settings(struct cursor *c, struct text *out)
{
	enum {
		AGGREGATION,
		INTERVAL,
		SCALE,
		KNOWN
	};
	uint32_t values[KNOWN] = { 0 };
	for (uint64_t count = cursor_u64(c); count && !c->failed; count--) {
		uint64_t tag = cursor_u64(c), value = cursor_u64(c);
		if (tag < KNOWN)
			values[tag] = (uint32_t)value;
	}
	text_format(out, "\n... aggr_mode %u\n... scale     %u\n... interval  %u\n", values[AGGREGATION],
		    values[SCALE], values[INTERVAL]);
}

static void add_stat(struct cursor *c, struct text *out)
{
	uint64_t id = cursor_u64(c);
	int32_t cpu = (int32_t)cursor_u32(c), thread = (int32_t)cursor_u32(c);
	uint64_t value = cursor_u64(c), enabled = cursor_u64(c), running = cursor_u64(c);
	text_format(out, "\n... id %" PRIu64 ", cpu %d, thread %d\n", id, cpu, thread);
	text_format(out, "... value %" PRIu64 ", enabled %" PRIu64 ", running %" PRIu64 "\n", value, enabled,
		    running);
}

static void add_stat_round(struct cursor *c, struct text *out)
{
	uint64_t kind = cursor_u64(c);
	text_format(out, "\n... time %" PRIu64 ", type %s\n", cursor_u64(c),
		    kind == 1 ? "FINAL" : "INTERVAL");
}

static void add_bpf_metadata(struct cursor *c, struct text *out)
{
	enum {
		NAME_SIZE = 512,
		KEY_SIZE = 64,
		VALUE_SIZE = 256
	};
	text_add_string(out, " prog ");
	add_field(out, cursor_split(c, NAME_SIZE, 1), 0);
	uint64_t count = cursor_u64(c);
	struct cursor entries = cursor_split(c, count, KEY_SIZE + VALUE_SIZE);
	for (unsigned i = 0; cursor_left(&entries); i++) {
		text_format(out, "\n  entry %u: ", i);
		add_field(out, cursor_split(&entries, KEY_SIZE, 1), 20);
		text_add_string(out, " = ");
		add_field(out, cursor_split(&entries, VALUE_SIZE, 1), 0);
	}
	text_add_char(out, '\n');
}

/* A line of /proc/schedstat. */
static void add_scheduler_counts(bool is_domain, struct cursor *c, struct text *out)
{
	cursor_u64(c); /* the time */
	unsigned cpu = cursor_u32(c), version = cursor_u16(c), domain = cursor_u16(c);
	text_format(out, "\n%s%u ", is_domain ? "domain" : "cpu", is_domain ? domain : cpu);
	if (version < 15 || version > 17) {
		text_format(out, "of the unknown version %u\n", version);
		return;
	}
	unsigned narrow = !is_domain ? 6 : version == 17 ? 45 : 36, wide = is_domain ? 0 : 3;
	for (unsigned i = 0; i < narrow + wide; i++)
		text_format(out, "%" PRIu64 " ", i < narrow ? cursor_u32(c) : cursor_u64(c));
}

bool dump_tool_record(const struct record *record, struct text *out)
{
	static void (*const parts[RECORD_TYPE_LIMIT])(struct cursor *, struct text *) = {
		[RECORD_ID_INDEX] = add_id_index,	   [RECORD_AUXTRACE] = add_trace,
		[RECORD_AUXTRACE_ERROR] = add_trace_error, [RECORD_THREAD_MAP] = add_threads,
		[RECORD_STAT_CONFIG] = add_stat_settings,  [RECORD_STAT] = add_stat,
		[RECORD_STAT_ROUND] = add_stat_round,	   [RECORD_EVENT_UPDATE] = add_event_update,
		[RECORD_TIME_CONV] = add_time_conversion,  [RECORD_BPF_METADATA] = add_bpf_metadata,
		[RECORD_AUXTRACE_INFO] = add_trace_info,
	};
	struct cursor c = record_body(record);
	if (record->type == RECORD_CPU_MAP) {
		text_add_string(out, ": ");
		add_cpu_map(&c, out);
	} else if (record->type == RECORD_SCHEDSTAT_CPU || record->type == RECORD_SCHEDSTAT_DOMAIN) {
		add_scheduler_counts(record->type == RECORD_SCHEDSTAT_DOMAIN, &c, out);
	} else if (record->type < RECORD_TYPE_LIMIT && parts[record->type]) {
		parts[record->type](&c, out);
	}
	return !c.failed;
}
