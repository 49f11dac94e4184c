#include "binary/identity.h"

#include "base/idmap.h"
#include "binary/elf_symbols.h"

/* The size in a note's header lies this far before the name. */
enum {
	SIZE_BEFORE_NAME = 8
};

/* The ID has been read from a note, so it is near the start of the file, right behind the note's name. */
static struct cursor whole_id(const struct elf_file *file)
{
	char start[sizeof("GNU") + BUILD_ID_MAX] = "GNU";
	memcpy(start + sizeof("GNU"), file->build_id.bytes, BUILD_ID_MAX);
	const uint8_t *name =
		file->build_id.size == BUILD_ID_MAX
			? memmem(file->image.pos, cursor_left(&file->image), start, sizeof(start))
			: NULL;
	if (!name)
		return cursor_over(file->build_id.bytes, file->build_id.size, false);
	uint64_t at = (uint64_t)(name - file->image.pos);
	struct cursor size = cursor_at(file->image, at - SIZE_BEFORE_NAME);
	return cursor_slice(file->image, at + sizeof("GNU"), cursor_u32(&size));
}

bool elf_file_has_long_id(const struct elf_file *file)
{
	struct cursor id = whole_id(file);
	return cursor_left(&id) > BUILD_ID_MAX;
}

/* Not through the mapping, since the file may be truncated meanwhile. */
static bool add_contents(struct fingerprinter *hash, int fd)
{
	const size_t step = KIB(64);
	AUTO(heap_drop) char *piece = malloc(step);
	for (ssize_t got = (ssize_t)step; got == (ssize_t)step;) {
		if (!piece || (got = pread(fd, piece, step, (off_t)hash->length)) < 0)
			return false;
		fingerprinter_add(hash, piece, (size_t)got);
	}
	return true;
}

struct fingerprint elf_file_fingerprint(const struct elf_file *file)
{
	struct fingerprinter hash = { { 0 } };
	struct cursor id = whole_id(file);
	if (cursor_left(&id) > BUILD_ID_MAX)
		fingerprinter_add(&hash, id.pos, cursor_left(&id));
	else if (file->build_id.size || !add_contents(&hash, file->fd))
		return (struct fingerprint){ { 0 } };
	return fingerprinter_finish(hash);
}

static bool has_fingerprint(const struct elf_file *file, const struct fingerprint *fingerprint)
{
	struct fingerprint own = elf_file_fingerprint(file);
	return fingerprint_equal(&own, fingerprint);
}

bool elf_file_is(const struct elf_file *file, const struct build_id *id,
		 const struct fingerprint *fingerprint)
{
	return build_id_equal(&file->build_id, id) &&
	       (!fingerprint_is_known(fingerprint) || has_fingerprint(file, fingerprint));
}

/* The order of the symbols makes no difference to `sum`. */
static size_t sum_functions(const struct elf_file *file, uint64_t *sum)
{
	struct elf_symbol_list list = elf_symbol_list(file, SHT_SYMTAB);
	size_t count = 0;
	for (size_t i = 0; i < list.count; i++) {
		GElf_Sym symbol;
		const char *name = elf_symbol_at(&list, i, &symbol);
		if (!name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
			continue;
		uint64_t hash = hash_word(symbol.st_value);
		for (; *name; name++)
			hash = hash_word(hash ^ (uint8_t)*name);
		*sum += hash;
		count++;
	}
	return count;
}

bool elf_file_has_other_names(const struct elf_file *a, const struct elf_file *b)
{
	uint64_t ours = 0, theirs = 0;
	return sum_functions(a, &ours) == sum_functions(b, &theirs) && ours != theirs;
}

bool elf_file_is_filed_as(const struct elf_file *file, const struct build_id *id)
{
	struct fingerprint fingerprint = fingerprint_in_id(id);
	return build_id_equal(&file->build_id, id) ||
	       (fingerprint_is_known(&fingerprint) && has_fingerprint(file, &fingerprint));
}

struct elf_file *elf_file_open_filed(const char *path, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return path && !elf_file_open(path, &file) && file && elf_file_is_filed_as(file, id) ? MOVE(file)
											     : NULL;
}
