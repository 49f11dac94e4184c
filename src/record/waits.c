#include "record/waits.h"

#include "base/clock.h"
#include "kernel/tasks.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "record/sleeper.h"
#include "record/wait_plan.h"
#include "record/waiters.h"

/* A long wait is written in slices, so that it has its place in time and outlives a killed recorder. */
#define SLICE_NS (NS_PER_SECOND / 10)
#define SLICE_NS_PER_THREAD (NS_PER_SECOND / 5000)

enum {
	LOOKS_A_ROUND = 64
};

struct waits {
	const struct kernel *kernel;
	const struct event *events[WAITING_KINDS];
	struct rewriter *const *rewriter;
	bool follows_threads; /* each is watched wherever it runs, so no news of it means that it lay still */
	bool may_look;	      /* /proc numbers the threads as the records do */
	bool inherits, is_sampled;

	struct waiters waiters;
	size_t next_look;
	struct coverage coverage;
	uint64_t known_since; /* no switch has gone unseen since; UINT64_MAX while they may */

	uint64_t previous_pass;
	struct text draft;
	bool is_writing;
	struct wick_error *failure;
};

static const struct event_attr *attr_of(const struct waits *waits)
{
	return &waits->events[WAITING_BLOCKED]->attr;
}

static void fail(struct waits *waits, struct wick_error *error)
{
	waits->failure = error_first(waits->failure, error);
}

static struct waiter *waiter_of(struct waits *waits, int32_t tid)
{
	struct waiter *waiter = waiters_add(&waits->waiters, tid);
	if (!waiter)
		fail(waits, error_no_memory());
	return waiter;
}

struct waits *waits_new(const struct kernel *kernel, const struct plan *plan, const struct header *sampled,
			struct rewriter *const *rewriter)
{
	struct waits *waits = malloc(sizeof(*waits));
	if (!waits)
		return NULL;
	const struct event *blocked = sampled->events.items[plan->switch_event];
	*waits = (struct waits){
		kernel,
		{ [WAITING_BLOCKED] = blocked, [WAITING_PREEMPTED] = *vec_last(&sampled->events) },
		rewriter,
		.follows_threads = plan->kind != TARGET_CPUS,
		.inherits = blocked->attr.flags & ATTR_INHERIT,
		.may_look = plan->kind != TARGET_CPUS && !tasks_are_numbered_otherwise(kernel),
		.is_sampled = plan_samples_switches(plan),
		.coverage = { kernel, sampled, &blocked->attr },
		.known_since = UINT64_MAX,
	};
	/* A command that is watched from its exec on is running then. */
	bool is_running = plan->kind == TARGET_COMMAND && blocked->attr.flags & ATTR_ENABLE_ON_EXEC;
	vec_each(tid, &plan->target.threads) {
		struct waiter *waiter = waiter_of(waits, *tid);
		if (waiter)
			waiter->state = is_running ? WAITER_RUNS : WAITER_UNHEARD;
	}
	return waits;
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	waiters_release(&waits->waiters);
	coverage_release(&waits->coverage);
	text_release(&waits->draft);
	error_free(waits->failure);
	free(waits);
}

/* As in perf, a wait is at the address in user space, which tells more than the scheduler's. */
static void put_held(struct waits *waits, const struct waiter *waiter, const struct sample_head *now)
{
	struct text *out = &waits->draft;
	struct record held = record_at((const uint8_t *)waiter->sample.data, false);
	struct sample_head head;
	if (!sample_decode_head(attr_of(waits), &held, &head))
		return;
	uint64_t address = chain_user_address(head.chain);
	uint16_t misc = address ? misc_in_user_space(held.misc) : held.misc;
	head.ip = address ? address : head.ip;
	head.id = now->id;
	head.time = now->time;
	head.period = now->period;
	head.cpu = now->cpu;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, misc);
	sample_encode_head(out, attr_of(waits)->sample_type, &head);
	put_u64(out, cursor_left(&head.chain) / sizeof(uint64_t));
	text_add(out, head.chain.pos, (size_t)(head.rest.end - head.chain.pos));
	record_end(out, start);
}

static void write_wait(struct waits *waits, struct waiter *waiter, uint64_t time)
{
	if (!waiter_waits(waiter) || time <= waiter->since)
		return;
	struct sample_head head = { .time = time,
				    .id = *waits->events[waiter->kind]->ids.items,
				    .period = time - waiter->since,
				    .pid = waiter->pid,
				    .tid = waiter->tid,
				    .cpu = waiter->cpu };
	waiter->since = time;
	waits->draft.len = 0;
	if (waiter->sample.len)
		put_held(waits, waiter, &head);
	else
		sleeper_put_unseen(attr_of(waits), &head, &waits->draft);
	if (waits->draft.failed || waiter->sample.failed) {
		fail(waits, error_no_memory());
	} else if (waits->draft.len) {
		struct record record = record_at((const uint8_t *)waits->draft.data, false);
		waits->is_writing = true;
		fail(waits, rewriter_add_in_order(*waits->rewriter, &record));
		waits->is_writing = false;
	}
}

/* From now on, nothing is known of any thread. Without a `time`, not even until now. */
static void lose_track(struct waits *waits, uint64_t time)
{
	vec_each(waiter, &waits->waiters) {
		waiter_pass(waiter, time, waits->known_since);
		write_wait(waits, waiter, time);
		if (waiter->state != WAITER_ENDED)
			waiter_forget(waiter, waits->follows_threads ? WAITER_UNHEARD : WAITER_RUNS);
	}
}

static void take_turns(struct waits *waits, uint64_t time)
{
	bool was_whole = coverage_is_whole(&waits->coverage);
	for (uint64_t when; coverage_advance(&waits->coverage, time, &when);
	     was_whole = coverage_is_whole(&waits->coverage)) {
		if (was_whole == coverage_is_whole(&waits->coverage))
			continue;
		if (was_whole)
			lose_track(waits, MAX(when, rewriter_time(*waits->rewriter)));
		waits->known_since = was_whole ? UINT64_MAX : when;
	}
}

static void take_switch(struct waits *waits, struct waiter *waiter, const struct record *record,
			uint64_t time)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		waiter_begin(waiter, WAITER_LEAVES, time);
		text_add(&waiter->sample, record->bytes, record->size);
	} else if (record->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		if (waiter->state != WAITER_LEAVES)
			waiter_begin(waiter, WAITER_WAITS, time);
		waiter->state = WAITER_WAITS;
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
			waiter->kind = WAITING_PREEMPTED;
	} else {
		if (waiter->state == WAITER_UNHEARD)
			waiter_begin(waiter, WAITER_WAITS, waits->known_since);
		write_wait(waits, waiter, time);
		waiter_begin(waiter, WAITER_RUNS, time);
	}
}

static void take_own(struct waits *waits, const struct event *event, const struct record *record)
{
	struct sample_head head;
	bool is_sound = record->type == PERF_RECORD_SAMPLE ? sample_decode_head(&event->attr, record, &head)
							   : sample_decode_trailer(event, record, &head);
	/* 0 is a CPU's idle task, or one of another namespace; -1 has ended. */
	struct waiter *waiter = is_sound && head.tid > 0 ? waiter_of(waits, head.tid) : NULL;
	if (!waiter || waiter->state == WAITER_ENDED)
		return;
	waiter_pass(waiter, head.time, waits->known_since);
	waiter->pid = head.pid;
	waiter->cpu = waiter_waits(waiter) && waiter->cpu >= 0 ? waiter->cpu : head.cpu;
	take_switch(waits, waiter, record, head.time);
}

static void set_state(struct waits *waits, int32_t tid, enum waiter_state state, uint64_t time)
{
	struct waiter *waiter = tid > 0 ? waiter_of(waits, tid) : NULL;
	if (!waiter)
		return;
	waiter_forget(waiter, state);
	waiter->since = time;
}

/* A thread leaves its CPU once more after its exit, and never returns. */
static void take_life(struct waits *waits, const struct record *record, uint64_t time)
{
	struct task_record task;
	struct comm_record comm;
	enum waiter_state born =
		coverage_is_whole(&waits->coverage) || !waits->follows_threads ? WAITER_RUNS : WAITER_UNHEARD;
	if (record->type == PERF_RECORD_EXIT && task_decode(record, &task))
		set_state(waits, task.tid, WAITER_ENDED, time);
	else if (record->type == PERF_RECORD_FORK && (waits->inherits || !waits->follows_threads) &&
		 task_decode(record, &task) && !task.is_made_up)
		set_state(waits, task.tid, born, time);
	else if (record->type == PERF_RECORD_COMM && comm_decode(record, &comm) && comm.is_exec)
		set_state(waits, comm.tid, born, time);
}

bool waits_admit(struct waits *waits, const struct event *event, const struct record *record)
{
	uint64_t time = waits->is_writing ? 0 : record_time(event, record);
	if (!time)
		return true;
	take_turns(waits, time);
	if (event == waits->events[WAITING_BLOCKED] &&
	    (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_SWITCH ||
	     record->type == PERF_RECORD_SWITCH_CPU_WIDE)) {
		if (coverage_is_whole(&waits->coverage))
			take_own(waits, event, record);
		return false;
	}
	/* A record may be larger than the room that a ring is to keep. */
	if (record->type == PERF_RECORD_LOST && coverage_is_whole(&waits->coverage)) {
		lose_track(waits, 0);
		waits->known_since = time;
	}
	take_life(waits, record, time);
	return true;
}

struct wick_error *waits_begin_round(struct waits *waits, const struct wait_turns *turns,
				     const struct text *records)
{
	return coverage_add(&waits->coverage, turns, records);
}

static bool is_worth_a_look(const struct waits *waits, const struct waiter *waiter)
{
	if (waiter->sighting.sample.len || waiter->state == WAITER_ENDED)
		return false;
	/* The records lag, so one that runs by them may well be asleep by now. */
	return waiter->state == WAITER_UNHEARD || (!waits->is_sampled && !waiter->sample.len);
}

static void look_for_sleepers(struct waits *waits)
{
	struct waiters *waiters = &waits->waiters;
	for (size_t seen = 0, looks = 0; seen < waiters->len && looks < LOOKS_A_ROUND; seen++) {
		struct waiter *waiter = &waiters->items[waits->next_look++ % waiters->len];
		if (!is_worth_a_look(waits, waiter))
			continue;
		struct sighting *sighting = &waiter->sighting;
		sighting->from = coverage_time(&waits->coverage, clock_now());
		bool sleeps = sleeper_put_seen(waits->kernel, attr_of(waits), waiter->pid, waiter->tid,
					       &sighting->sample);
		sighting->to = coverage_time(&waits->coverage, clock_now());
		/* One that has slept since the start needs only this look, which must not come too late. */
		looks += !sleeps || waiter->state != WAITER_UNHEARD;
	}
}

/* Later copies get past the gap, but a long wait has no later one. */
static void complete_stack(struct waits *waits, struct waiter *waiter)
{
	struct sighting *sighting = &waiter->sighting;
	if (waiter->is_checked || waiter->kind != WAITING_BLOCKED || !waiter->sample.len ||
	    sighting->sample.len || !waits->may_look || !waits->is_sampled)
		return;
	waiter->is_checked = true;
	struct record held = record_at((const uint8_t *)waiter->sample.data, false);
	sighting->from = coverage_time(&waits->coverage, clock_now());
	sighting->completes = sleeper_put_completed(waits->kernel, attr_of(waits), &held, &sighting->sample);
	sighting->to = coverage_time(&waits->coverage, clock_now());
}

struct wick_error *waits_start(struct waits *waits)
{
	TRY(coverage_calibrate(&waits->coverage));
	if (waits->may_look)
		look_for_sleepers(waits);
	return NULL;
}

struct wick_error *waits_end_round(struct waits *waits, uint64_t time)
{
	/*
	 * What the pass before this one took is now in order, and it took all that was there when it began.
	 */
	uint64_t now = MAX(waits->previous_pass, rewriter_time(*waits->rewriter));
	waits->previous_pass = coverage_time(&waits->coverage, time);
	take_turns(waits, now);
	uint64_t slice = MAX(SLICE_NS, waits->waiters.len * SLICE_NS_PER_THREAD);
	vec_each(waiter, &waits->waiters) {
		if (now > waiter->sighting.to)
			waiter_pass(waiter, now, waits->known_since);
		if (waiter->state != WAITER_WAITS || now <= waiter->since || now - waiter->since < slice)
			continue;
		complete_stack(waits, waiter);
		if (!waiter->sighting.completes)
			write_wait(waits, waiter, now);
	}
	TRY_ALLOC(waiters_sweep(&waits->waiters, now));
	if (waits->may_look && waits->coverage.will_be_enabled)
		look_for_sleepers(waits);
	return MOVE(waits->failure);
}

struct wick_error *waits_finish(struct waits *waits)
{
	take_turns(waits, UINT64_MAX);
	return MOVE(waits->failure);
}
