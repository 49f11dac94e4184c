#include <inttypes.h>
#include <perfwick/reader.h>

#include "libperfwick/arguments.h"
#include "libperfwick/frames.h"
#include "libperfwick/inputs.h"
#include "libperfwick/mailbox.h"
#include "libperfwick/public_health.h"
#include "tally/script_trace.h"

struct event_list {
	const struct wick_event **items;
	size_t len, cap;
};

struct wick_reader {
	pid_t owner;
	uint64_t flags;
	struct mailbox mailbox;
	struct inputs inputs;
	struct session *session;
	struct frame_table frames;
	struct trace_printer traces;
	/* A pipe's late events become known as they are sampled, so the program's indexes are its own. */
	struct event_list events, events_by_index;
	struct arena storage;

	const struct batch *batch;
	const struct sample *next, *end;
	struct wick_sample sample;
	struct frame_list stack;
	struct text trace;

	uint64_t delivered, unnamed, undecodable;
	bool has_ended;
	struct wick_health health;
};

DEFINE_DROP(wick_reader)

void wick_reader_free(struct wick_reader *reader)
{
	/* A forked child has none of the threads that would have to be joined. */
	if (!reader || reader->owner != getpid())
		return;
	error_free(inputs_end(&reader->inputs, NULL));
	trace_printer_release(&reader->traces);
	session_free(reader->session);
	inputs_release(&reader->inputs);
	frame_table_release(&reader->frames);
	vec_release(&reader->events);
	vec_release(&reader->events_by_index);
	arena_release(&reader->storage);
	vec_release(&reader->stack);
	text_release(&reader->trace);
	mailbox_clear(&reader->mailbox);
	free(reader);
}

static const struct wick_event *add_event(struct wick_reader *reader, const struct event *own)
{
	struct wick_event *event = arena_alloc(&reader->storage, sizeof(*event));
	if (!event || !vec_cover(&reader->events_by_index, own->index) || !vec_push(&reader->events, event))
		return NULL;
	uint64_t fields = own->attr.sample_type;
	*event = (struct wick_event){
		.size = sizeof(*event),
		.index = (uint32_t)reader->events.len - 1,
		.type = own->attr.type,
		.config = own->attr.config,
		.flags = (event_has_chains(own) ? WICK_EVENT_STACK : 0U) |
			 (fields & PERF_SAMPLE_CPU ? WICK_EVENT_CPU : 0U) |
			 (fields & PERF_SAMPLE_ADDR ? WICK_EVENT_DATA_ADDRESS : 0U),
		.name = own->name,
	};
	return reader->events_by_index.items[own->index] = event;
}

/* NULL when memory runs out. */
static ALWAYS_INLINE const struct wick_event *event_of(struct wick_reader *reader, const struct event *own)
{
	const struct event_list *known = &reader->events_by_index;
	return LIKELY(own->index < known->len && known->items[own->index]) ? known->items[own->index]
									   : add_event(reader, own);
}

static struct wick_error *list_events(struct wick_reader *reader)
{
	vec_each(event, &reader->session->header->events)
		TRY_ALLOC(event_of(reader, *event));
	return NULL;
}

static struct wick_error *reader_new(const struct wick_reader_opts *given, struct wick_reader **out)
{
	TAKE_SIZED(wick_reader_opts, kallsyms, opts, given);
	TRY(flags_check(opts.flags, WICK_READER_FORCE, "wick_reader_opts"));
	struct wick_reader *reader = *out = malloc(sizeof(*reader));
	TRY_ALLOC(reader);
	*reader =
		(struct wick_reader){ getpid(), opts.flags, MAILBOX_INIT(opts.notice, opts.notice_context) };
	return inputs_configure(&reader->inputs, &opts, mailbox_notifier(&reader->mailbox));
}

static struct wick_error *start_session(struct wick_reader *reader)
{
	TRY(session_open(&reader->inputs.options, &reader->session));
	struct session *session = reader->frames.session = reader->session;
	TRY(list_events(reader));
	if (reader->flags & WICK_READER_TRACE)
		TRY(trace_printer_start(&reader->traces, session));
	return session_start(session,
			     (struct session_needs){
				     .chains = true,
				     .raw = reader->flags & (WICK_READER_TRACE | WICK_READER_DATA_ADDRESS),
				     .names = true,
				     .lines = reader->flags & WICK_READER_LINES,
				     .all_inlines = !(reader->flags & WICK_READER_NO_INLINE),
			     });
}

static struct wick_error *start(struct wick_reader *reader)
{
	struct wick_error *error = start_session(reader);
	mailbox_deliver(&reader->mailbox);
	return error ? inputs_end(&reader->inputs, error) : NULL;
}

struct wick_error *wick_reader_open(const char *path, const struct wick_reader_opts *opts,
				    struct wick_reader **out)
{
	CLEAR_OUT(out);
	REQUIRE(path);
	return wick_reader_open_all(&path, 1, opts, out);
}

struct wick_error *wick_reader_open_all(const char *const *paths, size_t count,
					const struct wick_reader_opts *opts, struct wick_reader **out)
{
	CLEAR_OUT(out);
	if (!count)
		return misuse("there is no recording to read");
	REQUIRE(paths);
	size_t standard_inputs = 0;
	for (size_t i = 0; i < count; i++) {
		REQUIRE(paths[i]);
		standard_inputs += !strcmp(paths[i], "-");
	}
	if (standard_inputs > 1)
		return misuse("standard input can be read only once");
	AUTO(wick_reader_drop) struct wick_reader *reader = NULL;
	TRY(reader_new(opts, &reader));
	for (size_t i = 0; i < count; i++)
		TRY(inputs_add_path(&reader->inputs, paths[i]));
	TRY(start(reader));
	*out = MOVE(reader);
	return NULL;
}

struct wick_error *wick_reader_open_fd(int fd, const struct wick_reader_opts *opts, struct wick_reader **out)
{
	CLEAR_OUT(out);
	AUTO(wick_reader_drop) struct wick_reader *reader = NULL;
	TRY(reader_new(opts, &reader));
	TRY(inputs_add_descriptor(&reader->inputs, fd));
	TRY(start(reader));
	*out = MOVE(reader);
	return NULL;
}

/* Takes over `own`, which is NULL at the end of the input. */
static struct wick_error *conclude(struct wick_reader *reader, struct wick_error *own)
{
	struct session *session = reader->session;
	own = inputs_end(&reader->inputs, own);
	struct wick_error *damage = session_finish(session);
	if (reader->flags & WICK_READER_TRACE)
		damage = error_first(damage, trace_printer_finish(&reader->traces));
	if (!damage && reader->undecodable)
		damage = error_new("cannot read all of %s: it is damaged: %" PRIu64
				   " samples are too short for their fields",
				   session->name, reader->undecodable);
	reader->has_ended = true;
	reader->next = reader->end = NULL;
	reader->health = public_health(&session->totals.health);
	reader->health.samples = reader->delivered;
	reader->health.unnamed_samples = reader->unnamed;
	struct wick_error *error = session_conclude(session, damage, error_first(own, list_events(reader)));
	mailbox_deliver(&reader->mailbox);
	return inputs_end(&reader->inputs, error);
}

/* Returns false at the end. */
static bool take_batch(struct wick_reader *reader)
{
	do
		reader->batch = session_next(reader->session);
	while (reader->batch && !reader->batch->samples.len);
	mailbox_deliver(&reader->mailbox);
	if (!reader->batch)
		return false;
	reader->next = reader->batch->samples.items;
	reader->end = reader->next + reader->batch->samples.len;
	return true;
}

/* Adds what only the record itself holds. Returns false when memory runs out. */
static bool add_details(struct wick_reader *reader, const struct sample *own)
{
	struct record record = sample_record(reader->batch, own);
	const struct event_attr *attr = &own->layout->attr;
	struct sample_head head;
	struct sample_tail tail;
	if (!sample_decode_head(attr, &record, &head) || !sample_decode_tail(attr, head.rest, &tail)) {
		reader->undecodable++;
		return true;
	}
	if (reader->flags & WICK_READER_DATA_ADDRESS)
		reader->sample.data_address = head.addr;
	if (reader->flags & WICK_READER_TRACE) {
		reader->trace.len = 0;
		reader->undecodable += !trace_printer_print(&reader->traces, own, tail.raw, &reader->trace);
		reader->sample.trace = text_string(&reader->trace);
	}
	return !reader->trace.failed;
}

/* Returns false when memory runs out. */
static ALWAYS_INLINE bool present(struct wick_reader *reader, const struct sample *own)
{
	const struct wick_event *event = event_of(reader, own->event);
	if (!event || !frame_table_spell(&reader->frames, reader->batch, own, &reader->stack))
		return false;
	const struct task *task = catalog_task(reader->session->catalog, own->task);
	reader->sample = (struct wick_sample){
		.size = sizeof(reader->sample),
		.event = event,
		.time = event_real_time(own->layout, own->time),
		.period = own->period,
		.pid = task->pid,
		.tid = task->tid,
		.cpu = own->cpu,
		.recording = reader->session->current,
		.comm = task->comm,
		.stack = reader->stack.items,
		.depth = reader->stack.len,
		.ip = own->address,
		.trace = "",
	};
	return LIKELY(!reader->batch->raw.len) || add_details(reader, own);
}

struct wick_error *wick_reader_next(struct wick_reader *reader, const struct wick_sample **out)
{
	CLEAR_OUT(out);
	REQUIRE(reader);
	if (UNLIKELY(reader->next == reader->end) && (reader->has_ended || !take_batch(reader)))
		return reader->has_ended ? NULL : conclude(reader, NULL);
	if (!present(reader, reader->next++))
		return conclude(reader, error_no_memory());
	reader->delivered++;
	reader->unnamed += !!(reader->stack.items[0]->flags & WICK_FRAME_UNNAMED);
	*out = &reader->sample;
	return NULL;
}

const struct wick_event *wick_reader_event(const struct wick_reader *reader, size_t index)
{
	return reader && index < reader->events.len ? reader->events.items[index] : NULL;
}

const struct wick_frame *wick_reader_frame(const struct wick_reader *reader, size_t id)
{
	return reader && id < reader->frames.by_id.len ? reader->frames.by_id.items[id] : NULL;
}

const struct wick_health *wick_reader_health(const struct wick_reader *reader)
{
	return reader && reader->has_ended ? &reader->health : NULL;
}
