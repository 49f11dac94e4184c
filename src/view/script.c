#include "view/script.h"

#include <inttypes.h>

#include "view/script_code.h"
#include "view/script_record.h"
#include "view/script_trace.h"

struct piece {
	const char *text;
	size_t size;
};

/* How the samples of one event are printed. */
struct line_format {
	unsigned fields;
	bool has_chains;
	struct piece event;
	VEC(struct piece) by_task; /* the command and the ids */
	struct code_printer code;
};

struct script {
	struct session *session;
	const struct script_options *options;
	VEC(uint16_t) machines; /* by recording */
	int name_width;
	VEC(struct line_format *) formats; /* by event */
	struct arena storage;
	struct trace_printer traces;
	uint64_t undecodable;
};

static void script_release(struct script *script)
{
	vec_each(format, &script->formats) {
		if (*format) {
			vec_release(&(*format)->by_task);
			code_printer_release(&(*format)->code);
		}
	}
	vec_release(&script->formats);
	vec_release(&script->machines);
	trace_printer_release(&script->traces);
	arena_release(&script->storage);
}

/* Moves what was added to `out` since `start` into a piece. */
static struct piece cut_piece(struct script *script, struct text *out, size_t start)
{
	struct piece piece = { out->failed
				       ? NULL
				       : arena_copy(&script->storage, out->data + start, out->len - start),
			       out->len - start };
	out->len = start;
	out->failed |= !piece.text;
	return piece.text ? piece : (struct piece){ "", 0 };
}

static struct line_format *add_format(struct script *script, const struct event *event, struct text *out)
{
	struct line_format *format = arena_alloc(&script->storage, sizeof(*format));
	if (!format || !vec_cover(&script->formats, event->index))
		return NULL;
	bool shows_chains = !script->options->hides_chains;
	format->fields = script_fields_of(&script->options->fields, event, shows_chains);
	format->has_chains =
		shows_chains && format->fields & FIELD_IP && event->attr.sample_type & SAMPLE_ANY_CHAIN;
	format->code = (struct code_printer){ script->session, format->fields, format->has_chains };
	size_t start = out->len;
	text_format(out, "%*s: ", script->name_width, event->name);
	format->event = cut_piece(script, out, start);
	return script->formats.items[event->index] = format;
}

static struct piece render_task(struct script *script, const struct line_format *format, uint32_t id,
				struct text *out)
{
	const struct task *task = catalog_task(script->session->catalog, id);
	size_t start = out->len;
	if (format->fields & FIELD_COMM)
		text_format(out, "%*s ", format->has_chains ? 0 : 16, task->comm);
	if (format->fields & FIELD_PID && format->fields & FIELD_TID)
		text_format(out, "%7d/%-7d ", task->pid, task->tid);
	else if (format->fields & (FIELD_PID | FIELD_TID))
		text_format(out, "%7d ", format->fields & FIELD_PID ? task->pid : task->tid);
	return cut_piece(script, out, start);
}

static void add_task(struct script *script, struct line_format *format, uint32_t task, struct text *out)
{
	if (UNLIKELY(!vec_cover(&format->by_task, task))) {
		out->failed = true;
		return;
	}
	struct piece *piece = &format->by_task.items[task];
	if (UNLIKELY(!piece->text))
		*piece = render_task(script, format, task, out);
	text_add(out, piece->text, piece->size);
}

static void add_cpu(int32_t cpu, struct text *out)
{
	text_add_char(out, '[');
	if (LIKELY(cpu >= 0 && cpu < 1000))
		text_add_digits(out, (uint64_t)cpu, 3);
	else
		text_format(out, "%03d", cpu);
	text_add_string(out, "] ");
}

static void add_time(uint64_t time, bool nanoseconds, struct text *out)
{
	text_add_decimal(out, time / NS_PER_SECOND, 5);
	text_add_char(out, '.');
	text_add_digits(out, nanoseconds ? time % NS_PER_SECOND : time % NS_PER_SECOND / 1000,
			nanoseconds ? 9 : 6);
	text_add_string(out, ": ");
}

static void add_origin(struct script *script, struct line_format *format, const struct sample *sample,
		       struct text *out)
{
	add_task(script, format, sample->task, out);
	if (format->fields & FIELD_CPU)
		add_cpu(sample->cpu, out);
	if (UNLIKELY(format->fields & FIELD_MISC)) {
		text_add_char(out, " KUHGg  "[sample->misc & PERF_RECORD_MISC_CPUMODE_MASK]);
		text_add_repeated(out, ' ', 5);
	}
	if (format->fields & FIELD_TIME)
		add_time(sample->time, script->options->nanoseconds, out);
	if (UNLIKELY(sample->is_deferred_chain)) {
		text_format(out, "DEFERRED CALLCHAIN [cookie: %" PRIx64 "]", sample->address);
		return;
	}
	if (format->fields & FIELD_PERIOD) {
		text_add_decimal(out, sample->period, 10);
		text_add_char(out, ' ');
	}
	if (format->fields & FIELD_EVENT)
		text_add(out, format->event.text, format->event.size);
}

static void add_cookie(uint64_t cookie, unsigned fields, struct text *out)
{
	text_format(out, "\t%16" PRIx64 "%s%s\n", cookie, fields & FIELD_SYM ? " (cookie)" : "",
		    fields & FIELD_DSO ? " ([unknown])" : "");
}

static ALWAYS_INLINE void add_code(struct line_format *format, const struct batch *batch,
				   const struct sample *sample, struct text *out)
{
	if (format->has_chains) {
		text_add_char(out, '\n');
		/* Only some of the recordings that are merged may have chains. */
		if (UNLIKELY(!sample->has_chain))
			code_printer_print(&format->code, sample->frame, sample->address, out);
		const struct chain_link *chain = sample_chain(batch, sample);
		for (uint32_t i = 0; i < sample->depth; i++) {
			if (UNLIKELY(chain[i].is_cookie))
				add_cookie(chain[i].address, format->fields, out);
			else
				code_printer_print(&format->code, chain[i].frame, chain[i].address, out);
		}
	} else if (format->fields & FIELD_IP && !sample->is_deferred_chain) {
		code_printer_print(&format->code, sample->frame, sample->address, out);
	}
}

static void add_code_and_record(struct script *script, struct line_format *format, const struct batch *batch,
				const struct sample *sample, struct text *out)
{
	struct record_fields record = { format->fields, sample };
	if (!record_fields_decode(&record, batch)) {
		script->undecodable++;
		record.fields = 0;
	}
	if (record.fields & FIELD_TRACE)
		script->undecodable += !trace_printer_print(&script->traces, sample, record.tail.raw, out);
	record_fields_add_leading(&record, script->session, out);
	add_code(format, batch, sample, out);
	record_fields_add_trailing(&record, arch_of(script->machines.items[script->session->current]), out);
}

static void add_sample(struct script *script, const struct batch *batch, const struct sample *sample,
		       struct text *out)
{
	uint32_t index = sample->event->index;
	struct line_format *format =
		LIKELY(index < script->formats.len) ? script->formats.items[index] : NULL;
	if (UNLIKELY(!format) && !(format = add_format(script, sample->event, out)))
		out->failed = true;
	if (UNLIKELY(!format || !format->fields))
		return;
	add_origin(script, format, sample, out);
	/* An event that a pipe declares late may have default fields that were not foreseen. */
	if (UNLIKELY(format->fields & FIELDS_OF_RECORD) && batch->raw.len && !sample->is_deferred_chain)
		add_code_and_record(script, format, batch, sample, out);
	else
		add_code(format, batch, sample, out);
	text_add_char(out, '\n');
}

static struct wick_error *start(struct script *script)
{
	struct session *session = script->session;
	const struct script_options *options = script->options;
	unsigned fields = 0;
	vec_each(event, &session->header->events) {
		TRY(script_fields_check(&options->fields, *event));
		fields |= script_fields_of(&options->fields, *event, !options->hides_chains);
		script->name_width = MAX(script->name_width, (int)strlen((*event)->name));
	}
	if (fields & FIELD_TRACE)
		TRY(trace_printer_start(&script->traces, session));
	else if (options->fields.kinds[PERF_TYPE_TRACEPOINT].added & FIELD_TRACE)
		notify(&session->options->notifier, "the field 'trace' stays empty: %s has no tracepoints",
		       session->name);
	vec_each(recording, &session->recordings)
		TRY_ALLOC(vec_push(&script->machines, header_machine(recording->header)));
	return session_start(session, (struct session_needs){
					      .chains = !options->hides_chains && fields & FIELD_IP,
					      .raw = fields & FIELDS_OF_RECORD,
					      .names = fields & FIELD_SYM,
					      .lines = fields & FIELD_SRCLINE,
					      .deferred_apart = options->keeps_deferred_apart,
				      });
}

static void print_samples(struct script *script, struct sink *sink)
{
	for (const struct batch *batch; (batch = session_next(script->session));) {
		vec_each(sample, &batch->samples) {
			if (filter_admits(&script->session->filter, sample))
				add_sample(script, batch, sample, &sink->text);
			if (!sink_relieve(sink))
				return;
		}
		if (batch->is_pause && !sink_flush(sink))
			return;
	}
}

struct wick_error *script_print(struct session *session, const struct script_options *options,
				struct sink *sink)
{
	AUTO(script_release) struct script script = { session, options };
	TRY(start(&script));
	print_samples(&script, sink);
	struct wick_error *damage = session_finish(session);
	damage = error_first(damage, trace_printer_finish(&script.traces));
	if (!damage && script.undecodable)
		damage = error_new("cannot read all of %s: it is damaged: %" PRIu64
				   " samples are too short for their fields",
				   session->name, script.undecodable);
	return session_conclude(session, damage, sink_finish(sink));
}
