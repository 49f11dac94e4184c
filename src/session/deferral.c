#include "session/deferral.h"

#include "perfdata/encode.h"

/* Beyond this, the threads with the most samples are taken to have lost their records. */
#define MAX_SET_ASIDE MIB(32)

struct waiting_thread {
	struct text samples; /* those set aside, each after its task */
	struct text last;    /* its latest deferred record */
	/*
	 * The record that ends an execve holds an address in the new program, which has no meaning yet when
	 * the samples are taken. The second flag is the first as it will be further ahead.
	 */
	bool is_in_exec, will_be_in_exec;
	uint64_t foreseen_in; /* the round */
	uint64_t exec_cookie; /* of the latest such record, of which each event may have a copy */
};

bool deferral_is_needed(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT))
			return true;
	return false;
}

void deferral_release(struct deferral *deferral)
{
	vec_each(thread, &deferral->threads) {
		text_release(&thread->samples);
		text_release(&thread->last);
	}
	vec_release(&deferral->threads);
	idmap_release(&deferral->thread_by_tid);
	idmap_release(&deferral->coming_by_cookie);
	vec_release(&deferral->code.chain);
}

/* NULL when memory runs out. It may move at the next call. */
static struct waiting_thread *thread_of(struct deferral *deferral, int32_t tid)
{
	uint32_t number = idmap_get(&deferral->thread_by_tid, (uint32_t)tid);
	if (number)
		return &deferral->threads.items[number - 1];
	if (vec_push(&deferral->threads, (struct waiting_thread){ 0 }) &&
	    idmap_put(&deferral->thread_by_tid, (uint32_t)tid, (uint32_t)deferral->threads.len))
		return vec_last(&deferral->threads);
	deferral->failed = true;
	return NULL;
}

static bool is_exec(const struct record *record)
{
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static int32_t writer_of(const struct event *event, const struct record *record)
{
	struct sample_head head;
	return sample_decode_trailer(event, record, &head) ? head.tid : -1;
}

/* The copy for an event that has a deferred IP but no chain holds one frame. */
static bool is_partial(const struct header *header, const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID &&
	       !(header_event_of(header, record)->attr.sample_type & SAMPLE_ANY_CHAIN);
}

static void foresee(struct deferral *deferral, const struct record *record, size_t index)
{
	const struct event *event = header_event_of(deferral->header, record);
	struct waiting_thread *thread = event ? thread_of(deferral, writer_of(event, record)) : NULL;
	if (!thread)
		return;
	if (thread->foreseen_in != deferral->round)
		thread->will_be_in_exec = thread->is_in_exec;
	thread->foreseen_in = deferral->round;
	bool ends_exec = thread->will_be_in_exec;
	thread->will_be_in_exec = is_exec(record);
	if (is_exec(record))
		return;
	uint64_t cookie = deferred_cookie(record);
	if (ends_exec)
		thread->exec_cookie = cookie;
	if (cookie != thread->exec_cookie &&
	    !(is_partial(deferral->header, record) && idmap_get(&deferral->coming_by_cookie, cookie)))
		deferral->failed |= !idmap_put(&deferral->coming_by_cookie, cookie, (uint32_t)index + 1);
}

void deferral_look_ahead(struct deferral *deferral, const struct order *order)
{
	deferral->round++;
	deferral->coming = order->queue;
	idmap_release(&deferral->coming_by_cookie);
	for (size_t i = 0; i < order->queue.len; i++) {
		struct record record = record_at(order->queue.items[i].bytes, deferral->header->swap);
		if (record.type == RECORD_CALLCHAIN_DEFERRED || is_exec(&record))
			foresee(deferral, &record, i);
	}
}

static bool decode(struct deferral *deferral, const struct event *event, const struct record *record,
		   struct sample_head *head)
{
	bool is_sound = sample_decode_head(&event->attr, record, head) &&
			sample_code_decode(&deferral->code, &event->attr, head);
	deferral->failed |= deferral->code.out_of_memory;
	return is_sound;
}

static void deliver(struct deferral *deferral, struct paired_sample sample)
{
	sample.deferred_event = sample.deferred ? header_event_of(deferral->header, sample.deferred) : NULL;
	deferral->deliver(deferral->context, &sample);
}

/* A thread's records come in order, so a sample with another cookie waits in vain. `deferred` may be NULL. */
static void deliver_set_aside(struct deferral *deferral, struct waiting_thread *thread,
			      const struct record *deferred)
{
	struct cursor rest = cursor_over(thread->samples.data, thread->samples.len, deferral->header->swap);
	while (cursor_left(&rest)) {
		uint32_t task = (uint32_t)cursor_u64(&rest);
		struct record record;
		if (!record_take(&rest, &record))
			break;
		const struct event *event = header_event_of(deferral->header, &record);
		struct sample_head head;
		bool matches = deferred && decode(deferral, event, &record, &head) &&
			       deferral->code.cookie == deferred_cookie(deferred);
		deliver(deferral, (struct paired_sample){
					  event, .record = &record, .deferred = matches ? deferred : NULL,
					  .is_late = true, .is_in_exec = thread->is_in_exec, .task = task });
	}
	deferral->set_aside -= thread->samples.len;
	text_release(&thread->samples);
}

/* A thread that is merely asleep has few samples, and so goes on waiting. */
static void make_room(struct deferral *deferral)
{
	size_t waiting = 0;
	vec_each(thread, &deferral->threads)
		waiting += thread->samples.len > 0;
	size_t average = deferral->set_aside / MAX(waiting, 1);
	vec_each(thread, &deferral->threads)
		if (thread->samples.len >= average)
			deliver_set_aside(deferral, thread, NULL);
}

/* The bytes of these two are NULL if there is no such record. */
static struct record find_last(const struct deferral *deferral, const struct waiting_thread *thread,
			       uint64_t cookie)
{
	if (!thread->last.len)
		return (struct record){ 0 };
	struct record last = record_at((const uint8_t *)thread->last.data, deferral->header->swap);
	return deferred_cookie(&last) == cookie ? last : (struct record){ 0 };
}

static struct record find_record(const struct deferral *deferral, const struct waiting_thread *thread,
				 int32_t tid, uint64_t cookie)
{
	const struct header *header = deferral->header;
	struct record last = find_last(deferral, thread, cookie);
	if (last.bytes && !is_partial(header, &last))
		return last;
	uint32_t number = idmap_get(&deferral->coming_by_cookie, cookie);
	if (!number)
		return last;
	struct record coming = record_at(deferral->coming.items[number - 1].bytes, header->swap);
	return writer_of(header_event_of(header, &coming), &coming) == tid ? coming : last;
}

static void take_sample(struct deferral *deferral, const struct event *event, const struct record *record)
{
	const struct sample_code *code = &deferral->code;
	struct paired_sample sample = { event, .record = record };
	struct sample_head head;
	if (!decode(deferral, event, record, &head) || !(code->defers_chain || code->defers_ip)) {
		deliver(deferral, sample);
		return;
	}
	/* Without the trailer a record does not say whose it is. */
	int32_t tid = event->attr.flags & ATTR_SAMPLE_ID_ALL ? head.tid : -1;
	struct waiting_thread *thread = thread_of(deferral, tid);
	if (!thread)
		return;
	struct record deferred = find_record(deferral, thread, tid, code->cookie);
	if (deferred.bytes) {
		sample.deferred = &deferred;
		deliver_set_aside(deferral, thread, &deferred);
		deliver(deferral, sample);
		return;
	}
	size_t before = thread->samples.len;
	thread->samples.swap = record->swap;
	put_u64(&thread->samples, machine_add_thread(deferral->machine, head.pid, head.tid)->task);
	text_add(&thread->samples, record->bytes, record->size);
	deferral->failed |= thread->samples.failed;
	deferral->set_aside += thread->samples.len - before;
	if (deferral->set_aside > MAX_SET_ASIDE)
		make_room(deferral);
}

static void take_deferred(struct deferral *deferral, struct waiting_thread *thread, int32_t tid,
			  const struct record *record)
{
	uint64_t cookie = deferred_cookie(record);
	if (!is_partial(deferral->header, record) || !find_last(deferral, thread, cookie).bytes) {
		thread->last.len = 0;
		text_add(&thread->last, record->bytes, record->size);
		deferral->failed |= thread->last.failed;
	}
	struct record best = find_record(deferral, thread, tid, cookie);
	if (best.bytes)
		deliver_set_aside(deferral, thread, &best);
}

void deferral_take(struct deferral *deferral, const struct event *event, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(deferral, event, record);
		return;
	}
	bool is_deferred = record->type == RECORD_CALLCHAIN_DEFERRED;
	if (!is_deferred && !is_exec(record) && record->type != PERF_RECORD_EXIT)
		return;
	int32_t tid = writer_of(event, record);
	struct waiting_thread *thread = thread_of(deferral, tid);
	if (!thread)
		return;
	if (is_deferred)
		take_deferred(deferral, thread, tid, record);
	else if (record->type == PERF_RECORD_EXIT)
		text_release(&thread->last);
	thread->is_in_exec = is_exec(record);
}

void deferral_finish(struct deferral *deferral)
{
	vec_each(thread, &deferral->threads)
		deliver_set_aside(deferral, thread, NULL);
}
