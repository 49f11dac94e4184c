#include "session/aggregate.h"

enum {
	SUMS_IN_A_BATCH = 4096
};

void aggregate_release(struct aggregate *aggregate)
{
	vec_each(summary, &aggregate->summaries) {
		free(summary->name);
		header_release(&summary->header);
		vec_release(&summary->sums);
		vec_release(&summary->totals.by_event);
	}
	vec_release(&aggregate->summaries);
	vec_release(&aggregate->stacks);
	vec_release(&aggregate->frames);
	embedded_release(&aggregate->names);
	catalog_free(aggregate->catalog);
	free(aggregate->name);
	*aggregate = (struct aggregate){ 0 };
}

void aggregate_reader_release(struct aggregate_reader *reader)
{
	vec_release(&reader->batch.samples);
	vec_release(&reader->batch.links);
	vec_release(&reader->batch.counts);
}

static bool add_chain(struct aggregate_reader *reader, const struct summed_stack *stack,
		      struct sample *sample)
{
	struct chain *links = &reader->batch.links;
	uint32_t depth = MIN(stack->depth, reader->options->max_frames);
	if (!vec_reserve(links, links->len + depth + 1))
		return false;
	if (sample->event->waiting && reader->options->marks_waits) {
		enum marker marker = marker_of_wait(sample->event);
		uint32_t frame =
			catalog_add_frame(reader->catalog, marker_module(reader->catalog, marker), 0, false);
		links->items[links->len++] = (struct chain_link){ .frame = frame };
	}
	for (uint32_t i = 0; i < depth; i++)
		links->items[links->len++] =
			(struct chain_link){ .frame = reader->aggregate->frames.items[stack->first + i] };
	sample->depth = (uint32_t)links->len - sample->first_link;
	return true;
}

static bool add_sum(struct aggregate_reader *reader, const struct stack_sum *sum)
{
	const struct summed_stack *stack = &reader->aggregate->stacks.items[sum->stack];
	const struct event *event = reader->summary->header.events.items[sum->event];
	const struct frame *frame = catalog_frame(reader->catalog, stack->frame);
	const struct module *module = catalog_module(reader->catalog, frame->module);
	struct batch *batch = &reader->batch;
	struct sample sample = { .period = sum->weight.period,
				 .address = module_shown_offset(module, frame->offset),
				 .event = event,
				 .layout = event,
				 .task = stack->task,
				 .frame = stack->frame,
				 .first_link = (uint32_t)batch->links.len,
				 .cpu = -1,
				 .misc = module->key.cpumode,
				 .has_chain = reader->options->chains && event_has_chains(event) };
	struct frame_counts *by_frame = reader->options->frame_counts;
	struct event_totals *by_event = &reader->summary->totals.by_event;
	if ((sample.has_chain && !add_chain(reader, stack, &sample)) || !vec_cover(by_frame, sample.frame) ||
	    !vec_cover(by_event, sum->event))
		return false;
	by_frame->items[sample.frame] += sum->weight.count;
	by_event->items[sum->event].samples += sum->weight.count;
	return vec_push(&batch->samples, sample) && vec_push(&batch->counts, sum->weight.count);
}

struct batch *aggregate_reader_next(struct aggregate_reader *reader)
{
	struct batch *batch = &reader->batch;
	batch->samples.len = batch->links.len = batch->counts.len = 0;
	size_t end = MIN(reader->next + SUMS_IN_A_BATCH, reader->summary->sums.len);
	for (; reader->next < end && !reader->failed; reader->next++)
		reader->failed = !add_sum(reader, &reader->summary->sums.items[reader->next]);
	reader->failed |= reader->catalog->failed;
	batch->frame_count = reader->catalog->frames.count;
	return batch->samples.len && !reader->failed ? batch : NULL;
}
