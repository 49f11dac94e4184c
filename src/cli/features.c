/* perfwick version and perfwick check: how perf's scripts ask what the program can do. */
#include "base/parse.h"
#include "cli/command.h"

/* The names and the macros are perf's. A feature is present if the flags that go with it work. */
static const struct feature {
	const char *name, *macro;
	bool is_present;
} features[] = {
	{ "aio", "AIO_SUPPORT", false },
	{ "auxtrace", "AUXTRACE_SUPPORT", true }, /* perf 7.3 always has it, and no longer lists it */
	{ "babeltrace2-ctf-writer", "BABELTRACE2_CTF_WRITER_SUPPORT", false },
	{ "bpf", "LIBBPF_SUPPORT", false },
	{ "bpf_skeletons", "BPF_SKEL", false },
	{ "debuginfod", "DEBUGINFOD_SUPPORT", true },
	{ "dwarf", "LIBDW_SUPPORT", true },
	{ "dwarf-unwind", "DWARF_UNWIND_SUPPORT", true },
	{ "dwarf_getlocations", "LIBDW_SUPPORT", false },
	{ "libbfd", "LIBBFD_SUPPORT", false },
	{ "libbpf-strings", "LIBBPF_STRINGS_SUPPORT", false },
	{ "libcapstone", "LIBCAPSTONE_SUPPORT", false },
	{ "libdw-dwarf-unwind", "LIBDW_SUPPORT", false },
	{ "libelf", "LIBELF_SUPPORT", true },
	{ "libLLVM", "LIBLLVM_SUPPORT", false },
	{ "libnuma", "LIBNUMA_SUPPORT", false },
	{ "libopencsd", "CSTRACE_SUPPORT", false },
	{ "libperl", "LIBPERL_SUPPORT", false },
	{ "libpfm4", "LIBPFM", true },
	{ "libpython", "LIBPYTHON_SUPPORT", false },
	{ "libslang", "SLANG_SUPPORT", false },
	{ "libtraceevent", "LIBTRACEEVENT", true },
	{ "libunwind", "LIBUNWIND_SUPPORT", false },
	{ "lzma", "LZMA_SUPPORT", false },
	{ "numa_num_possible_cpus", "LIBNUMA_SUPPORT", false },
	{ "rust", "RUST_SUPPORT", false },
	{ "zlib", "ZLIB_SUPPORT", true },
	{ "zstd", "ZSTD_SUPPORT", true },
};

static void add_feature(const struct feature *feature, struct text *out)
{
	text_format(out, "%22s: [ %-3s ]  # HAVE_%s\n", feature->name, feature->is_present ? "on" : "OFF",
		    feature->macro);
}

static const struct feature *find_feature(const char *name)
{
	for (const struct feature *feature = features; feature < features + ARRAY_LEN(features); feature++)
		if (!strcasecmp(name, feature->name) ||
		    (!strncasecmp(name, "HAVE_", 5) && !strcasecmp(name + 5, feature->macro)))
			return feature;
	return NULL;
}

static struct wick_error *run_version(void *lists_features, struct invocation *invocation)
{
	(void)invocation;
	struct sink sink = terminal_sink();
	text_add_string(&sink.text, "perfwick version " WICK_VERSION "\n");
	for (size_t i = 0; *(bool *)lists_features && i < ARRAY_LEN(features); i++)
		add_feature(&features[i], &sink.text);
	return sink_finish(&sink);
}

static const struct option_spec version_options[] = {
	{ 0, "build-options", OPTION_FLAG, 0, "list which of perf's optional features are here" },
	{ 0 },
};

const struct command version_command = {
	.name = "version",
	.summary = "show the version",
	.operand_hint = "it takes none",
	.examples = "  perfwick version --build-options\n",
	.syntax = { { { version_options } } },
	.arguments_size = sizeof(bool),
	.defaults = &(const bool){ false },
	.run = run_version,
};

struct check_arguments {
	bool quiet, has_subject;
	struct string_list names;
};

static struct wick_error *check_operand(void *parsed, const char *text)
{
	struct check_arguments *arguments = parsed;
	if (arguments->has_subject)
		return strings_option(&arguments->names, text);
	arguments->has_subject = true;
	return strcmp(text, "feature") ? error_new("only a 'feature' can be checked, not '%s'", text) : NULL;
}

static struct wick_error *run_check(void *parsed, struct invocation *invocation)
{
	const struct check_arguments *arguments = parsed;
	if (!arguments->names.strings.len)
		return invocation_misuse(invocation,
					 error_new("check: name one, as in 'check feature zstd'"));
	struct sink sink = terminal_sink();
	vec_each(name, &arguments->names.strings) {
		const struct feature *feature = find_feature(*name);
		invocation->status |= !feature || !feature->is_present;
		if (!feature && !arguments->quiet)
			return error_first(
				sink_finish(&sink),
				error_new(
					"unknown feature '%s'; 'perfwick version --build-options' lists them",
					*name));
		if (!arguments->quiet)
			add_feature(feature, &sink.text);
	}
	return sink_finish(&sink);
}

static void release_check(void *arguments)
{
	string_list_release(&((struct check_arguments *)arguments)->names);
}

static const struct option_spec check_options[] = {
	{ 'q', "quiet", OPTION_FLAG, offsetof(struct check_arguments, quiet),
	  "answer by the exit status alone" },
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.summary = "succeed if all the named features of perf's are here",
	.operands = "feature NAMES",
	.examples = "  perfwick check feature -q dwarf,zstd\n",
	.syntax = { { { check_options } }, .operand = check_operand },
	.arguments_size = sizeof(struct check_arguments),
	.defaults = &(const struct check_arguments){ .quiet = false },
	.run = run_check,
	.release = release_check,
};
