#include "annotate/source_files.h"

#include <errno.h>

#include "annotate/md5.h"
#include "annotate/source_text.h"
#include "binary/store.h"

#define REMEDY_MISSING "if it is elsewhere, give --source-map FROM=TO"
#define REMEDY_CHANGED "--source-map FROM=TO leads to another copy"

struct entry {
	struct source_file file;
	const char *found_at; /* or NULL */
	bool is_proven;	      /* by its checksum */
};

struct source_files {
	struct sources *sources;
	const struct source_paths *paths;
	struct interner keys; /* a module's id and a path */
	VEC(struct entry *) by_key;
	struct inlined_calls calls;
	struct arena storage;
	struct text scratch;
	bool failed;
};

struct source_files *source_files_new(struct symbolizer *symbolizer, const struct source_paths *paths)
{
	struct source_files *files = malloc(sizeof(*files));
	if (files)
		*files = (struct source_files){ symbolizer_sources(symbolizer), paths };
	return files;
}

void source_files_free(struct source_files *files)
{
	if (!files)
		return;
	interner_release(&files->keys);
	vec_release(&files->by_key);
	vec_release(&files->calls);
	arena_release(&files->storage);
	text_release(&files->scratch);
	free(files);
}

bool source_files_failed(const struct source_files *files)
{
	return files->failed || files->scratch.failed;
}

static PRINTF_LIKE(2, 3) const char *keep(struct source_files *files, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	files->scratch.len = 0;
	text_vformat(&files->scratch, format, args);
	va_end(args);
	const char *copy = keep_presentable(&files->storage, &files->scratch);
	files->failed |= !copy;
	return copy ?: "";
}

/* Go's -trimpath, for one, leaves "./module/file.go". */
static const char *without_dots(const char *path)
{
	while (starts_with(path, "./"))
		path += strlen("./");
	return path;
}

/* FROM fits whole folders only. An empty one fits each relative path. */
static bool add_mapped(const char *path, const char *map, struct text *out)
{
	path = without_dots(path);
	map = without_dots(map);
	map += starts_with(map, ".=");
	size_t size = strcspn(map, "=");
	const char *to = map + size + 1;
	if (!size && *path == '/')
		return false;
	if (size &&
	    (strncmp(path, map, size) != 0 || (map[size - 1] != '/' && path[size] && path[size] != '/')))
		return false;
	const char *rest = path + size + strspn(path + size, "/");
	text_format(out, "%s%s%s", to, *to && *rest && !ends_with(to, "/") ? "/" : "", rest);
	return true;
}

static void add_prefixed(const char *path, const struct source_paths *paths, struct text *out)
{
	if (paths->prefix && *path == '/') {
		text_add_string(out, paths->prefix);
		for (uint32_t i = 0; i < paths->prefix_strip && strchr(path + 1, '/'); i++)
			path = strchr(path + 1, '/');
	}
	text_add_string(out, path);
}

/* Sets `where` to the first place that has the file, or else to the first that was tried. */
static bool search_as_written(const struct source_paths *paths, const char *path, struct text *where,
			      struct source_text *text)
{
	for (size_t i = 0, tries = 0; i <= paths->maps.len; i++) {
		AUTO(text_release) struct text place = { 0 };
		AUTO(source_text_release) struct source_text found = { 0 };
		if (i == paths->maps.len)
			add_prefixed(path, paths, &place);
		else if (!add_mapped(path, paths->maps.items[i], &place))
			continue;
		bool is_read = source_text_read(&found, text_string(&place));
		if (is_read || !tries++) {
			where->len = 0;
			text_add_string(where, text_string(&place));
			source_text_release(text);
			*text = found;
			found.bytes = (struct text){ 0 };
		}
		if (is_read)
			return true;
	}
	return false;
}

/* Drops each folder that ".." follows, and that too. Returns whether there was one. */
static bool add_straightened(const char *path, struct text *out)
{
	bool has_changed = false;
	for (size_t size; *path; path += size) {
		size = strcspn(path, "/");
		size += !!path[size];
		const char *kept = text_string(out);
		size_t last = out->len - !!out->len;
		while (last && kept[last - 1] != '/')
			last--;
		bool goes_back = size == strlen("../") && starts_with(path, "../") &&
				 strspn(kept + last, "./") < out->len - last;
		has_changed |= goes_back;
		if (goes_back)
			out->len = last;
		else
			text_add(out, path, size);
	}
	return has_changed;
}

/* A build folder is often gone, and a path that leads through it then fails. */
static bool search(const struct source_paths *paths, const char *path, struct text *where,
		   struct source_text *text)
{
	AUTO(text_release) struct text straight = { 0 };
	return search_as_written(paths, path, where, text) ||
	       (add_straightened(path, &straight) &&
		search_as_written(paths, text_string(&straight), where, text));
}

/* The lines that a recording carries have none, but the binary's may. */
static const uint8_t *checksum_of(struct source_files *files, const struct module_symbols *symbols,
				  const struct frame *place, struct source_line line)
{
	if (line.checksum || !symbols)
		return line.checksum;
	struct source_line own = module_symbols_find_lines(symbols, place, true, &files->calls);
	for (size_t i = files->calls.len; own.file; own = files->calls.items[i].caller) {
		if (!strcmp(own.file, line.file))
			return own.checksum;
		if (!i--)
			break;
	}
	return NULL;
}

static void judge(struct source_files *files, struct entry *entry, const struct source_text *text,
		  const struct frame *place, struct source_line line)
{
	const struct module_symbols *symbols = sources_load(files->sources, place->module);
	const uint8_t *checksum = checksum_of(files, symbols, place, line);
	if (checksum) {
		struct md5 actual = md5_of(text->bytes.data, text->bytes.len);
		entry->is_proven = !memcmp(actual.bytes, checksum, sizeof(actual.bytes));
		if (entry->is_proven)
			return;
		entry->file.status = SOURCE_CHANGED;
		entry->file.problem =
			keep(files, "%s has changed since it was compiled, by its checksum; " REMEDY_CHANGED,
			     entry->found_at);
		return;
	}
	/* A copy of the binary may be younger than the recording, but the build cannot be. */
	const struct module *module = catalog_module(files->sources->catalog, place->module);
	int64_t recorded = module->ended ? module->ended / (int64_t)NS_PER_SECOND + 1
					 : module_search(module, files->sources->options.search).recorded_by;
	int64_t built = symbols && symbols->binary ? store_time_of_build(symbols->binary) : 0;
	bool is_after_build = built && text->modified > built;
	if (!is_after_build && !(recorded && text->modified > recorded))
		return;
	entry->file.status = SOURCE_NEWER;
	entry->file.problem =
		keep(files, "%s is newer than the %s, so its lines may not be the ones that ran",
		     entry->found_at, is_after_build ? "binary" : "recording");
}

static void tell_missing(struct source_files *files, struct source_file *file, const char *where,
			 const struct source_text *text)
{
	char buffer[100];
	bool is_absent = text->code == ENOENT || text->code == ENOTDIR;
	const char *cause = is_absent ? "was not found" : text->refusal;
	if (!cause)
		cause = keep(files, "cannot be read: %s", strerror_r(text->code, buffer, sizeof(buffer)));
	files->failed |= text->code == ENOMEM;
	file->status = SOURCE_MISSING;
	file->problem = !strcmp(where, file->path)
				? keep(files, "%s %s; " REMEDY_MISSING, where, cause)
				: keep(files, "%s, which stands for %s, %s", where, file->path, cause);
}

static struct entry *load(struct source_files *files, const struct frame *place, struct source_line line)
{
	struct entry *entry = arena_alloc(&files->storage, sizeof(*entry));
	if (!entry)
		return NULL;
	AUTO(text_release) struct text where = { 0 };
	AUTO(source_text_release) struct source_text text = { 0 };
	bool is_found = search(files->paths, line.file, &where, &text);
	const char *shown = keep(files, "%s", text_string(&where));
	entry->file.path = keep(files, "%s", line.file);
	if (!is_found) {
		tell_missing(files, &entry->file, shown, &text);
		return where.failed ? NULL : entry;
	}
	entry->found_at = shown;
	judge(files, entry, &text, place, line);
	entry->file.lines = source_text_split(&text, &files->storage, &entry->file.line_count);
	return entry->file.lines ? entry : NULL;
}

static struct entry *entry_of(struct source_files *files, const struct frame *place, struct source_line line)
{
	files->scratch.len = 0;
	text_add(&files->scratch, &place->module, sizeof(place->module));
	text_add_string(&files->scratch, line.file);
	uint32_t key = interner_add(&files->keys, files->scratch.data, files->scratch.len);
	if (!key || !vec_cover(&files->by_key, key))
		return NULL;
	if (!files->by_key.items[key])
		files->by_key.items[key] = load(files, place, line);
	return files->by_key.items[key];
}

const struct source_file *source_files_find(struct source_files *files, const struct frame *place,
					    struct source_line line)
{
	if (!line.file)
		return NULL;
	struct entry *entry = entry_of(files, place, line);
	files->failed |= !entry;
	if (!entry)
		return NULL;
	struct source_file *file = &entry->file;
	if (file->status < SOURCE_CHANGED && !entry->is_proven && line.number > file->line_count) {
		file->status = SOURCE_CHANGED;
		file->problem =
			keep(files,
			     "%s has changed since it was compiled: it ends before line %u; " REMEDY_CHANGED,
			     entry->found_at, line.number);
	}
	return file;
}
