#include "buildid/entries.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/vec.h"
#include "binary/store.h"

static int by_bytes(const void *left, const void *right)
{
	const struct build_id *a = left, *b = right;
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

/* Adds the names in a folder that make an ID when `prefix` is put in front. */
static struct wick_error *add_ids(struct text *path, const char *prefix, struct id_list *ids)
{
	TRY_ALLOC(!path->failed);
	AUTO(folder_close) DIR *folder = opendir(text_string(path));
	if (!folder)
		return errno == ENOENT ? NULL : error_from_errno(errno, "cannot read %s", text_string(path));
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char hex[sizeof("xx") + sizeof(entry->d_name)];
		int length = snprintf(hex, sizeof(hex), "%s%s", prefix, entry->d_name);
		struct build_id id = build_id_parse(hex, (size_t)length);
		if (id.size >= STORE_SHORTEST_ID)
			TRY_ALLOC(vec_push(ids, id));
	}
	return NULL;
}

struct wick_error *entries_list(const char *store, struct id_list *ids)
{
	AUTO(text_release) struct text path = { 0 };
	for (unsigned first = 0; first <= UINT8_MAX; first++, path.len = 0) {
		char prefix[sizeof("xx")];
		snprintf(prefix, sizeof(prefix), "%02x", first);
		text_format(&path, "%s/" STORE_LINKS "/%s", store, prefix);
		TRY(add_ids(&path, prefix, ids));
	}
	vec_sort(ids, by_bytes);
	return NULL;
}

struct wick_error *entries_of_name(const char *store, const char *name, struct id_list *ids)
{
	AUTO(text_release) struct text path = { 0 };
	text_add_string(&path, store);
	store_add_folder_of(name, &path);
	TRY(add_ids(&path, "", ids));
	vec_sort(ids, by_bytes);
	return NULL;
}

/* An entry holds no folders. In the old layout it is a file. */
static int remove_flat(const char *path)
{
	if (!unlink(path))
		return 0;
	AUTO(folder_close) DIR *folder = errno == EISDIR ? opendir(path) : NULL;
	if (!folder)
		return errno;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (unlinkat(dirfd(folder), entry->d_name, 0) && errno != EISDIR && errno != ENOENT)
			return errno;
	return rmdir(path) ? errno : 0;
}

/* Removes `folder`/`name` below the root, then its parents for as long as they are empty. */
static struct wick_error *remove_below(const char *root, const char *folder, const char *name)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s%s", root, folder);
	AUTO(heap_drop) char *real = realpath(text_string(&path), NULL);
	if (real && strcmp(real, text_string(&path)) != 0)
		return error_new("not removing %s/%s: a link leads it to %s", text_string(&path), name, real);
	text_format(&path, "/%s", name);
	TRY_ALLOC(!path.failed);
	int code = remove_flat(text_string(&path));
	if (code && code != ENOENT)
		return error_from_errno(code, "cannot remove %s", text_string(&path));
	do
		path.len = (size_t)(strrchr(text_string(&path), '/') - path.data);
	while (path.len > strlen(root) && !rmdir(text_string(&path)));
	return NULL;
}

struct wick_error *entry_remove(const char *store, const char *name, const struct build_id *id)
{
	AUTO(heap_drop) char *root = realpath(store, NULL);
	if (!root)
		return error_from_errno(errno, "cannot read %s", store);
	struct build_id_text hex = build_id_format(id);
	AUTO(text_release) struct text folder = { 0 }, linked = { 0 }, linked_folder = { 0 }, links = { 0 };
	store_add_folder_of(name, &folder);
	if (store_name(store, id, &linked))
		store_add_folder_of(text_string(&linked), &linked_folder);
	text_format(&links, "/" STORE_LINKS "/%.2s", hex.hex);
	TRY_ALLOC(!folder.failed && !links.failed);
	TRY(remove_below(root, text_string(&folder), hex.hex));
	return strcmp(text_string(&folder), text_string(&linked_folder))
		       ? NULL
		       : remove_below(root, text_string(&links), hex.hex + 2);
}
