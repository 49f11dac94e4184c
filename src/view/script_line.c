#include "view/script_line.h"

#include <inttypes.h>

#include "view/script_blocks.h"
#include "view/script_code.h"
#include "view/script_synth.h"

struct piece {
	const char *text;
	size_t size;
};

enum layout {
	LAYOUT_NONE,
	LAYOUT_PLAIN, /* the origin and the code */
	LAYOUT_FULL,
	LAYOUT_BRANCH,
};

/* How the samples of one event are printed. */
struct line_format {
	uint64_t fields;
	enum layout layout;
	bool has_chains, has_plain_origin, reads_record;
	struct piece event;
	VEC(struct piece) by_task; /* the command and the ids */
	struct code_printer code;
	struct sample latest; /* the one that `origin` was rendered for */
	struct text origin;
};

struct wick_error *line_printer_start(struct line_printer *printer, struct session_needs *needs)
{
	struct session *session = printer->session;
	uint64_t fields = 0;
	vec_each(event, &session->header->events) {
		fields |= field_plan_fields(printer->plan, *event);
		needs->raw |= !!field_plan_record_fields(printer->plan, *event);
		printer->name_width = MAX(printer->name_width, (int)strlen((*event)->name));
	}
	needs->chains |= printer->plan->shows_chains && fields & FIELD_IP;
	needs->branches |= !!(fields & (FIELDS_OF_BRANCHES | FIELDS_OF_BLOCKS));
	needs->names |= !!(fields & (FIELD_SYM | FIELD_BRSTACKSYM | FIELD_CALLINDENT | FIELDS_OF_BLOCKS));
	needs->lines |= !!(fields & FIELD_SRCLINE);
	needs->code |= !!(fields & FIELDS_OF_INSTRUCTION);
	needs->call_depths |= !!(fields & FIELD_CALLINDENT);
	printer->records.session = printer->instructions.session = session;
	TRY(origin_printer_start(printer->origins, fields));
	TRY(record_printer_start(&printer->records));
	TRY(instruction_printer_start(&printer->instructions, fields));
	return fields & FIELD_TRACE ? trace_printer_start(&printer->traces, session) : NULL;
}

void line_printer_release(struct line_printer *printer)
{
	vec_each(format, &printer->formats) {
		if (*format) {
			vec_release(&(*format)->by_task);
			code_printer_release(&(*format)->code);
			text_release(&(*format)->origin);
		}
	}
	vec_release(&printer->formats);
	record_printer_release(&printer->records);
	trace_printer_release(&printer->traces);
	instruction_printer_release(&printer->instructions);
	arena_release(&printer->storage);
}

/* Moves what was added to `out` since `start` into a piece. */
static struct piece cut_piece(struct line_printer *printer, struct text *out, size_t start)
{
	struct piece piece = { out->failed
				       ? NULL
				       : arena_copy(&printer->storage, out->data + start, out->len - start),
			       out->len - start };
	out->len = start;
	out->failed |= !piece.text;
	return piece.text ? piece : (struct piece){ "", 0 };
}

static enum layout layout_of(const struct event *event, uint64_t fields)
{
	if (!fields)
		return LAYOUT_NONE;
	if (attr_traces_branches(&event->attr))
		return LAYOUT_BRANCH;
	if (event->is_synthesized ||
	    fields & (FIELDS_OF_RECORD | FIELDS_OF_INSTRUCTION | FIELD_FLAGS | FIELD_IPC))
		return LAYOUT_FULL;
	return LAYOUT_PLAIN;
}

static struct line_format *add_format(struct line_printer *printer, const struct event *event,
				      struct text *out)
{
	struct line_format *format = arena_alloc(&printer->storage, sizeof(*format));
	if (!format || !vec_cover(&printer->formats, event->index))
		return NULL;
	uint64_t fields = format->fields = field_plan_fields(printer->plan, event);
	format->reads_record = field_plan_record_fields(printer->plan, event);
	format->has_chains = printer->plan->shows_chains && fields & FIELD_IP &&
			     event->attr.sample_type & SAMPLE_ANY_CHAIN;
	format->has_plain_origin = origin_is_plain(&printer->origins->style, fields);
	format->layout = layout_of(event, fields);
	if (format->layout == LAYOUT_BRANCH && !format->has_chains)
		fields &= ~FIELD_SRCLINE; /* it follows the target */
	format->code = (struct code_printer){ printer->session, fields, format->has_chains,
					      &printer->limits->last_callers };
	size_t start = out->len;
	text_format(out, "%*s: ", printer->name_width, event->name);
	format->event = cut_piece(printer, out, start);
	return printer->formats.items[event->index] = format;
}

static struct piece render_task(struct line_printer *printer, const struct line_format *format, uint32_t id,
				struct text *out)
{
	size_t start = out->len;
	origin_add_task(printer->origins, format->fields, format->has_chains,
			catalog_task(printer->session->catalog, id), out);
	return cut_piece(printer, out, start);
}

static void add_task(struct line_printer *printer, struct line_format *format, uint32_t task,
		     struct text *out)
{
	if (UNLIKELY(!vec_cover(&format->by_task, task))) {
		out->failed = true;
		return;
	}
	struct piece *piece = &format->by_task.items[task];
	if (UNLIKELY(!piece->text))
		*piece = render_task(printer, format, task, out);
	text_add(out, piece->text, piece->size);
}

static ALWAYS_INLINE void add_origin(struct line_printer *printer, struct line_format *format,
				     const struct sample *sample, struct text *out)
{
	add_task(printer, format, sample->task, out);
	if (LIKELY(format->has_plain_origin)) {
		if (format->fields & FIELD_CPU)
			origin_add_cpu(sample->cpu, out);
		if (format->fields & FIELD_TIME)
			origin_add_time(sample->time, printer->origins->style.nanoseconds, out);
	} else {
		origin_add_styled(
			printer->origins, format->fields,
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

/* In a trace, many samples in a row are of one moment. */
static ALWAYS_INLINE void add_repeated_origin(struct line_printer *printer, struct line_format *format,
					      const struct sample *sample, struct text *out)
{
	const struct sample *latest = &format->latest;
	if (UNLIKELY(sample->time != latest->time || sample->task != latest->task ||
		     sample->cpu != latest->cpu || sample->period != latest->period || !latest->flow ||
		     !sample->flow || !format->has_plain_origin)) {
		format->latest = *sample;
		format->origin.len = 0;
		add_origin(printer, format, sample, &format->origin);
		out->failed |= format->origin.failed;
	}
	text_add(out, format->origin.data, format->origin.len);
}

static void add_cookie(uint64_t cookie, uint64_t fields, struct text *out)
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
			else if (UNLIKELY(!code_printer_print(&format->code, chain[i].frame, chain[i].address,
							      out)))
				break;
		}
	} else if (format->fields & FIELD_IP && !sample->is_deferred_chain) {
		code_printer_print(&format->code, sample->frame, sample->address, out);
	}
}

/* An event that a pipe declares late may have default fields that were not foreseen, and so no record. */
static struct record_fields record_of(struct line_printer *printer, const struct line_format *format,
				      const struct batch *batch, const struct sample *sample)
{
	struct record_fields record = { format->fields, batch, sample };
	if (format->reads_record && !(batch->details.len && record_fields_decode(&record))) {
		printer->undecodable += !!batch->details.len;
		record.fields = 0;
	}
	if (sample->event->is_synthesized && sample->flow)
		record.head.addr = sample_flow(batch, sample)->target;
	return record;
}

static void add_in_full(struct line_printer *printer, struct line_format *format, const struct batch *batch,
			const struct sample *sample, struct text *out)
{
	const struct sample_flow *flow = flow_or_none(batch, sample);
	struct record_fields record = record_of(printer, format, batch, sample);
	add_repeated_origin(printer, format, sample, out);
	if (format->fields & FIELD_FLAGS)
		flag_texts_add(&printer->flags, flow->flags, out);
	if (record.fields & FIELD_TRACE && record.is_decoded)
		printer->undecodable += !trace_printer_print(&printer->traces, sample, record.tail.raw, out);
	if (record.fields & FIELD_SYNTH)
		printer->undecodable += !script_add_synth(sample->event->attr.config, record.tail.raw, out);
	record_fields_add_leading(&record, &printer->records, out);
	add_code(format, batch, sample, out);
	record_fields_add_trailing(&record, &printer->records, out);
	if (format->fields & FIELDS_OF_INSTRUCTION)
		instruction_printer_print(&printer->instructions, format->fields, sample, flow, out);
	if (record.fields & FIELDS_OF_BLOCKS && record.is_decoded)
		script_add_blocks(&printer->instructions, &record, printer->limits->blocks, out);
	record_fields_add_pages(&record, out);
	if (format->fields & FIELD_IPC)
		flow_add_ipc(flow, out);
}

/* A branch that was recorded as a sample tells no more than its target. */
static struct sample_flow recorded_flow(struct line_printer *printer, const struct line_format *format,
					const struct batch *batch, const struct sample *sample)
{
	struct record_fields record = record_of(printer, format, batch, sample);
	return (struct sample_flow){
		.target = record.head.addr,
		.target_frame = record.is_decoded ? sample_details(batch, sample)->data_frame : 0,
	};
}

static ALWAYS_INLINE void add_target(struct line_format *format, const struct sample_flow *flow,
				     struct text *out)
{
	text_add_string(out, " =>");
	if (LIKELY(!format->has_chains && flow->target_frame)) {
		code_printer_print(&format->code, flow->target_frame, flow->target, out);
		return;
	}
	text_add_char(out, ' ');
	text_add_hex(out, flow->target, 16);
	script_add_names(format->code.session, flow->target_frame, format->fields, out);
}

static void add_branch(struct line_printer *printer, struct line_format *format, const struct batch *batch,
		       const struct sample *sample, struct text *out)
{
	const struct sample_flow *flow = sample_flow(batch, sample);
	struct sample_flow recorded;
	if (UNLIKELY(!flow)) {
		recorded = recorded_flow(printer, format, batch, sample);
		flow = &recorded;
	}
	uint64_t fields = format->fields;
	add_repeated_origin(printer, format, sample, out);
	if (fields & FIELD_FLAGS)
		flag_texts_add(&printer->flags, flow->flags, out);
	if (UNLIKELY(fields & FIELD_CALLINDENT))
		call_column_add(&printer->calls, printer->session, fields, sample, flow, out);
	add_code(format, batch, sample, out);
	if (fields & FIELD_ADDR)
		add_target(format, flow, out);
	if (fields & FIELD_IPC)
		flow_add_ipc(flow, out);
	if (UNLIKELY(fields & FIELD_SRCLINE) && !format->has_chains)
		script_add_source_line(printer->session, "\n  ", sample->frame, 0, out);
	if (UNLIKELY(fields & FIELDS_OF_INSTRUCTION))
		instruction_printer_print(&printer->instructions, fields, sample, flow, out);
}

static ALWAYS_INLINE void add_sample(struct line_printer *printer, const struct batch *batch,
				     const struct sample *sample, struct text *out)
{
	uint32_t index = sample->event->index;
	struct line_format *format =
		LIKELY(index < printer->formats.len) ? printer->formats.items[index] : NULL;
	if (UNLIKELY(!format) && !(format = add_format(printer, sample->event, out)))
		out->failed = true;
	if (UNLIKELY(!format || format->layout == LAYOUT_NONE))
		return;
	if (format->layout == LAYOUT_PLAIN || UNLIKELY(sample->is_deferred_chain)) {
		add_origin(printer, format, sample, out);
		add_code(format, batch, sample, out);
	} else if (format->layout == LAYOUT_BRANCH) {
		add_branch(printer, format, batch, sample, out);
	} else {
		add_in_full(printer, format, batch, sample, out);
	}
	text_add_char(out, '\n');
}

void line_printer_print(struct line_printer *printer, const struct batch *batch, const struct sample *sample,
			struct text *out)
{
	add_sample(printer, batch, sample, out);
}

bool line_printer_print_batch(struct line_printer *printer, const struct batch *batch, struct sink *sink)
{
	vec_each(sample, &batch->samples) {
		if (filter_admits(&printer->session->filter, sample))
			add_sample(printer, batch, sample, &sink->text);
		if (!sink_relieve(sink))
			return false;
	}
	return true;
}
