#include "script/dump.h"

#include <inttypes.h>

#include "report/report.h"
#include "script/dump_parts.h"
#include "script/header_text.h"

void dumper_release(struct dumper *dumper)
{
	vec_each(recording, &dumper->recordings) {
		free(recording->name);
		text_release(&recording->features);
	}
	vec_release(&dumper->recordings);
	vec_release(&dumper->code.chain);
	text_release(&dumper->sampled_trace);
}

static void note_event(struct dumped_recording *recording, const struct event_attr *attr)
{
	recording->has_trailers |= !recording->has_events && attr->flags & ATTR_SAMPLE_ID_ALL;
	recording->has_events = true;
	recording->sample_type |= attr->sample_type;
}

/* They are the processor's, which is the first of the list on a machine with several kinds. */
static void note_capabilities(struct dumped_recording *recording, const struct header *header)
{
	struct cursor c = header_feature(header, FEATURE_CPU_PMU_CAPS);
	if (c.failed)
		c = cursor_at(header_feature(header, FEATURE_PMU_CAPS), sizeof(uint32_t));
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		const char *name = cursor_counted_string(&c);
		uint64_t value;
		if (!parse_uint(cursor_counted_string(&c), &value))
			continue;
		if (!strcmp(name, "branch_counter_nr"))
			recording->branch_counters = (uint32_t)value;
		else if (!strcmp(name, "branch_counter_width"))
			recording->branch_counter_width = (uint32_t)value;
	}
}

static bool describe(const struct recording *source, struct dumped_recording *recording)
{
	const struct header *header = source->header;
	struct text name = { 0 };
	text_add_printable(&name, header->is_pipe ? "pipe" : source->path);
	text_string(&name);
	recording->name = name.data;
	recording->start = header->is_pipe ? PIPE_HEADER_SIZE : 0;
	recording->machine = header_machine(header);
	register_names_of(recording->machine, &recording->registers);
	note_capabilities(recording, header);
	for (size_t i = 0; !header->is_pipe && i < header->events.len; i++)
		note_event(recording, &header->events.items[i]->attr);
	for (unsigned feature = 1; header->is_pipe && feature < FEATURE_KNOWN_LIMIT; feature++) {
		header_text_add_feature(header, feature, true, &recording->features);
		recording->feature_ends[feature] = (uint32_t)recording->features.len;
	}
	return !name.failed && !recording->features.failed;
}

struct wick_error *dumper_start(struct dumper *dumper, struct session_needs *needs)
{
	const struct session *session = dumper->session;
	TRY_ALLOC(vec_cover(&dumper->recordings, session->recordings.len - 1));
	for (size_t i = 0; i < session->recordings.len; i++)
		TRY_ALLOC(describe(&session->recordings.items[i], &dumper->recordings.items[i]));
	needs->records = EVERY_RECORD;
	needs->positions = true;
	dumper->is_unordered = needs->unordered;
	return NULL;
}

static bool add_attr(struct dumped_recording *recording, const struct record *record, struct text *out)
{
	struct cursor body = record_body(record), size = cursor_at(body, sizeof(uint32_t));
	struct cursor bytes = cursor_split(&body, cursor_u32(&size), 1);
	struct event_attr attr;
	attr_decode(bytes, &attr);
	attr_describe(&attr, out);
	note_event(recording, &attr);
	return !size.failed && !bytes.failed;
}

/* One without contents marks the end of a pipe's features. */
static bool add_feature(const struct dumped_recording *recording, const struct record *record,
			struct text *out)
{
	struct cursor c = record_body(record);
	uint64_t feature = cursor_u64(&c);
	if (!feature || feature >= FEATURE_KNOWN_LIMIT)
		return !c.failed;
	uint32_t start = recording->feature_ends[feature - 1], end = recording->feature_ends[feature];
	text_add_string(out, end > start || cursor_left(&c) ? ", " : "");
	if (end > start)
		text_add(out, recording->features.data + start, end - start);
	return true;
}

static bool add_loss(const struct event *event, const struct record *record, struct text *out)
{
	struct cursor c = record_body(record);
	if (record->type == PERF_RECORD_LOST) {
		text_format(out, ": id:%" PRIu64, cursor_u64(&c));
		text_format(out, ": lost:%" PRIu64 "\n", cursor_u64(&c));
		return !c.failed;
	}
	struct sample_head head;
	bool has_id = event && event->trailer_id_at >= 0 && sample_decode_trailer(event, record, &head);
	text_format(out, ": id:%" PRIu64 ": lost samples :%" PRIu64 "%s\n", has_id ? head.id : UINT64_MAX,
		    cursor_u64(&c), record->misc & BIT(15) ? " (BPF)" : "");
	return !c.failed;
}

static bool add_contents(struct dumper *dumper, struct dumped_recording *recording,
			 const struct batch_record *kept, const struct record *record, struct text *out)
{
	const struct event *event = kept->event;
	uint32_t type = record->type;
	if (type == PERF_RECORD_SAMPLE && event)
		return dump_sample(recording, event, record, &dumper->code, out);
	if (type == RECORD_CALLCHAIN_DEFERRED && event)
		return dump_deferred_chain(event, record, &dumper->code, out);
	if (type == PERF_RECORD_READ && event)
		return dump_read(event, record, out);
	if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
		return add_loss(event, record, out);
	if (type == PERF_RECORD_THROTTLE || type == PERF_RECORD_UNTHROTTLE)
		return true;
	if (type == RECORD_ATTR)
		return add_attr(recording, record, out);
	if (type == RECORD_FEATURE)
		return add_feature(recording, record, out);
	if (type == RECORD_AUXTRACE_INFO)
		recording->has_intel_pt = aux_info_kind(record) == AUX_KIND_INTEL_PT;
	if (type == RECORD_FINISHED_ROUND && !dumper->is_unordered)
		text_add_char(out, '\n');
	return type < RECORD_FIRST_FROM_TOOL ? dump_sideband(dumper->session, kept, record, out)
					     : dump_tool_record(record, out);
}

/* perf says so of the records that its command makes no use of. */
static bool is_unhandled(const struct dumper *dumper, uint32_t type)
{
	switch (type) {
	case RECORD_TIME_CONV:
	case RECORD_FINISHED_INIT:
	case RECORD_BPF_METADATA:
	case RECORD_SCHEDSTAT_CPU:
	case RECORD_SCHEDSTAT_DOMAIN:
		return true;
	case RECORD_FINISHED_ROUND:
		return dumper->is_unordered;
	case PERF_RECORD_READ:
		return !dumper->is_for_report;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
	case RECORD_CALLCHAIN_DEFERRED:
	case RECORD_THREAD_MAP:
	case RECORD_CPU_MAP:
	case RECORD_STAT_CONFIG:
	case RECORD_STAT:
	case RECORD_STAT_ROUND:
		return dumper->is_for_report;
	default:
		return false;
	}
}

static void add_trace(struct dumper *dumper, const struct batch *batch, const struct batch_record *kept,
		      const struct record *record, struct sink *sink)
{
	struct sample_head head;
	struct sample_tail tail;
	if (record->type == RECORD_AUXTRACE) {
		text_add_char(&sink->text, '.');
		dump_packets(batch_record_trace(batch, kept), sink);
	} else if (record->type == PERF_RECORD_SAMPLE && kept->event &&
		   sample_decode_head(&kept->event->attr, record, &head) &&
		   sample_decode_tail(&kept->event->attr, head.rest, &tail)) {
		text_add(&dumper->sampled_trace, tail.aux.pos, cursor_left(&tail.aux));
		sink->text.failed |= dumper->sampled_trace.failed;
	}
}

void dumper_end_record(struct dumper *dumper, struct sink *sink)
{
	struct text *trace = &dumper->sampled_trace;
	if (trace->len)
		dump_packets(cursor_over(trace->data, trace->len, false), sink);
	trace->len = 0;
}

bool dumper_add_record(struct dumper *dumper, const struct batch *batch, const struct batch_record *kept,
		       struct sink *sink)
{
	struct text *out = &sink->text;
	struct dumped_recording *recording = &dumper->recordings.items[dumper->session->current];
	struct record record = batch_record_at(batch, kept->raw_at);
	if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2)
		return true;
	dumper_end_record(dumper, sink);
	dump_heading(recording, kept, &record, out);
	size_t start = out->len;
	bool is_sound = add_contents(dumper, recording, kept, &record, out);
	out->failed |= dumper->code.out_of_memory;
	if (!is_sound) {
		out->len = start;
		text_add_string(out, DUMP_TOO_SHORT);
	} else if (is_unhandled(dumper, record.type)) {
		text_add_string(out, ": unhandled!\n");
	} else if (recording->has_intel_pt && !dumper->hides_packets) {
		add_trace(dumper, batch, kept, &record, sink);
	}
	return is_sound;
}

void dumper_add_finding(const struct dumper *dumper, const struct sample *sample, struct text *out)
{
	const struct catalog *catalog = dumper->session->catalog;
	const struct task *task = catalog_task(catalog, sample->task);
	const struct module *module = catalog_module(catalog, catalog_frame(catalog, sample->frame)->module);
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_of_host = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;
	text_add_string(out, " ... thread: ");
	text_add_string(out, task->comm);
	text_add_char(out, ':');
	text_add_signed(out, task->tid, 0);
	text_add_string(out, "\n ...... dso: ");
	text_add_string(out, module->key.kind != MODULE_UNKNOWN ? module->label
			     : is_of_host			? "<not found>"
								: "[hypervisor]");
	text_add_char(out, '\n');
}

struct wick_error *dump_damage(const struct session *session, struct wick_error *damage, uint64_t too_short)
{
	if (damage || !too_short)
		return damage;
	return error_new("cannot read all of %s: it is damaged: %" PRIu64
			 " records are too short for their fields",
			 session->name, too_short);
}

/* Returns how many records were too short. */
static uint64_t print_batches(struct dumper *dumper, struct sink *sink)
{
	struct session *session = dumper->session;
	uint64_t too_short = 0;
	for (const struct batch *batch; (batch = session_next(session));) {
		for (struct batch_walk walk = { batch }; batch_walk_on(&walk);) {
			if (walk.record)
				too_short += !dumper_add_record(dumper, batch, walk.record, sink);
			else if (!walk.sample->is_deferred_chain &&
				 time_ranges_hold(&session->filter.times, walk.sample->time))
				dumper_add_finding(dumper, walk.sample, &sink->text);
			if (!sink_relieve(sink))
				return too_short;
		}
		if (batch->is_pause && !sink_flush(sink))
			break;
	}
	dumper_end_record(dumper, sink);
	return too_short;
}

struct wick_error *dump_print(struct session *session, bool is_unordered, bool hides_packets,
			      struct sink *sink)
{
	AUTO(dumper_release) struct dumper dumper = { session, .is_for_report = true,
						      .hides_packets = hides_packets };
	struct session_needs needs = { .deferred_apart = true, .unordered = is_unordered };
	TRY(dumper_start(&dumper, &needs));
	TRY(session_start(session, needs));
	uint64_t too_short = print_batches(&dumper, sink);
	struct wick_error *damage = dump_damage(session, session_finish(session), too_short);
	report_add_stats(session, &sink->text);
	return session_conclude(session, damage, sink_finish(sink));
}
