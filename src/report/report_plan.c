#include "report/report_plan.h"

#include <inttypes.h>

void report_plan_release(struct report_plan *plan)
{
	text_release(&plan->sort);
	trace_keys_release(&plan->trace_keys);
	vec_release(&plan->sections);
}

/* As in perf, not in a pipe, nor where the branches only serve to complete call chains. */
static bool is_about_branches(const struct session *session)
{
	vec_each(event, &session->header->events)
		if ((*event)->is_synthesized && (*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			return true; /* --itrace=l has asked for them */
	vec_each(recording, &session->recordings)
		if (recording->header->is_pipe || !recording->header->features[FEATURE_BRANCH_STACK].bytes)
			return false;
	uint64_t fields = header_sample_types(session->header);
	return fields & PERF_SAMPLE_BRANCH_STACK && !(fields & PERF_SAMPLE_STACK_USER);
}

static struct wick_error *choose_mode(struct report_plan *plan)
{
	const struct report_options *options = plan->options;
	const struct session *session = plan->session;
	uint64_t fields = header_sample_types(session->header);
	if (options->memory && options->branches == CHOICE_YES)
		return error_new("-b and --mem-mode count different things; choose one");
	if (options->memory && !(fields & PERF_SAMPLE_DATA_SRC))
		return error_new("%s does not describe memory accesses; record with -d", session->name);
	if (options->branches == CHOICE_YES && !(fields & PERF_SAMPLE_BRANCH_STACK))
		return error_new("%s has no branch stacks; record with -b or -j", session->name);
	if (options->memory)
		plan->mode = MODE_MEMORY;
	else if (options->branches ? options->branches == CHOICE_YES : is_about_branches(session))
		plan->mode = MODE_BRANCHES;
	return NULL;
}

static struct wick_error *refuse_without_chains(const struct session *session)
{
	return error_new("%s has no call chains; record with -g or --call-graph", session->name);
}

static struct wick_error *choose_chains(struct report_plan *plan)
{
	const struct report_options *options = plan->options;
	bool has_chains = header_has_chains(plan->session->header);
	bool are_wanted = options->chains.is_given && options->chains.style != CHAIN_NONE;
	if (are_wanted && !has_chains)
		return refuse_without_chains(plan->session);
	if (are_wanted && plan->mode == MODE_BRANCHES)
		return error_new("branches have no call chains; add --no-branch-stack to see the samples'");
	plan->chains = options->chains;
	if (!has_chains || plan->mode == MODE_BRANCHES)
		plan->chains.style = CHAIN_NONE;
	plan->children = options->children && has_chains && plan->mode == MODE_SAMPLES;
	plan->callers_first =
		options->chains.order ? options->chains.order == ORDER_CALLER : options->children;
	return NULL;
}

/* A trace that leads a group only carries its members' samples, and counts as an event by itself. */
static struct event_group sampled_group_of(struct group_walk *groups, const struct event *event)
{
	const struct header *header = groups->header;
	struct event_group group = group_walk_to(groups, event);
	for (uint32_t member = 1; member < group.count; member++)
		if (header->events.items[group.first + member]->attr.flags & ATTR_AUX_OUTPUT)
			return event->index == group.first
				       ? (struct event_group){ "", group.first, 1 }
				       : (struct event_group){ group.name, group.first + 1, group.count - 1 };
	return group;
}

static bool has_groups(const struct header *header)
{
	struct group_walk groups = group_walk_over(header);
	vec_each(event, &header->events)
		if (sampled_group_of(&groups, *event).count > 1)
			return true;
	return false;
}

static struct section_events section_of(const struct report_plan *plan, struct group_walk *groups,
					const struct event *event, bool is_forced)
{
	const struct header *header = plan->session->header;
	struct event_group group = is_forced ? (struct event_group){ "", 0, (uint32_t)header->events.len }
					     : sampled_group_of(groups, event);
	/* That leader is there only because some processors cannot sample loads without it. */
	if (strstr(header->events.items[group.first]->name, "mem-loads-aux"))
		group = (struct event_group){ "", event->index, 1 };
	if (plan->options->groups == CHOICE_NO)
		return (struct section_events){ group, event->index, 1 };
	return (struct section_events){ group, group.first, group.count, is_forced };
}

static bool find_sections(struct report_plan *plan)
{
	bool is_forced = plan->options->groups && !has_groups(plan->session->header);
	plan->sections.len = 0;
	struct group_walk groups = group_walk_over(plan->session->header);
	vec_each(event, &plan->session->header->events)
		if (!vec_push(&plan->sections, section_of(plan, &groups, *event, is_forced)))
			return false;
	return true;
}

static struct wick_error *check_group_index(struct report_plan *plan)
{
	uint64_t index = plan->options->group_sort_index;
	TRY_ALLOC(find_sections(plan));
	vec_each(section, &plan->sections)
		if (index < section->count)
			return NULL;
	return error_new("--group-sort-idx %" PRIu64 " needs a group of more events than that; --group makes "
			 "one of all",
			 index);
}

struct wick_error *report_plan_make(struct report_plan *plan)
{
	TRY(choose_mode(plan));
	TRY(choose_chains(plan));
	TRY(report_plan_choose_columns(plan));
	if (column_list_has(&plan->keys, COLUMN_PARENT) && !header_has_chains(plan->session->header))
		return refuse_without_chains(plan->session);
	if (plan->session->options->wall &&
	    (column_list_has(&plan->shown, COLUMN_USER) || column_list_has(&plan->shown, COLUMN_KERNEL)))
		return error_new(
			"waiting is neither the user's nor the system's CPU time, so --wall has no such columns");
	if (plan->options->hierarchy && !plan->level_count)
		return error_new("a hierarchy needs a key");
	return check_group_index(plan);
}

static bool has_tracepoints(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

static void want(struct traits *traits, enum column column)
{
	if (column_trait(column).read)
		traits_want(traits, column, column_trait(column));
}

struct wick_error *report_plan_start_traits(const struct report_plan *plan, struct traits *traits)
{
	*traits = (struct traits){ plan->session, &plan->options->traits, plan->mode, plan->callers_first,
				   &plan->trace_keys };
	for (size_t i = 0; i < plan->shown.len; i++) {
		enum row_sum sum = column_spec(plan->shown.items[i])->sum;
		want(traits, plan->shown.items[i]);
		if (sum == SUM_LATENCY || sum == SUM_CHILDREN_LATENCY)
			want(traits, COLUMN_PARALLELISM);
		if (sum >= SUM_WEIGHT)
			want(traits, COLUMN_WEIGHT + (sum - SUM_WEIGHT));
	}
	if (plan->options->traits.parallelism.len)
		want(traits, COLUMN_PARALLELISM);
	traits->implies_latency = plan->may_drop_latency && !plan->options->traits.parallelism.len;
	unsigned parts = column_list_parts(&plan->keys);
	traits->needs.names = parts & (READS_NAMES | READS_LINES);
	traits->needs.lines = parts & READS_LINES;
	if (parts & READS_TRACE && has_tracepoints(plan->session->header))
		TRY(trace_printer_start(&traits->printer, plan->session));
	return traits_start(traits);
}

bool report_plan_settle(struct report_plan *plan, const struct traits *traits)
{
	/* Where one thread ran at a time, latency says nothing that the overhead does not. */
	if (plan->may_drop_latency && traits->serial_samples * 100 >= traits->samples * 99) {
		column_list_remove(&plan->shown, COLUMN_LATENCY);
		column_list_remove(&plan->shown, COLUMN_CHILDREN_LATENCY);
	}
	if (!find_sections(plan))
		return false;
	vec_each(section, &plan->sections)
		plan->has_groups |= section->count > 1;
	return true;
}
