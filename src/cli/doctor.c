/* perfwick doctor */
#include <dlfcn.h>

#include "cli/input.h"
#include "doctor/machine.h"
#include "doctor/recording.h"
#include "perfdata/reader.h"

enum {
	EXIT_UNWELL = 2 /* 1 is for an examination that failed */
};

struct doctor_arguments {
	struct input_arguments input;
	bool is_unabridged;
};

#define FIELD(name) offsetof(struct doctor_arguments, name)
static const struct option_spec doctor_options[] = {
	{ 'v', "verbose", OPTION_FLAG, FIELD(is_unabridged),
	  "list every event, binary and finding of a recording" },
	{ 0 },
};

static struct wick_error *operand(void *parsed, const char *text)
{
	TRY_ALLOC(vec_push(&((struct doctor_arguments *)parsed)->input.session.paths, text));
	return NULL;
}

static struct wick_error *examine_machine(const struct invocation *invocation, struct account *account)
{
	Dl_info libc = { 0 };
	dladdr(dlsym(RTLD_DEFAULT, "getpid"), &libc);
	struct machine_facts facts = { command_kernel(), invocation_store(invocation), libc.dli_fname,
				       getenv("DEBUGINFOD_URLS") };
	getrlimit(RLIMIT_NOFILE, &facts.descriptors);
	getrlimit(RLIMIT_MEMLOCK, &facts.lockable);
	TRY(doctor_examine_machine(&facts, account));
	if (file_is_recording("perf.data"))
		account_paragraph(account,
				  "To examine the recording in this folder: perfwick doctor perf.data");
	return NULL;
}

static bool has_reading_option(const struct input_arguments *input)
{
	const struct session_options *session = &input->session;
	const struct binary_search *search = &session->symbols.search;
	return session->force || search->symfs || input->symbol_paths.strings.len || search->kallsyms ||
	       search->guests.mount || search->guests.kallsyms || search->guests.modules ||
	       search->guests.vmlinux || search->guests.runs_host_code || session->itrace.is_given ||
	       session->itrace.fallback == ITRACE_UNDECODED;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct doctor_arguments *arguments = parsed;
	AUTO(text_release) struct text text = { 0 };
	struct account account = { &text, terminal_width() };
	AUTO(session_drop) struct session *session = NULL;
	if (arguments->input.session.paths.len) {
		TRY(input_open(&arguments->input, invocation, &session));
		TRY(doctor_examine_recording(session, arguments->is_unabridged, &account));
	} else if (has_reading_option(&arguments->input)) {
		return invocation_misuse(
			invocation,
			error_new("doctor: the options for reading need a recording, such as perf.data"));
	} else {
		TRY(examine_machine(invocation, &account));
	}
	TRY_ALLOC(!text.failed);
	struct sink sink = terminal_sink();
	text_add(&sink.text, text.data, text.len);
	TRY(sink_finish(&sink));
	invocation->status = account.counts[VERDICT_BAD] ? EXIT_UNWELL : 0;
	return NULL;
}

static void release(void *arguments)
{
	input_release(&((struct doctor_arguments *)arguments)->input);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "say what is wrong with a recording, or what can be profiled on this machine",
	.operands = "[RECORDING...]",
	.examples = "  perfwick doctor            this machine\n"
		    "  perfwick doctor perf.data  a recording\n",
	.syntax = { { { doctor_options },
		      { input_options, FIELD(input),
			"max-stack cut-stacks no-inline no-demangle full-source-path" } },
		    .operand = operand },
	.arguments_size = sizeof(struct doctor_arguments),
	.defaults = &(const struct doctor_arguments){ PROFILE_INPUT_DEFAULTS },
	.run = run,
	.release = release,
};
