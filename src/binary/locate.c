#include "binary/locate.h"

#include <errno.h>
#include <zlib.h>

#include "base/vec.h"
#include "binary/store.h"

#define DEBUG_ROOT "/usr/lib/debug"

const char *binary_status_text(enum binary_status status)
{
	static const char *const texts[] = {
		[BINARY_MISSING] = "the file is missing; --symfs names a folder to look in",
		[BINARY_FORBIDDEN] = "you may not read the file",
		[BINARY_NOT_ELF] = "the file is not an ELF binary",
		[BINARY_OTHER_BUILD] =
			"the file is not the build that ran; record again, or give that build with --symfs",
		[BINARY_TOUCHED] =
			"the file may have changed and no build ID was recorded; if it is right, use --symfs /",
	};
	return texts[status];
}

/* Makes `path` the formatted text, below the search's root, and returns it. */
static PRINTF_LIKE(3, 4) const char *rooted(struct text *path, const char *root, const char *format, ...)
{
	path->len = 0;
	text_add_string(path, root ? root : "");
	va_list args;
	va_start(args, format);
	text_vformat(path, format, args);
	va_end(args);
	return text_string(path);
}

static enum binary_status check(const struct binary_search *search, const struct binary_identity *identity,
				const struct elf_file *file)
{
	if (identity->build_id.size)
		return build_id_equal(&identity->build_id, &file->build_id) ? BINARY_FOUND
									    : BINARY_OTHER_BUILD;
	if (search->symfs)
		return BINARY_FOUND; /* the user vouches for these files */
	/* Overlay file systems may mark an inode's number in its upper half. */
	bool same_inode = !identity->inode || (uint32_t)identity->inode == (uint32_t)file->inode;
	return same_inode && file->modified <= search->recorded_by ? BINARY_FOUND : BINARY_TOUCHED;
}

static enum binary_status try_path(const struct binary_search *search, const struct binary_identity *identity,
				   const char *path, struct elf_file **out)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	int code = elf_file_open(path, &file);
	if (!file)
		return code == EACCES ? BINARY_FORBIDDEN : code == ENOEXEC ? BINARY_NOT_ELF : BINARY_MISSING;
	enum binary_status status = check(search, identity, file);
	if (status == BINARY_FOUND)
		*out = MOVE(file);
	return status;
}

static enum binary_status try_own_vdso(const struct binary_search *search,
				       const struct binary_identity *identity, struct elf_file **out)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open_own_vdso(&file) || !file)
		return BINARY_MISSING;
	if (identity->build_id.size ? !build_id_equal(&identity->build_id, &file->build_id)
				    : !search->same_kernel)
		return BINARY_OTHER_BUILD;
	*out = MOVE(file);
	return BINARY_FOUND;
}

bool binary_try_process(const struct binary_search *search, const struct binary_identity *identity,
			int32_t pid, struct elf_file **out)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "/proc/%d/root%s", pid, identity->path);
	return try_path(search, identity, text_string(&path), out) == BINARY_FOUND;
}

enum binary_status binary_locate(const struct binary_search *search, const struct binary_identity *identity,
				 struct elf_file **out)
{
	AUTO(text_release) struct text path = { 0 };
	bool is_vdso = !strcmp(identity->path, "[vdso]");
	enum binary_status status =
		is_vdso ? try_own_vdso(search, identity, out)
			: try_path(search, identity, rooted(&path, search->symfs, "%s", identity->path), out);
	if (status == BINARY_FOUND || !identity->build_id.size)
		return status;
	vec_each(pid, &search->processes)
		if (!is_vdso && binary_try_process(search, identity, *pid, out))
			return BINARY_FOUND;
	if (!search->cache)
		return status;
	if (!store_find(search->cache, &identity->build_id, is_vdso ? STORE_VDSO : STORE_BINARY, &path))
		return status;
	return try_path(search, identity, text_string(&path), out) == BINARY_FOUND ? BINARY_FOUND : status;
}

/* Without a build ID only the checksum in the debug link ties the two files together. */
static struct elf_file *try_debug_file(const char *path, const struct elf_file *binary,
				       const uint32_t *checksum)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open(path, &file) || !file)
		return NULL;
	bool matches = binary->build_id.size ? build_id_equal(&binary->build_id, &file->build_id)
					     : checksum && *checksum == crc32_z(0, file->image.pos,
										cursor_left(&file->image));
	bool is_itself =
		file->inode == binary->inode && cursor_left(&file->image) == cursor_left(&binary->image);
	return matches && !is_itself ? MOVE(file) : NULL;
}

static struct elf_file *follow_debug_link(const char *root, const char *binary_path,
					  const struct elf_file *binary)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct cursor link = elf_section_bytes(binary, elf_file_section(binary, ".gnu_debuglink")),
		      rest = link;
	const char *name = cursor_string(&rest);
	rest = cursor_at(link, ALIGN_UP(strlen(name) + 1, 4));
	uint32_t checksum = cursor_u32(&rest);
	AUTO(text_release) struct text path = { 0 };
	int folder = (int)(path_base(binary_path) - binary_path);
	struct elf_file *file = NULL;
	for (size_t i = 0; !rest.failed && !file && i < ARRAY_LEN(places); i++)
		file = try_debug_file(rooted(&path, root, "%s%.*s%s%s", places[i][0], folder, binary_path,
					     places[i][1], name),
				      binary, &checksum);
	return file;
}

struct elf_file *binary_locate_debug(const struct binary_search *search, const char *binary_path,
				     const struct elf_file *binary)
{
	AUTO(text_release) struct text path = { 0 };
	struct elf_file *file = NULL;
	if (binary->build_id.size) {
		struct build_id_text id = build_id_format(&binary->build_id);
		const char *root = search->symfs;
		file = try_debug_file(
			rooted(&path, root, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2),
			binary, NULL);
		if (!file)
			file = try_debug_file(rooted(&path, root, DEBUG_ROOT "%s.debug", binary_path), binary,
					      NULL);
		if (!file)
			file = try_debug_file(rooted(&path, root, DEBUG_ROOT "%s", binary_path), binary,
					      NULL);
		if (!file && search->cache)
			file = try_debug_file(
				rooted(&path, search->cache, "/.build-id/%.2s/%s/debug", id.hex, id.hex + 2),
				binary, NULL);
	}
	return file ? file : follow_debug_link(search->symfs, binary_path, binary);
}

bool binary_name_by_id(const struct binary_search *search, const struct build_id *id, struct text *path)
{
	return search->cache && store_name(search->cache, id, path);
}
