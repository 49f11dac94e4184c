/* What to tell a user whose generated code has no names. */
#include "model/generated.h"

#define NO_MAP "it is generated code, and its runtime left no readable perf map; "

/* Each runtime is known by how the name of one of its files starts. */
static const struct runtime {
	const char *files, *advice;
	const char *for_gaps; /* in a map that was read; or NULL */
} runtimes[] = {
	{ "libjvm.so",
	  NO_MAP
	  "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer, or call jcmd PID Compiler.perfmap while it runs",
	  "the perf map has only the code that existed when it was written; call jcmd PID Compiler.perfmap again, just after recording, or keep old code with -XX:-MethodFlushing" },
	{ "node libnode.so", NO_MAP "run node with --perf-prof --interpreted-frames-native-stack" },
	{ "deno", NO_MAP "run deno with --v8-flags=--perf-prof" },
	{ "chrome chromium electron", NO_MAP "run it with --no-sandbox --js-flags=--perf-prof" },
	{ "libcoreclr.so", NO_MAP "set DOTNET_PerfMapEnabled=1" },
	{ "libmono mono-sgen", NO_MAP "run mono with --jitmap" },
	{ "beam.smp", NO_MAP "run erl with +JPperf true" },
	{ "libjulia", NO_MAP "set ENABLE_JITPROFILING=1" },
	{ "ruby libruby", NO_MAP "run ruby with --yjit-perf" },
	{ "php libphp", NO_MAP "run php with -d opcache.jit_debug=16" },
	{ "postgres", NO_MAP "set jit_profiling_support=on" },
	{ "wasmtime", NO_MAP "run wasmtime with --profile=jitdump" },
	{ "qemu-", NO_MAP "run qemu 8.0 or later with -jitdump" },
};

static const struct runtime *runtime_in(const struct space *space)
{
	space_each(mapping, space)
		for (size_t i = 0; mapping->module->key.kind == MODULE_FILE && i < ARRAY_LEN(runtimes); i++)
			if (has_start_of(runtimes[i].files, path_base(mapping->module->key.path)))
				return &runtimes[i];
	return NULL;
}

const char *generated_file_problem(const struct code_file *file, const struct space *space)
{
	static const char *const problems[CODE_FILE_STATES][2] = {
		[CODE_FILE_MISSING] = { NULL,
					"its jit-PID.dump is gone; put it back, or below --symfs; perfwick record keeps what it needs of it" },
		[CODE_FILE_DENIED] = { "its perf map may not be read; run as the user of that process, and if you did, start that anew, since an earlier one with its pid has left the file",
				       "its jit-PID.dump may not be read; run as the user of that process" },
		[CODE_FILE_STALE] = { "the perf map is older than the process, and so of an earlier one with the same pid; have the runtime write one; if you did, it could not replace the old file, so run it again",
				      "its jit-PID.dump is older than the process, and so of an earlier one with the same pid" },
		[CODE_FILE_OF_OTHER_USER] = { "the perf map belongs to another user than the process; remove it, so that the runtime can write its own",
					      "its jit-PID.dump belongs to another user than the process" },
		[CODE_FILE_REPLACED] = { NULL,
					 "its jit-PID.dump is not the file that the process wrote; if it is a copy of that, put it below --symfs" },
		[CODE_FILE_FOREIGN] = { NULL, "its jit-PID.dump is damaged, or of an unknown version" },
		[CODE_FILE_CONTESTED] = { "another program with the same pid may have written the perf map; record the programs one at a time",
					  "another program with the same pid has written to its jit-PID.dump; run each in a folder of its own" },
	};
	const struct runtime *runtime = runtime_in(space);
	if (file->state == CODE_FILE_READ)
		return runtime ? runtime->for_gaps : NULL;
	return problems[file->state][file->is_dump]
		       ?: runtime ? runtime->advice
				  : NO_MAP "have it write /tmp/perf-PID.map or a jitdump";
}
