/*
 * An archive comes from elsewhere, so none of its paths and links is taken as it is: each binary is checked
 * against its ID, and then stored like any other.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "binary/identity.h"
#include "binary/store.h"
#include "buildid/archive.h"
#include "buildid/archived_folder.h"
#include "perfdata/file_header.h"
#include "perfdata/output_folder.h"

struct unpacker {
	const char *path, *store;
	const struct notifier *notifier;
	struct interner stored; /* IDs */
	size_t refused;
	struct text recording;	 /* its name, once it has been written */
	struct text folder_name; /* of the first recording that is a folder */
	struct output_folder folder;
};

/* What a member's name says of it. */
struct place {
	struct build_id id; /* of size 0 if the member is not part of a store */
	enum store_item item;
	struct text name;
};

static void place_release(struct place *place)
{
	text_release(&place->name);
}

/* Takes "PATH/ID/FILE", or "PATH/ID" of the old layout. */
static void parse_place(const char *member, struct place *place)
{
	while (starts_with(member, "./"))
		member += strlen("./");
	const char *end = member + strlen(member), *base = path_base(member);
	bool is_old = true;
	for (enum store_item item = STORE_BINARY; base > member && item <= STORE_KALLSYMS; item++) {
		if (!strcmp(base, store_item_file(item))) {
			place->item = item;
			end = base - 1;
			is_old = false;
		}
	}
	const char *slash = memrchr(member, '/', (size_t)(end - member));
	if (!slash)
		return;
	place->id = build_id_parse(slash + 1, (size_t)(end - slash - 1));
	text_format(&place->name, "%s%.*s", *member == '[' ? "" : "/", (int)(slash - member), member);
	if (is_old)
		place->item = store_item_of(text_string(&place->name));
}

static struct wick_error *copy_rest(struct tar_reader *tar, int fd, const char *name)
{
	char bytes[KIB(32)];
	for (size_t got = sizeof(bytes); got == sizeof(bytes);) {
		TRY(tar_read(tar, bytes, sizeof(bytes), &got));
		int code = write_all(fd, bytes, got);
		if (code)
			return error_from_errno(code, "cannot write %s", name);
	}
	return NULL;
}

/* The caller closes *fd, even after an error. */
static struct wick_error *copy_to_memory(struct tar_reader *tar, const char *member, int *fd)
{
	*fd = memfd_create("member", MFD_CLOEXEC);
	if (*fd < 0)
		return error_from_errno(errno, "cannot unpack %s", member);
	TRY(copy_rest(tar, *fd, member));
	lseek(*fd, 0, SEEK_SET);
	return NULL;
}

static struct wick_error *store_member(struct unpacker *unpacker, struct tar_reader *tar, const char *member,
				       struct place *place)
{
	AUTO(fd_close) int fd = -1;
	TRY(copy_to_memory(tar, member, &fd));
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	AUTO(elf_file_drop) struct elf_file *file = elf_file_open_filed(path, &place->id);
	if (place->item == STORE_KALLSYMS) {
		TRY(store_add_kallsyms(unpacker->store, &place->id, path));
	} else if (file) {
		const char *name = text_string(&place->name);
		enum store_item item = store_item_of(name) == STORE_VDSO ? STORE_VDSO : STORE_BINARY;
		TRY(store_add_as(unpacker->store, name, file, &place->id,
				 place->item == STORE_DEBUG ? STORE_DEBUG : item));
	} else {
		notify(unpacker->notifier, "left out %s: it is not the build that its name says", member);
		unpacker->refused++;
		return NULL;
	}
	TRY_ALLOC(interner_add(&unpacker->stored, place->id.bytes, sizeof(place->id.bytes)));
	return NULL;
}

static bool may_write(struct unpacker *unpacker, const char *name)
{
	struct stat status;
	bool is_odd = !*name || *name == '.' || !strcmp(name, "-");
	if (!is_odd && lstat(name, &status))
		return true;
	notify(unpacker->notifier, "left out the recording %s: %s", name,
	       is_odd ? "tar can unpack a file of such a name" : "a file of that name is here already");
	unpacker->refused++;
	return false;
}

/* `part` has at most one folder in it. */
static struct wick_error *write_part(struct unpacker *unpacker, struct tar_reader *tar, const char *folder,
				     const char *part)
{
	if (!unpacker->folder_name.len) {
		text_add_string(&unpacker->folder_name, folder);
		if (may_write(unpacker, folder))
			TRY(output_folder_open(&unpacker->folder, text_string(&unpacker->folder_name)));
	}
	if (!unpacker->folder.temporary || strcmp(unpacker->folder.path, folder) != 0)
		return NULL;
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%.*s", unpacker->folder.temporary, (int)(path_base(part) - part), part);
	mkdir(text_string(&path), 0700);
	text_add_string(&path, path_base(part));
	AUTO(fd_close) int fd = open(text_string(&path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd < 0 ? error_from_errno(errno, "cannot write %s/%s", folder, part)
		      : copy_rest(tar, fd, folder);
}

static struct wick_error *publish_folder(struct unpacker *unpacker)
{
	struct output_folder *folder = &unpacker->folder;
	if (!folder->temporary)
		return NULL;
	if (rename(folder->temporary, folder->path))
		return error_from_errno(errno, "cannot write %s", folder->path);
	free(MOVE(folder->temporary));
	text_format(&unpacker->recording, ", and wrote %s", folder->path);
	return NULL;
}

/* Any other member, such as perf's list of a binary's probes, is of no use. */
static struct wick_error *write_if_recording(struct unpacker *unpacker, struct tar_reader *tar,
					     const char *member)
{
	AUTO(text_release) struct text folder = { 0 };
	const char *part = archived_folder_part(member, &folder), *name = path_base(member);
	if (part)
		return write_part(unpacker, tar, text_string(&folder), part);
	char magic[sizeof(uint64_t)];
	size_t got;
	TRY(tar_read(tar, magic, sizeof(magic), &got));
	if (!file_header_has_magic(cursor_over(magic, got, false)) || !may_write(unpacker, name))
		return NULL;
	AUTO(output_file_close) struct output_file output = OUTPUT_FILE_INIT;
	TRY(output_file_open(&output, name, 0600));
	int code = write_all(output.fd, magic, got);
	if (code)
		return error_from_errno(code, "cannot write %s", name);
	TRY(copy_rest(tar, output.fd, name));
	TRY(output_file_publish(&output));
	text_format(&unpacker->recording, ", and wrote %s", name);
	return NULL;
}

/* If `inner` is not NULL, an archive within this one is put there, for the caller to read and close. */
static struct wick_error *unpack_members(struct unpacker *unpacker, int fd, int *inner)
{
	AUTO(tar_reader_drop) struct tar_reader *tar = tar_reader_new(fd, unpacker->path);
	TRY_ALLOC(tar);
	for (const char *member;;) {
		TRY(tar_next_file(tar, &member));
		if (!member)
			return NULL;
		AUTO(place_release) struct place place = { 0 };
		parse_place(member, &place);
		TRY_ALLOC(!place.name.failed);
		if (inner && *inner < 0 && !strcmp(path_base(member), ARCHIVE_INNER_NAME))
			TRY(copy_to_memory(tar, member, inner));
		else if (place.id.size >= STORE_SHORTEST_ID)
			TRY(store_member(unpacker, tar, member, &place));
		else if (inner)
			TRY(write_if_recording(unpacker, tar, member));
	}
}

static void unpacker_release(struct unpacker *unpacker)
{
	interner_release(&unpacker->stored);
	text_release(&unpacker->recording);
	output_folder_close(&unpacker->folder);
	text_release(&unpacker->folder_name);
}

struct wick_error *archive_unpack(const char *path, const char *store, const struct notifier *notifier)
{
	AUTO(unpacker_release) struct unpacker unpacker = { path, store, notifier };
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC), inner = -1;
	if (fd < 0)
		return error_from_errno(errno, "cannot read %s", path);
	TRY(unpack_members(&unpacker, fd, &inner));
	TRY(publish_folder(&unpacker));
	if (inner >= 0)
		TRY(unpack_members(&unpacker, inner, NULL));
	size_t count = unpacker.stored.keys.len;
	if (count || unpacker.recording.len)
		notify(notifier, "stored %zu %s in %s%s", count, count == 1 ? "binary" : "binaries", store,
		       text_string(&unpacker.recording));
	if (unpacker.refused)
		return error_new("cannot unpack all of %s", path);
	return count ? NULL : error_new("%s holds no binaries; perfwick archive makes one that does", path);
}
