/* A line of JSON for each sample, written as the recording is read. Every line has every key. */
#include "export/code.h"
#include "export/formats.h"
#include "export/json.h"

struct printer {
	struct export *export;
	struct snippets events, tasks, leaves, frames;
	VEC(uint8_t) is_wanted; /* by event, once it has a snippet */
};

static void printer_release(struct printer *printer)
{
	snippets_release(&printer->events);
	snippets_release(&printer->tasks);
	snippets_release(&printer->leaves);
	snippets_release(&printer->frames);
	vec_release(&printer->is_wanted);
}

static bool wants(struct printer *printer, const struct event *event)
{
	if (UNLIKELY(!snippets_have(&printer->events, event->index))) {
		if (!vec_cover(&printer->is_wanted, event->index)) {
			printer->export->sink.text.failed = true;
			return false;
		}
		printer->is_wanted.items[event->index] = export_wants(printer->export, event);
		json_add_string(&printer->events.text, ",\"event\":", event->name);
		snippets_keep(&printer->events, event->index);
	}
	return printer->is_wanted.items[event->index];
}

static void render_task(struct printer *printer, uint32_t id)
{
	const struct task *task = catalog_task(printer->export->session->catalog, id);
	struct text *out = &printer->tasks.text;
	json_add_string(out, ",\"comm\":", task->comm);
	json_add_optional(out, ",\"pid\":", task->pid);
	json_add_optional(out, ",\"tid\":", task->tid);
	json_add_optional(out, ",\"machine_pid\":", task->machine_pid ? task->machine_pid : -1);
	snippets_keep(&printer->tasks, id);
}

/* As text, since most readers of JSON round what has more than 53 bits. */
static void add_hex(struct text *out, const char *key, uint64_t value)
{
	text_add_string(out, key);
	text_add_string(out, "\"0x");
	text_add_hex(out, value, 0);
	text_add_char(out, '"');
}

static void add_function(const struct session *session, const char *key, uint32_t function,
			 const struct module *module, struct text *out)
{
	json_add_string(out, key, symbolizer_function(session->symbolizer, function)->name);
	json_add_string(out, ",\"binary\":", module->short_label);
}

static void render_leaf(struct printer *printer, uint32_t id)
{
	const struct session *session = printer->export->session;
	const struct frame *frame = catalog_frame(session->catalog, id);
	const struct module *module = catalog_module(session->catalog, frame->module);
	struct text *out = &printer->leaves.text;
	add_function(session, ",\"function\":", symbolizer_function_at(session->symbolizer, id), module, out);
	json_add_string(out, ",\"path\":", module->label);
	json_add_string(out, ",\"build_id\":",
			module->key.build_id.size ? build_id_format(&module->key.build_id).hex : NULL);
	add_hex(out, ",\"offset\":", module_shown_offset(module, frame->offset));
	snippets_keep(&printer->leaves, id);
}

static void render_frame(struct printer *printer, uint32_t id)
{
	const struct session *session = printer->export->session;
	const struct module *module =
		catalog_module(session->catalog, catalog_frame(session->catalog, id)->module);
	const struct description *found =
		symbolizer_describe(session->symbolizer, id, DESCRIBE_INLINES | DESCRIBE_LINES);
	struct text *out = &printer->frames.text;
	for (size_t i = 0; i < found->len; i++) {
		const struct location *location = &found->items[i];
		uint32_t line = line_number(location->file, location->line);
		json_add_separator(out, i);
		add_function(session, "{\"function\":", location->function, module, out);
		json_add_string(out, ",\"file\":", location->file);
		json_add_optional(out, ",\"line\":", line ? (int64_t)line : -1);
		text_add_string(out, i + 1 < found->len ? ",\"inlined\":true}" : ",\"inlined\":false}");
	}
	snippets_keep(&printer->frames, id);
}

static ALWAYS_INLINE void add_rendered(struct printer *printer, struct snippets *snippets, uint32_t id,
				       void (*render)(struct printer *, uint32_t))
{
	if (UNLIKELY(!snippets_have(snippets, id)))
		render(printer, id);
	snippets_copy(snippets, id, &printer->export->sink.text);
}

static void add_stack(struct printer *printer, const struct batch *batch, const struct sample *sample)
{
	const struct chain_link *chain = sample_chain(batch, sample);
	bool adds_leaf = !chain || chain_lacks_leaf(printer->export->session, chain->frame, sample->frame);
	if (adds_leaf)
		add_rendered(printer, &printer->frames, sample->frame, render_frame);
	for (uint32_t i = 0; i < sample->depth; i++) {
		json_add_separator(&printer->export->sink.text, i + adds_leaf);
		add_rendered(printer, &printer->frames, chain[i].frame, render_frame);
	}
}

static void add_sample(struct printer *printer, const struct batch *batch, const struct sample *sample)
{
	struct text *out = &printer->export->sink.text;
	struct weight weight = sample_weight(batch, sample);
	if (event_real_time(sample->layout, sample->time))
		json_add_number(out, "{\"time\":", sample->time);
	else
		text_add_string(out, "{\"time\":null");
	snippets_copy(&printer->events, sample->event->index, out);
	json_add_number(out, ",\"period\":", weight.period);
	json_add_number(out, ",\"samples\":", weight.count);
	add_rendered(printer, &printer->tasks, sample->task, render_task);
	json_add_optional(out, ",\"cpu\":", sample->cpu);
	json_add_number(out, ",\"recording\":", printer->export->session->current);
	add_hex(out, ",\"ip\":", sample->address);
	add_rendered(printer, &printer->leaves, sample->frame, render_leaf);
	text_add_string(out, ",\"stack\":[");
	add_stack(printer, batch, sample);
	text_add_string(out, "]}\n");
	out->failed |= !export_count(printer->export, sample->event, weight);
}

/* Returns false once output has failed. */
static bool add_batch(struct printer *printer, const struct batch *batch)
{
	struct export *export = printer->export;
	vec_each(sample, &batch->samples) {
		if (wants(printer, sample->event) && filter_admits(&export->session->filter, sample))
			add_sample(printer, batch, sample);
		if (!sink_relieve(&export->sink))
			return false;
	}
	return !batch->is_pause || sink_flush(&export->sink);
}

struct wick_error *export_jsonl(struct export *export)
{
	struct session *session = export->session;
	AUTO(printer_release) struct printer printer = { export };
	TRY(session_start(session, export_needs(export, true)));
	for (const struct batch *batch; (batch = session_next(session)) && add_batch(&printer, batch);)
		continue;
	export->damage = session_finish(session);
	return NULL;
}
