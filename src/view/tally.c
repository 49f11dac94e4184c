#include "view/tally.h"

#include "view/traits.h"

/* Where the frames start among a key's words. A struct path has the same layout. */
enum {
	KEY_HEAD = sizeof(struct path) / sizeof(uint32_t)
};

struct words {
	uint32_t *items;
	size_t len, cap;
};

/* A frame's places: `count` of them, outermost first. */
struct expansion {
	uint32_t first, count;
	uint32_t as_leaf;
};

/* The samples without a chain that one origin has taken at a frame, since another origin took any. */
struct streak {
	struct weight weight;
	uint32_t origin;
};

struct collector {
	struct tally *tally;
	const struct tally_options *options;
	struct idmap origin_by_source; /* from a task, an event and a CPU */
	struct weighted_keys stacks;   /* like paths, but of frames, innermost first */
	VEC(struct streak) streaks;    /* by frame; they spare most samples of a flat recording the hashing */
	struct words key;
	VEC(struct expansion) expansions; /* by frame */
	struct words expanded;
	struct interner namesakes;
	VEC(uint32_t) place_by_namesake;
	uint32_t recording; /* 0 unless they are told apart */
	bool overflows, wants_stand_ins;
	struct location nowhere; /* stands for every frame when no names are wanted */
};

static void collector_release(struct collector *collector)
{
	idmap_release(&collector->origin_by_source);
	weighted_keys_release(&collector->stacks);
	vec_release(&collector->streaks);
	vec_release(&collector->key);
	vec_release(&collector->expansions);
	vec_release(&collector->expanded);
	interner_release(&collector->namesakes);
	vec_release(&collector->place_by_namesake);
}

void tally_release(struct tally *tally)
{
	interner_release(&tally->origins);
	interner_release(&tally->places);
	weighted_keys_release(&tally->paths);
	idmap_release(&tally->last_task_by_tid);
	vec_release(&tally->totals);
	vec_each(part, &tally->parts)
		vec_release(&part->totals);
	vec_release(&tally->parts);
	error_free(MOVE(tally->damage));
}

static uint32_t add_origin(struct collector *collector, const struct sample *sample, const uint64_t *traits)
{
	const struct tally_options *options = collector->options;
	const struct task *task = catalog_task(collector->tally->session->catalog, sample->task);
	struct origin origin = { sample->event,
				 options->by_comm ? task->comm : NULL,
				 traits,
				 options->by_pid ? task->pid : 0,
				 options->by_tid ? task->tid : 0,
				 options->by_cpu ? sample->cpu : 0,
				 options->by_machine || options->by_pid || options->by_tid ? task->machine_pid
											   : 0,
				 options->by_vcpu ? task->vcpu : 0,
				 collector->recording };
	return interner_add(&collector->tally->origins, &origin, sizeof(origin));
}

/* Returns 0 when memory runs out. */
static ALWAYS_INLINE uint32_t origin_of(struct collector *collector, const struct sample *sample)
{
	uint32_t cpu = collector->options->by_cpu ? (uint32_t)sample->cpu + 1 : 0;
	if (UNLIKELY((cpu | sample->event->index) > UINT16_MAX))
		return add_origin(collector, sample, NULL);
	uint64_t source = (uint64_t)sample->task << 32 | cpu << 16 | sample->event->index;
	uint32_t id = idmap_get(&collector->origin_by_source, source);
	if (UNLIKELY(!id) && (id = add_origin(collector, sample, NULL)) &&
	    !idmap_put(&collector->origin_by_source, source, id))
		return 0;
	return id;
}

static bool end_streak(struct collector *collector, uint32_t frame)
{
	struct streak streak = collector->streaks.items[frame];
	collector->streaks.items[frame] = (struct streak){ 0 };
	uint32_t key[KEY_HEAD] = { streak.origin, frame };
	return !streak.origin || weighted_keys_add(&collector->stacks, key, KEY_HEAD, streak.weight);
}

static ALWAYS_INLINE bool extend_streak(struct collector *collector, uint32_t origin, uint32_t frame,
					struct weight weight)
{
	struct streak *streak = &collector->streaks.items[frame];
	if (UNLIKELY(streak->origin != origin) && !end_streak(collector, frame))
		return false;
	streak->origin = origin;
	weight_add(&streak->weight, weight);
	return true;
}

/* `seen` is NULL unless there are traits. */
static ALWAYS_INLINE bool count_sample(struct collector *collector, const struct batch *batch,
				       const struct sample *sample, const struct observation *seen)
{
	struct tally *tally = collector->tally;
	struct filter *filter = &tally->session->filter;
	struct weight weight = { sample->period, 1 };
	if (!filter_in_scope(filter, sample))
		return true;
	struct words *key = &collector->key;
	if (UNLIKELY(!vec_cover(&tally->totals, sample->event->index) ||
		     !vec_reserve(key, (size_t)sample->depth + KEY_HEAD)))
		return false;
	/* Every other sum is a part of this one, so none can wrap either. */
	struct weight *total = &tally->totals.items[sample->event->index];
	collector->overflows |= weight.period > UINT64_MAX - total->period;
	weight.period = MIN(weight.period, UINT64_MAX - total->period);
	weight_add(total, weight);
	if (UNLIKELY(filter_is_of_tasks(filter->options)) && !filter_admits_task(filter, sample->task))
		return true;
	if (seen && !seen->values)
		return true;
	uint32_t origin = seen ? add_origin(collector, sample, seen->values) : origin_of(collector, sample);
	if (!origin || !sample->depth)
		return origin && extend_streak(collector, origin, sample->frame, weight);
	key->items[0] = origin;
	key->items[1] = sample->frame;
	key->items[2] = sample->depth;
	const struct chain_link *chain = sample_chain(batch, sample);
	for (uint32_t i = 0; i < sample->depth; i++)
		key->items[KEY_HEAD + i] = chain[i].frame;
	return weighted_keys_add(&collector->stacks, key->items, KEY_HEAD + sample->depth, weight);
}

static bool count_observations(struct collector *collector, const struct batch *batch)
{
	struct traits *traits = collector->options->traits;
	vec_each(sample, &batch->samples) {
		struct observation seen = { batch, sample };
		struct sample counted = *sample;
		counted.depth = collector->options->chains ? counted.depth : 0;
		traits_advance(traits, batch, (size_t)(sample - batch->samples.items));
		while (filter_in_scope(&collector->tally->session->filter, &counted) &&
		       traits_observe(traits, &seen)) {
			counted.frame = seen.frame;
			counted.period = seen.period;
			if (!count_sample(collector, batch, &counted, &seen))
				return false;
		}
	}
	traits_advance(traits, batch, batch->samples.len);
	return !traits->failed;
}

static bool count_part(struct tally_part *part, const struct filter *filter, const struct batch *batch)
{
	vec_each(sample, &batch->samples) {
		if (!filter_in_scope(filter, sample))
			continue;
		if (!vec_cover(&part->totals, sample->event->index))
			return false;
		weight_add(&part->totals.items[sample->event->index], (struct weight){ sample->period, 1 });
		part->fingerprint = hash_word(part->fingerprint + hash_word(sample->time) + sample->task) | 1;
	}
	return true;
}

static bool count_batch(struct collector *collector, const struct batch *batch)
{
	const struct sample *samples = batch->samples.items;
	uint32_t recording = collector->options->by_recording ? collector->tally->session->current : 0;
	if (recording != collector->recording)
		idmap_release(&collector->origin_by_source);
	collector->recording = recording;
	if (collector->options->by_recording &&
	    !count_part(&collector->tally->parts.items[recording], &collector->tally->session->filter, batch))
		return false;
	if (!vec_cover(&collector->streaks, batch->frame_count))
		return false;
	if (collector->options->traits)
		return count_observations(collector, batch);
	for (size_t i = 0; i < batch->samples.len; i++) {
		if (i + PREFETCH_DISTANCE < batch->samples.len)
			__builtin_prefetch(&collector->streaks.items[samples[i + PREFETCH_DISTANCE].frame]);
		if (!count_sample(collector, batch, &samples[i], NULL))
			return false;
	}
	return true;
}

static bool count_samples(struct collector *collector)
{
	for (const struct batch *batch; (batch = session_next(collector->tally->session));)
		if (!count_batch(collector, batch))
			return false;
	for (uint32_t frame = 0; frame < collector->streaks.len; frame++)
		if (!end_streak(collector, frame))
			return false;
	return weighted_keys_settle(&collector->stacks);
}

/* What a named place is known by in any build of its binary, and in any run of generated code. */
struct namesake {
	const char *binary, *function, *host, *file, *line;
	uint64_t cpumode;
};

/* Such code may be compiled or loaded again, anywhere. */
static bool is_made_at_run_time(const struct module *module)
{
	return module->key.kind == MODULE_JIT || module->key.is_registered;
}

/* The place that stands for all of this one's namesakes in other modules. 0 when memory runs out. */
static uint32_t first_namesake(struct collector *collector, uint32_t id)
{
	const struct tally *tally = collector->tally;
	const struct place *place = tally_place(tally, id);
	const struct module *module = place_module(tally, place);
	const struct function *function = place_function(tally, place);
	bool spans_runs = tally->session->catalog->merges || module_machine_pid(module);
	struct namesake key = { module->key.kind == MODULE_JIT && spans_runs ? NULL : module->short_label,
				function->name,
				symbolizer_function(tally->session->symbolizer, function->host)->name,
				place->file,
				place->line,
				module->key.cpumode };
	uint32_t number = interner_add(&collector->namesakes, &key, sizeof(key));
	if (!number || !vec_cover(&collector->place_by_namesake, number))
		return 0;
	uint32_t *first = &collector->place_by_namesake.items[number];
	*first = *first ? *first : id;
	return tally_place(tally, *first)->module == place->module && !is_made_at_run_time(module) ? id
												   : *first;
}

/* Returns 0 when memory runs out. */
static uint32_t add_place(struct collector *collector, const struct frame *frame,
			  const struct location *location)
{
	const struct tally_options *options = collector->options;
	uint32_t function = location->function;
	if (!function && collector->wants_stand_ins)
		function = symbolizer_stand_in(collector->tally->session->symbolizer, frame,
					       options->by_recording);
	struct place place = { location->file, location->line,
			       options->names && !function ? frame->offset : 0, function, frame->module };
	uint32_t id = interner_add(&collector->tally->places, &place, sizeof(place));
	const struct catalog *catalog = collector->tally->session->catalog;
	const struct module *module = catalog_module(catalog, frame->module);
	/* Each guest has modules of its own, even for one binary. */
	bool has_namesakes = catalog->merges || module_machine_pid(module) || is_made_at_run_time(module);
	return id && place.function && has_namesakes ? first_namesake(collector, id) : id;
}

static struct description describe(struct collector *collector, uint32_t frame, unsigned flags)
{
	if (!collector->options->names)
		return (struct description){ &collector->nowhere, 1 };
	return *symbolizer_describe(collector->tally->session->symbolizer, frame,
				    flags | (collector->options->lines ? DESCRIBE_LINES : 0));
}

static ALWAYS_INLINE uint32_t leaf_place(struct collector *collector, uint32_t frame)
{
	uint32_t *place = &collector->expansions.items[frame].as_leaf;
	if (UNLIKELY(!*place))
		*place = add_place(collector, catalog_frame(collector->tally->session->catalog, frame),
				   describe(collector, frame, 0).items);
	return *place;
}

static bool expand(struct collector *collector, uint32_t frame)
{
	struct description description = describe(collector, frame, DESCRIBE_INLINES);
	struct expansion *expansion = &collector->expansions.items[frame];
	expansion->first = (uint32_t)collector->expanded.len;
	expansion->count = (uint32_t)description.len;
	for (size_t i = description.len; i--;) {
		uint32_t place =
			add_place(collector, catalog_frame(collector->tally->session->catalog, frame),
				  &description.items[i]);
		if (!place || !vec_push(&collector->expanded, place))
			return false;
	}
	return true;
}

static bool admits_leaf(struct collector *collector, uint32_t frame)
{
	const struct tally *tally = collector->tally;
	struct filter *filter = &tally->session->filter;
	if (filter_admits_frame(filter, frame))
		return true;
	uint32_t place = filter->options->symbols.strings.len ? leaf_place(collector, frame) : 0;
	const struct function *function = place ? place_function(tally, tally_place(tally, place)) : NULL;
	return function && function->is_stand_in &&
	       filter_admits_code(filter, catalog_frame(tally->session->catalog, frame), function->name);
}

static bool add_path(struct collector *collector, const struct path *stack, struct weight weight)
{
	struct words *key = &collector->key;
	if (collector->options->filters_code && !admits_leaf(collector, stack->leaf))
		return true;
	key->len = KEY_HEAD;
	for (uint32_t i = stack->depth; i--;) {
		const struct expansion *expansion = &collector->expansions.items[stack->places[i]];
		if (UNLIKELY(!expansion->count) && !expand(collector, stack->places[i]))
			return false;
		if (UNLIKELY(!vec_reserve(key, key->len + expansion->count)))
			return false;
		for (uint32_t j = 0; j < expansion->count; j++)
			key->items[key->len++] = collector->expanded.items[expansion->first + j];
	}
	key->items[0] = stack->origin;
	key->items[1] = leaf_place(collector, stack->leaf);
	key->items[2] = (uint32_t)key->len - KEY_HEAD;
	return key->items[1] && weighted_keys_add(&collector->tally->paths, key->items, key->len, weight);
}

static uint64_t thread_key(int32_t machine_pid, int32_t tid)
{
	return (uint64_t)(uint32_t)machine_pid << 32 | (uint32_t)tid;
}

static bool list_threads(struct tally *tally)
{
	const struct catalog *catalog = tally->session->catalog;
	for (uint32_t id = 0; id < catalog->tasks.count; id++) {
		const struct task *task = catalog_task(catalog, id);
		if (!idmap_put(&tally->last_task_by_tid, thread_key(task->machine_pid, task->tid), id + 1))
			return false;
	}
	return true;
}

const char *tally_thread_name(const struct tally *tally, int32_t machine_pid, int32_t tid)
{
	uint32_t found = idmap_get(&tally->last_task_by_tid, thread_key(machine_pid, tid));
	return found ? catalog_task(tally->session->catalog, found - 1)->comm : "";
}

static void tell_of_missing_chains(const struct session *session, bool are_compared)
{
	const char *first = NULL;
	size_t count = 0;
	vec_each(recording, &session->recordings)
		if (!(header_sample_types(recording->header) & SAMPLE_ANY_CHAIN) && !count++)
			first = recording->path;
	if (count && count < session->recordings.len)
		notify(&session->options->notifier, "there are no call chains in %s%s, so %s", first,
		       count > 1 ? " and others" : "",
		       are_compared
			       ? "the stacks do not meet; --max-stack 1 --no-inline cuts the rest to match"
			       : "those samples count for no caller");
}

struct wick_error *tally_collect(struct tally *tally, struct session *session,
				 const struct tally_options *options)
{
	tally->session = session;
	tally->traits = options->traits;
	AUTO(collector_release) struct collector collector = { tally, options };
	TRY_ALLOC(!options->by_recording || vec_cover(&tally->parts, session->recordings.len - 1));
	if (options->chains && session->options->max_frames != 1)
		tell_of_missing_chains(session, options->by_recording);
	struct session_needs needs = options->traits ? options->traits->needs : (struct session_needs){ 0 };
	needs.chains |= options->chains;
	needs.cut_stacks = options->cut_stacks ? options->cut_stacks : CUT_STACKS_AS_RECORDED;
	needs.names |= options->names;
	needs.lines |= options->lines;
	needs.tells_apart = options->by_recording;
	TRY(session_start(session, needs));
	collector.wants_stand_ins =
		options->names && !options->lines && !filter_lists_addresses(session->filter.options);
	bool counted = count_samples(&collector);
	tally->damage = session_finish(session);
	if (collector.overflows && !tally->damage)
		tally->damage = error_new("%s is damaged: its periods add up to more than 64 bits can hold",
					  session->name);
	TRY_ALLOC(counted && vec_cover(&collector.expansions, session->catalog->frames.count));
	TRY_ALLOC(!(options->by_pid || options->by_tid) || list_threads(tally));
	TRY_ALLOC(interner_reserve(&tally->paths.keys, collector.stacks.keys.keys.len));
	for (uint32_t id = 1; id <= collector.stacks.keys.keys.len; id++)
		TRY_ALLOC(add_path(&collector, interner_key(&collector.stacks.keys, id),
				   collector.stacks.weights.items[id]));
	TRY_ALLOC(weighted_keys_settle(&tally->paths));
	return NULL;
}

struct wick_error *tally_conclude(struct tally *tally, struct wick_error *own)
{
	return session_conclude(tally->session, MOVE(tally->damage), own);
}
