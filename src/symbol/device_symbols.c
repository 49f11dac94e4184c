#include "symbol/device_symbols.h"

#include <elf.h>
#include <limits.h>

#include "perfdata/device_files.h"
#include "perfdata/sideband.h"

/* In place of a recording: the name is a build ID, which stands for the same code in all of them. */
#define ANY_RECORDING UINT32_MAX

struct key {
	uint32_t recording;
	char name[PATH_MAX];
};

/* Returns the size of the part in use. */
static size_t make_key(struct key *key, uint32_t recording, const void *name, size_t size)
{
	size = MIN(size, sizeof(key->name));
	key->recording = recording;
	memcpy(key->name, name, size);
	return offsetof(struct key, name) + size;
}

static const struct device_table *find_table(const struct device_symbols *all, uint32_t recording,
					     const void *name, size_t size)
{
	struct key key;
	uint32_t id = interner_find(&all->keys, &key, make_key(&key, recording, name, size));
	uint32_t table = id < all->table_by_key.len ? all->table_by_key.items[id] : 0;
	return table ? &all->tables.items[table - 1] : NULL;
}

/* Makes a new key lead to `table`, or if that is 0 to a new one. Returns its index + 1, or 0. */
static uint32_t add_key(struct device_symbols *all, uint32_t recording, struct cursor name, uint32_t table)
{
	struct key key;
	uint32_t id = interner_add(&all->keys, &key, make_key(&key, recording, name.pos, cursor_left(&name)));
	if (!id || !vec_cover(&all->table_by_key, id))
		return 0;
	uint32_t *slot = &all->table_by_key.items[id];
	if (!*slot && !table && vec_cover(&all->tables, all->tables.len))
		table = (uint32_t)all->tables.len;
	return *slot = *slot ?: table;
}

/* Each recording has only the symbols that it hit, so those of one binary are put together. */
static struct wick_error *join_by_build_id(struct device_symbols *all, const struct header *header,
					   uint32_t recording)
{
	struct cursor section = header_feature(header, FEATURE_BUILD_ID);
	struct build_id_record entry;
	for (struct record record; record_take(&section, &record) && build_id_decode(&record, &entry);) {
		if (!entry.build_id.size || starts_with(entry.path, KERNEL_NAME))
			continue;
		uint32_t table = add_key(all, ANY_RECORDING,
					 cursor_over(entry.build_id.bytes, BUILD_ID_MAX, false), 0);
		TRY_ALLOC(table &&
			  add_key(all, recording, cursor_over(entry.path, strlen(entry.path), false), table));
	}
	return NULL;
}

static struct wick_error *add_file(struct device_symbols *all, struct device_file *file, uint32_t recording)
{
	bool is_placed = file->first_offset != NO_FILE_OFFSET;
	if (file->kind == DEVICE_ELF && !is_placed)
		return NULL;
	uint32_t number = add_key(all, recording, file->path, 0);
	TRY_ALLOC(number);
	struct device_table *table = &all->tables.items[number - 1];
	table->is_linked = file->kind == DEVICE_ELF;
	if (file->kind == DEVICE_ELF || file->kind == DEVICE_KERNEL_MODULE)
		table->bias = file->first_address - (is_placed ? file->first_offset : 0);
	for (struct device_symbol found; device_symbol_next(file, &found);) {
		struct symbol symbol = { .start = found.address - table->bias, .binding = STB_GLOBAL };
		/* Only kallsyms states no sizes, and it leaves no symbol out. */
		symbol.merit = found.size || file->kind != DEVICE_KERNEL ? SYMBOL_SIZED : 0;
		symbol.end = symbol.start + (symbol.merit ? found.size : MIB(1));
		if (symbol.end <= symbol.start)
			continue;
		symbol.name = arena_copy(&all->names, found.name.pos, cursor_left(&found.name));
		TRY_ALLOC(symbol.name && vec_push(&table->symbols.symbols, symbol));
	}
	TRY_ALLOC(symbol_table_seal(&table->symbols));
	return NULL;
}

struct wick_error *device_symbols_add(struct device_symbols *all, const struct header *header,
				      uint32_t recording)
{
	unsigned feature =
		header->features[FEATURE_DEVICE_FILES].bytes ? FEATURE_DEVICE_FILES : FEATURE_DEVICE_FILES2;
	struct cursor section = header_feature(header, feature);
	if (section.failed || !header_is_of_simpleperf(header))
		return NULL;
	TRY(join_by_build_id(all, header, recording));
	for (struct device_file file; device_file_next(&section, feature, &file);) {
		TRY(add_file(all, &file, recording));
		if (file.symbols.failed)
			cursor_fail(&section);
	}
	return section.failed ? error_new("simpleperf's list of files is damaged") : NULL;
}

static const struct device_table *table_of(const struct device_symbols *all, const struct module_key *key)
{
	const struct device_table *table =
		key->kind != MODULE_KERNEL && key->build_id.size
			? find_table(all, ANY_RECORDING, key->build_id.bytes, BUILD_ID_MAX)
			: NULL;
	if (table || (!key->source && all->has_several))
		return table;
	const char *path = key->kind == MODULE_JIT ? path_base(key->path) : key->path;
	return find_table(all, key->source ? key->source->recording : 0, path, strlen(path));
}

/* simpleperf has moved each return address back into its call, so no offset is changed here. */
static bool find_in(const struct device_symbols *all, const struct module *owner, uint64_t shift,
		    const struct frame *frame, struct finding *finding)
{
	const struct device_table *table = table_of(all, &owner->key);
	const struct symbol *symbol =
		table ? symbol_table_find(&table->symbols, frame->offset + shift) : NULL;
	/* One without a name only ends the one before it. */
	if (!symbol || !*symbol->name)
		return false;
	*finding = (struct finding){ .name = symbol->name,
				     .start = symbol->start - shift,
				     .size = symbol->end - symbol->start,
				     .identity = (uintptr_t)symbol,
				     .bias = table->is_linked ? table->bias : 0,
				     .binding = symbol->binding,
				     .is_linked = table->is_linked };
	return true;
}

bool device_symbols_find(const struct device_symbols *all, const struct module *module,
			 const struct frame *frame, struct finding *finding)
{
	if (!all || !all->tables.len || module_machine_pid(module))
		return false;
	if (find_in(all, module, module->key.kind == MODULE_KERNEL ? module->key.base : 0, frame, finding))
		return true;
	return module->kernel && find_in(all, module->kernel, module->key.base, frame, finding);
}

void device_symbols_release(struct device_symbols *all)
{
	vec_each(table, &all->tables)
		symbol_table_release(&table->symbols);
	vec_release(&all->tables);
	vec_release(&all->table_by_key);
	interner_release(&all->keys);
	arena_release(&all->names);
}
