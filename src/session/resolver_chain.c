/* Adds what the user registers or the branches say to a sample's recorded chain. */
#include "perfdata/branch.h"
#include "session/resolver.h"
#include "session/stack_ends.h"

static const struct frame *frame_of(const struct resolver *resolver, const struct chain_link *link)
{
	return catalog_frame(resolver->machine->catalog, link->frame);
}

static bool is_in_user_space(const struct resolver *resolver, const struct chain_link *link)
{
	return catalog_module(resolver->machine->catalog, frame_of(resolver, link)->module)->key.cpumode ==
	       PERF_RECORD_MISC_USER;
}

/* The first link in user space of the chain that starts at `first`, or else the end. */
static size_t user_leaf(const struct resolver *resolver, const struct chain *links, size_t first)
{
	size_t leaf = first;
	while (leaf < links->len && !is_in_user_space(resolver, &links->items[leaf]))
		leaf++;
	return leaf;
}

static void insert_linked_caller(struct resolver *resolver, const struct unwind_request *request,
				 size_t first, struct chain *links)
{
	size_t leaf = user_leaf(resolver, links, first);
	uint64_t caller = leaf < links->len ? unwinder_linked_caller(resolver->unwinder, request->sample,
								     links->items[leaf].frame)
					    : 0;
	struct machine *machine = resolver->machine;
	struct site site = machine_site(machine, request->process, PERF_RECORD_MISC_USER, caller);
	const struct frame *next = leaf + 1 < links->len ? frame_of(resolver, &links->items[leaf + 1]) : NULL;
	if (!caller || (next && next->module == site.module->id && next->offset == site.offset))
		return;
	uint32_t frame = machine_frame(machine, request->process, PERF_RECORD_MISC_USER, caller - 1, false);
	struct chain_link link = { caller - 1, frame, .is_inside_call = true };
	if (!vec_push(links, link)) {
		machine->catalog->failed = true;
		return;
	}
	memmove(links->items + leaf + 2, links->items + leaf + 1, (links->len - leaf - 2) * sizeof(link));
	links->items[leaf + 1] = link;
	links->len = first + MIN(links->len - first, request->max_frames);
}

/* The processor has kept the calls that have not returned. They replace what frame pointers gave. */
static void use_recorded_calls(struct resolver *resolver, struct process *process, struct cursor branches,
			       size_t first, struct chain *links)
{
	struct machine *machine = resolver->machine;
	size_t leaf = user_leaf(resolver, links, first);
	if (leaf == links->len)
		return;
	links->len = leaf + 1;
	for (struct branch call;
	     links->len - first < resolver->options.max_frames && branch_next(&branches, &call);) {
		uint32_t frame = machine_frame(machine, process, PERF_RECORD_MISC_USER, call.from, false);
		machine->catalog->failed |= !vec_push(links, (struct chain_link){ call.from, frame });
	}
}

__attribute__((noinline)) bool resolver_complete_chain(struct resolver *resolver,
						       const struct event_attr *attr, struct process *process,
						       const struct sample_head *head, struct sample *sample,
						       struct chain *links)
{
	struct sample_tail tail;
	if (!sample_decode_tail(attr, head->rest, &tail))
		return false;
	size_t first = sample->first_link;
	struct unwind_request request = {
		process, &tail, .max_frames = resolver->options.max_frames,
		.joins_for = resolver->options.cut_stacks == CUT_STACKS_JOIN ? head->tid : 0, .attr = attr
	};
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		use_recorded_calls(resolver, process, tail.branches, first, links);
	else if (!(attr->sample_type & PERF_SAMPLE_REGS_USER))
		return true;
	else if (!(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER))
		insert_linked_caller(resolver, &request, first, links);
	else if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		sample_set_stack_end(sample, unwinder_unwind(resolver->unwinder, &request, links));
	return true;
}
