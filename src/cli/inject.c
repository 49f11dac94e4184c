/* perfwick inject */
#include "inject/inject.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/input.h"
#include "cli/interrupts.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/terminal.h"
#include "inject/correlate.h"

struct inject_arguments {
	struct input_arguments input;
	struct inject_options inject;
	struct correlation_options correlation;
};

static const struct perf_flags perf_inject_flags = {
	"Bbfijkosv",
	"aslr build-ids buildid-all convert-callchain force guest-data guestmount ignore-vmlinux input itrace "
	"jit kallsyms known-build-ids mmap2-buildid-all mmap2-buildids output sched-stat strip unwind-style "
	"verbose vm-time-correlation vmlinux",
};

static struct wick_error *input_option(void *field, const char *text)
{
	return *(const char **)field ? error_new("only one recording can be rewritten at a time")
				     : string_option(field, text);
}

static struct wick_error *decoding_option(void *field, const char *text)
{
	struct inject_options *options = field;
	options->decodes = true;
	return itrace_options_parse(&options->itrace, text);
}

DEFINE_OPTION_PARSER(guest_data)
DEFINE_OPTION_PARSER(correlation_options)

#define FIELD(name) offsetof(struct inject_arguments, name)
static const struct option_spec inject_options[] = {
	{ 'i', "input", OPTION_VALUE, FIELD(inject.input), "the recording (standard input)", "FILE",
	  input_option },
	{ 'o', "output", OPTION_VALUE, FIELD(inject.output), "the new one (standard output)", "FILE",
	  string_option },
	{ 0, "sample-buildids", OPTION_FLAG, FIELD(inject.to_build_ids),
	  "turn addresses into build IDs and file offsets" },
	{ 0, "sample-addresses", OPTION_FLAG, FIELD(inject.to_addresses),
	  "turn those back into addresses, which perf reads" },
	{ 0, "convert-callchain", OPTION_FLAG, FIELD(inject.plain_chains),
	  "turn copies of the stack, and deferred chains,\ninto plain call chains" },
	{ 0, "embed-symbols", OPTION_FLAG, FIELD(inject.embeds),
	  "store the names and lines too, so that the recording\ncan be read without the binaries" },
	{ 'j', "jit", OPTION_FLAG, FIELD(inject.expands_jit),
	  "write the code in jitdumps to ELF files and map those,\nfor other tools; perfwick reads jitdumps directly" },
	{ 'b', "build-ids", OPTION_FLAG, FIELD(inject.lists_sampled),
	  "add the build IDs of the sampled binaries" },
	{ 0, "buildid-all", OPTION_FLAG, FIELD(inject.lists_mapped),
	  "add those of all binaries that were mapped" },
	{ 0, "mmap2-buildid-all", OPTION_FLAG, FIELD(inject.stamps_mapped),
	  "put the build ID in each binary's mappings" },
	{ 'B', "mmap2-buildids", OPTION_FLAG, FIELD(inject.stamps_sampled),
	  "the same, and leave out those that no sample needs" },
	{ 0, "itrace", OPTION_ATTACHED, FIELD(inject),
	  "replace an Intel PT trace by samples of its branches,\ninstructions and so on; the letters are those of script",
	  "LETTERS", decoding_option },
	{ 0, "strip", OPTION_FLAG, FIELD(inject.strips),
	  "with --itrace, leave out the recorded samples\nand the switch records" },
	{ 0, "guest-data", OPTION_VALUE, FIELD(inject.guest),
	  "insert the threads and mappings of a recording from inside\na guest: PATH,QEMU'S PID[,TSC OFFSET[,TSC SCALE]]",
	  "GUEST", guest_data_option },
	{ 'z', "compression-level", OPTION_ATTACHED, FIELD(inject.zstd_level),
	  "compress with zstd (level 1); without -z, the new\nrecording is compressed if the old one is", "N",
	  zstd_level_option },
	{ 0, "vm-time-correlation", OPTION_ATTACHED, FIELD(correlation),
	  "give guests' timestamps the host's time, in the input\nitself: [dry-run] [OFFSET[:VMCS[,VMCS]...]]...",
	  "OPTIONS", correlation_options_option },
	{ 'f', "force", OPTION_FLAG, FIELD(inject.force), "read a recording that belongs to another user" },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *find_conflict(const struct inject_options *options)
{
	if (options->to_build_ids && options->to_addresses)
		return error_new("--sample-buildids and --sample-addresses undo each other; give one");
	if (options->strips && !options->decodes)
		return error_new("--strip needs --itrace");
	if (options->guest.path && options->decodes)
		return error_new(
			"--guest-data and --itrace take a run each; give --itrace the result of the first");
	return NULL;
}

static bool asks_for_copy(const struct inject_options *options)
{
	return strcmp(options->output, "-") != 0 || options->to_build_ids || options->to_addresses ||
	       options->plain_chains || options->embeds || options->expands_jit || options->lists_sampled ||
	       options->lists_mapped || options->stamps_sampled || options->stamps_mapped ||
	       options->zstd_level || options->decodes || options->guest.path;
}

static struct wick_error *correlate(const struct inject_arguments *arguments, struct invocation *invocation)
{
	const struct correlation_options *options = &arguments->correlation;
	if (asks_for_copy(&arguments->inject))
		return invocation_misuse(
			invocation,
			error_new(
				"--vm-time-correlation changes the input itself, and goes with neither -o nor other changes"));
	if (!options->is_dry_run && !arguments->inject.force)
		return invocation_misuse(
			invocation,
			error_new(
				"--vm-time-correlation changes the input itself, which needs --force; =dry-run only looks"));
	AUTO(correlation_release) struct correlation found = { 0 };
	struct wick_error *error = correlate_run(&arguments->inject, options, &found);
	vec_each(guest, &found.measured)
		if (options->is_dry_run || !arguments->input.quiet)
			fprintf(stderr, "VMCS: %#" PRIx64 "  TSC Offset %#" PRIx64 "\n", guest->vmcs,
				guest->offset);
	return error;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct inject_arguments *arguments = parsed;
	struct inject_options *options = &arguments->inject;
	struct wick_error *conflict = find_conflict(options);
	if (conflict)
		return invocation_misuse(invocation, conflict);
	if (!options->input)
		options->input = isatty(STDIN_FILENO) ? "perf.data" : "-";
	TRY(arguments->correlation.is_given ? NULL : recording_check_output(options->output));
	TRY(input_prepare(&arguments->input, invocation));
	const struct session_options *session = &arguments->input.session;
	options->symbols = session->symbols;
	options->notifier = session->notifier;
	options->scratch_folder = session->itrace.spill_folder;
	options->hold_signals = interrupts_hold;
	if (!strcmp(options->input, "-") && is_pipe(STDIN_FILENO))
		interrupts_spare_one();
	if (arguments->correlation.is_given)
		return correlate(arguments, invocation);
	options->progress = progress_follow_copy(options->input, options->output, &options->notifier);
	return inject_run(options);
}

static void release(void *parsed)
{
	struct inject_arguments *arguments = parsed;
	input_release(&arguments->input);
	guest_data_release(&arguments->inject.guest);
	correlation_options_release(&arguments->correlation);
}

const struct command inject_command = {
	.name = "inject",
	.summary = "copy a recording into another form",
	.examples = "  perfwick inject --sample-buildids --embed-symbols -i perf.data -o travels.data\n"
		    "  perfwick inject --sample-addresses -i travels.data -o for-perf.data\n"
		    "  perfwick inject --itrace=i100usg --strip -i trace.data -o samples.data\n"
		    "  perf record --call-graph dwarf -o - -- ./program |\n"
		    "      perfwick inject --convert-callchain -o small.data\n",
	.syntax = { { { inject_options },
		      { search_options, FIELD(input) },
		      { guestmount_options, FIELD(input) } },
		    &perf_inject_flags },
	.arguments_size = sizeof(struct inject_arguments),
	.defaults = &(const struct inject_arguments){ INPUT_DEFAULTS, { .output = "-" } },
	.uses_store = true,
	.run = run,
	.release = release,
};
