#include "record/conflicts.h"

#include "perfdata/output_folder.h"

struct conflict {
	bool is_there;
	const char *reason;
};

static struct wick_error *first_of(const struct conflict *conflicts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (conflicts[i].is_there)
			return error_new("%s", conflicts[i].reason);
	return NULL;
}

struct wick_error *conflicts_in_options(const struct record_options *options)
{
	const struct sample_contents *contents = &options->contents;
	enum target_kind kind = record_target_kind(options);
	bool renames = options->switching.is_on || options->dates_output;
	const struct conflict conflicts[] = {
		{ options->frequency && options->period,
		  "-F and -c both set the rate of sampling; give one" },
		{ options->only_user && options->only_kernel,
		  "--all-user and --all-kernel exclude each other" },
		{ contents->only_user_chain && contents->only_kernel_chain,
		  "--user-callchains and --kernel-callchains each leave out what the other keeps; give neither to get both" },
		{ options->per_thread && (kind == TARGET_CPUS || options->target.cpus.len),
		  "--per-thread follows threads to any CPU, so it needs a command, -p or -t, and does not go with -a, -C, -G or -u" },
		{ options->per_thread && options->reading != READ_ALL,
		  "--threads shares out the CPUs' buffers, and with --per-thread there are none" },
		{ options->off_cpu && options->target.cpus.len,
		  "a thread may wake on any CPU, so --off-cpu does not go with -C" },
		{ options->user.is_made && kind == TARGET_TASKS,
		  "-p and -t name threads, so they do not go with -u" },
		{ options->lists_nothing && options->lists_all, "-B and --buildid-all exclude each other" },
		{ options->build_id_offsets && (options->lists_nothing || options->sideband.omits_build_ids),
		  "--buildid-offset needs the build IDs that -B and --no-buildid-mmap leave out" },
		{ renames && recording_file_is_fixed(options->output),
		  "--switch-output and --timestamp-filename rename the recording, so -o must name an ordinary file" },
		{ options->most_files && !options->switching.is_on,
		  "--switch-max-files needs --switch-output" },
		{ options->copies_kernel && recording_file_is_fixed(options->output),
		  "--kcore makes a folder, so -o must name a new one or an earlier recording" },
		{ options->copies_kernel && options->switching.is_on,
		  "--kcore copies the kernel once, so it does not go with --switch-output" },
	};
	return first_of(conflicts, ARRAY_LEN(conflicts));
}

static struct wick_error *conflicts_with_trace(const struct plan *plan, const struct record_options *options)
{
	if (!plan->trace.is_on && (options->snapshots.is_on || options->ring_sizes.trace))
		return error_new("%s is for a hardware trace, such as that of -e intel_pt//",
				 options->snapshots.is_on ? "-S" : "the second size of -m");
	if (!plan->trace.is_on)
		return NULL;
	const struct conflict conflicts[] = {
		{ options->clock.is_made,
		  "a trace is timed by the time-stamp counter, which only the default clock follows, so it does not go with -k" },
		{ plan->lacks_times && !options->per_thread,
		  "the trace of a CPU is shared out among its threads by time, so records without a time need --per-thread" },
		{ options->off_cpu,
		  "a trace has its own records of each switch, so it does not go with --off-cpu" },
		{ plan->overwrites,
		  "--overwrite is for samples, and does not go with a trace; -S keeps the newest part of one" },
		{ options->switching.is_on,
		  "a trace is decoded from its start, with all records since, so it does not go with --switch-output" },
		{ options->reading != READ_ALL,
		  "one thread empties the buffers of a trace, so it does not go with --threads" },
		{ options->user.is_made,
		  "-u leaves out other users' samples, which cannot be done with a trace" },
		{ options->build_id_offsets,
		  "a trace is full of addresses, so it does not go with --buildid-offset" },
		{ plan->events.items->reads_group && event_is_intel_pt(plan->events.items),
		  "a trace has no samples that could hold its group's counts, so it does not go with :S" },
	};
	return first_of(conflicts, ARRAY_LEN(conflicts));
}

struct wick_error *conflicts_in_plan(const struct plan *plan, const struct record_options *options)
{
	TRY(conflicts_with_trace(plan, options));
	bool stores_stacks = false, has_chains = false, inherits = false, reads = false;
	vec_each(role, &plan->roles) {
		stores_stacks |= role->call_graph.method == CALL_GRAPH_DWARF;
		has_chains |= role->call_graph.method != CALL_GRAPH_NONE;
	}
	vec_each(spec, &plan->events) {
		reads |= spec->reads_group;
		inherits |= !!(spec->attr.flags & ATTR_INHERIT);
		if (spec->attr.branch_sample_type && event_is_kernels_own(spec))
			return error_new("%s is not a hardware event, so it has no branch records",
					 spec->name);
		if (event_outputs_to_trace(spec) &&
		    spec->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_READ))
			return error_new(
				"a sample in a trace has no copy of the stack and no counts, so %s does not go with "
				"--call-graph dwarf or live, or :S; the term call-graph=no exempts one event",
				spec->name);
	}
	bool needs_order = plan->unwinds || plan->defers || plan->overwrites || options->build_id_offsets ||
			   options->user.is_made;
	const struct conflict conflicts[] = {
		{ stores_stacks && options->build_id_offsets,
		  "a stored copy of the stack is full of addresses, so it does not go with --buildid-offset; use --call-graph live" },
		{ !has_chains && (options->contents.only_user_chain || options->contents.only_kernel_chain),
		  "--user-callchains and --kernel-callchains choose a part of the call chain; ask for one with -g" },
		{ options->per_thread && (inherits || options->inherits),
		  "the kernel cannot pass a buffer of --per-thread on to new threads, so they cannot inherit the events" },
		{ plan->lacks_times && needs_order,
		  "samples without a time cannot be put in order, which --call-graph live, fp,defer, --buildid-offset, --overwrite and -u need" },
		{ reads && (plan->overwrites || options->switching.is_on || options->user.is_made),
		  "a sample of :S weighs what was counted since the one before it, so it does not go with --overwrite, --switch-output or -u, which leave that one out" },
		{ reads && plan->omitted_pid && plan->kind != TARGET_COMMAND,
		  "a sample of :S weighs what was counted since the one before it, which --exclude-perf may leave out" },
		{ options->switching.bytes && plan->overwrites,
		  "with --overwrite no sample is written until the switch, so no size would be reached; switch by signal or by time" },
		{ options->user.is_made && plan->overwrites,
		  "-u asks whose a process is while it runs, and --overwrite holds its samples back for longer" },
		{ options->off_cpu && (plan->overwrites || plan->lacks_times),
		  "a wait is the time between two records, so --off-cpu does not go with --overwrite or records without a time" },
		{ plan->defers && plan->overwrites,
		  "a deferred call chain is a record of its own, which --overwrite would part from its sample" },
	};
	return first_of(conflicts, ARRAY_LEN(conflicts));
}
