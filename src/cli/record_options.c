#include "cli/record_options.h"

DEFINE_OPTION_PARSER(branches)
DEFINE_OPTION_PARSER(registers)
DEFINE_OPTION_PARSER(clock_choice)
DEFINE_OPTION_PARSER(undescribed)
DEFINE_OPTION_PARSER(schedule)
DEFINE_OPTION_PARSER(switching)
DEFINE_OPTION_PARSER(snapshots)
DEFINE_OPTION_PARSER(byte_count)
DEFINE_OPTION_PARSER(user_choice)
DEFINE_OPTION_PARSER(reading_unit)

static struct wick_error *chains_option(void *field, const char *text)
{
	(void)text;
	struct call_graph *call_graph = field;
	if (call_graph->method == CALL_GRAPH_NONE)
		call_graph->method = CALL_GRAPH_FP;
	return NULL;
}

static struct wick_error *inherit_option(void *field, const char *text)
{
	(void)text;
	struct record_options *options = field;
	options->inherits = true;
	options->target.no_inherit = false;
	return NULL;
}

#define OWN(name) offsetof(struct record_arguments, name)
#define FIELD(name) OWN(recording.record.name)
const struct option_spec record_options[] = {
	{ 'o', "output", OPTION_VALUE, FIELD(output), "the recording, or - for standard output (perf.data)",
	  "FILE", string_option },
	{ 'F', "freq", OPTION_VALUE, FIELD(frequency), "samples a second, or max (4000)", "RATE",
	  frequency_option },
	{ 0, "strict-freq", OPTION_FLAG, FIELD(insists_on_frequency), "fail if the kernel allows only less" },
	{ 'g', NULL, OPTION_ACTION, FIELD(call_graph), "the same as --call-graph fp", NULL, chains_option },
	{ 0, "call-graph", OPTION_VALUE, FIELD(call_graph),
	  "fp[,FRAMES]    follow frame pointers\n"
	  "fp,defer       the same, once for each entry to the kernel\n"
	  "dwarf[,BYTES]  store a copy of the stack (8192)\n"
	  "live[,BYTES]   unwind a copy at once and store the chain\n"
	  "               (49152)\n"
	  "lbr            store the processor's record of calls",
	  "METHOD", call_graph_option },
	{ 0, "user-callchains", OPTION_FLAG, FIELD(contents.only_user_chain),
	  "leave out the kernel's callers" },
	{ 0, "kernel-callchains", OPTION_FLAG, FIELD(contents.only_kernel_chain),
	  "leave out user space's callers" },
	{ 0, "all-user", OPTION_FLAG, FIELD(only_user), "every event counts in user space alone" },
	{ 0, "all-kernel", OPTION_FLAG, FIELD(only_kernel), "every event counts in the kernel alone" },
	{ 'z', "compression-level", OPTION_ATTACHED, FIELD(zstd_level), "compress with zstd (level 1)", "N",
	  zstd_level_option },
	{ 0, "buildid-offset", OPTION_FLAG, FIELD(build_id_offsets),
	  "store build IDs and file offsets in place of addresses;\nperf needs inject --sample-addresses to read that" },
	{ 0, "embed-symbols", OPTION_FLAG, OWN(recording.embeds),
	  "store the names and lines too, so that the recording\ncan be read without the binaries" },
	{ 0, "kcore", OPTION_FLAG, FIELD(copies_kernel),
	  "make the recording a folder, with a copy of the kernel's\ncode, which decoding a trace of it needs" },
	{ 0, "dry-run", OPTION_FLAG, OWN(recording.only_plans),
	  "print each event's attributes, and open and run nothing" },
	{ 'v', "verbose", OPTION_ACTION, OWN(verbosity),
	  "tell of the kernel's refusals; twice, of every request", NULL, more_option },
	{ 'q', "quiet", OPTION_FLAG, OWN(recording.quiet), "print nothing but errors" },
	{ 0 },
};

const struct option_spec record_content_options[] = {
	{ 'd', "data", OPTION_FLAG, FIELD(contents.address),
	  "samples hold the data's address; implies --sample-mem-info\nand --data-mmap" },
	{ 0, "sample-mem-info", OPTION_FLAG, FIELD(contents.data_source),
	  "samples hold where the data came from" },
	{ 0, "phys-data", OPTION_FLAG, FIELD(contents.physical_address),
	  "samples hold the data's physical address" },
	{ 0, "data-page-size", OPTION_FLAG, FIELD(contents.data_page_size),
	  "samples hold the size of the data's page" },
	{ 0, "code-page-size", OPTION_FLAG, FIELD(contents.code_page_size),
	  "samples hold the size of the code's page" },
	{ 'W', "weight", OPTION_FLAG, FIELD(contents.weight), "samples hold a cost, such as a latency" },
	{ 0, "transaction", OPTION_FLAG, FIELD(contents.transaction),
	  "samples hold why a transaction failed" },
	{ 'b', "branch-any", OPTION_ACTION, FIELD(contents.branches), "the same as -j any", NULL,
	  branches_option },
	{ 'j', "branch-filter", OPTION_VALUE, FIELD(contents.branches),
	  "samples hold the latest branches, such as any_call,u", "KINDS", branches_option },
	{ 'I', "intr-regs", OPTION_ATTACHED, FIELD(contents.interrupt_registers),
	  "samples hold the interrupted registers; ? lists them", "NAMES", registers_option },
	{ 0, "user-regs", OPTION_ATTACHED, FIELD(contents.user_registers),
	  "samples hold user space's registers; ? lists them", "NAMES", registers_option },
	{ 'R', "raw-samples", OPTION_FLAG, FIELD(contents.raw),
	  "samples hold raw data, as tracepoints' always do" },
	{ 0, "sample-cpu", OPTION_FLAG, FIELD(contents.cpu), "samples hold the CPU" },
	{ 0, "sample-identifier", OPTION_FLAG, FIELD(contents.identifier),
	  "samples start with their event's id" },
	{ 0, "running-time", OPTION_FLAG, FIELD(contents.running_time),
	  "counts of :S come with their times" },
	{ 'P', "period", OPTION_ACTION, FIELD(contents.period), "samples hold their period, even with -c",
	  NULL, yes_option },
	{ 0, "no-period", OPTION_ACTION, FIELD(contents.period), "they never do", NULL, no_option },
	{ 'T', "timestamp", OPTION_ACTION, FIELD(contents.time), "samples hold the time (the default)", NULL,
	  yes_option },
	{ 0, "no-timestamp", OPTION_ACTION, FIELD(contents.time), "they do not", NULL, no_option },
	{ 'k', "clockid", OPTION_VALUE, FIELD(clock),
	  "the times' clock: monotonic, monotonic_raw, realtime,\nboottime or tai", "CLOCK",
	  clock_choice_option },
	{ 'n', "no-samples", OPTION_FLAG, FIELD(takes_no_samples), "take no samples" },
	{ 's', "stat", OPTION_FLAG, FIELD(sideband.thread_counts),
	  "record each new thread's counts as it ends" },
	{ 0, "switch-events", OPTION_ACTION, FIELD(sideband.switches), "record context switches", NULL,
	  yes_option },
	{ 0, "no-switch-events", OPTION_ACTION, FIELD(sideband.switches), "not even with a hardware trace",
	  NULL, no_option },
	{ 0, "latency", OPTION_ACTION, FIELD(sideband.switches),
	  "as --switch-events, which report --latency needs", NULL, yes_option },
	{ 0, "namespaces", OPTION_FLAG, FIELD(sideband.namespaces), "record each thread's namespaces" },
	{ 0, "all-cgroups", OPTION_FLAG, FIELD(sideband.cgroups), "record each sample's cgroup" },
	{ 0, "data-mmap", OPTION_ACTION, FIELD(sideband.data_mappings), "record the mappings of data too",
	  NULL, yes_option },
	{ 0, "no-data-mmap", OPTION_ACTION, FIELD(sideband.data_mappings), "not even with -d or dwarf", NULL,
	  no_option },
	{ 0, "no-bpf-event", OPTION_FLAG, FIELD(sideband.omits_bpf),
	  "leave out the BPF programs that are loaded already" },
	{ 0, "synth", OPTION_VALUE, FIELD(sideband.undescribed),
	  "what to describe that was there before: all, no, or\nsome of task, mmap and cgroup", "KINDS",
	  undescribed_option },
	{ 'B', "no-buildid", OPTION_FLAG, FIELD(lists_nothing),
	  "list no binaries in the header; implies -N" },
	{ 0, "buildid-all", OPTION_FLAG, FIELD(lists_all), "list and keep binaries without samples too" },
	{ 0, "no-buildid-mmap", OPTION_FLAG, FIELD(sideband.omits_build_ids),
	  "mappings hold inodes, and only the list has build IDs" },
	{ 0 },
};

const struct option_spec record_course_options[] = {
	{ 'D', "delay", OPTION_VALUE, FIELD(schedule),
	  "start sampling after so many milliseconds; -1 waits for\n--control; ranges such as 10-20,30-40 also end it",
	  "MS", schedule_option },
	{ 0, "control", OPTION_VALUE, OWN(recording.control),
	  "take commands from fifo:PATH[,ANSWERS] or fd:N[,N]:\nenable, disable, snapshot, evlist, stop and ping",
	  "CHANNEL", string_option },
	{ 0, "overwrite", OPTION_FLAG, FIELD(overwrites),
	  "keep only the newest samples, as many as -m holds, and\nwrite them at a snapshot, a switch or the end" },
	{ 'S', "snapshot", OPTION_ATTACHED, FIELD(snapshots),
	  "keep only the newest part of a hardware trace, and write\nit at SIGUSR2; with e, at the end too",
	  "[e][SIZE]", snapshots_option },
	{ 0, "tail-synthesize", OPTION_FLAG, FIELD(sideband.describes_end),
	  "describe what runs at the end of the file too" },
	{ 0, "switch-output", OPTION_ATTACHED, FIELD(switching),
	  "go on in a new file at SIGUSR2, and after a size such\nas 100M or a time such as 30s", "WHEN",
	  switching_option },
	{ 0, "switch-max-files", OPTION_VALUE, FIELD(most_files), "keep only the latest files", "N",
	  count_option },
	{ 0, "timestamp-filename", OPTION_FLAG, FIELD(dates_output),
	  "add the time to the finished file's name" },
	{ 0, "max-size", OPTION_VALUE, FIELD(most_bytes), "stop when the file has a size such as 500M",
	  "SIZE", byte_count_option },
	{ 'u', "uid", OPTION_VALUE, FIELD(user), "watch whatever runs, and keep one user's samples", "USER",
	  user_choice_option },
	{ 0, "threads", OPTION_ATTACHED, FIELD(reading),
	  "empty the buffers with a thread for each cpu, core,\npackage or numa node; the output is still one file",
	  "UNIT", reading_unit_option },
	{ 0, "per-thread", OPTION_FLAG, FIELD(per_thread),
	  "a buffer for each thread, not each CPU; implies -i" },
	{ 0, "inherit", OPTION_ACTION, OWN(recording.record),
	  "take in new threads and processes, even with -t", NULL, inherit_option },
	{ 0, "no-buffering", OPTION_FLAG, FIELD(wakes_at_once), "collect each sample at once" },
	{ 0 },
};
