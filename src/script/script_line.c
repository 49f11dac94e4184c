#include "script/script_line.h"

#include <inttypes.h>

#include "script/script_blocks.h"
#include "script/script_code.h"
#include "script/script_head.h"
#include "script/script_synth.h"

enum layout {
	LAYOUT_NONE,
	LAYOUT_PLAIN, /* the origin and the code */
	LAYOUT_FLOW,  /* and what a trace tells */
	LAYOUT_FULL,  /* and what the record does */
	LAYOUT_BRANCH,
};

/* The texts of tasks and frames. Events that print alike share them, or memory would grow with both. */
struct renderings {
	uint64_t fields;
	struct rendered_tasks tasks;
	struct code_printer code;
};

/* How the samples of one event are printed. */
struct line_format {
	uint64_t fields;
	enum layout layout;
	bool has_chains, reads_record;
	struct line_head head;
	struct code_printer *code;
};

static bool always_has_record(const struct event *event)
{
	return event->is_synthesized && event->attr.type == SYNTH_EVENT_TYPE;
}

struct wick_error *line_printer_start(struct line_printer *printer, struct session_needs *needs)
{
	struct session *session = printer->session;
	uint64_t fields = 0;
	vec_each(event, &session->header->events) {
		fields |= field_plan_fields(printer->plan, *event);
		needs->raw |= !always_has_record(*event) && field_plan_record_fields(printer->plan, *event);
		printer->name_width = MAX(printer->name_width, (int)strlen((*event)->name));
	}
	needs->chains |= printer->plan->shows_chains && fields & FIELD_IP;
	needs->branches |= !!(fields & (FIELDS_OF_BRANCHES | FIELDS_OF_BLOCKS));
	needs->names |= !!(fields & (FIELD_SYM | FIELD_BRSTACKSYM | FIELD_CALLINDENT | FIELDS_OF_BLOCKS));
	needs->lines |= !!(fields & FIELD_SRCLINE);
	needs->code |= !!(fields & FIELDS_OF_INSTRUCTION);
	needs->call_depths |= !!(fields & FIELD_CALLINDENT);
	printer->has_records = needs->raw || needs->branches;
	printer->records.session = printer->instructions.session = session;
	TRY(origin_printer_start(printer->origins, fields));
	TRY(record_printer_start(&printer->records));
	TRY(instruction_printer_start(&printer->instructions, fields));
	return fields & FIELD_TRACE ? trace_printer_start(&printer->traces, session) : NULL;
}

void line_printer_release(struct line_printer *printer)
{
	vec_each(format, &printer->formats)
		if (*format)
			line_head_release(&(*format)->head);
	vec_each(shared, &printer->renderings) {
		rendered_tasks_release(&(*shared)->tasks);
		code_printer_release(&(*shared)->code);
	}
	vec_release(&printer->renderings);
	vec_release(&printer->formats);
	record_printer_release(&printer->records);
	trace_printer_release(&printer->traces);
	instruction_printer_release(&printer->instructions);
	arena_release(&printer->storage);
}

static enum layout layout_of(const struct event *event, uint64_t fields)
{
	if (!fields)
		return LAYOUT_NONE;
	if (attr_traces_branches(&event->attr))
		return LAYOUT_BRANCH;
	if (fields & FIELDS_OF_RECORD)
		return LAYOUT_FULL;
	if (event->is_synthesized || fields & (FIELDS_OF_INSTRUCTION | FIELD_FLAGS | FIELD_IPC))
		return LAYOUT_FLOW;
	return LAYOUT_PLAIN;
}

/* NULL when memory runs out. */
static struct renderings *renderings_for(struct line_printer *printer, const struct line_format *format)
{
	uint64_t code_fields = format->fields;
	if (format->layout == LAYOUT_BRANCH && !format->has_chains)
		code_fields &= ~FIELD_SRCLINE; /* it follows the target */
	vec_each(known, &printer->renderings)
		if ((*known)->fields == format->fields && (*known)->code.fields == code_fields &&
		    (*known)->code.in_chain == format->has_chains)
			return *known;
	struct renderings *added = arena_alloc(&printer->storage, sizeof(*added));
	if (!added || !vec_push(&printer->renderings, added))
		return NULL;
	*added = (struct renderings){ format->fields,
				      .code = { printer->session, code_fields, format->has_chains,
						&printer->limits->last_callers } };
	return added;
}

static struct line_format *add_format(struct line_printer *printer, const struct event *event,
				      struct text *out)
{
	struct line_format *format = arena_alloc(&printer->storage, sizeof(*format));
	if (!format || !vec_cover(&printer->formats, event->index))
		return NULL;
	uint64_t fields = field_plan_fields(printer->plan, event),
		 recorded = field_plan_record_fields(printer->plan, event);
	/* An event that a pipe declares late may have default fields that were not foreseen. */
	if (!printer->has_records && !always_has_record(event))
		fields &= ~recorded;
	format->fields = fields;
	format->reads_record = fields & recorded;
	format->has_chains = printer->plan->shows_chains && fields & FIELD_IP && event_has_chains(event);
	format->layout = layout_of(event, fields);
	struct renderings *shared = renderings_for(printer, format);
	if (!shared)
		return NULL;
	format->code = &shared->code;
	format->head = (struct line_head){ printer->origins, fields, format->has_chains, &shared->tasks };
	line_head_start(&format->head, event->name, printer->name_width);
	out->failed |= format->head.event.failed;
	return printer->formats.items[event->index] = format;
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
			code_printer_print(format->code, sample->frame, sample->address, out);
		const struct chain_link *chain = sample_chain(batch, sample);
		for (uint32_t i = 0; i < sample->depth; i++) {
			if (UNLIKELY(chain[i].is_cookie))
				add_cookie(chain[i].address, format->fields, out);
			else if (UNLIKELY(!code_printer_print(format->code, chain[i].frame, chain[i].address,
							      out)))
				break;
		}
	} else if (format->fields & FIELD_IP && !sample->is_deferred_chain) {
		code_printer_print(format->code, sample->frame, sample->address, out);
	}
}

static struct record_fields record_of(struct line_printer *printer, const struct line_format *format,
				      const struct batch *batch, const struct sample *sample)
{
	struct record_fields record = { format->fields, batch, sample };
	if (format->reads_record && !record_fields_decode(&record)) {
		printer->undecodable++;
		record.fields = 0;
	}
	if (sample->event->is_synthesized && sample->flow)
		record.head.addr = sample_flow(batch, sample)->target;
	return record;
}

static void add_with_flow(struct line_printer *printer, struct line_format *format, const struct batch *batch,
			  const struct sample *sample, struct text *out)
{
	const struct sample_flow *flow = flow_or_none(batch, sample);
	line_head_repeat(&format->head, sample, out);
	if (format->fields & FIELD_FLAGS)
		flag_texts_add(&printer->flags, flow->flags, out);
	add_code(format, batch, sample, out);
	if (format->fields & FIELDS_OF_INSTRUCTION)
		instruction_printer_print(&printer->instructions, format->fields, sample, flow, out);
	if (format->fields & FIELD_IPC)
		flow_add_ipc(flow, out);
}

static void add_in_full(struct line_printer *printer, struct line_format *format, const struct batch *batch,
			const struct sample *sample, struct text *out)
{
	const struct sample_flow *flow = flow_or_none(batch, sample);
	struct record_fields record = record_of(printer, format, batch, sample);
	line_head_repeat(&format->head, sample, out);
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
		code_printer_print(format->code, flow->target_frame, flow->target, out);
		return;
	}
	text_add_char(out, ' ');
	text_add_hex(out, flow->target, 16);
	script_add_names(format->code->session, flow->target_frame, format->fields, out);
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
	line_head_repeat(&format->head, sample, out);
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

/* NULL when memory runs out. */
static ALWAYS_INLINE struct line_format *format_of(struct line_printer *printer, const struct sample *sample,
						   struct text *out)
{
	uint32_t index = sample->event->index;
	struct line_format *format =
		LIKELY(index < printer->formats.len) ? printer->formats.items[index] : NULL;
	if (UNLIKELY(!format) && !(format = add_format(printer, sample->event, out)))
		out->failed = true;
	return format;
}

static ALWAYS_INLINE void add_sample(struct line_printer *printer, const struct batch *batch,
				     const struct sample *sample, struct text *out)
{
	struct line_format *format = format_of(printer, sample, out);
	if (UNLIKELY(!format || format->layout == LAYOUT_NONE))
		return;
	if (format->layout == LAYOUT_PLAIN || UNLIKELY(sample->is_deferred_chain)) {
		line_head_add(&format->head, sample, out);
		add_code(format, batch, sample, out);
	} else if (format->layout == LAYOUT_BRANCH) {
		add_branch(printer, format, batch, sample, out);
	} else if (format->layout == LAYOUT_FLOW) {
		add_with_flow(printer, format, batch, sample, out);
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

/* The samples' own frames are too many to stay in the cache. Nearly always all events print them alike. */
static ALWAYS_INLINE void prefetch_later(const struct line_printer *printer, const struct batch *batch,
					 const struct sample *sample)
{
	if (!printer->renderings.len || vec_last(&batch->samples) - sample < PREFETCH_DISTANCE)
		return;
	const struct code_printer *code = &printer->renderings.items[0]->code;
	code_printer_prefetch_entry(code, sample[PREFETCH_DISTANCE].frame);
	code_printer_prefetch_text(code, sample[PREFETCH_DISTANCE / 2].frame);
}

bool line_printer_print_batch(struct line_printer *printer, const struct batch *batch, struct sink *sink)
{
	vec_each(sample, &batch->samples) {
		prefetch_later(printer, batch, sample);
		if (filter_admits(&printer->session->filter, sample))
			add_sample(printer, batch, sample, &sink->text);
		if (!sink_relieve(sink))
			return false;
	}
	return true;
}

void line_printer_rehearse(struct line_printer *printer, const struct batch *batch, struct text *out)
{
	vec_each(sample, &batch->samples) {
		const struct line_format *format = format_of(printer, sample, out);
		if (!format || format->layout != LAYOUT_PLAIN || !(format->fields & FIELD_IP) ||
		    sample->is_deferred_chain)
			continue;
		prefetch_later(printer, batch, sample);
		if (!format->has_chains && !code_printer_knows(format->code, sample->frame))
			code_printer_render_ahead(format->code, sample->frame, sample->address, out);
		const struct chain_link *chain = sample_chain(batch, sample);
		for (uint32_t i = 0; format->has_chains && i < sample->depth; i++)
			if (!chain[i].is_cookie && !code_printer_knows(format->code, chain[i].frame))
				code_printer_render_ahead(format->code, chain[i].frame, chain[i].address,
							  out);
	}
}
