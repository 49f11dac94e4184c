#include "model/code_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file_facts.h"
#include "binary/text_symbols.h"

/* The file is read in pieces, since a mapping of it would fault when the next run empties it. */
#define PIECE_SIZE MIB(1)
#define LONGEST_RECORD MIB(256)
/* A buffered stream is written out in multiples of this, wherever its lines end. */
#define STREAM_BLOCK KIB(4)

void code_file_release(struct code_file *file)
{
	code_list_release(&file->list);
	jitdump_release(&file->dump);
	map_dates_release(&file->dates);
}

void code_file_reject(struct code_file *file, enum code_file_state state)
{
	code_file_release(file);
	*file = (struct code_file){ CODE_LIST_INIT, .state = state, .is_dump = file->is_dump,
				    .inode = file->inode, .written = file->written };
}

bool code_file_date(struct code_file *file, int fd)
{
	struct file_facts facts;
	if (fd < 0 || !file_facts_of(fd, &facts) ||
	    (facts.modified == file->written && facts.inode == file->inode))
		return false;
	file->inode = facts.inode;
	file->written = facts.modified;
	return true;
}

int code_file_open(int folder, const char *path)
{
	struct stat status;
	if (fstatat(folder, path, &status, 0))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOENT;
	int fd = openat(folder, path,
			O_RDONLY | O_CLOEXEC | O_NONBLOCK | (folder == AT_FDCWD ? 0 : O_NOFOLLOW));
	return fd < 0 ? -errno : fd;
}

static enum code_file_state judge(int fd, const struct code_file_writer *writer, struct stat *status)
{
	if (fd < 0)
		return fd == -EACCES || fd == -EPERM ? CODE_FILE_DENIED : CODE_FILE_MISSING;
	if (fstat(fd, status) || !S_ISREG(status->st_mode))
		return CODE_FILE_MISSING;
	if (status->st_mtime < writer->started)
		return CODE_FILE_STALE;
	bool is_trusted = !status->st_uid || status->st_uid == geteuid() || status->st_uid == writer->user;
	return writer->has_user && !is_trusted ? CODE_FILE_OF_OTHER_USER : CODE_FILE_READ;
}

static bool takes_more(const struct code_file *file)
{
	return !file->list.failed && file->dump.state <= JITDUMP_AT_RECORD;
}

/* A line is as late as its end. */
static void take_lines(struct code_file *file, struct cursor *bytes)
{
	const uint8_t *start = bytes->pos;
	size_t size = cursor_left(bytes);
	for (uint64_t done = 0, end; done < size; done = MIN(end - file->taken, size)) {
		uint64_t time = map_dates_find(&file->dates, file->taken + done, &end);
		struct cursor lines = { bytes->pos, start + MIN(end - file->taken, size) };
		perf_map_take(&lines, time, &file->list);
		bytes->pos = lines.pos;
	}
}

static bool take_last_line(struct code_file *file, const struct text *rest)
{
	uint64_t end;
	return perf_map_take_last(cursor_over(rest->data, rest->len, false),
				  map_dates_find(&file->dates, file->size - 1, &end), &file->list);
}

/* Leaves what is not a whole record or line in `rest`. */
static void read_pieces(struct code_file *file, int fd, struct text *rest)
{
	while (takes_more(file) && file->taken + rest->len < file->size && rest->len < LONGEST_RECORD) {
		size_t wanted = (size_t)MIN(MAX(PIECE_SIZE, rest->len), file->size - file->taken - rest->len);
		char *room = text_room(rest, wanted);
		ssize_t got = room ? pread(fd, room, wanted, (off_t)(file->taken + rest->len)) : 0;
		if (got <= 0)
			break;
		rest->len += (size_t)got;
		struct cursor bytes = cursor_over(rest->data, rest->len, false);
		if (file->is_dump)
			jitdump_take(&file->dump, &bytes, &file->list);
		else
			take_lines(file, &bytes);
		file->taken += rest->len - cursor_left(&bytes);
		rest->len = cursor_left(&bytes);
		memmove(rest->data, bytes.pos, rest->len);
	}
	file->list.failed |= rest->failed;
}

/* Leaves zeros for what the file lacks. */
static void read_ending(const struct code_file *file, int fd, char ending[static CODE_FILE_ENDING])
{
	size_t size = (size_t)MIN(file->taken, CODE_FILE_ENDING);
	memset(ending, 0, CODE_FILE_ENDING);
	if (pread(fd, ending, size, (off_t)(file->taken - size)) < 0)
		*ending = 0;
}

void code_file_notice_rewriting(struct code_file *file, int fd)
{
	char ending[CODE_FILE_ENDING];
	read_ending(file, fd, ending);
	if (file->is_dump || !memcmp(ending, file->ending, sizeof(ending)))
		return;
	file->taken = file->size = 0;
	map_dates_release(&file->dates);
}

bool code_file_read(struct code_file *file, int fd, const struct code_file_writer *writer)
{
	struct stat status = { 0 };
	enum code_file_state state = judge(fd, writer, &status);
	if (file->state != CODE_FILE_READ)
		file->state = state;
	if (state != CODE_FILE_READ || (uint64_t)status.st_size <= file->size)
		return false;
	file->size = (uint64_t)status.st_size;
	file->is_of_stranger = !writer->has_user && status.st_uid && status.st_uid != geteuid();
	AUTO(text_release) struct text rest = { 0 };
	read_pieces(file, fd, &rest);
	read_ending(file, fd, file->ending);
	if (file->is_dump)
		file->is_cut = file->dump.state == JITDUMP_DAMAGED || (takes_more(file) && rest.len);
	else if (!writer->may_go_on && file->size % STREAM_BLOCK)
		file->is_cut = take_last_line(file, &rest);
	if (file->dump.state == JITDUMP_FOREIGN)
		file->state = CODE_FILE_FOREIGN;
	if (!file->is_early) /* that is only stored */
		code_list_seal(&file->list);
	return true;
}
