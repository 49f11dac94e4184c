#include "dlfilter/library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>

#include "binary/elf_symbols.h"

enum {
	NAME_WIDTH = 36
};

static struct wick_error *load_file(struct library *library, const char *path)
{
	void *handle = dlopen(path, RTLD_NOW);
	if (!handle)
		return error_new("%s", dlerror());
	*library = (struct library){ handle,
				     dlsym(handle, "start"),
				     dlsym(handle, "stop"),
				     dlsym(handle, "filter_event_early"),
				     dlsym(handle, "filter_event"),
				     dlsym(handle, "filter_description") };
	if (library->start || library->stop || library->filter_early || library->filter)
		return NULL;
	return error_new("%s exports none of filter_event, filter_event_early, start and stop; "
			 "in C++ they must be extern \"C\"",
			 path);
}

static struct wick_error *find_and_load(struct library *library, const char *name,
					const struct string_list *folders)
{
	if (strchr(name, '/'))
		return load_file(library, name);
	AUTO(text_release) struct text path = { 0 };
	vec_each(folder, &folders->strings) {
		path.len = 0;
		text_format(&path, "%s/%s", *folder, name);
		if (!access(text_string(&path), R_OK) && !path.failed)
			return load_file(library, text_string(&path));
	}
	TRY_ALLOC(!path.failed);
	struct wick_error *error = load_file(library, name);
	return error ? error_wrap(error, "it is not among those of --list-dlfilters, and as a library")
		     : NULL;
}

struct wick_error *library_load(struct library *library, const char *name, const struct string_list *folders)
{
	struct wick_error *error = find_and_load(library, name, folders);
	return error ? error_wrap(error, "cannot load the plug-in %s", name) : NULL;
}

void library_offer(const struct library *library, const struct perf_dlfilter_fns *functions)
{
	void *table = dlsym(library->handle, "perf_dlfilter_fns");
	if (!table)
		return;
	/* A binding for another language may have left out the reserved part. */
	Dl_info where;
	const ElfW(Sym) *symbol = NULL;
	bool is_sized = dladdr1(table, &where, (void **)&symbol, RTLD_DL_SYMENT) && symbol && symbol->st_size;
	memcpy(table, functions, is_sized ? MIN(symbol->st_size, sizeof(*functions)) : sizeof(*functions));
}

void library_release(struct library *library)
{
	if (library->handle)
		dlclose(library->handle);
	*library = (struct library){ 0 };
}

/* Loading a library runs its code, which a list should not do to every one that lies around. */
static bool exports_filter(const char *path)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	AUTO(symbol_table_release) struct symbol_table exports = { 0 };
	if (elf_file_open(path, &file) || !elf_symbols_add(&exports, file, SHT_DYNSYM))
		return false;
	vec_each(symbol, &exports.symbols)
		if (!strcmp(symbol->name, "filter_event") || !strcmp(symbol->name, "filter_event_early"))
			return true;
	return false;
}

static void add_details(const char *details, struct text *out)
{
	for (const char *end; details; details = *end ? end + 1 : NULL) {
		end = strchrnul(details, '\n');
		text_format(out, "  %*s %.*s\n", NAME_WIDTH, "", (int)(end - details), details);
	}
}

static struct wick_error *add_entry(const char *path, bool with_details, struct text *out)
{
	AUTO(library_release) struct library library = { 0 };
	TRY(load_file(&library, path));
	const char *details = NULL, *summary = library.describe ? library.describe(&details) : NULL;
	const char *name = path_base(path);
	text_add_string(out, "  ");
	text_add_printable(out, name);
	text_add_repeated(out, ' ', NAME_WIDTH - MIN(strlen(name), NAME_WIDTH));
	text_format(out, " %s\n", summary ? summary : "");
	if (with_details)
		add_details(details, out);
	return NULL;
}

static int is_library(const struct dirent *entry)
{
	return ends_with(entry->d_name, ".so");
}

void library_list(const struct string_list *folders, bool with_details, const struct notifier *notifier,
		  struct text *out)
{
	text_add_string(out, "List of available dlfilters:\n");
	AUTO(text_release) struct text path = { 0 };
	vec_each(folder, &folders->strings) {
		AUTO(heap_drop) struct dirent **entries = NULL;
		int count = scandir(*folder, &entries, is_library, alphasort);
		for (int i = 0; i < count; free(entries[i++])) {
			path.len = 0;
			text_format(&path, "%s/%s", *folder, entries[i]->d_name);
			const char *file = text_string(&path);
			struct wick_error *error =
				exports_filter(file) ? add_entry(file, with_details, out) : NULL;
			if (error)
				notify(notifier, "cannot load a plug-in: %s", error_message(error));
			error_free(error);
		}
	}
	out->failed |= path.failed;
}
