#include "script/script_calls.h"

#include "script/script_code.h"
#include "script/script_fields.h"
#include "script/script_flow.h"

enum {
	INDENT = 4,
	WIDTH_STEP = 32,
	MAX_SLACK = 52,
};

/* The function that a branch enters or leaves. Both are zero for a branch that does neither. */
struct callee {
	const char *name;
	uint64_t address;
};

static struct callee callee_of(struct symbolizer *symbolizer, const struct sample *sample,
			       const struct sample_flow *flow)
{
	bool enters = flow->flags & (FLOW_CALL | FLOW_TRACE_BEGIN);
	if (enters ? !attr_traces_branches(&sample->event->attr)
		   : !(flow->flags & (FLOW_RETURN | FLOW_TRACE_END)))
		return (struct callee){ 0 };
	uint32_t function = symbolizer_function_at(symbolizer, enters ? flow->target_frame : sample->frame);
	return (struct callee){ symbolizer_function(symbolizer, function)->name,
				enters ? flow->target : sample->address };
}

void call_column_add(struct call_column *column, struct session *session, uint64_t fields,
		     const struct sample *sample, const struct sample_flow *flow, struct text *out)
{
	if (fields & FIELD_DSO && !(fields & (FIELD_IP | FIELD_ADDR))) {
		const struct frame *frame = catalog_frame(session->catalog, sample->frame);
		text_add_char(out, '(');
		script_add_binary(catalog_module(session->catalog, frame->module), fields, out);
		text_add_string(out, ")\t");
	}
	size_t start = out->len;
	struct callee callee = callee_of(session->symbolizer, sample, flow);
	/* A return stands below its call. */
	size_t depth = flow->call_depth + (size_t) !!(flow->flags & FLOW_RETURN);
	if (callee.name || callee.address)
		text_add_repeated(out, ' ', depth * INDENT);
	if (callee.name)
		text_add_string(out, callee.name);
	else if (callee.address)
		text_add_hex(out, callee.address, 16);
	size_t size = out->len - start;
	if (size > column->width || (size && size + MAX_SLACK < column->width))
		column->width = (size + INDENT + WIDTH_STEP - 1) / WIDTH_STEP * WIDTH_STEP;
	text_add_repeated(out, ' ', column->width - size);
}

struct filtered_thread {
	uint16_t depth, entry_depth;
	bool is_within;
};

void call_filter_release(struct call_filter *filter)
{
	idmap_release(&filter->thread_ids);
	vec_release(&filter->threads);
}

/* NULL when memory runs out. */
static struct filtered_thread *thread_of(struct call_filter *filter, const struct task *task)
{
	uint64_t key = process_key(task->machine_pid, task->tid);
	uint32_t id = idmap_get(&filter->thread_ids, key);
	if (id)
		return &filter->threads.items[id - 1];
	filter->failed |= !vec_push(&filter->threads, (struct filtered_thread){ 0 }) ||
			  !idmap_put(&filter->thread_ids, key, (uint32_t)filter->threads.len);
	return filter->failed ? NULL : vec_last(&filter->threads);
}

bool call_filter_admits(struct call_filter *filter, const struct batch *batch, const struct sample *sample)
{
	if (!filter->functions->strings.len)
		return true;
	struct filtered_thread *thread =
		thread_of(filter, catalog_task(filter->session->catalog, sample->task));
	if (!thread)
		return false;
	const struct sample_flow *flow = flow_or_none(batch, sample);
	if (sample->flow)
		thread->depth = flow->call_depth;
	if (thread->is_within) {
		thread->is_within = thread->depth > thread->entry_depth;
	} else {
		const char *name = callee_of(filter->session->symbolizer, sample, flow).name;
		thread->is_within = name && string_list_has(filter->functions, name);
		thread->entry_depth = thread->depth;
	}
	return thread->is_within;
}
