#include "tally/script_trace.h"

#include "trace/tracepoint.h"

struct traced_event {
	struct tracepoint *tracepoint; /* NULL if it has no usable format */
	bool was_looked_up;
};

struct traced_recording {
	const char *name;
	struct tracing_data data;
	VEC(struct traced_event) by_event;
	bool is_absent, is_excused; /* the latter once the user knows that formats are missing */
};

/* Only the first damage is returned in the end. */
static void note_damage(struct trace_printer *printer, struct wick_error *damage)
{
	if (printer->damage)
		notify(&printer->session->options->notifier, "%s", error_message(damage));
	printer->damage = error_first(printer->damage, damage);
}

struct wick_error *trace_printer_start(struct trace_printer *printer, struct session *session)
{
	*printer = (struct trace_printer){ session, .names = { session } };
	TRY_ALLOC(kernel_names_start(&printer->names));
	vec_each(recording, &session->recordings) {
		struct cursor section = header_feature(recording->header, FEATURE_TRACING_DATA);
		const char *name = reader_name_of(recording->path);
		TRY_ALLOC(vec_push(&printer->recordings,
				   (struct traced_recording){ name, .is_absent = section.failed }));
		struct traced_recording *traced = vec_last(&printer->recordings);
		struct wick_error *damage = section.failed ? NULL : tracing_data_read(&traced->data, section);
		traced->is_excused = damage;
		if (damage)
			note_damage(printer,
				    error_wrap(damage, "cannot read the tracepoints' formats in %s", name));
	}
	return NULL;
}

void trace_printer_release(struct trace_printer *printer)
{
	vec_each(recording, &printer->recordings) {
		vec_each(event, &recording->by_event)
			tracepoint_free(event->tracepoint);
		vec_release(&recording->by_event);
		tracing_data_release(&recording->data);
	}
	vec_release(&printer->recordings);
	kernel_names_release(&printer->names);
	error_free(printer->damage);
}

static struct tracepoint *look_up(struct trace_printer *printer, struct traced_recording *recording,
				  const struct event *event)
{
	const struct notifier *notifier = &printer->session->options->notifier;
	struct cursor file = tracing_data_format(&recording->data, event->attr.config);
	if (file.failed) {
		if (!recording->is_excused)
			notify(notifier, "the fields of %s are not printed: %s lacks %s",
			       recording->is_absent ? "tracepoints" : event->name, recording->name,
			       recording->is_absent ? "the formats that perf record adds at the end"
						    : "its format");
		recording->is_excused |= recording->is_absent;
		return NULL;
	}
	struct tracepoint *tracepoint = NULL;
	struct wick_error *damage = tracepoint_new(&recording->data, file, &tracepoint);
	if (damage)
		note_damage(printer, error_wrap(damage, "cannot read the format of %s in %s", event->name,
						recording->name));
	return tracepoint;
}

static const char *find_name(void *names, uint64_t address, uint64_t *offset)
{
	return kernel_names_find(names, address, offset);
}

/* A sample that reads a group's counters stands for one of each member, but has only the leader's fields. */
static bool has_own_fields(const struct sample *sample)
{
	const struct event *writer = sample->layout;
	return writer->attr.type == PERF_TYPE_TRACEPOINT && writer->attr.sample_type & PERF_SAMPLE_RAW &&
	       (!(writer->attr.sample_type & PERF_SAMPLE_READ) || !strcmp(writer->name, sample->event->name));
}

bool trace_printer_print(struct trace_printer *printer, const struct sample *sample, struct cursor raw,
			 struct text *out)
{
	if (!printer->session || !has_own_fields(sample))
		return true;
	struct traced_recording *recording = &printer->recordings.items[printer->session->current];
	if (!vec_cover(&recording->by_event, sample->layout->index)) {
		out->failed = true;
		return true;
	}
	struct traced_event *event = &recording->by_event.items[sample->layout->index];
	if (UNLIKELY(!event->was_looked_up))
		*event = (struct traced_event){ look_up(printer, recording, sample->layout), true };
	kernel_names_follow(&printer->names, sample);
	return !event->tracepoint ||
	       tracepoint_print(event->tracepoint, raw, &(struct kernel_namer){ find_name, &printer->names },
				out);
}

struct wick_error *trace_printer_finish(struct trace_printer *printer)
{
	if (printer->names.problem)
		notify(&printer->session->options->notifier,
		       "no names for functions in tracepoints' fields: %s", printer->names.problem);
	return MOVE(printer->damage);
}
