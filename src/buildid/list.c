#include "buildid/list.h"

#include <inttypes.h>

#include "binary/text_symbols.h"
#include "buildid/inventory.h"
#include "kernel/host.h"
#include "kernel/tasks.h"

struct kernel_maps {
	struct mmap_record *items;
	size_t len, cap;
};

static void tell_place(const struct session *session, const struct used_binary *binary)
{
	if (binary->kind != MODULE_FILE)
		return;
	const struct notifier *notifier = &session->options->notifier;
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	enum binary_status status = used_binary_locate(session, binary, &file);
	if (!file) {
		notify(notifier, "%s: %s", binary->path, binary_status_text(status));
		return;
	}
	AUTO(elf_file_drop)
	struct elf_file *debug = binary_locate_debug(&session->options->symbols.search, binary->path, file);
	notify(notifier, "%s: found %s%s%s%s", binary->path, file->lacks_code ? "only its debug file, " : "",
	       file->path ? file->path : "in this process", debug ? ", with names in " : "",
	       debug ? debug->path : "");
}

struct wick_error *list_recording(struct session *session, const struct list_options *options,
				  struct sink *sink)
{
	AUTO(vec_drop) struct inventory inventory = { 0 };
	struct wick_error *damage = inventory_take(session, options->only_hits, &inventory);
	vec_each(binary, &inventory)
		used_binary_describe(binary, &sink->text);
	struct wick_error *error = sink_finish(sink);
	if (options->tells_places)
		vec_each(binary, &inventory)
			tell_place(session, binary);
	return error_first(error, damage);
}

static struct wick_error *list_id(const struct build_id *id, const char *owner, struct sink *sink)
{
	if (id->size)
		text_format(&sink->text, "%s\n", build_id_format(id).hex);
	TRY(sink_finish(sink));
	return id->size ? NULL : error_new("%s has no build ID", owner);
}

struct wick_error *list_file(const struct elf_file *file, struct sink *sink)
{
	return list_id(&file->build_id, file->path, sink);
}

struct wick_error *list_kernel(const struct kernel *kernel, struct sink *sink)
{
	struct build_id id = host_kernel_build_id(kernel);
	return list_id(&id, "the running kernel", sink);
}

static struct wick_error *read_kernel_map(const struct kernel *kernel, struct mmap_record *map)
{
	AUTO(text_release) struct text list = { 0 };
	int code = host_read(&list, SIZE_MAX, kernel->proc, "kallsyms");
	if (code)
		return error_from_errno(code, "cannot read %s/kallsyms", kernel->proc);
	for (char *rest = list.data; next_line(&rest);)
		continue;
	const char *symbol;
	*map = (struct mmap_record){ .start = host_kernel_start(kernel, &symbol),
				     .build_id = host_kernel_build_id(kernel),
				     .path = KERNEL_NAME };
	uint64_t end = kallsyms_address_of(list.data, list.len + 1, "_edata")
			       ?: kallsyms_address_of(list.data, list.len + 1, "_etext");
	map->size = (end ? end : UINT64_MAX) - map->start;
	return NULL;
}

/* The maps' paths point into `list`. */
static bool add_module_maps(const struct kernel *kernel, struct text *list, struct kernel_maps *maps)
{
	if (host_read(list, SIZE_MAX, kernel->proc, "modules"))
		return true; /* the kernel was built without them */
	for (char *rest = list->data, *line; (line = next_line(&rest));) {
		struct mmap_record map;
		if (!task_parse_kernel_module(line, &map))
			continue;
		map.build_id = host_module_build_id(kernel, map.path);
		if (!vec_push(maps, map))
			return false;
	}
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct mmap_record *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static struct wick_error *add_kernel_maps(const struct kernel *kernel, struct text *out)
{
	struct mmap_record own = { 0 };
	TRY(read_kernel_map(kernel, &own));
	if (!own.start)
		return error_new("only root may see the kernel's addresses; -k gives its build ID alone");
	AUTO(vec_drop) struct kernel_maps maps = { 0 };
	AUTO(text_release) struct text modules = { 0 };
	TRY_ALLOC(vec_push(&maps, own) && add_module_maps(kernel, &modules, &maps));
	vec_sort(&maps, by_start);
	vec_each(map, &maps) {
		bool is_module = map->path != own.path;
		text_format(out, "%s %16" PRIx64 " %16" PRIx64 " %s%s%s\n",
			    build_id_format(&map->build_id).hex, map->start, map->start + map->size,
			    is_module ? "[" : "", map->path, is_module ? "]" : "");
	}
	return NULL;
}

struct wick_error *list_kernel_maps(const struct kernel *kernel, struct sink *sink)
{
	struct wick_error *error = add_kernel_maps(kernel, &sink->text);
	return error_first(error, sink_finish(sink));
}
