#include "libperfwick/counters.h"

#include <math.h>

#include "event/syntax.h"
#include "event/tool_events.h"
#include "kernel/counts.h"
#include "kernel/tasks.h"
#include "libperfwick/arguments.h"
#include "target/attach.h"

struct wick_counters {
	struct event_specs specs;
	struct event_set set;
	/* By open event. The kernel's own reset leaves the times, and what ended threads have counted. */
	struct count *latest, *at_reset;
	bool is_running, has_run; /* the latter since the reset */

	struct wick_count *counts; /* by spec */
	const struct wick_count **list;
	struct wick_reading reading;
};

DEFINE_DROP(wick_counters)

void wick_counters_free(struct wick_counters *counters)
{
	if (!counters)
		return;
	event_set_close(&counters->set);
	event_specs_release(&counters->specs);
	free(counters->latest);
	free(counters->at_reset);
	free(counters->counts);
	free(counters->list);
	free(counters);
}

static struct wick_error *make_name_printable(struct event_spec *spec)
{
	AUTO(text_release) struct text name = { 0 };
	text_add_printable(&name, spec->name);
	TRY_ALLOC(!name.failed);
	return event_spec_set(&spec->name, text_string(&name));
}

static struct wick_error *choose_events(struct event_specs *specs, const struct event_scope *scope,
					const char *list, bool covers_all)
{
	TRY(event_specs_parse(specs, scope, list));
	TRY(event_specs_refuse_traces(specs));
	if (!specs->len)
		return misuse("'%s' names no event", list);
	vec_each(spec, specs) {
		if (spec->is_uncore)
			return error_new("%s counts for the whole machine, and not for one program",
					 spec->name);
		if (event_is_tool(spec))
			return error_new("%s is no counter, and only perfwick stat measures it", spec->name);
		bool inherits = spec->terms.given & TERM_INHERIT ? spec->terms.inherit : covers_all;
		spec->attr.flags |= (spec->is_member ? 0 : ATTR_DISABLED) | (inherits ? ATTR_INHERIT : 0);
		TRY(make_name_printable(spec));
		spec->is_optional = true;
	}
	counts_prepare(specs);
	return NULL;
}

static struct wick_error *attach(struct wick_counters *counters, bool to_all, const struct notifier *notifier)
{
	AUTO(target_options_release) struct target_options options = { 0 };
	AUTO(event_target_release) struct event_target target = { 0 };
	TRY_ALLOC(vec_push(&target.cpus, ANY_CPU) && vec_push(&target.threads, gettid()));
	if (to_all) {
		int code = tasks_list_threads(counters->set.kernel, getpid(), &target.threads);
		if (code)
			return error_from_errno(code, "cannot list this program's threads in %s",
						counters->set.kernel->proc);
		TRY_ALLOC(vec_push(&options.pids, getpid()));
	}
	return attach_open(&counters->set, &counters->specs, &options, &target, notifier);
}

static struct wick_error *make_room(struct wick_counters *counters)
{
	size_t length = counters->specs.len, opened = MAX(counters->set.events.len, 1);
	TRY_ALLOC((counters->latest = calloc(opened, sizeof(struct count))) &&
		  (counters->at_reset = calloc(opened, sizeof(struct count))) &&
		  (counters->counts = calloc(length, sizeof(struct wick_count))) &&
		  (counters->list = calloc(length, sizeof(void *))));
	for (size_t i = 0; i < length; i++)
		counters->list[i] = &counters->counts[i];
	counters->reading = (struct wick_reading){ sizeof(counters->reading), counters->list, length };
	return NULL;
}

struct wick_error *counters_open(const struct kernel *kernel, const char *events,
				 const struct wick_counters_opts *given, struct wick_counters **out)
{
	TAKE_SIZED(wick_counters_opts, notice_context, opts, given);
	TRY(flags_check(opts.flags, WICK_COUNTERS_THIS_THREAD, "wick_counters_opts"));
	AUTO(wick_counters_drop) struct wick_counters *counters = calloc(1, sizeof(*counters));
	TRY_ALLOC(counters);
	counters->set.kernel = kernel;
	bool covers_all = !(opts.flags & WICK_COUNTERS_THIS_THREAD);
	struct event_scope scope = { kernel, OWN_PROGRAM, { opts.notice, opts.notice_context } };
	TRY(choose_events(&counters->specs, &scope, events, covers_all));
	TRY(attach(counters, covers_all, &scope.notifier));
	TRY(make_room(counters));
	*out = MOVE(counters);
	return NULL;
}

struct wick_error *wick_counters_open(const char *events, const struct wick_counters_opts *opts,
				      struct wick_counters **out)
{
	CLEAR_OUT(out);
	REQUIRE(events);
	return counters_open(&running_kernel, events, opts, out);
}

struct wick_error *wick_counters_start(struct wick_counters *counters)
{
	REQUIRE(counters);
	counters->is_running = counters->has_run = true;
	return event_set_enable(&counters->set, true);
}

struct wick_error *wick_counters_stop(struct wick_counters *counters)
{
	REQUIRE(counters);
	counters->is_running = false;
	return event_set_enable(&counters->set, false);
}

struct wick_error *wick_counters_reset(struct wick_counters *counters)
{
	REQUIRE(counters);
	TRY(counts_read(&counters->set, &counters->specs, counters->latest));
	memcpy(counters->at_reset, counters->latest, counters->set.events.len * sizeof(struct count));
	counters->has_run = counters->is_running;
	return NULL;
}

/* An event that there is one of for each kind of core does not run while the thread is on another kind. */
static uint64_t time_on_hardware(const struct wick_counters *counters, size_t index)
{
	const struct event_spec *specs = counters->specs.items;
	uint64_t time = 0;
	for (size_t i = 0; i < counters->specs.len; i++)
		if (specs[i].origin == specs[index].origin)
			time += counters->counts[i].time_running;
	return time;
}

static enum wick_count_status judge(const struct wick_counters *counters, const struct event_spec *spec,
				    const struct wick_count *count, uint64_t running)
{
	if (spec->is_missing)
		return WICK_COUNT_UNSUPPORTED;
	if (!count->raw && count_is_blind(spec))
		return WICK_COUNT_FORBIDDEN;
	/* A pinned event that has lost its place tells no times at all. */
	bool was_due = count->time_enabled || (counters->has_run && spec->attr.flags & ATTR_PINNED);
	return was_due && !running ? WICK_COUNT_NOT_RUN : WICK_COUNT_VALID;
}

static void add_up(struct wick_counters *counters)
{
	memset(counters->counts, 0, counters->specs.len * sizeof(*counters->counts));
	for (size_t i = 0; i < counters->set.events.len; i++) {
		struct count part = count_since(counters->latest[i], counters->at_reset[i]);
		struct wick_count *count = &counters->counts[counters->set.events.items[i].spec];
		count->value += (double)count_scaled(part);
		count->raw += part.value;
		count->time_enabled += part.enabled;
		count->time_running += part.running;
	}
	for (size_t i = 0; i < counters->specs.len; i++) {
		const struct event_spec *spec = &counters->specs.items[i];
		struct wick_count *count = &counters->counts[i];
		count->size = sizeof(*count);
		count->name = spec->name;
		bool is_clock = attr_is_clock(&spec->attr);
		double scale = !is_clock && spec->scale > 0 ? spec->scale : 1;
		count->unit = is_clock ? "ns" : spec->unit ? spec->unit : "";
		uint64_t running = spec->origin_name ? time_on_hardware(counters, i) : count->time_running;
		if (spec->origin_name)
			count->value = (double)count_scaled(
				(struct count){ count->raw, count->time_enabled, running });
		count->status = judge(counters, spec, count, running);
		count->value = count->status == WICK_COUNT_VALID ? count->value * scale : NAN;
	}
}

struct wick_error *wick_counters_read(struct wick_counters *counters, const struct wick_reading **out)
{
	CLEAR_OUT(out);
	REQUIRE(counters);
	TRY(counts_read(&counters->set, &counters->specs, counters->latest));
	add_up(counters);
	*out = &counters->reading;
	return NULL;
}
