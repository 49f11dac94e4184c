#include "pt/decoder.h"

#include <inttypes.h>

#include "model/guests.h"
#include "pt/sampler.h"

/* Fewer samples than this make no profile. */
enum {
	FEW_SAMPLES = 20
};

/* A CPU's or thread's stream, and what makes samples of it. */
struct channel {
	struct stream stream;
	struct sampler sampler;
};

struct pt_decoder {
	struct pt_setup setup;
	struct address_filters filters;
	struct arena copies;
	struct idmap channel_by_key;
	VEC(struct channel *) channels;
	struct timeline timeline;
	struct decoding decoding;
	struct workshop workshop;
	struct sampling sampling;
	const struct number_list *cpus;
	VEC(struct channel *) due; /* those that have not ended; a heap, with the earliest first */
	uint64_t instructions;	   /* in the channels that have been released, if their runs were wanted */
	bool failed;
};

struct wick_error *pt_decoder_new(struct header *header, const struct record *info,
				  const struct itrace_options *options, struct pt_decoder **out)
{
	struct pt_info decoded;
	if (!pt_info_decode(info, &decoded))
		return error_new("the description of its trace is damaged");
	struct pt_decoder *decoder = *out = calloc(1, sizeof(*decoder));
	TRY_ALLOC(decoder);
	TRY(address_filters_parse(&decoder->filters, MOVE(decoded.filter)));
	TRY(pt_setup_make(&decoder->setup, header, &decoded, options));
	decoder->timeline.setup = decoder->sampling.setup = &decoder->setup;
	decoder->sampling.record.swap = header->swap;
	return synth_events_add(&decoder->sampling.events, &decoder->setup, header);
}

/* All that is of no use for telling how it went. */
static void release_means(struct pt_decoder *decoder)
{
	pool_free(MOVE(decoder->workshop.pool));
	vec_each(channel, &decoder->channels) {
		decoder->failed |= (*channel)->sampler.feed.failed;
		decoder->instructions += (*channel)->sampler.instructions;
		feed_release(&(*channel)->sampler.feed);
		stream_release(&(*channel)->stream);
		free((*channel)->sampler.pebs_owners);
		free(*channel);
	}
	decoder->failed |= decoder->decoding.blocks && block_cache_failed(decoder->decoding.blocks);
	vec_release(&decoder->channels);
	vec_release(&decoder->due);
	workshop_release(&decoder->workshop);
	block_cache_free(MOVE(decoder->decoding.blocks));
	arena_release(&decoder->copies);
}

void pt_decoder_free(struct pt_decoder *decoder)
{
	if (!decoder)
		return;
	release_means(decoder);
	idmap_release(&decoder->channel_by_key);
	timeline_release(&decoder->timeline);
	address_filters_release(&decoder->filters);
	histories_release(&decoder->sampling.histories);
	fault_tally_release(&decoder->sampling.faults);
	text_release(&decoder->sampling.record);
	free(decoder);
}

static uint64_t key_of(int32_t cpu, int32_t tid)
{
	return cpu < 0 ? BIT(32) | (uint32_t)tid : (uint32_t)cpu;
}

static struct channel *find_channel(const struct pt_decoder *decoder, int32_t cpu, int32_t tid)
{
	uint32_t found = idmap_get(&decoder->channel_by_key, key_of(cpu, tid));
	return found ? decoder->channels.items[found - 1] : NULL;
}

static struct channel *add_channel(struct pt_decoder *decoder, const struct aux_piece *piece)
{
	AUTO(heap_drop) struct channel *channel = calloc(1, sizeof(*channel));
	if (!channel || !vec_reserve(&decoder->channels, decoder->channels.len + 1) ||
	    !idmap_put(&decoder->channel_by_key, key_of(piece->cpu, piece->tid),
		       (uint32_t)decoder->channels.len + 1))
		return NULL;
	channel->stream = (struct stream){ piece->buffer, MAX(piece->cpu, -1), piece->tid };
	return decoder->channels.items[decoder->channels.len++] = MOVE(channel);
}

void pt_decoder_add_piece(struct pt_decoder *decoder, const struct aux_piece *piece, struct cursor bytes,
			  bool is_mapped)
{
	struct channel *channel = find_channel(decoder, piece->cpu, piece->tid);
	const void *kept =
		is_mapped ? bytes.pos : arena_copy(&decoder->copies, bytes.pos, cursor_left(&bytes));
	decoder->workshop.pages_out = is_mapped;
	decoder->failed |=
		!kept || !(channel || (channel = add_channel(decoder, piece))) ||
		!stream_add(&channel->stream, piece, cursor_over(kept, cursor_left(&bytes), false));
}

struct wick_error *pt_decoder_prepare(struct pt_decoder *decoder, const struct machine *machine)
{
	return timeline_start(&decoder->timeline, machine);
}

/* That of the buffer which a record was written for, or NULL. `own` is set to the record's trailer. */
static struct channel *channel_of(const struct pt_decoder *decoder, const struct event *event,
				  const struct record *record, struct sample_head *own)
{
	if (!sample_decode_trailer(event, record, own))
		return NULL;
	struct record_place place = machine_place_of(decoder->timeline.machine, record);
	if (place.buffer >= 0)
		return find_channel(decoder, place.cpu, place.tid);
	if (decoder->channels.len == 1 && own->cpu < 0)
		return decoder->channels.items[0];
	return find_channel(decoder, decoder->setup.info.is_per_cpu ? own->cpu : -1, own->tid);
}

void pt_decoder_foresee(struct pt_decoder *decoder, const struct event *event, const struct record *record)
{
	timeline_note(&decoder->timeline, event, record);
	struct sample_head own;
	struct channel *channel;
	uint64_t end;
	if (event && aux_flags_of(record, &end) & PERF_AUX_FLAG_TRUNCATED &&
	    (channel = channel_of(decoder, event, record, &own)))
		decoder->failed |= !stream_note_loss(&channel->stream, end);
}

struct module *pt_decoder_switching_kernel(const struct pt_decoder *decoder)
{
	const struct pt_setup *setup = &decoder->setup;
	const struct machine *host = decoder->timeline.machine;
	bool is_announced =
		setup->info.switches == SWITCHES_OF_CPUS || setup->info.switches == SWITCHES_FROM_TRACEPOINT;
	if (!is_announced || !setup->info.is_per_cpu || !setup->traces_kernel || setup->is_timeless ||
	    setup->quickness || !host->kernel_image)
		return NULL;
	return (struct module *)catalog_module(host->catalog, host->kernel_image);
}

static bool is_earlier(const struct channel *a, const struct channel *b)
{
	return a->sampler.ticks < b->sampler.ticks;
}

static void schedule(struct pt_decoder *decoder, struct channel *channel)
{
	struct channel **heap = decoder->due.items;
	size_t at = decoder->due.len++;
	for (; at && is_earlier(channel, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = channel;
}

static struct channel *take_earliest(struct pt_decoder *decoder)
{
	struct channel **heap = decoder->due.items, *earliest = heap[0], *moved = heap[--decoder->due.len];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < decoder->due.len; at = child) {
		child += child + 1 < decoder->due.len && !is_earlier(heap[child], heap[child + 1]);
		if (is_earlier(moved, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
	return earliest;
}

static bool is_wanted(const struct pt_decoder *decoder, int32_t cpu)
{
	return !decoder->cpus->len || cpu < 0 || number_list_has(decoder->cpus, cpu);
}

static void start_channel(struct pt_decoder *decoder, struct channel *channel)
{
	const struct pt_setup *setup = &decoder->setup;
	struct stream *stream = &channel->stream;
	stream_join(stream, setup->info.is_snapshot);
	/* The tracepoint only announces a switch, so in the kernel it takes the earlier code to tell the
	 * thread. */
	stream->uncut_from = setup->info.switches == SWITCHES_FROM_TRACEPOINT ? setup->kernel_start : 0;
	bool has_one_thread = stream->cpu < 0 || (setup->info.switches == SWITCHES_NONE && stream->tid != -1);
	struct viewpoint view = { has_one_thread ? -1 : stream->cpu };
	if (has_one_thread)
		view.actors =
			(struct actors){ timeline_pid_of(&decoder->timeline, stream->tid), stream->tid };
	timeline_expect_guest(&decoder->timeline, view.actors.pid);
	channel->sampler = (struct sampler){ &decoder->sampling,
					     { &decoder->workshop, stream, view },
					     pacer_for(setup) };
	if (!stream->size || !is_wanted(decoder, stream->cpu))
		return;
	channel->sampler.ticks = setup->is_timeless ? 0 : stream_cut(stream, 0).time;
	schedule(decoder, channel);
}

static void start_sampling(struct sampling *sampling, const struct trace_outlet *outlet)
{
	const struct itrace_options *wanted = &sampling->setup->wanted;
	sampling->outlet = *outlet;
	sampling->histories.keeps_calls = wanted->chain_depth || outlet->wants_call_depths;
	sampling->histories.branch_depth = wanted->branch_depth;
	sampling->branch_kinds = (wanted->only_calls ? FLOW_CALL | FLOW_ASYNCHRONOUS | FLOW_TRACE_END : 0) |
				 (wanted->only_returns ? FLOW_RETURN | FLOW_TRACE_BEGIN : 0);
	if (!sampling->branch_kinds && sampling->events.branches)
		sampling->branch_kinds = FLOW_BRANCH;
}

struct wick_error *pt_decoder_start(struct pt_decoder *decoder, const struct trace_outlet *outlet,
				    struct site switch_site, struct trace_scope scope)
{
	struct pt_setup *setup = &decoder->setup;
	struct workshop *workshop = &decoder->workshop;
	setup->wants_runs |= outlet->wants_call_depths;
	decoder->cpus = scope.cpus;
	decoder->decoding =
		(struct decoding){ setup, &decoder->timeline, &decoder->filters, NULL,
				   switch_site.module || setup->info.switches == SWITCHES_OF_CPUS };
	TRY(block_cache_new(decoder->timeline.machine->search, switch_site, &decoder->decoding.blocks));
	start_sampling(&decoder->sampling, outlet);
	workshop->decoding = &decoder->decoding;
	workshop->from = pt_setup_ticks(setup, scope.from);
	workshop->until = pt_setup_ticks(setup, scope.until);
	TRY_ALLOC((workshop->pool = pool_new()) && vec_reserve(&decoder->due, decoder->channels.len + 1));
	vec_each(channel, &decoder->channels)
		start_channel(decoder, *channel);
	timeline_seal(&decoder->timeline);
	TRY_ALLOC(!decoder->failed && !decoder->timeline.failed);
	return NULL;
}

/* A stream keeps its turn while it is no later than any other. */
static void run_until(struct pt_decoder *decoder, uint64_t ticks)
{
	while (decoder->due.len && decoder->due.items[0]->sampler.ticks < ticks &&
	       !*decoder->sampling.outlet.is_closed) {
		struct channel *channel = take_earliest(decoder);
		uint64_t others = decoder->due.len ? decoder->due.items[0]->sampler.ticks : ticks;
		if (sampler_run(&channel->sampler, others < ticks ? others + 1 : ticks))
			schedule(decoder, channel);
	}
}

/* Without times, a thread's trace is decoded when all its code is known, and before its id is used again. */
static void run_ended_thread(struct pt_decoder *decoder, const struct record *record)
{
	struct task_record task;
	struct channel *channel = record->type == PERF_RECORD_EXIT && task_decode(record, &task)
					  ? find_channel(decoder, -1, task.tid)
					  : NULL;
	if (channel)
		sampler_run(&channel->sampler, UINT64_MAX);
}

static void note_counter(struct pt_decoder *decoder, const struct event *event, const struct record *record)
{
	struct sample_head own;
	struct channel *channel = channel_of(decoder, event, record, &own);
	struct cursor body = record_body(record);
	uint64_t counter = cursor_u64(&body);
	if (!channel || counter >= PEBS_COUNTERS || !(event->attr.flags & ATTR_AUX_OUTPUT))
		return;
	struct pebs_owner **owners = &channel->sampler.pebs_owners;
	if (*owners || (*owners = calloc(PEBS_COUNTERS, sizeof(**owners))))
		(*owners)[counter] = (struct pebs_owner){ event, own.id };
	decoder->failed |= !*owners;
}

static void note_loss(struct pt_decoder *decoder, const struct event *event, const struct record *record)
{
	struct sample_head own;
	uint64_t end, flags = aux_flags_of(record, &end);
	decoder->sampling.faults.partial += !!(flags & PERF_AUX_FLAG_PARTIAL);
	if (flags & PERF_AUX_FLAG_TRUNCATED && sample_decode_trailer(event, record, &own) &&
	    is_wanted(decoder, own.cpu))
		sampling_note_fault(&decoder->sampling, FAULT_LOST, NULL,
				    (struct aux_error){ .cpu = own.cpu,
							.pid = own.pid,
							.tid = own.tid,
							.time = own.time,
							.vcpu = -1 });
}

void pt_decoder_advance(struct pt_decoder *decoder, const struct event *event, const struct record *record)
{
	if (!event)
		return;
	if (decoder->setup.is_timeless)
		run_ended_thread(decoder, record);
	else
		run_until(decoder, pt_setup_ticks(&decoder->setup, record_time(event, record)));
	if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		note_counter(decoder, event, record);
	else if (record->type == PERF_RECORD_AUX)
		note_loss(decoder, event, record);
}

void pt_decoder_finish(struct pt_decoder *decoder)
{
	if (decoder->setup.is_timeless)
		vec_each(channel, &decoder->channels)
			if (is_wanted(decoder, (*channel)->stream.cpu))
				sampler_run(&(*channel)->sampler, UINT64_MAX);
	run_until(decoder, UINT64_MAX);
	release_means(decoder);
}

struct wick_error *pt_decoder_damage(const struct pt_decoder *decoder, const char *name)
{
	const struct sampling *sampling = &decoder->sampling;
	TRY_ALLOC(!decoder->failed && !sampling->histories.failed && !sampling->faults.failed &&
		  !sampling->record.failed);
	return fault_tally_damage(&sampling->faults, name);
}

/* Says why there are not the samples that the user may have hoped for. */
static void tell_scarcity(const struct pt_decoder *decoder, const char *name, const struct notifier *notifier)
{
	const struct pt_setup *setup = &decoder->setup;
	const struct itrace_options *wanted = &setup->wanted;
	uint64_t periods = decoder->sampling.periods;
	if (!wanted->kinds)
		notify(notifier, "the letters of --itrace choose no samples; i and b are the usual ones");
	else if ((wanted->chain_depth || wanted->branch_depth) &&
		 !(wanted->kinds & ~(unsigned)(ITRACE_BRANCHES | ITRACE_ERRORS)))
		notify(notifier, "g and l of --itrace add nothing to branches; they go with i");
	else if (!setup->traces_branches && wanted->is_given && !setup->quickness &&
		 wanted->kinds & (ITRACE_INSTRUCTIONS | ITRACE_BRANCHES))
		notify(notifier, "%s was recorded with branch=0, so it has no instructions or branches",
		       name);
	else if (setup->period_ticks && !wanted->is_given && periods < FEW_SAMPLES &&
		 decoder->instructions > periods)
		notify(notifier,
		       "the %" PRIu64 " instructions in %s give %" PRIu64
		       " samples at one in 100 us; --itrace=i1ig takes each, with its callers",
		       decoder->instructions, name, periods);
}

void pt_decoder_tell(struct pt_decoder *decoder, const char *name, const struct notifier *notifier)
{
	const struct pt_setup *setup = &decoder->setup;
	if (setup->is_timeless && setup->info.is_per_cpu)
		notify(notifier,
		       "without times, the trace in %s does not tell apart the threads that shared a CPU",
		       name);
	if (setup->quickness > setup->wanted.quickness)
		notify(notifier,
		       "%s was recorded with notnt, so only the targets of indirect branches are known",
		       name);
	tell_scarcity(decoder, name, notifier);
	fault_tally_tell(&decoder->sampling.faults, name, notifier);
}
