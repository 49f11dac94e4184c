#include <bzlib.h>
#include <errno.h>
#include <time.h>

#include "base/file.h"
#include "buildid/tar.h"

enum {
	BZIP2_LEVEL = 9
};

struct tar_writer {
	int fd, error;
	time_t time;
	bz_stream stream;
	char input[KIB(64)], output[KIB(64)];
};

struct tar_writer *tar_writer_new(int fd)
{
	AUTO(heap_drop) struct tar_writer *writer = calloc(1, sizeof(*writer));
	if (!writer || BZ2_bzCompressInit(&writer->stream, BZIP2_LEVEL, 0, 0) != BZ_OK)
		return NULL;
	writer->fd = fd;
	writer->time = time(NULL);
	return MOVE(writer);
}

void tar_writer_free(struct tar_writer *writer)
{
	if (writer)
		BZ2_bzCompressEnd(&writer->stream);
	free(writer);
}

/* Returns whether the stream goes on. */
static bool compress(struct tar_writer *writer, int action)
{
	writer->stream.next_out = writer->output;
	writer->stream.avail_out = sizeof(writer->output);
	int status = BZ2_bzCompress(&writer->stream, action);
	writer->error = status < 0 ? EIO
				   : write_all(writer->fd, writer->output,
					       sizeof(writer->output) - writer->stream.avail_out);
	return !writer->error && status != BZ_STREAM_END;
}

/* Pads the bytes to whole blocks. */
static void add_blocks(struct tar_writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0, part; done < size && !writer->error; done += part) {
		part = MIN(size - done, sizeof(writer->input));
		size_t padded = ALIGN_UP(part, TAR_BLOCK);
		memcpy(writer->input, (const char *)bytes + done, part);
		memset(writer->input + part, 0, padded - part);
		writer->stream.next_in = writer->input;
		writer->stream.avail_in = (unsigned)padded;
		while (writer->stream.avail_in && compress(writer, BZ_RUN))
			continue;
	}
}

/* In octal, or else in GNU's binary form. */
static void put_number(char *field, size_t width, uint64_t value)
{
	bool is_octal = value >> 3 * (width - 1) == 0;
	for (size_t at = width - is_octal; at--; value >>= is_octal ? 3 : 8)
		field[at] = (char)(is_octal ? '0' + (value & 7) : value);
	if (!is_octal)
		field[0] = (char)0x80;
}

static void add_header(struct tar_writer *writer, enum tar_type type, const char *name, const char *target,
		       mode_t mode, uint64_t size)
{
	struct tar_header header = { .type = (char)type, .magic = "ustar  " };
	memcpy(header.name, name, strnlen(name, sizeof(header.name)));
	memcpy(header.target, target, strnlen(target, sizeof(header.target)));
	put_number(header.mode, sizeof(header.mode), mode);
	put_number(header.owner, sizeof(header.owner), 0);
	put_number(header.group, sizeof(header.group), 0);
	put_number(header.size, sizeof(header.size), size);
	put_number(header.modified, sizeof(header.modified), (uint64_t)writer->time);
	put_number(header.checksum, sizeof(header.checksum), tar_checksum(header));
	add_blocks(writer, &header, sizeof(header));
}

static void add_if_long(struct tar_writer *writer, enum tar_type type, const char *string)
{
	size_t size = strlen(string) + 1;
	if (size <= sizeof((struct tar_header){ 0 }.name))
		return;
	add_header(writer, type, "././@LongLink", "", 0, size);
	add_blocks(writer, string, size);
}

void tar_add_file(struct tar_writer *writer, const char *name, mode_t mode, struct cursor contents)
{
	add_if_long(writer, TAR_LONG_NAME, name);
	add_header(writer, TAR_FILE, name, "", mode, cursor_left(&contents));
	add_blocks(writer, contents.pos, cursor_left(&contents));
}

void tar_add_link(struct tar_writer *writer, const char *name, const char *target)
{
	add_if_long(writer, TAR_LONG_TARGET, target);
	add_if_long(writer, TAR_LONG_NAME, name);
	add_header(writer, TAR_LINK, name, target, 0777, 0);
}

int tar_writer_finish(struct tar_writer *writer)
{
	static const char end[2 * TAR_BLOCK];
	add_blocks(writer, end, sizeof(end));
	while (!writer->error && compress(writer, BZ_FINISH))
		continue;
	return writer->error;
}
