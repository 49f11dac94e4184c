#include "binary/locate.h"

#include <errno.h>
#include <limits.h>

#include "base/file_facts.h"
#include "base/vec.h"
#include "binary/debug_layout.h"
#include "binary/hunt.h"

const char *binary_status_text(enum binary_status status)
{
	static const char *const texts[] = {
		[BINARY_MISSING] = "the file is missing; --symbol-path names a folder to find it in",
		[BINARY_MISSING_WITHOUT_ID] = "the file is missing; --symfs names a folder to look in",
		[BINARY_DELETED] =
			"it was deleted or replaced while the process ran; record as root, or restart the process",
		[BINARY_FORBIDDEN] = "you may not read the file",
		[BINARY_NOT_ELF] = "the file is not an ELF binary",
		[BINARY_OTHER_BUILD] =
			"the file is not the build that ran, or has changed since; record again, or give that build with --symbol-path",
		[BINARY_OTHER_KERNEL] = "it belongs to another kernel; perfwick archive brings it from there",
		[BINARY_ONLY_DEBUG_FILE] =
			"its debug file alone does not tell where its code lay; give the binary with --symbol-path",
		[BINARY_IN_GUEST] =
			"the file is in a guest; --guestmount DIR finds that guest's files in DIR/PID",
		[BINARY_NOT_IN_GUEST_MOUNT] =
			"the file is in a guest, but not in its folder below --guestmount",
		[BINARY_TOUCHED] =
			"the file may have changed and no build ID was recorded; if it is right, use --symfs /",
		[BINARY_REPLACED] =
			"the file was replaced while recording, or ran below another root, so the listed build ID may be another file's; record with --buildid-mmap, or if it is right, use --symfs /",
		[BINARY_MAY_BE_REPLACED] =
			"the file may have been overwritten while recording, as by cp -p, so the listed build ID may be another build's; record with --buildid-mmap, or if it is right, use --symfs /",
		[BINARY_TOUCHED_WITH_LONG_ID] =
			"the file may have changed and only the first 20 bytes of its build ID were recorded; if it is right, use --symfs /",
	};
	return texts[status];
}

/* What is left when nothing but the file's own place and age speaks for it. */
static bool is_untouched(const struct binary_search *search, const struct binary_identity *identity,
			 const struct elf_file *file)
{
	struct file_facts facts;
	if (identity->stamp)
		return file_facts_of(file->fd, &facts) && file_facts_stamp(&facts) == identity->stamp;
	/* Overlay file systems may mark an inode's number in its upper half. */
	bool same_inode = !identity->inode || (uint32_t)identity->inode == (uint32_t)file->inode;
	return same_inode && file->modified <= search->recorded_by;
}

static enum binary_status check(const struct binary_search *search, const struct binary_identity *identity,
				const struct elf_file *file)
{
	if (search->symfs && !identity->build_id.size)
		return BINARY_FOUND; /* the user vouches for these files */
	if (identity->build_id.size || fingerprint_is_known(&identity->fingerprint))
		return elf_file_is(file, &identity->build_id, &identity->fingerprint) ? BINARY_FOUND
										      : BINARY_OTHER_BUILD;
	return is_untouched(search, identity, file) ? BINARY_FOUND : BINARY_TOUCHED;
}

static enum binary_status try_path(const struct binary_search *search, const struct binary_identity *identity,
				   const char *path, struct elf_file **out)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	int code = is_path(identity->path) ? elf_file_open(path, &file) : ENOENT;
	if (code == EACCES || code == ENOEXEC)
		return code == EACCES ? BINARY_FORBIDDEN : BINARY_NOT_ELF;
	if (!file)
		return identity->build_id.size || fingerprint_is_known(&identity->fingerprint)
			       ? BINARY_MISSING
		       : ends_with(identity->path, " (deleted)") ? BINARY_DELETED
								 : BINARY_MISSING_WITHOUT_ID;
	enum binary_status status = check(search, identity, file);
	if (status == BINARY_FOUND)
		*out = MOVE(file);
	return status;
}

/* Looks only below a running process's own root, where a container's files are. */
static bool try_process(const struct binary_search *search, const struct binary_identity *identity,
			int32_t pid, struct elf_file **out)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "/proc/%d/root%s", pid, identity->path);
	return try_path(search, identity, text_string(&path), out) == BINARY_FOUND;
}

static struct elf_file *open_own_vdso(const struct binary_search *search, const struct build_id *id)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return !elf_file_open_own_vdso(&file) && file &&
			       (id->size ? build_id_equal(id, &file->build_id) : search->same_kernel)
		       ? MOVE(file)
		       : NULL;
}

/* Takes over the file, which may be NULL. Returns whether the hunt is over. */
static bool offer_binary(struct hunt *hunt, struct elf_file *file)
{
	if (!hunt_has_whole_id(hunt, file) || file->lacks_code) {
		hunt_offer_names(hunt, file);
		return false;
	}
	elf_file_free(hunt->best);
	hunt->best = file;
	return true;
}

static bool hunt_binary(struct hunt *hunt, const struct binary_identity *identity)
{
	const struct binary_search *search = hunt->search;
	const struct build_id *id = hunt->id;
	vec_each(pid, &search->processes) {
		struct elf_file *file = NULL;
		if (try_process(search, identity, *pid, &file) && offer_binary(hunt, file))
			return true;
	}
	return offer_binary(hunt, hunt_open_stored(hunt, STORE_BINARY)) ||
	       (!is_path(hunt->name) && (offer_binary(hunt, open_own_vdso(search, id)) ||
					 offer_binary(hunt, hunt_open_stored(hunt, STORE_VDSO)))) ||
	       offer_binary(hunt, hunt_open_link(hunt, DEBUG_LINKS, "")) ||
	       offer_binary(hunt, hunt_open_link(hunt, BINARY_LINKS, "")) ||
	       offer_binary(hunt, elf_file_open_build(tree_index_binary(search->symbol_paths, id), id)) ||
	       offer_binary(hunt, elf_file_open_build(tree_index_binary(hunt_root_index(hunt), id), id)) ||
	       offer_binary(hunt, downloader_get(search->downloader, DOWNLOAD_BINARY, id, hunt->name));
}

static struct elf_file *find_by_fingerprint(struct hunt *hunt, const struct binary_identity *identity)
{
	const struct binary_search *search = hunt->search;
	struct build_id id = fingerprint_as_id(&identity->fingerprint);
	AUTO(hunt_release) struct hunt own = { search, hunt->name, &id };
	struct elf_file *file = id.size ? hunt_open_stored(&own, STORE_BINARY) : NULL;
	if (file || !id.size)
		return file;
	vec_each(pid, &search->processes)
		if (try_process(search, identity, *pid, &file))
			return file;
	return elf_file_open_filed(tree_index_binary(search->symbol_paths, &id), &id);
}

/* Takes over the file at the path. One that is newer than the recording may have its functions renamed. */
static struct elf_file *as_it_ran(struct hunt *hunt, struct elf_file *file)
{
	struct file_facts now, then;
	if (!file || !hunt->ended || !hunt->id->size || hunt->search->symfs ||
	    !file_facts_of(file->fd, &now) || now.changed < hunt->ended)
		return file;
	AUTO(elf_file_drop) struct elf_file *stored = hunt_open_stored_twin(hunt, file);
	if (!hunt_has_whole_id(hunt, stored) || !file_facts_of(stored->fd, &then) ||
	    then.modified > hunt->ended || !elf_file_has_other_names(stored, file))
		return file;
	elf_file_free(file);
	return MOVE(stored);
}

/* A kernel module has no segments that its debug file could lack. */
static bool is_relocatable(const struct elf_file *file)
{
	GElf_Ehdr header;
	return gelf_getehdr(file->elf, &header) && header.e_type == ET_REL;
}

enum binary_status binary_locate(const struct binary_search *search, const struct binary_identity *identity,
				 struct elf_file **out)
{
	AUTO(hunt_release) struct hunt hunt = { search, identity->path, &identity->build_id,
						.ended = identity->ended };
	if (identity->build_id.size)
		hunt.fingerprint = identity->fingerprint;
	bool is_vdso = !strcmp(identity->path, STORE_VDSO_NAME);
	struct elf_file *file = is_vdso ? open_own_vdso(search, hunt.id) : NULL;
	enum binary_status status =
		is_vdso ? BINARY_OTHER_KERNEL
			: try_path(search, identity, hunt_path(&hunt, "%s", identity->path), &file);
	file = file ? as_it_ran(&hunt, file) : find_by_fingerprint(&hunt, identity);
	if (!offer_binary(&hunt, file) && hunt.id->size && !hunt_binary(&hunt, identity))
		hunt_names(&hunt, NULL);
	if (!hunt.best)
		return status == BINARY_FOUND ? BINARY_ONLY_DEBUG_FILE : status;
	if (hunt.best->lacks_code && !is_relocatable(hunt.best) && !debug_layout_restore(hunt.best))
		return BINARY_ONLY_DEBUG_FILE;
	*out = MOVE(hunt.best);
	return BINARY_FOUND;
}

/* Appends where a link of the distribution's leads. */
static bool name_by_link(struct hunt *hunt, const char *folder, struct text *name)
{
	AUTO(elf_file_drop) struct elf_file *file = hunt_open_link(hunt, folder, "");
	char path[PATH_MAX], root[PATH_MAX];
	if (!file || !realpath(file->path, path) || !realpath(hunt_path(hunt, "/"), root))
		return false;
	size_t inside = starts_with(path, root) && path[strlen(root)] == '/' ? strlen(root) : 0;
	text_add_string(name, path + inside);
	return true;
}

static bool name_by_index(struct tree_index *index, const struct build_id *id, size_t root_length,
			  struct text *name)
{
	const char *path = tree_index_binary(index, id) ?: tree_index_names(index, id);
	if (path)
		text_format(name, "%s%s", path[root_length] == '/' ? "" : "/", path + root_length);
	return path;
}

bool binary_name_by_id(const struct binary_search *search, const struct build_id *id, struct text *path)
{
	AUTO(hunt_release) struct hunt hunt = { search, "", id };
	if (id->size && (hunt.best = open_own_vdso(search, id))) {
		text_add_string(path, STORE_VDSO_NAME);
		return true;
	}
	return (search->cache && store_name(search->cache, id, path)) ||
	       (search->symfs && store_name(hunt_path(&hunt, "/.debug"), id, path)) ||
	       name_by_link(&hunt, DEBUG_LINKS, path) || name_by_link(&hunt, BINARY_LINKS, path) ||
	       name_by_index(search->symbol_paths, id, 0, path) ||
	       (search->symfs && name_by_index(search->symfs_index, id, strlen(search->symfs), path));
}
