#include "record/attrs.h"

#include "kernel/host.h"
#include "perfdata/header.h"
#include "unwind/arch.h"
#include "unwind/unwinder.h"

#define LBR_CALLS                                                                                            \
	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_NO_CYCLES |            \
	 PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_HW_INDEX)

static uint64_t when(bool is_wanted, uint64_t bits)
{
	return is_wanted ? bits : 0;
}

static void set_bits(uint64_t *word, uint64_t bits, bool value)
{
	*word = (*word & ~bits) | when(value, bits);
}

static bool granted(enum choice wish, bool otherwise)
{
	return wish == CHOICE_OPEN ? otherwise : wish == CHOICE_YES;
}

static void choose_levels(struct event_spec *spec, const struct record_options *options)
{
	if (!options->only_user && !options->only_kernel)
		return;
	set_bits(&spec->attr.flags, ATTR_EXCLUDE_KERNEL, options->only_user);
	set_bits(&spec->attr.flags, ATTR_EXCLUDE_USER, options->only_kernel);
	spec->states_levels = true;
}

/* A group's members are always enabled, and count while their leader does. */
static void choose_life(struct event_spec *spec, const struct record_options *options)
{
	const struct target_options *target = &options->target;
	enum target_kind kind = record_target_kind(options);
	bool inherits = kind != TARGET_CPUS && !target->no_inherit && !options->per_thread &&
			(!target->tids.len || options->inherits);
	spec->attr.flags |=
		when(spec->terms.given & TERM_INHERIT ? spec->terms.inherit : inherits, ATTR_INHERIT) |
		when(!spec->is_member, ATTR_DISABLED) |
		when(!spec->is_member && kind == TARGET_COMMAND && !spec->is_uncore &&
			     !options->schedule.waits,
		     ATTR_ENABLE_ON_EXEC) |
		when(options->sideband.thread_counts, ATTR_INHERIT_STAT);
}

static void choose_rate(struct event_spec *spec, const struct record_options *options, uint64_t frequency)
{
	struct event_attr *attr = &spec->attr;
	bool is_given = options->period || options->frequency;
	unsigned rates = spec->terms.given & (TERM_PERIOD | TERM_FREQUENCY),
		 stated = rates & ~spec->terms.weak;
	unsigned term = stated || is_given ? stated : rates;
	bool by_frequency = term ? term & TERM_FREQUENCY : !options->period;
	/* A trace has no rate. With a frequency, the kernel would stop it at each tick to adjust one. */
	if (event_is_intel_pt(spec) && by_frequency) {
		attr->period = 1;
		return;
	}
	set_bits(&attr->flags, ATTR_FREQ, by_frequency);
	if (term)
		attr->period = by_frequency ? spec->terms.frequency : spec->terms.period;
	else
		attr->period = by_frequency ? frequency : options->period;
	if (options->takes_no_samples && !stated)
		attr->period = 0;
	/* One hit of a tracepoint may count many. With a longer period, the field would sample every hit. */
	bool varies = by_frequency || (attr->type == PERF_TYPE_TRACEPOINT && attr->period <= 1 && !stated);
	set_bits(&attr->sample_type, PERF_SAMPLE_PERIOD, granted(options->contents.period, varies));
}

static void choose_fields(struct event_spec *spec, const struct record_options *options, bool is_bare)
{
	const struct sample_contents *wanted = &options->contents;
	struct event_attr *attr = &spec->attr;
	bool is_raw = attr->type == PERF_TYPE_TRACEPOINT || (wanted->raw && !is_bare);
	bool by_cpu = record_target_kind(options) == TARGET_CPUS || options->target.cpus.len;
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | when(is_raw, PERF_SAMPLE_RAW) |
			     when(wanted->cpu || by_cpu || is_raw, PERF_SAMPLE_CPU) |
			     when(wanted->address, PERF_SAMPLE_ADDR) |
			     when(wanted->address || wanted->data_source, PERF_SAMPLE_DATA_SRC) |
			     when(wanted->physical_address, PERF_SAMPLE_PHYS_ADDR) |
			     when(wanted->data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE) |
			     when(wanted->code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE) |
			     when(wanted->weight, host_machine() == EM_X86_64 ? PERF_SAMPLE_WEIGHT_STRUCT
									      : PERF_SAMPLE_WEIGHT) |
			     when(wanted->transaction, PERF_SAMPLE_TRANSACTION) |
			     when(options->sideband.cgroups, PERF_SAMPLE_CGROUP) |
			     when(spec->reads_group, PERF_SAMPLE_READ);
	set_bits(&attr->sample_type, PERF_SAMPLE_TIME,
		 spec->terms.given & TERM_TIME ? spec->terms.time : granted(wanted->time, true) || is_raw);
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST |
			    when(wanted->running_time || options->sideband.thread_counts, READ_TIMES) |
			    when(spec->reads_group && (spec->members || spec->is_member), PERF_FORMAT_GROUP);
	if (!attr_is_dummy(attr) && !event_is_intel_pt(spec)) {
		attr->sample_regs_intr = wanted->interrupt_registers;
		attr->sample_regs_user = wanted->user_registers;
	}
}

static struct wick_error *choose_branches(struct event_spec *spec, uint64_t otherwise)
{
	const char *term = spec->terms.branches;
	spec->attr.branch_sample_type = term || attr_is_dummy(&spec->attr) ? 0 : otherwise;
	return term && strcmp(term, "no") != 0 ? branches_parse(&spec->attr.branch_sample_type, term) : NULL;
}

static struct wick_error *apply_chain_terms(struct call_graph *call_graph, const struct event_terms *terms)
{
	if (terms->call_graph)
		TRY(call_graph_parse(call_graph, terms->call_graph));
	if (terms->given & TERM_MAX_STACK && call_graph->method == CALL_GRAPH_LIVE)
		return error_new(
			"max-stack limits the kernel's chains, so it does not go with live; add call-graph=fp");
	if (!terms->call_graph && terms->given & TERM_MAX_STACK && call_graph->method != CALL_GRAPH_FP)
		*call_graph = (struct call_graph){ CALL_GRAPH_FP };
	if (!(terms->given & TERM_STACK_SIZE))
		return NULL;
	if (!call_graph_copies_stack(call_graph) || !terms->stack_size || terms->stack_size > MAX_STACK_COPY)
		return error_new("stack-size is for the call graphs dwarf and live, and from 1 to %d",
				 MAX_STACK_COPY);
	call_graph->size = ALIGN_UP(terms->stack_size, 8);
	return NULL;
}

static struct wick_error *ask_for_stack(struct event_attr *attr, enum call_graph_method method)
{
	const struct arch *arch = arch_of(host_machine());
	if (!arch)
		return error_new("stacks cannot be unwound on this architecture; use --call-graph fp");
	attr->sample_type |= PERF_SAMPLE_STACK_USER;
	attr->flags |= when(method == CALL_GRAPH_DWARF, ATTR_EXCLUDE_CALLCHAIN_USER);
	/* Registers that are not stored cost next to nothing. */
	attr->sample_regs_user |= method == CALL_GRAPH_DWARF && attr->sample_regs_user
					  ? BIT(arch->sampled_pc) | BIT(arch->stack_pointer)
					  : arch->sample_mask;
	return NULL;
}

static struct wick_error *ask_for_branch_calls(struct event_attr *attr)
{
	if (attr->branch_sample_type)
		return error_new(
			"the processor's branch records serve either --call-graph lbr, or -b and -j");
	if (attr->flags & ATTR_EXCLUDE_USER)
		return error_new("--call-graph lbr follows only user space, which is left out");
	attr->branch_sample_type = when(!attr_is_dummy(attr), LBR_CALLS);
	return NULL;
}

static void ask_for_frames(struct event_attr *attr, const struct call_graph *call_graph)
{
	const struct arch *arch = arch_of(host_machine());
	attr->sample_max_stack = (uint16_t)call_graph->size;
	if (attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER)
		return;
	attr->flags |= when(call_graph->defers, ATTR_DEFER_CALLCHAIN);
	/* Without it, readers cannot find the caller of a leaf function. On arm64, DWARF numbers it as the
	 * kernel does. */
	if (arch && arch->link_register != NO_REGISTER)
		attr->sample_regs_user |= BIT(arch->link_register);
}

static struct wick_error *choose_chains(struct event_spec *spec, struct call_graph *call_graph,
					const struct sample_contents *wanted)
{
	struct event_attr *attr = &spec->attr;
	TRY(apply_chain_terms(call_graph, &spec->terms));
	if (call_graph->method == CALL_GRAPH_NONE)
		return NULL;
	if (wanted->only_kernel_chain && call_graph->method != CALL_GRAPH_FP)
		return error_new(
			"--kernel-callchains leaves out user space, whose method is then of no use; give -g");
	/* Without the first of these, the kernel refuses an ordinary user. */
	bool lacks_kernel = attr->flags & ATTR_EXCLUDE_KERNEL && !wanted->only_kernel_chain;
	attr->flags |= when(lacks_kernel || wanted->only_user_chain, ATTR_EXCLUDE_CALLCHAIN_KERNEL) |
		       when(wanted->only_kernel_chain, ATTR_EXCLUDE_CALLCHAIN_USER);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (call_graph->method == CALL_GRAPH_FP)
		ask_for_frames(attr, call_graph);
	else
		TRY(call_graph->method == CALL_GRAPH_LBR ? ask_for_branch_calls(attr)
							 : ask_for_stack(attr, call_graph->method));
	if (spec->terms.given & TERM_MAX_STACK)
		attr->sample_max_stack = (uint16_t)spec->terms.max_stack;
	return NULL;
}

/* Readers know a chain that was cut by its length, and take the usual limit where the attr has none. */
static void state_frame_limit(struct event_attr *attr, const struct kernel *kernel)
{
	if (!follows_frame_pointers(attr) || attr->sample_max_stack)
		return;
	int64_t limit = host_setting(kernel, "perf_event_max_stack", USUAL_FRAME_LIMIT);
	if (limit != USUAL_FRAME_LIMIT && limit <= UINT16_MAX)
		attr->sample_max_stack = (uint16_t)limit;
}

static void ask_for_sideband(struct event_attr *attr, const struct record_options *options)
{
	const struct sideband_options *wanted = &options->sideband;
	attr->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK | ATTR_KSYMBOL |
		       when(!wanted->omits_bpf, ATTR_BPF_EVENT) |
		       when(!wanted->omits_build_ids, ATTR_BUILD_ID) |
		       when(granted(wanted->data_mappings, options->contents.address), ATTR_MMAP_DATA) |
		       when(wanted->switches == CHOICE_YES, ATTR_CONTEXT_SWITCH) |
		       when(wanted->namespaces, ATTR_NAMESPACES) | when(wanted->cgroups, ATTR_CGROUP);
}

struct wick_error *attr_choose(struct event_spec *spec, struct role *role,
			       const struct record_options *options, uint64_t frequency)
{
	struct event_attr *attr = &spec->attr;
	choose_levels(spec, options);
	choose_life(spec, options);
	choose_rate(spec, options, frequency);
	bool is_bare = role->is_implied || event_is_intel_pt(spec);
	choose_fields(spec, options, is_bare);
	TRY(choose_branches(spec, is_bare ? 0 : options->contents.branches));
	if (!is_bare) {
		role->call_graph = options->call_graph;
		TRY(choose_chains(spec, &role->call_graph, &options->contents));
		state_frame_limit(attr, options->kernel);
	}
	attr->sample_type |= when(attr->branch_sample_type, PERF_SAMPLE_BRANCH_STACK) |
			     when(attr->sample_regs_user, PERF_SAMPLE_REGS_USER) |
			     when(attr->sample_regs_intr, PERF_SAMPLE_REGS_INTR);
	attr->flags |= ATTR_SAMPLE_ID_ALL | when(options->clock.is_made, ATTR_USE_CLOCKID) |
		       when(!role->tracks && event_overwrites(spec, options), ATTR_WRITE_BACKWARD);
	attr->clockid = options->clock.id;
	if (role->tracks)
		ask_for_sideband(attr, options);
	return NULL;
}

void attr_follow(struct event_spec *member, const struct event_spec *leader)
{
	struct event_attr *attr = &member->attr;
	if (!(member->terms.given & ~member->terms.weak & (TERM_PERIOD | TERM_FREQUENCY))) {
		attr->flags &= ~ATTR_FREQ;
		attr->period = 0;
	}
	/* Readers make the members' samples out of the leader's, so they must have the same fields. */
	attr->sample_type = leader->attr.sample_type;
	attr->sample_regs_user = leader->attr.sample_regs_user;
	attr->branch_sample_type = leader->attr.branch_sample_type;
	const uint64_t shared = ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_WRITE_BACKWARD;
	attr->flags = (attr->flags & ~shared) | (leader->attr.flags & shared) |
		      (leader->attr.flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL);
}
