#include "view/script.h"

#include <inttypes.h>

#include "view/dump.h"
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
	bool has_chains, has_plain_origin;
	struct piece event;
	VEC(struct piece) by_task; /* the command and the ids */
	struct code_printer code;
};

struct script {
	struct session *session;
	const struct script_options *options;
	int name_width;
	VEC(struct line_format *) formats; /* by event */
	struct arena storage;
	struct origin_printer origins;
	struct record_printer records;
	struct trace_printer traces;
	struct sideband_printer sideband;
	struct dumper dumper;
	bool dumps;
	const struct event *on, *off;
	bool is_off;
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
	origin_printer_release(&script->origins);
	record_printer_release(&script->records);
	sideband_printer_release(&script->sideband);
	dumper_release(&script->dumper);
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
	format->has_plain_origin = origin_is_plain(&script->options->style, format->fields);
	format->code = (struct code_printer){ script->session, format->fields, format->has_chains };
	size_t start = out->len;
	text_format(out, "%*s: ", script->name_width, event->name);
	format->event = cut_piece(script, out, start);
	return script->formats.items[event->index] = format;
}

static struct piece render_task(struct script *script, const struct line_format *format, uint32_t id,
				struct text *out)
{
	size_t start = out->len;
	origin_add_task(&script->origins, format->fields, format->has_chains,
			catalog_task(script->session->catalog, id), out);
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

static ALWAYS_INLINE void add_origin(struct script *script, struct line_format *format,
				     const struct sample *sample, struct text *out)
{
	add_task(script, format, sample->task, out);
	if (LIKELY(format->has_plain_origin)) {
		if (format->fields & FIELD_CPU)
			origin_add_cpu(sample->cpu, out);
		if (format->fields & FIELD_TIME)
			origin_add_time(sample->time, script->options->style.nanoseconds, out);
	} else {
		origin_add_styled(
			&script->origins, format->fields,
			(struct moment){ sample->time, PERF_RECORD_SAMPLE, sample->cpu, sample->misc }, out);
	}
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
	struct record_fields record = { format->fields, batch, sample };
	if (!record_fields_decode(&record)) {
		script->undecodable++;
		record.fields = 0;
	}
	if (record.fields & FIELD_TRACE)
		script->undecodable += !trace_printer_print(&script->traces, sample, record.tail.raw, out);
	record_fields_add_leading(&record, &script->records, out);
	add_code(format, batch, sample, out);
	record_fields_add_trailing(&record, &script->records, out);
}

static ALWAYS_INLINE void add_sample(struct script *script, const struct batch *batch,
				     const struct sample *sample, struct text *out)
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
	if (UNLIKELY(format->fields & FIELDS_OF_RECORD) && batch->details.len && !sample->is_deferred_chain)
		add_code_and_record(script, format, batch, sample, out);
	else
		add_code(format, batch, sample, out);
	text_add_char(out, '\n');
}

/* `name` may be NULL. */
static struct wick_error *find_event(const struct session *session, const char *name,
				     const struct event **out)
{
	vec_each(event, &session->header->events)
		if (name && !*out && !strcmp((*event)->name, name))
			*out = *event;
	return name && !*out ? error_new("%s has no event named '%s'; evlist shows those that it has",
					 session->name, name)
			     : NULL;
}

/* Yields the fields of all events together. */
static struct wick_error *check_fields(struct script *script, unsigned *fields)
{
	const struct session *session = script->session;
	const struct script_options *options = script->options;
	const struct notifier *notifier = &session->options->notifier;
	vec_each(event, &session->header->events) {
		TRY(script_fields_check(&options->fields, *event));
		*fields |= script_fields_of(&options->fields, *event, !options->hides_chains);
		script->name_width = MAX(script->name_width, (int)strlen((*event)->name));
	}
	if (!(*fields & FIELD_TRACE) && options->fields.kinds[PERF_TYPE_TRACEPOINT].added & FIELD_TRACE)
		notify(notifier, "the field 'trace' stays empty: %s has no tracepoints", session->name);
	bool has_branches = false;
	vec_each(recording, &session->recordings)
		has_branches |= header_sample_types(recording->header) & PERF_SAMPLE_BRANCH_STACK;
	if (*fields & FIELDS_OF_BRANCHES && !has_branches)
		notify(notifier, "no branches are printed: %s was recorded without -b or -j", session->name);
	return NULL;
}

static struct wick_error *start(struct script *script)
{
	struct session *session = script->session;
	const struct script_options *options = script->options;
	unsigned fields = 0;
	TRY(check_fields(script, &fields));
	TRY(find_event(session, options->switch_on, &script->on));
	TRY(find_event(session, options->switch_off, &script->off));
	script->is_off = script->on;
	struct session_needs needs = {
		.chains = !options->hides_chains && fields & FIELD_IP,
		.raw = fields & FIELDS_OF_RECORD,
		.branches = fields & FIELDS_OF_BRANCHES,
		.names = fields & (FIELD_SYM | FIELD_BRSTACKSYM),
		.lines = fields & FIELD_SRCLINE,
		.deferred_apart = options->keeps_deferred_apart,
		.unordered = options->dumps_unordered,
	};
	TRY(origin_printer_start(&script->origins, fields));
	TRY(needs.raw ? record_printer_start(&script->records) : NULL);
	TRY(fields & FIELD_TRACE ? trace_printer_start(&script->traces, session) : NULL);
	TRY(sideband_printer_start(&script->sideband, &options->shows, &needs));
	TRY(script->dumps ? dumper_start(&script->dumper, &needs) : NULL);
	return session_start(session, needs);
}

/* Follows --switch-on and --switch-off. */
static bool is_switched_on(struct script *script, const struct event *event)
{
	if (event != (script->is_off ? script->on : script->off))
		return !script->is_off;
	script->is_off = !script->is_off;
	return script->options->shows_on_and_off;
}

static void add_other(struct script *script, const struct batch *batch, const struct batch_record *record,
		      struct sink *sink)
{
	bool is_sound = !script->dumps || dumper_add_record(&script->dumper, batch, record, sink);
	script->undecodable +=
		!(is_sound && sideband_printer_print(&script->sideband, batch, record, &sink->text));
}

/* These two return false once output has failed. */
static bool print_in_full(struct script *script, const struct batch *batch, struct sink *sink)
{
	struct filter *filter = &script->session->filter;
	for (struct batch_walk walk = { batch }; batch_walk_on(&walk);) {
		const struct sample *sample = walk.sample;
		if (!sample)
			add_other(script, batch, walk.record, sink);
		if (sample && script->dumps && filter_in_scope(filter, sample))
			dumper_add_finding(&script->dumper, sample, &sink->text);
		if (sample && filter_admits(filter, sample) && is_switched_on(script, sample->event))
			add_sample(script, batch, sample, &sink->text);
		if (!sink_relieve(sink))
			return false;
	}
	return true;
}

static bool print_samples(struct script *script, const struct batch *batch, struct sink *sink)
{
	vec_each(sample, &batch->samples) {
		if (filter_admits(&script->session->filter, sample))
			add_sample(script, batch, sample, &sink->text);
		if (!sink_relieve(sink))
			return false;
	}
	return true;
}

static void print_batches(struct script *script, struct sink *sink)
{
	for (const struct batch *batch; (batch = session_next(script->session));) {
		bool is_plain = !batch->records.len && !script->dumps && !script->on && !script->off;
		if (!(is_plain ? print_samples(script, batch, sink) : print_in_full(script, batch, sink)) ||
		    (batch->is_pause && !sink_flush(sink)))
			return;
	}
}

struct wick_error *script_print(struct session *session, const struct script_options *options,
				struct sink *sink)
{
	AUTO(script_release) struct script script = {
		session,
		options,
		.origins = { session, options->style },
		.records = { session },
		.sideband = { session, &script.origins, &options->fields, !options->hides_chains },
		.dumper = { session },
		.dumps = options->dumps || options->dumps_unordered,
	};
	TRY(start(&script));
	print_batches(&script, sink);
	dumper_end_record(&script.dumper, sink);
	struct wick_error *damage = session_finish(session);
	damage = error_first(damage, trace_printer_finish(&script.traces));
	return session_conclude(session, dump_damage(session, damage, script.undecodable), sink_finish(sink));
}
