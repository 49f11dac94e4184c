#include "cli/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/progress.h"
#include "cli/runs.h"
#include "cli/search.h"
#include "cli/terminal.h"

struct wick_error *recordings_option(void *field, const char *text)
{
	VEC(const char *) *paths = field;
	const char *path = NULL;
	TRY(string_option(&path, text));
	TRY_ALLOC(vec_push(paths, path));
	return NULL;
}

struct wick_error *input_operand(void *field, const char *text)
{
	struct session_options *session = &((struct input_arguments *)field)->session;
	return session->paths.len ? recordings_option(&session->paths, text)
				  : error_new("unexpected argument '%s'; a recording is named with -i", text);
}

static struct wick_error *depth_option(void *field, const char *text)
{
	uint64_t depth;
	TRY(count_option(&depth, text));
	*(uint32_t *)field = (uint32_t)MIN(depth, UINT32_MAX);
	return NULL;
}

static struct wick_error *cut_stacks_option(void *field, const char *text)
{
	enum cut_stacks wish = !strcmp(text, "join")   ? CUT_STACKS_JOIN
			       : !strcmp(text, "mark") ? CUT_STACKS_MARK
						       : CUT_STACKS_KEEP;
	*(enum cut_stacks *)field = wish;
	return wish != CUT_STACKS_KEEP || !strcmp(text, "keep")
		       ? NULL
		       : error_new("'%s' is not one of join, mark and keep", text);
}

static struct wick_error *folder_option(void *field, const char *text)
{
	struct stat status;
	if (stat(text, &status) || !S_ISDIR(status.st_mode))
		return error_new("%s is not a folder", text);
	return string_option(field, text);
}

/* The paths that are found there are shown as the names of binaries, so they are made absolute. */
static struct wick_error *folders_option(void *field, const char *text)
{
	const char *folder;
	TRY(folder_option(&folder, text));
	AUTO(heap_drop) char *real = realpath(text, NULL);
	if (!real || access(real, R_OK | X_OK))
		return error_from_errno(errno, "cannot read %s", text);
	TRY_ALLOC(string_list_split(field, real, ""));
	return NULL;
}

/* The file is read only once a sample needs it, which is too late to tell of a mistyped name. */
static struct wick_error *file_option(void *field, const char *text)
{
	return access(text, R_OK) ? error_from_errno(errno, "cannot read %s", text)
				  : string_option(field, text);
}

DEFINE_OPTION_PARSER(itrace_options)

static struct wick_error *undecoded_option(void *field, const char *text)
{
	(void)text;
	*(struct itrace_options *)field = (struct itrace_options){ ITRACE_UNDECODED };
	return NULL;
}

#define FIELD(name) offsetof(struct input_arguments, session.name)
#define INPUT_OPTION                                                                                                     \
	{                                                                                                                \
		'i', "input", OPTION_VALUE, FIELD(paths),                                                                \
			"the recording, or - for standard input (perf.data);\nseveral, or a folder of them, are merged", \
			"FILE", recordings_option                                                                        \
	}
#define FORCE_OPTION                                                                                         \
	{                                                                                                    \
		'f', "force", OPTION_FLAG, FIELD(force), "read a recording that belongs to another user"     \
	}
#define SYMFS_OPTION                                                                                         \
	{                                                                                                    \
		0, "symfs", OPTION_VALUE, FIELD(symbols.search.symfs),                                       \
			"look for binaries below this folder", "DIR", folder_option                          \
	}
#define SYMBOL_PATH_OPTION                                                                                                    \
	{                                                                                                                     \
		0, "symbol-path", OPTION_VALUE, offsetof(struct input_arguments, symbol_paths),                               \
			"find binaries and debug files by build ID, anywhere\nbelow this folder; may be given several times", \
			"DIR", folders_option                                                                                 \
	}
#define GUESTMOUNT_OPTION                                                                                    \
	{                                                                                                    \
		0, "guestmount", OPTION_VALUE, FIELD(symbols.search.guests.mount),                           \
			"find each guest's files in DIR/PID, by its hypervisor's pid", "DIR", folder_option  \
	}

const struct option_spec source_options[] = { INPUT_OPTION, FORCE_OPTION, { 0 } };
const struct option_spec search_options[] = { SYMFS_OPTION, SYMBOL_PATH_OPTION, { 0 } };
const struct option_spec guestmount_options[] = { GUESTMOUNT_OPTION, { 0 } };

const struct option_spec input_options[] = {
	INPUT_OPTION,
	FORCE_OPTION,
	{ 0, "max-stack", OPTION_VALUE, FIELD(max_frames), "keep only the innermost N frames", "N",
	  depth_option },
	{ 0, "cut-stacks", OPTION_VALUE, FIELD(cut_stacks),
	  "stacks that lack their outer callers: mark puts them\nunder [cut], join first tries to complete them from\nearlier ones, and keep shows them as perf does",
	  "HOW", cut_stacks_option },
	{ 0, "no-inline", OPTION_NOT, FIELD(symbols.inlines), "show no frames for inlined functions" },
	{ 0, "no-demangle", OPTION_FLAG, FIELD(symbols.mangled), "show names as the linker sees them" },
	{ 0, "full-source-path", OPTION_FLAG, FIELD(symbols.full_paths),
	  "show source files with their folders" },
	SYMFS_OPTION,
	SYMBOL_PATH_OPTION,
	{ 0, "kallsyms", OPTION_VALUE, FIELD(symbols.search.kallsyms),
	  "take the kernel's names from this file", "FILE", file_option },
	GUESTMOUNT_OPTION,
	{ 0, "guestkallsyms", OPTION_VALUE, FIELD(symbols.search.guests.kallsyms),
	  "a copy of a guest's /proc/kallsyms", "FILE", file_option },
	{ 0, "guestmodules", OPTION_VALUE, FIELD(symbols.search.guests.modules),
	  "a copy of a guest's /proc/modules", "FILE", file_option },
	{ 0, "guestvmlinux", OPTION_VALUE, FIELD(symbols.search.guests.vmlinux),
	  "a guest's kernel as an ELF file", "FILE", file_option },
	{ 0, "guest-code", OPTION_FLAG, FIELD(symbols.search.guests.runs_host_code),
	  "a guest's code is in its hypervisor, at the same addresses" },
	{ 0, "itrace", OPTION_ATTACHED, FIELD(itrace),
	  "what to make of an Intel PT trace: i instructions and\n"
	  "y cycles, with a period such as i100us or i1000i;\n"
	  "b branches, c calls, r returns, x transactions, w ptwrite,\n"
	  "p power, o PEBS, I interrupts, e errors; g[N] adds callers\n"
	  "and l[N] last branches; sN skips N; q and qq are quicker;\n"
	  "A approximates IPC; Z ignores time",
	  "LETTERS", itrace_options_option },
	{ 0, "no-itrace", OPTION_ACTION, FIELD(itrace), "leave a trace undecoded", NULL, undecoded_option },
	{ 0 },
};

#define PLUGIN_FIELD(name) offsetof(struct input_arguments, plugins.name)
const struct option_spec filter_options[] = {
	{ 'c', "comms", OPTION_VALUE, FIELD(filter.comms), "only threads with these names", "NAMES",
	  strings_option },
	{ 0, "pid", OPTION_VALUE, FIELD(filter.pids), "only these processes", "IDS", ids_option },
	{ 0, "tid", OPTION_VALUE, FIELD(filter.tids), "only these threads", "IDS", ids_option },
	{ 'C', "cpu", OPTION_VALUE, FIELD(filter.cpus), "only these CPUs, such as 0,2-3", "CPUS",
	  cpus_option },
	{ 0, "dsos", OPTION_VALUE, FIELD(filter.dsos), "only samples in these binaries", "NAMES",
	  strings_option },
	{ 'S', "symbols", OPTION_VALUE, FIELD(filter.symbols), "only samples in these functions", "NAMES",
	  strings_option },
	{ 0, "time", OPTION_VALUE, FIELD(filter.time),
	  "only these times: START,END in seconds,\nor parts such as 10%/2 and 0%-25%", "RANGES",
	  string_option },
	{ 0, "wall", OPTION_FLAG, FIELD(wall),
	  "weigh running and waiting together, for a\nrecording made with --off-cpu" },
	{ 0, "dlfilter", OPTION_VALUE, PLUGIN_FIELD(options.name), "only samples that this plug-in keeps",
	  "FILE", string_option },
	{ 0, "dlarg", OPTION_VALUE, PLUGIN_FIELD(options.arguments),
	  "an argument for it; may be given several times", "TEXT", plugin_argument_option },
	{ 0, "list-dlfilters", OPTION_FLAG, PLUGIN_FIELD(lists), "list the plug-ins, and stop" },
	{ 'v', "verbose", OPTION_FLAG, PLUGIN_FIELD(in_detail), "describe them in full" },
	{ 0 },
};

struct wick_error *input_prepare(struct input_arguments *input, const struct invocation *invocation)
{
	struct session_options *options = &input->session;
	options->symbols.search.cache = invocation_store(invocation);
	options->symbols.search.kernel = command_kernel();
	options->notifier = terminal_notifier(input->quiet);
	const char *folder = getenv("TMPDIR");
	options->itrace.spill_folder = folder && *folder ? folder : "/tmp";
	return search_prepare(&options->symbols.search, &input->symbol_paths, input->is_offline,
			      options->notifier);
}

bool input_leave_undecoded(struct input_arguments *input)
{
	bool was_asked_for =
		input->session.itrace.fallback == ITRACE_UNDECODED && !input->session.itrace.is_given;
	input->session.itrace = (struct itrace_options){ ITRACE_UNDECODED };
	return was_asked_for;
}

/* Known by its address from a - that the user has given. */
static const char implied_pipe[] = "-";

const char *input_usual_path(void)
{
	return is_pipe(STDIN_FILENO) ? implied_pipe : "perf.data";
}

struct wick_error *input_blame_pipe(const char *path, struct wick_error *error)
{
	return error && path == implied_pipe && !access("perf.data", F_OK)
		       ? error_wrap(error, "without -i perf.data, a pipe comes first")
		       : error;
}

struct wick_error *input_list_paths(struct input_arguments *input)
{
	struct session_options *options = &input->session;
	if (!options->paths.len)
		TRY_ALLOC(vec_push(&options->paths, input_usual_path()));
	AUTO(heap_drop) const char **words = MOVE(options->paths.items);
	size_t count = options->paths.len;
	options->paths.len = options->paths.cap = 0;
	for (size_t i = 0; i < count; i++)
		TRY(runs_add(input, words[i]));
	return NULL;
}

static struct wick_error *open_session(struct input_arguments *input, const struct invocation *invocation,
				       struct session **out)
{
	struct session_options *options = &input->session;
	bool is_fleet = fleet_input_is_given(&input->fleet);
	if (!is_fleet)
		TRY(input_list_paths(input));
	TRY(input_prepare(input, invocation));
	TRY(plugins_load(&input->plugins, &options->screen));
	TRY(fleet_input_check(&input->fleet, options));
	if (is_fleet)
		TRY(fleet_input_fetch(&input->fleet, options));
	TRY(session_open(options, out));
	progress_follow(*out);
	return NULL;
}

struct wick_error *input_open(struct input_arguments *input, const struct invocation *invocation,
			      struct session **out)
{
	struct wick_error *error = open_session(input, invocation, out);
	return input->session.paths.len ? input_blame_pipe(*input->session.paths.items, error) : error;
}

void input_release(struct input_arguments *input)
{
	progress_end();
	plugins_release(&input->plugins);
	fleet_input_release(&input->fleet);
	filter_options_release(&input->session.filter);
	vec_release(&input->session.paths);
	arena_release(&input->found_paths);
	search_release(&input->session.symbols.search);
	string_list_release(&input->symbol_paths);
}
