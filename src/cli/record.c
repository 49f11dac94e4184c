/* perfwick record */
#include <inttypes.h>

#include "cli/recording.h"

static struct wick_error *chains_option(void *field, const char *text)
{
	(void)text;
	struct call_graph *call_graph = field;
	if (call_graph->method == CALL_GRAPH_NONE)
		call_graph->method = CALL_GRAPH_FP;
	return NULL;
}

#define FIELD(name) offsetof(struct recording_arguments, name)
static const struct option_spec record_options[] = {
	{ 'o', "output", OPTION_VALUE, FIELD(record.output),
	  "the recording, or - for standard output (perf.data)", "FILE", string_option },
	{ 'F', "freq", OPTION_VALUE, FIELD(record.frequency), "samples a second, or max (4000)", "RATE",
	  frequency_option },
	{ 'g', NULL, OPTION_ACTION, FIELD(record.call_graph), "the same as --call-graph fp", NULL,
	  chains_option },
	{ 0, "call-graph", OPTION_VALUE, FIELD(record.call_graph),
	  "fp[,FRAMES]    follow frame pointers\n"
	  "fp,defer       the same, once for each entry to the kernel\n"
	  "dwarf[,BYTES]  store a copy of the stack (8192)\n"
	  "live[,BYTES]   unwind a copy at once and store the chain\n"
	  "               (49152)",
	  "METHOD", call_graph_option },
	{ 'z', "compression-level", OPTION_ATTACHED, FIELD(record.zstd_level), "compress with zstd (level 1)",
	  "N", zstd_level_option },
	{ 0, "buildid-offset", OPTION_FLAG, FIELD(record.build_id_offsets),
	  "store build IDs and file offsets in place of addresses;\nperf needs inject --sample-addresses to read that" },
	{ 0, "embed-symbols", OPTION_FLAG, FIELD(embeds),
	  "store the names and lines too, so that the recording\ncan be read without the binaries" },
	{ 'q', "quiet", OPTION_FLAG, FIELD(quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct recording_arguments *arguments = parsed;
	struct record_options *options = &arguments->record;
	if (!options->output)
		options->output = is_pipe(STDOUT_FILENO) ? "-" : "perf.data";
	bool is_stdout = !strcmp(options->output, "-");
	TRY(recording_check_output(options->output));
	if (arguments->embeds && output_is_written_in_place(options->output))
		return error_new(
			"--embed-symbols needs an ordinary file; name one with -o, or pipe the recording through 'perfwick inject --embed-symbols'");
	struct record_totals totals = { 0 };
	TRY(recording_make(arguments, invocation, &totals));
	health_tell(&totals.health, &options->notifier);
	notify(&options->notifier, "wrote %" PRIu64 " samples (%.3f MB) to %s", totals.health.samples,
	       (double)totals.bytes.written / (double)MIB(1),
	       is_stdout ? "standard output" : options->output);
	return arguments->embeds ? recording_embed(options, invocation, &options->notifier) : NULL;
}

const struct command record_command = {
	.name = "record",
	.summary = "take samples and store them in a recording",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick record --call-graph live -z -- ./program\n"
		    "  perfwick record -g -p 1234 -- sleep 10\n",
	.syntax = { { { record_options }, RECORDING_OPTION_GROUPS }, &perf_record_flags },
	.uses_store = true,
	.arguments_size = sizeof(struct recording_arguments),
	.defaults = &(const struct recording_arguments){ .quiet = false },
	.run = run,
	.release = recording_release,
};
