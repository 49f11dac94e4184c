#include "binary/debug_search.h"

#include "binary/dwarf_split.h"
#include "binary/store.h"

/* Paths to try, each with a NUL after it. */
static PRINTF_LIKE(2, 3) void propose(struct text *paths, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	text_vformat(paths, format, args);
	va_end(args);
	text_add_char(paths, '\0');
}

static void propose_beside(struct text *paths, const char *root, const char *neighbour, const char *name)
{
	if (neighbour && *neighbour != '[')
		propose(paths, "%s%.*s%s", root, (int)(path_base(neighbour) - neighbour), neighbour, name);
}

static struct cursor proposed(const struct text *paths)
{
	return cursor_over(paths->data, paths->failed ? 0 : paths->len, false);
}

/* One that was added by itself passes for a binary. */
static void propose_stored(struct text *paths, const char *store, const struct build_id *id)
{
	AUTO(text_release) struct text path = { 0 };
	if (store &&
	    (store_find(store, id, STORE_DEBUG, &path) || store_find(store, id, STORE_BINARY, &path)))
		propose(paths, "%s", text_string(&path));
}

static void propose_supplements(struct text *paths, const struct debug_origin *origin,
				const struct elf_supplement *wanted)
{
	const struct binary_search *search = origin->search;
	const char *root = search->symfs ?: "";
	/* A relative path counts from the debug file itself, and not from a link to it. */
	AUTO(heap_drop) char *real = origin->file->path ? realpath(origin->file->path, NULL) : NULL;
	if (*wanted->path == '/') {
		propose(paths, "%s%s", root, wanted->path);
	} else {
		propose_beside(paths, "", real, wanted->path);
		propose_beside(paths, root, origin->path, wanted->path);
	}
	propose_beside(paths, "", real, path_base(wanted->path));
	struct build_id_text id = build_id_format(&wanted->id);
	propose(paths, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, id.hex, id.hex + 2);
	AUTO(text_release) struct text other_store = { 0 };
	text_format(&other_store, "%s/.debug", root);
	propose_stored(paths, search->cache, &wanted->id);
	propose_stored(paths, search->symfs ? text_string(&other_store) : NULL, &wanted->id);
}

struct elf_file *debug_locate_supplement(const struct debug_origin *origin)
{
	struct elf_supplement wanted = elf_file_supplement(origin->file);
	if (!wanted.path || !wanted.id.size)
		return NULL;
	AUTO(text_release) struct text paths = { 0 };
	propose_supplements(&paths, origin, &wanted);
	struct elf_file *file = NULL;
	for (struct cursor c = proposed(&paths); !file && cursor_left(&c);)
		file = elf_file_open_build(cursor_string(&c), &wanted.id);
	return file ?: elf_file_open_build(tree_index_names(origin->search->symbol_paths, &wanted.id), &wanted.id)
		    ?: downloader_get(origin->search->downloader, DOWNLOAD_DEBUG_FILE, &wanted.id, wanted.path);
}

void split_search_release(struct split_search *search)
{
	vec_each(file, &search->files)
		elf_file_free(*file);
	vec_release(&search->files);
	interner_release(&search->paths);
}

static const struct elf_file *open_once(struct split_search *search, const char *path)
{
	uint32_t id = interner_add(&search->paths, path, strlen(path));
	bool is_new = id >= search->files.len;
	if (!id || !vec_cover(&search->files, id))
		return NULL;
	if (is_new && !elf_file_open(path, &search->files.items[id]))
		elf_file_close_descriptor(search->files.items[id]);
	return search->files.items[id];
}

static void propose_packages(struct text *paths, const struct debug_origin *origin)
{
	const char *root = origin->search->symfs ?: "", *debug = origin->file->path;
	if (*origin->path == '/') {
		propose(paths, "%s%s.dwp", root, origin->path);
		propose(paths, "%s" DEBUG_ROOT "%s.dwp", root, origin->path);
	}
	if (origin->binary->path)
		propose(paths, "%s.dwp", origin->binary->path);
	if (debug)
		propose(paths, "%s.dwp", debug);
	if (debug && ends_with(debug, ".debug"))
		propose(paths, "%.*s.dwp", (int)(strlen(debug) - strlen(".debug")), debug);
}

static void propose_objects(struct text *paths, const struct debug_origin *origin, const char *folder,
			    const char *name)
{
	const char *root = origin->search->symfs ?: "";
	if (*name == '/')
		propose(paths, "%s%s", root, name);
	else if (folder)
		propose(paths, "%s%s/%s", *folder == '/' ? root : "", folder, name);
	/* The tree that it was built in may have moved. */
	const char *names[] = { name, path_base(name) };
	for (size_t i = *name == '/'; i < ARRAY_LEN(names); i++) {
		propose_beside(paths, root, origin->path, names[i]);
		propose_beside(paths, "", origin->binary->path, names[i]);
	}
}

static struct dwarf_unit *try_split(struct split_search *search, const char *path, uint64_t id,
				    struct dwarf_file *file, struct split_failure *failure)
{
	const struct elf_file *elf = path ? open_once(search, path) : NULL;
	struct dwarf_unit *unit = elf ? dwarf_split_open(file, elf, id) : NULL;
	if (elf && !unit) {
		failure->wrong = failure->wrong ?: elf->path;
		dwarf_file_release(file);
	}
	return unit;
}

struct dwarf_unit *split_search_find(struct split_search *search, struct dwarf_unit *skeleton,
				     struct dwarf_file *file, struct split_failure *failure)
{
	struct dwarf_entry root = { 0 };
	const char *name = dwarf_unit_root(skeleton, &root)
				   ? dwarf_value_string(skeleton, root.fields[DWARF_SPLIT_NAME])
				   : NULL;
	*failure = (struct split_failure){ name ?: "a .dwo file" };
	AUTO(text_release) struct text paths = { 0 };
	propose_packages(&paths, &search->origin);
	if (name)
		propose_objects(&paths, &search->origin,
				dwarf_value_string(skeleton, root.fields[DWARF_FOLDER]), name);
	uint64_t id = skeleton->split_id;
	struct dwarf_unit *unit = NULL;
	for (struct cursor c = proposed(&paths); !unit && cursor_left(&c);)
		unit = try_split(search, cursor_string(&c), id, file, failure);
	struct build_id key = dwarf_split_key(id);
	if (!unit)
		unit = try_split(search, tree_index_names(search->origin.search->symbol_paths, &key), id,
				 file, failure);
	if (unit)
		unit->skeleton = skeleton;
	return unit;
}
