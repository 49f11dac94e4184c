#include "tally/tally_count.h"
#include "tally/traits.h"

static void release_counting(struct tally_counting *counting)
{
	idmap_release(&counting->origin_by_source);
	vec_release(&counting->streaks);
	vec_release(&counting->key);
}

void tally_release(struct tally *tally)
{
	interner_release(&tally->origins);
	placer_release(&tally->placer);
	weighted_keys_release(&tally->paths);
	weighted_keys_release(&tally->stacks);
	vec_release(&tally->path_by_stack);
	vec_release(&tally->thread_names);
	idmap_release(&tally->name_by_tid);
	vec_release(&tally->totals);
	vec_each(part, &tally->parts)
		vec_release(&part->totals);
	vec_release(&tally->parts);
	error_free(MOVE(tally->damage));
	release_counting(&tally->counting);
}

static bool add_path(struct tally *tally, uint32_t id)
{
	const struct path *stack = tally_stack(tally, id);
	struct weight weight = tally->stacks.weights.items[id];
	struct tally_key *key = &tally->counting.key;
	if (tally->options.filters_code && !filter_admits_frame(&tally->session->filter, stack->leaf))
		return true;
	key->len = KEY_HEAD;
	for (uint32_t i = stack->depth; i--;) {
		const struct expansion *expansion = placer_expand(&tally->placer, stack->places[i]);
		if (UNLIKELY(!expansion || !vec_reserve(key, key->len + expansion->count)))
			return false;
		for (uint32_t j = 0; j < expansion->count; j++)
			key->items[key->len++] = tally->placer.expanded.items[expansion->first + j];
	}
	key->items[0] = stack->origin;
	key->items[1] = placer_leaf(&tally->placer, stack->leaf);
	key->items[2] = (uint32_t)key->len - KEY_HEAD;
	if (!key->items[1])
		return false;
	if (!tally->options.keeps_stacks)
		return weighted_keys_add(&tally->paths, key->items, key->len, weight);
	tally->path_by_stack.items[id] = weighted_keys_add_now(&tally->paths, key->items, key->len, weight);
	return tally->path_by_stack.items[id];
}

bool tally_name_thread(struct tally *tally, int32_t machine_pid, int32_t tid, const char *name)
{
	return vec_push(&tally->thread_names, name) &&
	       idmap_put(&tally->name_by_tid, process_key(machine_pid, tid),
			 (uint32_t)tally->thread_names.len);
}

static bool list_threads(struct tally *tally)
{
	const struct catalog *catalog = tally->session->catalog;
	for (uint32_t id = 0; id < catalog->tasks.count; id++) {
		const struct task *task = catalog_task(catalog, id);
		if (!tally_name_thread(tally, task->machine_pid, task->tid, task->comm))
			return false;
	}
	return true;
}

const char *tally_thread_name(const struct tally *tally, int32_t machine_pid, int32_t tid)
{
	uint32_t found = idmap_get(&tally->name_by_tid, process_key(machine_pid, tid));
	return found ? tally->thread_names.items[found - 1] : "";
}

static void tell_of_missing_chains(const struct session *session, bool are_compared)
{
	const char *first = NULL;
	size_t count = 0;
	vec_each(recording, &session->recordings)
		if (!header_has_chains(recording->header) && !count++)
			first = recording->path;
	if (count && count < session->recordings.len)
		notify(&session->options->notifier, "there are no call chains in %s%s, so %s", first,
		       count > 1 ? " and others" : "",
		       are_compared
			       ? "the stacks do not meet; --max-stack 1 --no-inline cuts the rest to match"
			       : "those samples count for no caller");
}

struct wick_error *tally_start(struct tally *tally, struct session *session,
			       const struct tally_options *options)
{
	tally->session = session;
	tally->options = *options;
	tally->traits = options->traits;
	TRY_ALLOC(!options->by_recording || vec_cover(&tally->parts, session->recordings.len - 1));
	if (options->chains && session->options->max_frames != 1)
		tell_of_missing_chains(session, options->by_recording);
	struct session_needs needs = options->traits ? options->traits->needs : options->needs;
	needs.chains |= options->chains;
	needs.cut_stacks = options->cut_stacks ? options->cut_stacks : CUT_STACKS_AS_RECORDED;
	needs.names |= options->names;
	needs.lines |= options->lines;
	needs.tells_apart = options->by_recording;
	TRY(session_start(session, needs));
	tally->placer = (struct placer){ session, options->names, options->lines,
					 options->names && !options->lines &&
						 !filter_lists_addresses(session->filter.options),
					 options->by_recording };
	return NULL;
}

/* A filter of code would leave most of the questions unasked. */
static bool prepare_places(struct tally *tally, uint32_t frame_count)
{
	if (!tally->options.names ||
	    (tally->options.filters_code && filter_is_of_code(tally->session->filter.options)))
		return true;
	AUTO(heap_drop) uint8_t *questions = calloc(frame_count, 1);
	for (uint32_t id = 1; questions && id <= tally_stack_count(tally); id++) {
		const struct path *stack = tally_stack(tally, id);
		questions[stack->leaf] |= PLACER_LEAF;
		for (uint32_t i = 0; i < stack->depth; i++)
			questions[stack->places[i]] |= PLACER_EXPANSION;
	}
	return questions && placer_prepare(&tally->placer, questions, frame_count);
}

static void prefetch_expansions(const struct tally *tally, const struct path *stack)
{
	const struct expansion *expansions = tally->placer.expansions.items;
	__builtin_prefetch(&expansions[stack->leaf]);
	for (uint32_t i = 0; i < MIN(stack->depth, 4); i++)
		__builtin_prefetch(&expansions[stack->places[i]]);
}

bool tally_name(struct tally *tally)
{
	const struct tally_options *options = &tally->options;
	uint32_t count = tally_stack_count(tally), frame_count = tally->session->catalog->frames.count;
	if (!placer_cover(&tally->placer, frame_count) || !prepare_places(tally, frame_count) ||
	    ((options->by_pid || options->by_tid) && !list_threads(tally)) ||
	    !interner_reserve(&tally->paths.keys, count) ||
	    (options->keeps_stacks && !vec_cover(&tally->path_by_stack, count)))
		return false;
	for (uint32_t id = 1; id <= count; id++) {
		prefetch_expansions(tally, tally_stack(tally, MIN(id + PREFETCH_DISTANCE, count)));
		if (!add_path(tally, id))
			return false;
	}
	return weighted_keys_settle(&tally->paths);
}

struct wick_error *tally_finish(struct tally *tally)
{
	const struct tally_options *options = &tally->options;
	struct session *session = tally->session;
	tally->damage = session_finish(session);
	if (tally->counting.overflows && !tally->damage)
		tally->damage = error_new("%s is damaged: its periods add up to more than 64 bits can hold",
					  session->name);
	TRY_ALLOC(tally_settle(tally) && tally_name(tally));
	release_counting(&tally->counting);
	if (!options->keeps_stacks)
		weighted_keys_release(&tally->stacks);
	return NULL;
}

struct wick_error *tally_collect(struct tally *tally, struct session *session,
				 const struct tally_options *options)
{
	TRY(tally_start(tally, session, options));
	bool counted = true;
	for (const struct batch *batch; counted && (batch = session_next(session));)
		counted = tally_count(tally, batch);
	if (counted)
		return tally_finish(tally);
	tally->damage = session_finish(session);
	return error_no_memory();
}

struct wick_error *tally_conclude(struct tally *tally, struct wick_error *own)
{
	return session_conclude(tally->session, MOVE(tally->damage), own);
}
