/* perfwick archive */
#include "buildid/archive.h"

#include <errno.h>
#include <glob.h>

#include "cli/input.h"

struct archive_arguments {
	struct input_arguments input;
	struct archive_options archive;
	bool unpacks;
};

/* Takes the first word of each line, so that the output of buildid-list will do. */
static struct wick_error *id_file_option(void *field, const char *path)
{
	AUTO(text_release) struct text lines = { 0 };
	int code = file_read(path, SIZE_MAX, &lines);
	if (code)
		return error_from_errno(code, "cannot read %s", path);
	text_string(&lines);
	for (char *rest = lines.data, *line; (line = next_line(&rest));) {
		size_t length = strcspn(line, " \t");
		struct build_id id = build_id_parse(line, length);
		if (length && !id.size)
			return error_new("%s has a line that starts with no build ID: %s", path, line);
		TRY_ALLOC(string_list_split(field, build_id_format(&id).hex, ""));
	}
	return NULL;
}

#define FIELD(name) offsetof(struct archive_arguments, name)
static const struct option_spec archive_options[] = {
	{ 0, "all", OPTION_FLAG, FIELD(archive.with_recording),
	  "pack the recording too, as perf.all-HOST-DATE.tar.bz2" },
	{ 0, "exclude-buildids", OPTION_VALUE, FIELD(archive.excluded),
	  "leave out the build IDs that this file lists", "FILE", id_file_option },
	{ 0, "unpack", OPTION_FLAG, FIELD(unpacks),
	  "FILE is an archive (perf*.tar.bz2): store its binaries" },
	{ 'f', "force", OPTION_FLAG, FIELD(input.session.force),
	  "read a recording that belongs to another user" },
	{ 0 },
};

static struct wick_error *unpack(const char *path, const struct invocation *invocation)
{
	const char *store;
	TRY(invocation_need_store(invocation, &store));
	struct notifier notifier = terminal_notifier(false);
	AUTO(globfree) glob_t found = { 0 };
	if (!path && (glob("perf*.tar.bz2", 0, NULL, &found) || found.gl_pathc != 1))
		return error_new("%s here is named perf*.tar.bz2; say which archive to unpack",
				 found.gl_pathc ? "more than one file" : "no file");
	return archive_unpack(path ? path : *found.gl_pathv, store, &notifier);
}

static struct wick_error *check(const struct archive_arguments *arguments, char *const *operands)
{
	if (operands[0] && operands[1])
		return error_new("archive: unexpected argument '%s'; options come first, then one file",
				 operands[1]);
	if (operands[0] && !strcmp(operands[0], "-"))
		return error_new("archive: give a file, and not standard input");
	const struct input_arguments *input = &arguments->input;
	if (arguments->unpacks &&
	    (arguments->archive.with_recording || arguments->archive.excluded.strings.len ||
	     input->session.force || input->session.symbols.search.symfs || input->symbol_paths.strings.len))
		return error_new("archive: --unpack goes with no option but --buildid-dir");
	return NULL;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct archive_arguments *arguments = parsed;
	struct wick_error *error = check(arguments, invocation->operands);
	if (error)
		return invocation_misuse(invocation, error);
	const char *path = *invocation->operands;
	if (arguments->unpacks)
		return unpack(path, invocation);
	TRY_ALLOC(vec_push(&arguments->input.session.paths, path ? path : "perf.data"));
	AUTO(session_drop) struct session *session = NULL;
	input_leave_undecoded(&arguments->input);
	TRY(input_open(&arguments->input, invocation, &session));
	if (arguments->archive.with_recording && session->recordings.len > 1)
		return error_new("--all packs one recording, and %s holds %zu", path,
				 session->recordings.len);
	return archive_pack(session, &arguments->archive);
}

static void release(void *parsed)
{
	struct archive_arguments *arguments = parsed;
	input_release(&arguments->input);
	string_list_release(&arguments->archive.excluded);
}

const struct command archive_command = {
	.name = "archive",
	.summary = "pack the binaries that a recording needs on another machine",
	.operands = "[FILE]",
	.examples = "  perfwick archive           writes perf.data.tar.bz2\n"
		    "  perfwick archive --unpack  on the other machine\n",
	.syntax = { { { archive_options }, { search_options, FIELD(input) } } },
	.uses_store = true,
	.arguments_size = sizeof(struct archive_arguments),
	.defaults = &(const struct archive_arguments){ .unpacks = false },
	.run = run,
	.release = release,
};
