#include "cli/plugins.h"

#include "cli/terminal.h"
#include "dlfilter/library.h"

/* The plug-in may write to its arguments, and an empty one counts. */
struct wick_error *plugin_argument_option(void *field, const char *text)
{
	VEC(char *) *arguments = field;
	TRY_ALLOC(vec_push(arguments, NULL) && (*vec_last(arguments) = strdup(text)));
	return NULL;
}

struct wick_error *plugins_check(const struct plugin_arguments *arguments)
{
	if (arguments->in_detail && !arguments->lists)
		return error_new("-v is not supported, except with --list-dlfilters");
	if (arguments->options.arguments.len && !arguments->options.name)
		return error_new("--dlarg needs --dlfilter");
	return NULL;
}

/* `base` may be NULL. A folder that does not exist, or that is there already, is left out. */
static bool add_folder(struct string_list *folders, const char *base, const char *name)
{
	AUTO(text_release) struct text path = { 0 };
	if (!base)
		return true;
	text_format(&path, "%s/%s", base, name);
	AUTO(heap_drop) char *real = realpath(text_string(&path), NULL);
	return !path.failed &&
	       (!real || string_list_has(folders, real) || string_list_split(folders, real, ""));
}

/* perf's order, with our own in front of those that an installed perf has brought. */
static struct wick_error *find_folders(struct string_list *folders)
{
	const char *exec_path = getenv("PERF_EXEC_PATH");
	AUTO(heap_drop) char *home = realpath("/proc/self/exe", NULL);
	if (home)
		*strrchr(home, '/') = '\0';
	TRY_ALLOC(add_folder(folders, ".", ""));
	TRY_ALLOC(add_folder(folders, exec_path && *exec_path ? exec_path : NULL, "dlfilters"));
	TRY_ALLOC(add_folder(folders, home, "dlfilters")); /* where it was built */
	TRY_ALLOC(add_folder(folders, home, WICK_WAY_TO_PLUGINS));
	TRY_ALLOC(add_folder(folders, "/usr/libexec/perf-core", "dlfilters"));
	TRY_ALLOC(add_folder(folders, "/usr/lib/perf-core", "dlfilters"));
	return NULL;
}

struct wick_error *plugins_list(struct plugin_arguments *arguments)
{
	TRY(find_folders(&arguments->options.folders));
	struct sink sink = terminal_sink();
	struct notifier notifier = terminal_notifier(false);
	library_list(&arguments->options.folders, arguments->in_detail, &notifier, &sink.text);
	return sink_finish(&sink);
}

struct wick_error *plugins_load(struct plugin_arguments *arguments, struct screen **screen)
{
	static char buffer[KIB(128)];
	if (!arguments->options.name)
		return NULL;
	/* All of script's text passes through this stream now, in turn with the plug-in's. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	TRY(find_folders(&arguments->options.folders));
	TRY(plugin_load(&arguments->options, &arguments->loaded));
	*screen = plugin_screen(arguments->loaded);
	return NULL;
}

struct wick_error *plugins_flush(const struct plugin_arguments *arguments)
{
	struct sink sink = terminal_sink();
	return arguments->loaded ? sink_finish(&sink) : NULL;
}

void plugins_release(struct plugin_arguments *arguments)
{
	plugin_free(arguments->loaded);
	/* Its destructors may have printed, and the pager is closed before the process ends. */
	fflush(stdout);
	vec_each(argument, &arguments->options.arguments)
		free(*argument);
	vec_release(&arguments->options.arguments);
	string_list_release(&arguments->options.folders);
}
