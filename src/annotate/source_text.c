#include "annotate/source_text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/escape.h"
#include "base/file.h"

#define LARGEST_SOURCE MIB(32)

enum {
	LONGEST_LINE = 500, /* characters */
	TAB_WIDTH = 8,
};

/* These pass for ordinary files, but reading one may block, or take data from another reader. */
static bool is_kernel_interface(const char *path)
{
	struct statfs system;
	return !statfs(path, &system) && (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
					  system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

static bool accepts(struct source_text *text, const char *path, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || is_kernel_interface(path))
		text->refusal = "is not an ordinary file";
	else if ((uint64_t)status->st_size > LARGEST_SOURCE)
		text->refusal = "is larger than 32 MiB";
	return !text->refusal;
}

static bool fail(struct source_text *text, int code)
{
	text->code = code;
	return false;
}

bool source_text_read(struct source_text *text, const char *path)
{
	/* Merely opening a device can set it going. */
	struct stat status;
	if (stat(path, &status))
		return fail(text, errno);
	if (!accepts(text, path, &status))
		return false;
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0 || fstat(fd, &status))
		return fail(text, errno);
	if (!accepts(text, path, &status))
		return false;
	text->modified = status.st_mtime;
	size_t size = (size_t)status.st_size;
	char *room = text_room(&text->bytes, size);
	if (!room)
		return fail(text, ENOMEM);
	for (ssize_t got = 1; got && text->bytes.len < size;) {
		got = read(fd, room + text->bytes.len, size - text->bytes.len);
		if (got < 0 && errno != EINTR)
			return fail(text, errno);
		text->bytes.len += (size_t)MAX(got, 0);
	}
	if (memchr(room, 0, text->bytes.len))
		text->refusal = "is not text";
	return !text->refusal;
}

void source_text_release(struct source_text *text)
{
	text_release(&text->bytes);
}

static void add_plain(const char *string, struct text *out)
{
	for (size_t column = 0; *string;) {
		size_t size = utf8_length(string),
		       width = *string == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
		if (*string == '\t' || *string == '\f')
			text_add_repeated(out, ' ', width);
		else
			text_add(out, size ? string : "?", MAX(size, 1));
		string += MAX(size, 1);
		column += width;
	}
}

const char *keep_presentable(struct arena *arena, struct text *text)
{
	AUTO(text_release) struct text plain = { 0 };
	add_plain(text_string(text), &plain);
	text->len = 0;
	text_add_printable(text, text_string(&plain));
	const char *copy =
		text->failed || plain.failed ? NULL : arena_copy(arena, text_string(text), text->len);
	text->len = 0;
	return copy;
}

const char *const *source_text_split(struct source_text *text, struct arena *arena, uint32_t *count)
{
	size_t room = 1;
	for (const char *end = text_string(&text->bytes); (end = strchr(end, '\n')); end++)
		room++;
	const char **lines = arena_alloc(arena, room * sizeof(*lines));
	AUTO(text_release) struct text scratch = { 0 };
	*count = 0;
	for (char *rest = text->bytes.data, *line; lines && (line = next_line(&rest));) {
		size_t size = utf8_prefix(line, LONGEST_LINE);
		text_add(&scratch, line, size);
		text_add_string(&scratch, line[size] ? "..." : "");
		if (!(lines[(*count)++] = size ? keep_presentable(arena, &scratch) : ""))
			return NULL;
	}
	return lines;
}
