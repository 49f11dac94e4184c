#include "binary/tree_index.h"

#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>

#include "base/interner.h"
#include "binary/dwarf_split.h"
#include "binary/identity.h"

enum {
	SECONDS_TO_NOTICE = 3
};

struct best_file {
	const char *path;
	enum elf_names names;
	bool is_link;
};

struct best_files {
	struct best_file with_code, any;
};

struct tree_index {
	struct notifier notifier;
	VEC(char *) folders;
	pthread_mutex_t lock;
	bool is_read, has_complained;
	struct interner ids;
	VEC(struct best_files) files; /* by the ID's number */
	/* Binaries that go by a fingerprint. Each must be read whole for that, so it waits until one is
	 * wanted. */
	VEC(struct best_file) unread;
	struct arena paths;
};

struct tree_index *tree_index_new(struct notifier notifier)
{
	struct tree_index *index = malloc(sizeof(*index));
	if (index)
		*index = (struct tree_index){ notifier, .lock = PTHREAD_MUTEX_INITIALIZER };
	return index;
}

void tree_index_free(struct tree_index *index)
{
	if (!index)
		return;
	vec_release(&index->folders);
	interner_release(&index->ids);
	vec_release(&index->files);
	vec_release(&index->unread);
	arena_release(&index->paths);
	free(index);
}

bool tree_index_add_folder(struct tree_index *index, const char *folder)
{
	char *copy = arena_copy(&index->paths, folder, strlen(folder));
	return copy && vec_push(&index->folders, copy);
}

/* A tree that is another user's fails many times over, and once says it all. */
static void complain(struct tree_index *index, const char *path, int code)
{
	if (!index->has_complained)
		notify(&index->notifier, "cannot search %s for binaries: %s", path, strerror(code));
	index->has_complained = true;
}

static void offer(struct best_file *best, struct best_file file)
{
	if (!best->path || file.names > best->names ||
	    (file.names == best->names && best->is_link && !file.is_link))
		*best = file;
}

static void add_key(struct tree_index *index, const struct build_id *key, struct best_file found,
		    bool has_code)
{
	uint32_t number = interner_add(&index->ids, key->bytes, sizeof(key->bytes));
	if (!number || !found.path || !vec_cover(&index->files, number)) {
		complain(index, found.path ?: "a folder", ENOMEM);
		return;
	}
	offer(&index->files.items[number].any, found);
	if (has_code)
		offer(&index->files.items[number].with_code, found);
}

static void add_file(struct tree_index *index, const char *path)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	int code = elf_file_open(path, &file);
	AUTO(vec_drop) struct dwarf_split_ids units = { 0 };
	if (file && !file->build_id.size && !dwarf_split_list(file, &units))
		code = ENOMEM;
	if (code && code != ENOEXEC && code != ENOENT && code != ELOOP && code != ENOTDIR)
		complain(index, path, code);
	bool has_fingerprint =
		file && file->segments.len && (!file->build_id.size || elf_file_has_long_id(file));
	if (!file || (!file->build_id.size && !units.len && !has_fingerprint))
		return;
	struct stat status;
	struct best_file found = { arena_copy(&index->paths, path, strlen(path)), elf_file_names(file),
				   !lstat(path, &status) && S_ISLNK(status.st_mode) };
	if (file->build_id.size)
		add_key(index, &file->build_id, found, !file->lacks_code);
	if (has_fingerprint && found.path && !vec_push(&index->unread, found))
		complain(index, path, ENOMEM);
	vec_each(unit, &units) {
		struct build_id key = dwarf_split_key(*unit);
		add_key(index, &key, found, false);
	}
}

/* A container's root holds these, and reading some of their files has effects. */
static bool is_made_by_kernel(const char *folder)
{
	struct statfs status;
	return !statfs(folder, &status) &&
	       (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);
}

/* Which of two equal files is chosen must not depend on the file system. */
static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void read_folder(struct tree_index *index, char *folder)
{
	FTS *tree = fts_open((char *[]){ folder, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, by_name);
	if (!tree) {
		complain(index, folder, errno);
		return;
	}
	time_t notice_at = time(NULL) + SECONDS_TO_NOTICE;
	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (notice_at && time(NULL) >= notice_at) {
			notify(&index->notifier,
			       "still searching %s for binaries; a smaller folder is quicker", folder);
			notice_at = 0;
		}
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			complain(index, entry->fts_path, entry->fts_errno);
		else if (entry->fts_info == FTS_D && is_made_by_kernel(entry->fts_path))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
			add_file(index, entry->fts_path);
	}
	fts_close(tree);
}

static void add_fingerprints(struct tree_index *index)
{
	vec_each(found, &index->unread) {
		AUTO(elf_file_drop) struct elf_file *file = NULL;
		if (elf_file_open(found->path, &file) || !file)
			continue;
		struct fingerprint fingerprint = elf_file_fingerprint(file);
		struct build_id key = fingerprint_as_id(&fingerprint);
		if (key.size)
			add_key(index, &key, *found, true);
	}
	index->unread.len = 0;
}

static struct best_files look_up(struct tree_index *index, const struct build_id *id)
{
	if (!index)
		return (struct best_files){ 0 };
	pthread_mutex_lock(&index->lock);
	for (size_t i = 0; !index->is_read && i < index->folders.len; i++)
		read_folder(index, index->folders.items[i]);
	index->is_read = true;
	struct fingerprint fingerprint = fingerprint_in_id(id);
	if (fingerprint_is_known(&fingerprint))
		add_fingerprints(index);
	uint32_t number = interner_find(&index->ids, id->bytes, sizeof(id->bytes));
	struct best_files found =
		number < index->files.len ? index->files.items[number] : (struct best_files){ 0 };
	pthread_mutex_unlock(&index->lock);
	return found;
}

const char *tree_index_binary(struct tree_index *index, const struct build_id *id)
{
	return look_up(index, id).with_code.path;
}

const char *tree_index_names(struct tree_index *index, const struct build_id *id)
{
	return look_up(index, id).any.path;
}
