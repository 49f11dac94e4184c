#include "annotate/dumped_code.h"

#include <errno.h>
#include <fcntl.h>

struct dumped_code {
	struct code_list *recorded; /* the loads by whose ids the module's offsets go */
	struct text path;
	int fd;
	struct code_file file;
	struct idmap by_arrival; /* the file's loads, to id + 1 */
	uint32_t indexed;
};

struct dumped_code *dumped_code_new(const struct module *module, const struct binary_search *search)
{
	struct dumped_code *dump = malloc(sizeof(*dump));
	if (!dump)
		return NULL;
	*dump = (struct dumped_code){ module->generated->list, .fd = -1, .file = CODE_FILE_INIT(true) };
	dump->file.dump.notes_origins = true;
	text_format(&dump->path, "%s%s", search->symfs ?: "", module->key.path);
	return dump;
}

void dumped_code_free(struct dumped_code *dump)
{
	if (!dump)
		return;
	text_release(&dump->path);
	fd_close(&dump->fd);
	code_file_release(&dump->file);
	idmap_release(&dump->by_arrival);
	free(dump);
}

static uint64_t arrival_of(const struct code_load *load)
{
	return hash_word(load->time) ^ load->start;
}

/* No other run has put the same function at the same address in the same nanosecond. */
static bool is_same_load(const struct code_load *a, const struct code_load *b)
{
	return a->start == b->start && a->size == b->size && a->time == b->time && !strcmp(a->name, b->name);
}

/* The runtime may still be writing. */
static struct wick_error *read_on(struct dumped_code *dump)
{
	const char *path = text_string(&dump->path);
	if (dump->fd < 0)
		dump->fd = code_file_open(AT_FDCWD, path);
	if (dump->fd == -ENOENT)
		return error_new(
			"its instructions were only in %s, which is gone; put it back there, or below --symfs",
			path);
	if (dump->fd < 0)
		return error_from_errno(-dump->fd, "cannot read %s", path);
	code_file_read(&dump->file, dump->fd, &(struct code_file_writer){ .may_go_on = true });
	const struct code_list *list = &dump->file.list;
	TRY_ALLOC(!list->failed && !dump->path.failed);
	for (; dump->indexed < list->loads.count; dump->indexed++)
		TRY_ALLOC(idmap_put(&dump->by_arrival, arrival_of(code_list_at(list, dump->indexed)),
				    dump->indexed + 1));
	return NULL;
}

struct wick_error *dumped_code_read(struct dumped_code *dump, uint64_t offset, struct arena *arena,
				    struct dumped_piece *out)
{
	TRY(read_on(dump));
	const struct code_load *wanted = code_list_find_id(dump->recorded, (uint32_t)(offset >> 32));
	uint32_t found = wanted ? idmap_get(&dump->by_arrival, arrival_of(wanted)) : 0;
	const struct code_load *load = found ? code_list_at(&dump->file.list, found - 1) : NULL;
	if (!load || !is_same_load(load, wanted))
		return error_new("%s does not hold it, and may be from another run",
				 text_string(&dump->path));
	const struct jitdump_origin *own = &dump->file.dump.origins.items[found - 1], *first = own;
	while (first->is_move || first->index != own->index)
		first--;
	void *bytes = arena_alloc(arena, load->size);
	TRY_ALLOC(bytes);
	if (pread(dump->fd, bytes, load->size, (off_t)first->code_at) != (ssize_t)load->size)
		return error_new("%s has been cut short", text_string(&dump->path));
	*out = (struct dumped_piece){ load, cursor_over(bytes, load->size, false), dump->file.dump.machine,
				      own->is_move };
	return NULL;
}

/* A recording that keeps loads has few. One that does not has them under the file's own ids. */
static uint64_t recorded_offset(struct dumped_code *dump, const struct code_load *load, uint32_t id)
{
	const struct code_load *other = code_list_find_id(dump->recorded, id);
	if (other && is_same_load(other, load))
		return (uint64_t)id << 32;
	for (id = 0; (other = code_list_find_id(dump->recorded, id)); id++)
		if (is_same_load(other, load))
			return (uint64_t)id << 32;
	return UINT64_MAX;
}

const struct code_load *dumped_code_find(struct dumped_code *dump, const struct code_load *caller,
					 uint64_t address, uint64_t *offset)
{
	uint32_t found = code_list_find(&dump->file.list, address, caller->time, caller->time).latest;
	const struct code_load *load = found ? code_list_at(&dump->file.list, found - 1) : NULL;
	*offset = load ? recorded_offset(dump, load, found - 1) : UINT64_MAX;
	return load;
}
