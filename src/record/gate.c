#include "record/gate.h"

#include "base/clock.h"
#include "record/trackers.h"

static struct wick_error *set_one(struct gate *gate, const struct open_event *event, bool enables)
{
	const struct kernel *kernel = gate->events->kernel;
	if (event_is_intel_pt(&gate->plan->events.items[event->spec]))
		gate->stops_trace = !enables;
	int result = kernel->control(kernel, event->fd,
				     enables ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	return result < 0 ? error_from_errno(-result, "cannot %s %s", enables ? "start" : "stop",
					     gate->plan->events.items[event->spec].name)
			  : NULL;
}

static struct wick_error *note_turn(struct gate *gate, bool is_on)
{
	TRY_ALLOC(!gate->plan->switch_event ||
		  vec_push(&gate->wait_turns, (struct wait_turn){ clock_now(), is_on }));
	return NULL;
}

struct wick_error *gate_start(struct gate *gate)
{
	bool waits = gate->options->schedule.waits;
	gate->stops_trace = waits && event_is_intel_pt(gate->plan->events.items);
	vec_each(event, &gate->events->events) {
		uint64_t flags = gate->plan->events.items[event->spec].attr.flags;
		if ((flags & (ATTR_DISABLED | ATTR_ENABLE_ON_EXEC)) == ATTR_DISABLED &&
		    (!waits || is_pure_tracker(gate->plan, event->spec)))
			TRY(set_one(gate, event, true));
	}
	if (waits)
		notify(&gate->options->notifier, "Events disabled");
	return waits ? NULL : note_turn(gate, true);
}

/* A group stops with its leader, so its members stay as they are unless they are named. */
static bool is_meant(const struct gate *gate, uint32_t index, const char *name, bool enables)
{
	const struct event_spec *spec = &gate->plan->events.items[index];
	if (*name)
		return !strcmp(spec->name, name) || (spec->origin_name && !strcmp(spec->origin_name, name));
	return !is_pure_tracker(gate->plan, index) && (enables || !spec->is_member);
}

struct wick_error *gate_set(struct gate *gate, const char *name, bool is_open)
{
	bool has_found = false;
	for (size_t i = gate->events->events.len; i--;) {
		const struct open_event *event = &gate->events->events.items[i];
		if (is_meant(gate, event->spec, name, is_open)) {
			TRY(set_one(gate, event, is_open));
			has_found = true;
		}
	}
	if (is_meant(gate, gate->plan->switch_event, name, is_open))
		TRY(note_turn(gate, is_open));
	/* In perf's words, which scripts wait for. */
	const struct notifier *notifier = &gate->options->notifier;
	const char *state = is_open ? "enabled" : "disabled";
	if (!*name)
		notify(notifier, "Events %s", state);
	else if (has_found)
		notify(notifier, "Event %s %s", name, state);
	else
		notify(notifier, "no event is called '%s', so none is %s; evlist lists them", name, state);
	return NULL;
}

struct wick_error *gate_end(struct gate *gate)
{
	gate->stops_trace = true;
	TRY(event_set_enable(gate->events, false));
	return note_turn(gate, false);
}

uint64_t gate_next_turn(const struct gate *gate)
{
	const struct schedule *schedule = &gate->options->schedule;
	return gate->turn < schedule->turns.len ? schedule->turns.items[gate->turn] : UINT64_MAX;
}

struct wick_error *gate_follow(struct gate *gate, uint64_t elapsed)
{
	for (; gate_next_turn(gate) <= elapsed; gate->turn++)
		if (gate->turn || gate_next_turn(gate))
			TRY(gate_set(gate, "", gate->turn % 2 == 0));
	return NULL;
}

bool gate_is_done(const struct gate *gate)
{
	return gate->turn > 1 && gate->turn == gate->options->schedule.turns.len;
}
