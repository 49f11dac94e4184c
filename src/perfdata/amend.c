/*
 * The table of sections follows the records, and the first section usually follows the table. So a new
 * entry needs that section moved out of its way. All bytes go to the end of the file first; each later
 * step is one small write that leaves a valid recording, and the last sets the feature's bit.
 */
#include "perfdata/amend.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "perfdata/file_header.h"

enum {
	DATA_FIELD_AT = 40,
	STATE_AT = DATA_FIELD_AT + FILE_SECTION_SIZE,
	BITMAP_AT = FILE_HEADER_SIZE - FEATURE_LIMIT / 8
};

struct extent {
	uint64_t offset, size;
};

struct amendment {
	int fd;
	bool swap;
	uint64_t bitmap[FEATURE_LIMIT / 64];
	uint64_t table_at, file_size;
	size_t count;
	struct extent table[FEATURE_LIMIT];
};

static struct wick_error *read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
	ssize_t got = pread(fd, bytes, size, (off_t)offset);
	if (got < 0)
		return error_from_errno(errno, "reading failed");
	return (size_t)got < size ? error_new("it is cut short") : NULL;
}

static struct wick_error *write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	int code = lseek(fd, (off_t)offset, SEEK_SET) < 0 ? errno : write_all(fd, bytes, size);
	return code ? error_from_errno(code, "writing failed") : NULL;
}

static uint64_t in_file_order(const struct amendment *file, uint64_t value)
{
	return file->swap ? __builtin_bswap64(value) : value;
}

static bool fits(const struct amendment *file, struct extent extent)
{
	return extent.offset <= file->file_size && extent.size <= file->file_size - extent.offset;
}

static struct wick_error *read_header(struct amendment *file)
{
	uint8_t bytes[FILE_HEADER_SIZE];
	struct header header = { 0 };
	TRY(read_at(file->fd, bytes, sizeof(bytes), 0));
	TRY(file_header_identify(cursor_over(bytes, sizeof(bytes), false), &header));
	if (header.is_pipe)
		return error_new("it was written as a pipe, which cannot be added to; copy it with inject");
	file->swap = header.swap;
	struct cursor all = cursor_over(bytes, sizeof(bytes), file->swap),
		      c = cursor_at(all, sizeof(uint64_t));
	if (cursor_u64(&c) < FILE_HEADER_SIZE)
		return error_new("its header is too old to have sections");
	c = cursor_at(all, DATA_FIELD_AT);
	struct extent data = { cursor_u64(&c) };
	data.size = cursor_u64(&c);
	if (cursor_u64(&c) == FILE_UNFINISHED || !data.size)
		return error_new("it is incomplete: the recorder did not finish it");
	if (!fits(file, data))
		return error_new("it is cut short");
	file->table_at = data.offset + data.size;
	c = cursor_at(all, BITMAP_AT);
	for (size_t i = 0; i < ARRAY_LEN(file->bitmap); i++) {
		file->bitmap[i] = cursor_u64(&c);
		file->count += (size_t)__builtin_popcountll(file->bitmap[i]);
	}
	return NULL;
}

static struct wick_error *read_table(struct amendment *file)
{
	TRY(read_at(file->fd, file->table, file->count * FILE_SECTION_SIZE, file->table_at));
	for (struct extent *entry = file->table; entry < file->table + file->count; entry++) {
		*entry = (struct extent){ in_file_order(file, entry->offset),
					  in_file_order(file, entry->size) };
		if (!fits(file, *entry))
			return error_new("it is cut short");
	}
	return NULL;
}

static bool has_feature(const struct amendment *file, unsigned feature)
{
	return file->bitmap[feature / 64] & BIT(feature % 64);
}

static size_t index_of(const struct amendment *file, unsigned feature)
{
	size_t index = 0;
	for (unsigned earlier = 0; earlier < feature; earlier++)
		index += has_feature(file, earlier);
	return index;
}

static uint64_t entry_at(const struct amendment *file, size_t index)
{
	return file->table_at + index * FILE_SECTION_SIZE;
}

/* Makes the table's entry, in memory, tell where the bytes went. */
static struct wick_error *append(struct amendment *file, size_t index, const void *bytes, size_t size,
				 uint64_t *end)
{
	file->table[index] = (struct extent){ *end, size };
	*end += size;
	return write_at(file->fd, bytes, size, file->table[index].offset);
}

static bool is_in_the_way(const struct amendment *file, struct extent section)
{
	uint64_t slot = entry_at(file, file->count);
	return section.size && section.offset < slot + FILE_SECTION_SIZE &&
	       section.offset + section.size > slot;
}

static struct wick_error *append_all(struct amendment *file, size_t index, const void *bytes, size_t size)
{
	uint64_t end = MAX(file->file_size, entry_at(file, file->count + 1));
	for (size_t i = 0; index == file->count && i < file->count; i++) {
		struct extent section = file->table[i];
		if (!is_in_the_way(file, section))
			continue;
		AUTO(heap_drop) void *copy = malloc(section.size);
		TRY_ALLOC(copy);
		TRY(read_at(file->fd, copy, section.size, section.offset));
		TRY(append(file, i, copy, section.size, &end));
	}
	return append(file, index, bytes, size, &end);
}

/* The new entry comes last, since it overwrites what the others pointed at. */
static struct wick_error *publish(const struct amendment *file, size_t index, unsigned feature)
{
	for (size_t i = 0; i < MAX(file->count, index + 1); i++) {
		uint64_t entry[] = { in_file_order(file, file->table[i].offset),
				     in_file_order(file, file->table[i].size) };
		if (file->table[i].offset >= file->file_size)
			TRY(write_at(file->fd, entry, sizeof(entry), entry_at(file, i)));
	}
	uint64_t word = in_file_order(file, file->bitmap[feature / 64] | BIT(feature % 64));
	return write_at(file->fd, &word, sizeof(word), BITMAP_AT + feature / 64 * sizeof(word));
}

static struct wick_error *amend(struct amendment *file, unsigned feature, const void *bytes, size_t size)
{
	TRY(read_header(file));
	TRY(read_table(file));
	size_t index = index_of(file, feature);
	if (!has_feature(file, feature) && index < file->count)
		return error_new("it has sections that this version does not know, and that are in the way");
	struct wick_error *error = append_all(file, index, bytes, size);
	if (!error)
		return publish(file, index, feature);
	/* Nothing refers to what was appended, so this only gives the space back. */
	if (ftruncate(file->fd, (off_t)file->file_size))
		return error_wrap(error, "it keeps some unused bytes at its end");
	return error;
}

struct wick_error *amend_feature(const char *path, unsigned feature, const void *bytes, size_t size)
{
	AUTO(fd_close) int fd = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;
	/* Two at once would append over each other. Not every file system has locks. */
	if (fd >= 0)
		flock(fd, LOCK_EX);
	if (fd < 0 || fstat(fd, &status))
		return error_from_errno(errno, "opening it failed");
	struct amendment file = { .fd = fd, .file_size = (uint64_t)status.st_size };
	struct wick_error *error = amend(&file, feature, bytes, size);
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim });
	return error;
}

struct wick_error *amend_as_partial(int fd, bool swap)
{
	struct stat status;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return NULL;
	uint64_t state = swap ? __builtin_bswap64(FILE_PARTIAL) : FILE_PARTIAL;
	TRY(write_at(fd, &state, sizeof(state), STATE_AT));
	futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, status.st_mtim });
	return NULL;
}
