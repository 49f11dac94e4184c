#include "binary/kernel_object.h"

#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include "base/file.h"
#include "binary/decompress.h"
#include "binary/elf_symbols.h"
#include "binary/store.h"
#include "kernel/host.h"

#define CODE_FLAGS (SHF_ALLOC | SHF_EXECINSTR)
#define LARGEST_PACKED MIB(1024)

static void read_gzip(const char *path, struct text *out)
{
	gzFile file = gzopen(path, "rbe");
	for (int got = 1; file && got > 0 && out->len < LARGEST_PACKED;) {
		char *room = text_room(out, KIB(64));
		got = room ? gzread(file, room, KIB(64)) : 0;
		out->len += (size_t)MAX(got, 0);
	}
	if (file)
		gzclose(file);
}

/* It goes by the contents, since the store keeps a compressed file under the name "elf". */
static struct elf_file *open_packed(const char *path)
{
	AUTO(text_release) struct text packed = { 0 }, plain = { 0 };
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode) || file_read(path, LARGEST_PACKED, &packed))
		return NULL;
	struct cursor bytes = cursor_over(packed.data, packed.len, false);
	const char *problem = NULL;
	if (starts_with(text_string(&packed), "\x1f\x8b"))
		read_gzip(path, &plain);
	else if (starts_with(text_string(&packed), "\xfd"
						   "7zXZ"))
		problem = decompress_xz(bytes, &plain);
	else
		problem = decompress_sized(PACKING_ZSTD, bytes,
					   ZSTD_getFrameContentSize(packed.data, packed.len), &plain);
	struct elf_file *file = NULL;
	return problem || !plain.len || elf_file_from_memory(plain.data, plain.len, &file) ? NULL : file;
}

static struct elf_file *open_build(struct text *path, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open(text_string(path), &file))
		file = open_packed(text_string(path));
	path->len = 0;
	return file && build_id_equal(&file->build_id, id) && elf_file_names(file) & ELF_SYMBOLS ? MOVE(file)
												 : NULL;
}

static bool is_file_of(const char *path, const char *name)
{
	const char *base = path_base(path);
	for (; *name; name++, base++)
		if (*base != *name && !(*base == '-' && *name == '_'))
			return false;
	return starts_with(base, ".ko");
}

/* Each line of an installed kernel's modules.dep starts with the path of a module. */
static struct elf_file *find_installed(const char *root, const char *name, const struct build_id *id)
{
	AUTO(string_list_release) struct string_list releases = { 0 };
	AUTO(text_release) struct text list = { 0 }, path = { 0 };
	struct elf_file *file = NULL;
	if (host_list(&releases, root, "lib/modules"))
		return NULL;
	vec_each(release, &releases.strings) {
		list.len = 0;
		if (file || host_read(&list, LARGEST_PACKED, root, "lib/modules/%s/modules.dep", *release))
			continue;
		for (char *rest = list.data, *line; !file && (line = next_line(&rest));) {
			line[strcspn(line, ":")] = '\0';
			if (!is_file_of(line, name))
				continue;
			text_format(&path, "%s/lib/modules/%s/%s", root, *release, line);
			file = open_build(&path, id);
		}
	}
	return file;
}

struct elf_file *kernel_object_locate(const struct binary_search *search, const char *path, const char *name,
				      const struct build_id *id)
{
	AUTO(text_release) struct text place = { 0 };
	const char *root = search->symfs ?: "";
	text_format(&place, "%s%s", root, path);
	struct elf_file *file = *path == '/' ? open_build(&place, id) : NULL;
	if (!file && search->cache && store_find(search->cache, id, STORE_BINARY, &place))
		file = open_build(&place, id);
	if (!file)
		file = find_installed(root, name, id);
	if (!file)
		binary_locate(search, &(struct binary_identity){ path, *id }, &file);
	return file;
}

/* The loader gives these another size than the file says, so nothing behind them can be placed. */
static bool is_resized(const char *name)
{
	return has_word(".plt .plt.idx .stubs .got .text.ftrace_trampoline .ftrace_trampoline", name);
}

struct placed_section {
	uint64_t start, end;
};

/* The loader lays out the executable sections in their order, but for those that it frees after the start. */
static void lay_out(const struct elf_file *file, struct placed_section *places, size_t count)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names))
		return;
	uint64_t end = 0;
	for (size_t index = 1; index < count; index++) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(elf_getscn(file->elf, index), &header)
					   ? elf_strptr(file->elf, names, header.sh_name)
					   : NULL;
		if (!name || (header.sh_flags & CODE_FLAGS) != CODE_FLAGS || starts_with(name, ".init"))
			continue;
		if (is_resized(name))
			return;
		uint64_t start = ALIGN_UP(end, MAX(header.sh_addralign, 1));
		end = start + header.sh_size;
		places[index] = (struct placed_section){ start, end };
	}
}

bool kernel_object_add_symbols(struct symbol_table *table, const struct elf_file *file)
{
	size_t count;
	if (elf_getshdrnum(file->elf, &count) || !count)
		return true;
	AUTO(heap_drop) struct placed_section *places = calloc(count, sizeof(*places));
	if (!places)
		return false;
	lay_out(file, places, count);
	struct elf_symbol_list list = elf_symbol_list(file, SHT_SYMTAB);
	GElf_Sym entry = { 0 };
	for (size_t i = 1; i < list.count; i++) {
		const char *name = elf_symbol_at(&list, i, &entry);
		if (!name || !*name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx >= count)
			continue;
		struct placed_section place = places[entry.st_shndx];
		uint64_t start = place.start +
				 (entry.st_value & (file->machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX));
		unsigned binding = GELF_ST_BIND(entry.st_info);
		struct symbol symbol = { start,
					 entry.st_size ? MIN(start + entry.st_size, place.end) : place.end,
					 name,
					 .merit = (entry.st_size ? SYMBOL_SIZED : 0) |
						  (binding == STB_GLOBAL ? SYMBOL_GLOBAL : 0),
					 .binding = (uint8_t)binding };
		if (start < place.end && !vec_push(&table->symbols, symbol))
			return false;
	}
	return symbol_table_seal(table);
}
