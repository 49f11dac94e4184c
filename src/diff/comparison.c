#include "diff/comparison.h"

#include "base/clock.h"

/* Some of the recordings, for a notice that names the first. */
struct culprits {
	const char *first;
	size_t count;
};

void comparison_release(struct comparison *comparison)
{
	tally_release(&comparison->tally);
	vec_release(&comparison->is_copy);
	vec_release(&comparison->binaries);
	vec_release(&comparison->commands);
	moves_release(&comparison->moves);
}

static const struct recording *recording_at(const struct comparison *comparison, size_t index)
{
	return &comparison->tally.session->recordings.items[index];
}

static void blame(struct culprits *culprits, const struct comparison *comparison, size_t recording)
{
	if (!culprits->count++)
		culprits->first = recording_at(comparison, recording)->path;
}

/* The notice is the words, the culprits, and the rest. */
static void tell(const struct comparison *comparison, const char *words, struct culprits culprits,
		 const char *rest)
{
	const struct notifier *notifier = &comparison->tally.session->options->notifier;
	if (culprits.count == 1)
		notify(notifier, "%s %s%s", words, culprits.first, rest);
	else if (culprits.count)
		notify(notifier, "%s %s and %zu more%s", words, culprits.first, culprits.count - 1, rest);
}

/* Copies agree perfectly, which would pass for a measurement without noise. */
static void find_copies(struct comparison *comparison)
{
	const struct tally_part *parts = comparison->tally.parts.items;
	struct culprits empty = { 0 }, copies = { 0 }, shared = { 0 };
	for (size_t i = 0; i < comparison->tally.parts.len; i++) {
		size_t after_twin = i;
		while (after_twin && parts[after_twin - 1].fingerprint != parts[i].fingerprint)
			after_twin--;
		if (!parts[i].fingerprint) {
			blame(&empty, comparison, i);
		} else if (after_twin &&
			   comparison_side(comparison, after_twin - 1) != comparison_side(comparison, i)) {
			blame(&shared, comparison, i);
		} else if (after_twin && comparison->options.of_runs) {
			comparison->is_copy.items[i] = true;
			blame(&copies, comparison, i);
		}
	}
	tell(comparison, "there are no samples to compare in", empty, "");
	tell(comparison, "leaving out", copies, ": a copy of a run is no further run");
	tell(comparison, "the baseline has the very samples of", shared, "");
}

bool comparison_has_event(const struct comparison *comparison, size_t recording, const struct event *event)
{
	return event_map_has(&recording_at(comparison, recording)->events, event) &&
	       !comparison->is_copy.items[recording];
}

bool comparison_shares_event(const struct comparison *comparison, const struct event *event)
{
	bool has_event[SIDES] = { false };
	for (size_t i = 0; i < comparison->tally.parts.len; i++)
		has_event[comparison_side(comparison, i)] |= comparison_has_event(comparison, i, event);
	return has_event[BEFORE] && has_event[AFTER] && tally_total(&comparison->tally, event).count;
}

static void add_events(const struct recording *recording, struct text *out)
{
	text_format(out, "%s has", recording->path);
	const char *joint = " ";
	vec_each(event, &recording->header->events) {
		if (!attr_is_dummy(&(*event)->attr)) {
			text_format(out, "%s%s", joint, (*event)->name);
			joint = " and ";
		}
	}
}

/* As when only one side was recorded by root. */
static bool differ_in_kernel(const struct header *header)
{
	vec_each(a, &header->events)
		vec_each(b, &header->events)
			if ((*a)->attr.type == (*b)->attr.type && (*a)->attr.config == (*b)->attr.config &&
			    ((*a)->attr.flags ^ (*b)->attr.flags) & ATTR_EXCLUDE_KERNEL)
				return true;
	return false;
}

static struct wick_error *check_events(const struct comparison *comparison)
{
	bool has_samples = false;
	vec_each(event, &comparison->tally.session->header->events) {
		if (comparison_shares_event(comparison, *event))
			return NULL;
		has_samples |= tally_total(&comparison->tally, *event).count > 0;
	}
	if (!has_samples)
		return error_new("there are no samples to compare in any of the recordings");
	AUTO(text_release) struct text events = { 0 };
	add_events(recording_at(comparison, 0), &events);
	text_add_string(&events, ", but ");
	add_events(recording_at(comparison, comparison->options.baselines), &events);
	if (differ_in_kernel(comparison->tally.session->header))
		text_add_string(
			&events,
			"; only one has the kernel, so record both as one user, or both with -e EVENT:u");
	return error_new("no event is on both sides: %s", text_string(&events));
}

static void tell_of_event(const struct comparison *comparison, const struct event *event)
{
	struct culprits lacking = { 0 };
	for (size_t i = 0; i < comparison->tally.parts.len; i++)
		if (!comparison->is_copy.items[i] && !comparison_has_event(comparison, i, event))
			blame(&lacking, comparison, i);
	AUTO(text_release) struct text words = { 0 };
	text_format(&words, "%s was not recorded in", event->name);
	tell(comparison, text_string(&words), lacking,
	     comparison_shares_event(comparison, event) ? ", so it is compared among the others"
							: ", so it is not compared");
}

static void tell_of_machines(const struct comparison *comparison)
{
	const struct header *first = recording_at(comparison, 0)->header;
	const char *first_cpu = header_feature_string(first, FEATURE_CPUDESC);
	struct culprits foreign = { 0 };
	for (size_t i = 1; i < comparison->tally.parts.len; i++) {
		const struct header *header = recording_at(comparison, i)->header;
		const char *cpu = header_feature_string(header, FEATURE_CPUDESC);
		if (header_machine(header) != header_machine(first) ||
		    (cpu && first_cpu && strcmp(cpu, first_cpu) != 0))
			blame(&foreign, comparison, i);
	}
	tell(comparison, "another kind of processor than the first recording's ran", foreign,
	     ", which may explain any change");
}

/* Of a recording of what ran already, in nanoseconds; else 0. */
static uint64_t time_watched(const struct header *header)
{
	struct cursor times = header_feature(header, FEATURE_SAMPLE_TIME);
	uint64_t first = cursor_u64(&times), last = cursor_u64(&times);
	bool is_of_command = !header->events.len || (*header->events.items)->attr.flags & ATTR_ENABLE_ON_EXEC;
	return is_of_command || times.failed || last < first ? 0 : last - first;
}

/* A service costs as much as it is watched for. */
static void tell_of_lengths(const struct comparison *comparison)
{
	double seconds[SIDES] = { 0 }, runs[SIDES] = { 0 };
	for (size_t i = 0; i < comparison->tally.parts.len; i++) {
		uint64_t length = time_watched(recording_at(comparison, i)->header);
		if (!length)
			return;
		seconds[comparison_side(comparison, i)] += clock_seconds(length);
		runs[comparison_side(comparison, i)]++;
	}
	double before = seconds[BEFORE] / MAX(runs[BEFORE], 1), after = seconds[AFTER] / MAX(runs[AFTER], 1);
	if (MIN(before, after) > 0 && MAX(before, after) > 1.2 * MIN(before, after))
		notify(&comparison->tally.session->options->notifier,
		       "the samples of a run span %.1f s before and %.1f s after, and costs are of whole runs; they compare only if the work was the same",
		       before, after);
}

/* As when a runtime could not write its map. Those functions then seem to cost nothing in that run. */
static bool tell_of_nameless_runs(const struct comparison *comparison)
{
	enum {
		HAS_NAMELESS = 1,
		HAS_NAMED = 2
	};
	const struct tally *tally = &comparison->tally;
	AUTO(vec_drop) VEC(uint8_t) seen = { 0 }; /* by recording */
	if (!vec_cover(&seen, tally->parts.len - 1))
		return false;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const struct path *path = tally_path(tally, id);
		for (uint32_t i = 0; i <= path->depth; i++) {
			const struct place *place =
				tally_place(tally, i < path->depth ? path->places[i] : path->leaf);
			const struct function *function = place_function(tally, place);
			if (place_module(tally, place)->key.kind == MODULE_JIT)
				seen.items[tally_origin(tally, path->origin)->recording] |=
					function->name && !function->is_stand_in ? HAS_NAMED : HAS_NAMELESS;
		}
	}
	struct culprits nameless = { 0 };
	bool has_names = false;
	for (size_t i = 0; i < tally->parts.len; i++) {
		has_names |= seen.items[i] & HAS_NAMED;
		if (seen.items[i] == HAS_NAMELESS)
			blame(&nameless, comparison, i);
	}
	if (has_names)
		tell(comparison, "generated code has no names in", nameless,
		     ", unlike in the other runs, so its functions seem to cost nothing there; record that again");
	return true;
}

struct wick_error *comparison_collect(struct comparison *comparison, struct session *session,
				      struct comparison_options options, struct tally_options needs)
{
	struct tally *tally = &comparison->tally;
	comparison->options = options;
	needs.by_recording = true;
	TRY(tally_collect(tally, session, &needs));
	TRY_ALLOC(vec_cover(&comparison->is_copy, tally->parts.len - 1));
	struct wick_error *error = check_events(comparison);
	if (error)
		return error_first(MOVE(tally->damage), error);
	find_copies(comparison);
	vec_each(event, &session->header->events)
		if (tally_total(tally, *event).count)
			tell_of_event(comparison, *event);
	tell_of_machines(comparison);
	if (options.of_runs && !session->options->filter.time)
		tell_of_lengths(comparison);
	TRY_ALLOC(!needs.names || tell_of_nameless_runs(comparison));
	struct rename_search search = { tally, options.baselines, options.of_runs };
	TRY_ALLOC(!needs.names || renames_find_binaries(&comparison->binaries, &search));
	TRY_ALLOC(!needs.names || moves_find(&comparison->moves, &search));
	TRY_ALLOC(!needs.by_comm || renames_find_commands(&comparison->commands, &search));
	return NULL;
}
