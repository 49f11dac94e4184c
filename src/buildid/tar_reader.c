#include <bzlib.h>
#include <errno.h>

#include "base/limits.h"
#include "base/text.h"
#include "buildid/tar.h"

struct tar_reader {
	int fd;
	const char *name;
	bool has_begun, is_compressed, is_in_stream;
	bz_stream stream;	   /* its input is the unread part of the buffer, compressed or not */
	uint64_t left, padding;	   /* of the current member */
	uint64_t packed, unpacked; /* so far */
	struct text member, description;
	char input[KIB(64)];
};

struct tar_reader *tar_reader_new(int fd, const char *name)
{
	struct tar_reader *reader = calloc(1, sizeof(*reader));
	if (reader) {
		reader->fd = fd;
		reader->name = name;
	}
	return reader;
}

void tar_reader_free(struct tar_reader *reader)
{
	if (!reader)
		return;
	if (reader->is_in_stream)
		BZ2_bzDecompressEnd(&reader->stream);
	text_release(&reader->member);
	text_release(&reader->description);
	free(reader);
}

static struct wick_error *fault(const struct tar_reader *reader, const char *what)
{
	return error_new("cannot read %s: it is %s", reader->name, what);
}

static struct wick_error *refill(struct tar_reader *reader)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, reader->input, sizeof(reader->input)));
	if (got < 0)
		return error_from_errno(errno, "cannot read %s", reader->name);
	if (!reader->stream.next_in)
		reader->is_compressed = got >= 3 && !memcmp(reader->input, "BZh", 3);
	reader->packed += (uint64_t)got;
	reader->stream.next_in = reader->input;
	reader->stream.avail_in = (unsigned)got;
	return NULL;
}

/* Parallel compressors write several streams, one after another. */
static struct wick_error *decompress(struct tar_reader *reader)
{
	bz_stream *stream = &reader->stream;
	if (!reader->is_in_stream)
		TRY_ALLOC(reader->is_in_stream = BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK);
	unsigned room = stream->avail_out;
	int status = BZ2_bzDecompress(stream);
	reader->unpacked += room - stream->avail_out;
	if (reader->unpacked > LIMIT_ARCHIVE + LIMIT_ARCHIVE_RATIO * reader->packed)
		return error_new(
			"cannot read %s: it unpacks to more than the limit, which is %zu MiB and %d times its size; if you trust it, give it after bunzip2",
			reader->name, LIMIT_ARCHIVE / MIB(1), LIMIT_ARCHIVE_RATIO);
	if (status == BZ_STREAM_END) {
		BZ2_bzDecompressEnd(stream);
		reader->is_in_stream = false;
	}
	TRY_ALLOC(status != BZ_MEM_ERROR);
	return status < 0 ? fault(reader, "damaged") : NULL;
}

static void pass_on(bz_stream *stream)
{
	unsigned size = MIN(stream->avail_in, stream->avail_out);
	memcpy(stream->next_out, stream->next_in, size);
	stream->next_in += size;
	stream->avail_in -= size;
	stream->next_out += size;
	stream->avail_out -= size;
}

static struct wick_error *take(struct tar_reader *reader, void *bytes, unsigned size)
{
	bz_stream *stream = &reader->stream;
	stream->next_out = bytes;
	stream->avail_out = size;
	while (stream->avail_out) {
		if (!stream->avail_in)
			TRY(refill(reader));
		unsigned wanted = stream->avail_out;
		bool is_at_end = !stream->avail_in;
		if (reader->is_compressed)
			TRY(decompress(reader));
		else
			pass_on(stream);
		if (is_at_end && stream->avail_out == wanted)
			return fault(reader, reader->has_begun || reader->is_compressed
						     ? "cut short"
						     : "not a tar archive");
	}
	return NULL;
}

/* bzip2 checks a block only at its end, so an archive is whole only if its last stream ends. */
static struct wick_error *finish_stream(struct tar_reader *reader)
{
	char rest[KIB(4)];
	while (reader->is_in_stream) {
		if (!reader->stream.avail_in)
			TRY(refill(reader));
		bool is_at_end = !reader->stream.avail_in;
		reader->stream.next_out = rest;
		reader->stream.avail_out = sizeof(rest);
		TRY(decompress(reader));
		if (is_at_end && reader->is_in_stream && reader->stream.avail_out)
			return fault(reader, "cut short");
	}
	return NULL;
}

struct wick_error *tar_read(struct tar_reader *reader, void *bytes, size_t size, size_t *got)
{
	*got = (size_t)MIN(MIN(size, reader->left), UINT32_MAX);
	reader->left -= *got;
	return take(reader, bytes, (unsigned)*got);
}

static struct wick_error *skip_rest(struct tar_reader *reader)
{
	char bytes[KIB(16)];
	reader->left += reader->padding;
	reader->padding = 0;
	for (size_t got; reader->left;)
		TRY(tar_read(reader, bytes, sizeof(bytes), &got));
	return NULL;
}

/* Octal, or binary if the first bit is set. */
static uint64_t number_in(const char *field, size_t width)
{
	uint64_t value = 0;
	if (*field & 0x80) {
		for (size_t i = 1; i < width; i++)
			value = value << 8 | (uint8_t)field[i];
		return value;
	}
	for (size_t i = 0; i < width; i++)
		if (field[i] >= '0' && field[i] <= '7')
			value = value << 3 | (uint64_t)(field[i] - '0');
	return value;
}

/* The entries are "LENGTH KEY=VALUE" and a newline, and a value may hold anything. */
static void add_extended_name(const char *entries, size_t size, struct text *name)
{
	for (size_t length; size; entries += length, size -= length) {
		char *key;
		length = strtoul(entries, &key, 10);
		if (!length || length > size)
			return;
		size_t before = (size_t)(key - entries) + strlen(" path=");
		if (starts_with(key, " path=") && before < length) {
			name->len = 0;
			text_add(name, entries + before, length - before - 1);
		}
	}
}

/* A member that gives the next one's name. */
static struct wick_error *read_description(struct tar_reader *reader, enum tar_type type)
{
	struct text *text = &reader->description;
	if (reader->left > LIMIT_MEMBER_DESCRIPTION)
		return error_new(
			"cannot read %s: a member's name or attributes are longer than the limit of %zu KiB",
			reader->name, LIMIT_MEMBER_DESCRIPTION / KIB(1));
	text->len = 0;
	TRY_ALLOC(text_room(text, reader->left));
	TRY(tar_read(reader, text->data, reader->left, &text->len));
	const char *name = text_string(text);
	if (type == TAR_LONG_NAME) {
		reader->member.len = 0;
		text_add_string(&reader->member, name);
	} else {
		add_extended_name(name, text->len, &reader->member);
	}
	return NULL;
}

static void add_short_name(const struct tar_header *header, struct text *name)
{
	if (!memcmp(header->magic, "ustar", sizeof("ustar")) && *header->prefix)
		text_format(name, "%.*s/", (int)sizeof(header->prefix), header->prefix);
	text_format(name, "%.*s", (int)sizeof(header->name), header->name);
}

struct wick_error *tar_next_file(struct tar_reader *reader, const char **name)
{
	*name = NULL;
	for (reader->member.len = 0;;) {
		struct tar_header header = { 0 };
		TRY(skip_rest(reader));
		TRY(take(reader, &header, sizeof(header)));
		if (!memcmp(&header, &(struct tar_header){ 0 }, sizeof(header)))
			return finish_stream(reader);
		reader->left = number_in(header.size, sizeof(header.size));
		if (number_in(header.checksum, sizeof(header.checksum)) != tar_checksum(header) ||
		    reader->left > INT64_MAX)
			return fault(reader, reader->has_begun ? "damaged" : "not a tar archive");
		reader->has_begun = true;
		reader->padding = -reader->left % TAR_BLOCK;
		if (header.type == TAR_LONG_NAME || header.type == TAR_EXTENDED) {
			TRY(read_description(reader, (enum tar_type)header.type));
		} else if (header.type == TAR_FILE || !header.type) {
			if (!reader->member.len)
				add_short_name(&header, &reader->member);
			*name = text_string(&reader->member);
			TRY_ALLOC(!reader->member.failed);
			return NULL;
		} else if (header.type != TAR_LONG_TARGET) {
			reader->member.len = 0;
		}
	}
}
