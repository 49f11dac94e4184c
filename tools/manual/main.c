/* usage: write_manual THIS_FOLDER DATE. Writes man1/ and completion/ in the current folder. */
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "manual.h"

static const struct option_spec global_options[] = {
	{ 'v', "version", OPTION_ACTION, 0, "show the version" },
	{ 0, "no-pager", OPTION_ACTION, 0, "print to the terminal without a pager" },
	{ 0, "buildid-dir", OPTION_VALUE, 0, "the folder that stores binaries by build ID (~/.debug)",
	  "DIR" },
	{ 0 },
};

static const struct command program = {
	.name = "",
	.summary = "a profiler that speaks perf's command line",
	.examples = "  perfwick profile -- ./program   see why it is slow\n"
		    "  perfwick report                 browse that recording\n"
		    "  perfwick doctor                 what can be profiled on this machine\n",
	.syntax = { { { global_options } } },
	.subcommands = all_commands,
};

static const struct option_spec help_option = { 'h', "help", OPTION_ACTION, 0, "list the options" };

static struct wick_error *add_page(struct manual *manual, const struct command *command)
{
	TRY_ALLOC(vec_push(&manual->pages, ((struct page){ command_with_shared_options(command) })));
	struct page *page = vec_last(&manual->pages);
	for (const struct option_group *group = page->command.syntax.groups; group->specs; group++) {
		for (const struct option_spec *spec = group->specs; spec->help; spec++)
			TRY_ALLOC(!option_is_offered(group, spec) || vec_push(&page->options, spec));
	}
	TRY_ALLOC(vec_push(&page->options, &help_option));
	return NULL;
}

static struct wick_error *add_pages(struct manual *manual)
{
	TRY(add_page(manual, &program));
	for (const struct command *const *command = all_commands; *command; command++) {
		TRY(add_page(manual, *command));
		for (const struct command *const *inner = (*command)->subcommands; inner && *inner; inner++)
			TRY(add_page(manual, *inner));
	}
	return NULL;
}

static struct wick_error *read_template(const char *folder, const char *template, struct text *out)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%s", folder, template);
	int code = file_read(text_string(&path), SIZE_MAX, out);
	return code ? error_from_errno(code, "cannot read %s", text_string(&path)) : NULL;
}

static struct wick_error *write_man_page(const struct manual *manual, const struct page *page,
					 const char *templates)
{
	AUTO(text_release) struct text path = { 0 };
	AUTO(text_release) struct text text = { 0 };
	text_add_string(&path, "man1/");
	add_full_name(&page->command, '-', &path);
	text_add_string(&path, ".1");
	man_add_page(manual, page, &text);
	if (page == manual->pages.items)
		TRY(read_template(templates, "perfwick.man", &text));
	return file_write(text_string(&path), &text);
}

static struct wick_error *write_manual(struct manual *manual, const char *templates)
{
	static const struct {
		const char *template, *path;
		void (*add_tables)(const struct manual *manual, struct text *out);
	} shells[] = {
		{ "perfwick.bash", "completion/perfwick", bash_add_tables },
		{ "perfwick.zsh", "completion/_perfwick", zsh_add_tables },
		{ "perfwick.fish", "completion/perfwick.fish", fish_add_tables },
	};
	TRY(add_pages(manual));
	TRY(values_check(manual));
	if (mkdir("man1", 0777) || mkdir("completion", 0777))
		return error_from_errno(errno, "cannot make the folders man1 and completion");
	vec_each(page, &manual->pages)
		TRY(write_man_page(manual, page, templates));
	for (size_t i = 0; i < ARRAY_LEN(shells); i++) {
		AUTO(text_release) struct text text = { 0 };
		TRY(read_template(templates, shells[i].template, &text));
		shells[i].add_tables(manual, &text);
		TRY(file_write(shells[i].path, &text));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct manual manual = { .date = argv[argc - 1] };
	struct wick_error *error = argc == 3 ? write_manual(&manual, argv[1])
					     : error_new("give the templates' folder and a date");
	vec_each(page, &manual.pages)
		vec_release(&page->options);
	vec_release(&manual.pages);
	if (!error)
		return 0;
	fprintf(stderr, "write_manual: %s\n", error_message(error));
	error_free(error);
	return 1;
}
