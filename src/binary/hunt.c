#include "binary/hunt.h"

#include <zlib.h>

void hunt_release(struct hunt *hunt)
{
	text_release(&hunt->path);
	elf_file_free(hunt->best);
}

const char *hunt_path(struct hunt *hunt, const char *format, ...)
{
	hunt->path.len = 0;
	text_add_string(&hunt->path, hunt->search->symfs ? hunt->search->symfs : "");
	va_list args;
	va_start(args, format);
	text_vformat(&hunt->path, format, args);
	va_end(args);
	return text_string(&hunt->path);
}

struct elf_file *hunt_open_link(struct hunt *hunt, const char *folder, const char *suffix)
{
	struct build_id_spellings spellings = build_id_spell(hunt->id);
	struct elf_file *file = NULL;
	for (size_t i = 0; !file && i < spellings.count; i++) {
		struct build_id_text id = build_id_format(&spellings.ids[i]);
		file = elf_file_open_build(
			hunt_path(hunt, "%s/%.2s/%s%s", folder, id.hex, id.hex + 2, suffix), hunt->id);
	}
	return file;
}

struct elf_file *hunt_open_stored(struct hunt *hunt, enum store_item item)
{
	const struct binary_search *search = hunt->search;
	const char *stores[] = { search->cache, search->symfs ? hunt_path(hunt, "/.debug") : NULL };
	AUTO(text_release) struct text path = { 0 };
	struct elf_file *file = NULL;
	for (size_t i = 0; !file && i < ARRAY_LEN(stores); i++) {
		if (!stores[i] || !store_find(stores[i], hunt->id, item, &path))
			continue;
		if (item == STORE_BINARY && hunt->ended)
			store_go_back(&path, hunt->ended);
		file = elf_file_open_filed(text_string(&path), hunt->id);
	}
	return file;
}

struct tree_index *hunt_root_index(const struct hunt *hunt)
{
	return is_path(hunt->name) || !strcmp(hunt->name, STORE_VDSO_NAME) ? NULL : hunt->search->symfs_index;
}

bool hunt_has_whole_id(const struct hunt *hunt, const struct elf_file *file)
{
	return file && elf_file_is(file, &file->build_id, &hunt->fingerprint);
}

bool hunt_offer_names(struct hunt *hunt, struct elf_file *file)
{
	enum elf_names names = hunt_has_whole_id(hunt, file) ? elf_file_names(file) : ELF_NO_NAMES;
	if (names > hunt->names) {
		elf_file_free(hunt->best);
		hunt->best = MOVE(file);
		hunt->names = names;
	}
	elf_file_free(file);
	return hunt->best && hunt->names & ELF_DWARF;
}

/* Without a build ID only the checksum in the debug link ties the two files together. */
static struct elf_file *open_linked(struct hunt *hunt, const char *path, uint32_t checksum)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open(path, &file) || !file)
		return NULL;
	if (hunt->id->size ? build_id_equal(hunt->id, &file->build_id)
			   : checksum == crc32_z(0, file->image.pos, cursor_left(&file->image)))
		return MOVE(file);
	if (hunt->stale_link && !hunt->stale_link->len && elf_file_names(file) > hunt->names)
		text_add_string(hunt->stale_link, path);
	return NULL;
}

static bool follow_debug_link(struct hunt *hunt, const struct elf_file *binary)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct cursor link = elf_section_bytes(binary, elf_file_section(binary, ".gnu_debuglink")),
		      rest = link;
	const char *name = cursor_string(&rest);
	rest = cursor_at(link, ALIGN_UP(strlen(name) + 1, 4));
	uint32_t checksum = cursor_u32(&rest);
	int folder = (int)(path_base(hunt->name) - hunt->name);
	for (size_t i = 0; !rest.failed && is_path(hunt->name) && i < ARRAY_LEN(places); i++) {
		const char *path =
			hunt_path(hunt, "%s%.*s%s%s", places[i][0], folder, hunt->name, places[i][1], name);
		if (hunt_offer_names(hunt, open_linked(hunt, path, checksum)))
			return true;
	}
	return false;
}

struct elf_file *hunt_open_stored_twin(struct hunt *hunt, const struct elf_file *binary)
{
	AUTO(elf_file_drop) struct elf_file *twin = hunt_open_stored(hunt, STORE_BINARY);
	return twin && binary && elf_file_has_other_code(binary, twin) ? NULL : MOVE(twin);
}

void hunt_names(struct hunt *hunt, const struct elf_file *binary)
{
	const struct build_id *id = hunt->id;
	bool is_over =
		hunt_offer_names(hunt, hunt_open_link(hunt, DEBUG_LINKS, ".debug")) ||
		(is_path(hunt->name) &&
		 (hunt_offer_names(hunt, elf_file_open_build(
						 hunt_path(hunt, DEBUG_ROOT "%s.debug", hunt->name), id)) ||
		  hunt_offer_names(hunt,
				   elf_file_open_build(hunt_path(hunt, DEBUG_ROOT "%s", hunt->name), id)))) ||
		hunt_offer_names(hunt, hunt_open_stored(hunt, STORE_DEBUG)) ||
		(binary && follow_debug_link(hunt, binary)) ||
		hunt_offer_names(hunt, hunt_open_stored_twin(hunt, binary)) ||
		hunt_offer_names(hunt,
				 elf_file_open_build(tree_index_names(hunt->search->symbol_paths, id), id)) ||
		hunt_offer_names(hunt, elf_file_open_build(tree_index_names(hunt_root_index(hunt), id), id));
	/* Nearly every recording has samples in the vDSO, whose few functions have names anyway. */
	if (!is_over && !hunt->best && strcmp(hunt->name, STORE_VDSO_NAME) != 0)
		hunt_offer_names(
			hunt, downloader_get(hunt->search->downloader, DOWNLOAD_DEBUG_FILE, id, hunt->name));
}

struct elf_file *binary_hunt_debug(const struct binary_search *search, const char *path,
				   const struct elf_file *binary, struct text *stale_link)
{
	AUTO(hunt_release) struct hunt hunt = { search, path, &binary->build_id, .stale_link = stale_link,
						.names = elf_file_names(binary) };
	if (hunt.names == (ELF_SYMBOLS | ELF_DWARF) || binary->lacks_code)
		return NULL;
	if (binary->build_id.size) {
		hunt.fingerprint = elf_file_fingerprint(binary);
		hunt_names(&hunt, binary);
	} else {
		follow_debug_link(&hunt, binary);
	}
	return MOVE(hunt.best);
}
