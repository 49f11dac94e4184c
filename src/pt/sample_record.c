#include "perfdata/branch.h"
#include "perfdata/encode.h"
#include "pt/sampler_parts.h"

/* Writes a count that was not known when its place was made. */
static void patch_count(struct text *out, size_t at, uint64_t count)
{
	size_t end = out->len;
	if (out->failed)
		return;
	out->len = at;
	put_u64(out, count);
	out->len = end;
}

static uint64_t context_of(const struct pt_setup *setup, uint64_t address, bool in_guest)
{
	if (pt_setup_is_kernel(setup, address, in_guest))
		return in_guest ? PERF_CONTEXT_GUEST_KERNEL : PERF_CONTEXT_KERNEL;
	return in_guest ? PERF_CONTEXT_GUEST_USER : PERF_CONTEXT_USER;
}

/* The depth counts the markers between the kernel's part and the user's, too. */
static void put_chain(const struct pt_setup *setup, const struct traced_sample *sample,
		      const struct thread_history *history, struct text *out)
{
	bool in_guest = cpumode_is_guest(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	size_t at = out->len, calls = history->calls.len;
	uint64_t count = 0, context = 0, limit = setup->wanted.chain_depth + UINT64_C(1);
	put_u64(out, 0);
	for (size_t level = 0; level <= calls; level++) {
		uint64_t address =
			level ? history->calls.items[calls - level].return_address : sample->address;
		bool changes = context != context_of(setup, address, in_guest);
		if (count + changes + 1 > limit)
			break;
		if (changes)
			put_u64(out, context = context_of(setup, address, in_guest));
		put_u64(out, address);
		count += changes + 1U;
	}
	patch_count(out, at, count);
}

static uint64_t put_history(const struct thread_history *history, struct text *out)
{
	for (size_t age = 0; age < history->branches.len; age++) {
		const struct passage *branch = thread_history_branch(history, age);
		branch_put(out, &(struct branch){ branch->from, branch->to,
						  .is_in_transaction = branch->flags & FLOW_IN_TRANSACTION,
						  .is_abort = branch->flags & FLOW_ABORT });
	}
	return history->branches.len;
}

static void put_branches(const struct event_attr *attr, const struct pebs_record *pebs,
			 const struct thread_history *history, struct text *out)
{
	size_t at = out->len;
	put_u64(out, 0);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		put_u64(out, 0);
	uint64_t count =
		pebs && pebs_has_branches(pebs) ? pebs_put_branches(pebs, out) : put_history(history, out);
	patch_count(out, at, count);
	if (attr->branch_sample_type & BRANCH_COUNTERS)
		text_add_repeated(out, 0, count * sizeof(uint64_t));
}

/* No counter was read. */
static void put_empty_read(uint64_t format, struct text *out)
{
	uint64_t words = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (!(format & PERF_FORMAT_GROUP))
		words = format;
	text_add_repeated(out, 0, sizeof(uint64_t) * (1 + (size_t)__builtin_popcountll(words)));
}

struct record sample_record_make(struct sampling *sampling, const struct traced_sample *sample,
				 const struct sample_extras *extras, const struct thread_history *history)
{
	const struct sample_extras none = { 0 };
	const struct event *event = sample->event;
	struct text *out = &sampling->record;
	uint64_t type = event->attr.sample_type;
	extras = extras ? extras : &none;
	uint64_t id = extras->id || !event->ids.len ? extras->id : event->ids.items[0];
	struct sample_head head = { .ip = sample->address,
				    .time = sample->time,
				    .addr = extras->pebs ? pebs_data_address(extras->pebs) : sample->target,
				    .id = id,
				    .stream_id = id,
				    .period = sample->period,
				    .pid = sample->pid,
				    .tid = sample->tid,
				    .cpu = sample->cpu };
	out->len = 0;
	record_begin(out, PERF_RECORD_SAMPLE, sample->misc);
	sample_encode_head(out, type, &head);
	if (type & PERF_SAMPLE_READ)
		put_empty_read(event->attr.read_format, out);
	if (type & PERF_SAMPLE_CALLCHAIN)
		put_chain(sampling->setup, sample, history, out);
	if (type & PERF_SAMPLE_RAW) {
		size_t size = cursor_left(&extras->payload);
		put_u32(out, (uint32_t)MAX(size, sizeof(uint32_t)));
		text_add(out, size ? extras->payload.pos : (const uint8_t[4]){ 0 },
			 MAX(size, sizeof(uint32_t)));
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(&event->attr, extras->pebs, history, out);
	if (extras->pebs)
		pebs_put_tail(extras->pebs, sampling->setup->header, &event->attr, out);
	return record_end(out, 0) ? record_at((const uint8_t *)out->data, out->swap) : (struct record){ 0 };
}
