#include "pt/decoder.h"

#include <inttypes.h>

#include "base/spill.h"
#include "model/guests.h"
#include "pt/channels.h"

/* Fewer samples than this make no profile. */
enum {
	FEW_SAMPLES = 20
};

struct pt_decoder {
	struct pt_setup setup;
	struct address_filters filters;
	struct spill copies;
	struct channels channels;
	struct timeline timeline;
	struct decoding decoding;
	struct workshop workshop;
	struct sampling sampling;
	const struct number_list *cpus;
	uint64_t instructions; /* in the channels that have been released, if their runs were wanted */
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
	decoder->copies.folder = options->spill_folder;
	decoder->sampling.record.swap = header->swap;
	return synth_events_add(&decoder->sampling.events, &decoder->setup, header);
}

/* All that is of no use for telling how it went. */
static void release_means(struct pt_decoder *decoder)
{
	pool_free(MOVE(decoder->workshop.pool));
	vec_each(channel, &decoder->channels.all) {
		decoder->failed |= (*channel)->sampler.feed.failed;
		decoder->instructions += (*channel)->sampler.instructions;
	}
	decoder->failed |= decoder->decoding.blocks && block_cache_failed(decoder->decoding.blocks);
	channels_release(&decoder->channels);
	workshop_release(&decoder->workshop);
	block_cache_free(MOVE(decoder->decoding.blocks));
	spill_release(&decoder->copies);
}

void pt_decoder_free(struct pt_decoder *decoder)
{
	if (!decoder)
		return;
	release_means(decoder);
	timeline_release(&decoder->timeline);
	address_filters_release(&decoder->filters);
	histories_release(&decoder->sampling.histories);
	fault_tally_release(&decoder->sampling.faults);
	text_release(&decoder->sampling.record);
	free(decoder);
}

void pt_decoder_add_piece(struct pt_decoder *decoder, const struct aux_piece *piece, struct cursor bytes,
			  bool is_mapped)
{
	struct channel *channel = channels_add(&decoder->channels, piece);
	const void *kept =
		is_mapped ? bytes.pos : spill_keep(&decoder->copies, bytes.pos, cursor_left(&bytes));
	decoder->workshop.pages_out = !decoder->copies.uses_memory;
	decoder->failed |=
		!kept || !channel ||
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
		return channels_find(&decoder->channels, place.cpu, place.tid);
	if (decoder->channels.all.len == 1 && own->cpu < 0)
		return decoder->channels.all.items[0];
	return channels_find(&decoder->channels, decoder->setup.info.is_per_cpu ? own->cpu : -1, own->tid);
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

static bool is_wanted(const struct pt_decoder *decoder, int32_t cpu)
{
	return !decoder->cpus->len || cpu < 0 || number_list_has(decoder->cpus, cpu);
}

static void start_channel(struct pt_decoder *decoder, struct channel *channel)
{
	const struct pt_setup *setup = &decoder->setup;
	struct stream *stream = &channel->stream;
	stream_join(stream, setup->info.is_snapshot);
	/* The tracepoint only announces a switch, so in the kernel only the code before tells the thread. */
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
	channels_schedule(&decoder->channels, channel);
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
	TRY_ALLOC(workshop->pool = pool_new());
	vec_each(channel, &decoder->channels.all)
		start_channel(decoder, *channel);
	timeline_seal(&decoder->timeline);
	TRY_ALLOC(!decoder->failed && !decoder->timeline.failed);
	return NULL;
}

/* Without times, a thread's trace is decoded when all its code is known, and before its id is used again. */
static void run_ended_thread(struct pt_decoder *decoder, const struct record *record)
{
	struct task_record task;
	struct channel *channel = record->type == PERF_RECORD_EXIT && task_decode(record, &task)
					  ? channels_find(&decoder->channels, -1, task.tid)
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
		channels_run_until(&decoder->channels,
				   pt_setup_ticks(&decoder->setup, record_time(event, record)));
	if (record->type == PERF_RECORD_AUX_OUTPUT_HW_ID)
		note_counter(decoder, event, record);
	else if (record->type == PERF_RECORD_AUX)
		note_loss(decoder, event, record);
}

void pt_decoder_finish(struct pt_decoder *decoder)
{
	if (decoder->setup.is_timeless)
		vec_each(channel, &decoder->channels.all)
			if (is_wanted(decoder, (*channel)->stream.cpu))
				sampler_run(&(*channel)->sampler, UINT64_MAX);
	channels_run_until(&decoder->channels, UINT64_MAX);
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

void pt_decoder_tell(struct pt_decoder *decoder, const char *name, const struct notifier *notifier,
		     struct diagnosis *diagnosis)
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
	fault_tally_examine(&decoder->sampling.faults, name, diagnosis);
}
