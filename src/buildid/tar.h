/* Tar archives, compressed with bzip2. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum {
	TAR_BLOCK = 512
};

enum tar_type {
	TAR_FILE = '0',
	TAR_LINK = '2',
	TAR_LONG_NAME = 'L', /* GNU's: the contents are the next member's name */
	TAR_LONG_TARGET = 'K',
	TAR_EXTENDED = 'x', /* POSIX's way to say the same */
};

struct tar_header {
	char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8];
	char type;
	char target[100], magic[8], names_and_device[80], prefix[155], padding[12];
};

_Static_assert(sizeof(struct tar_header) == TAR_BLOCK, "a header is one block");

static inline unsigned tar_checksum(struct tar_header header)
{
	memset(header.checksum, ' ', sizeof(header.checksum));
	unsigned sum = 0;
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	return sum;
}

struct tar_writer;

/* Borrows the descriptor. A failure sticks until tar_writer_finish returns it as an errno. */
struct tar_writer *tar_writer_new(int fd);
void tar_writer_free(struct tar_writer *writer);
DEFINE_DROP(tar_writer)
void tar_add_file(struct tar_writer *writer, const char *name, mode_t mode, struct cursor contents);
void tar_add_link(struct tar_writer *writer, const char *name, const char *target);
MUST_CHECK int tar_writer_finish(struct tar_writer *writer);

struct tar_reader;

/* Borrows the descriptor, and the name, which is for messages. It also reads uncompressed archives. */
struct tar_reader *tar_reader_new(int fd, const char *name);
void tar_reader_free(struct tar_reader *reader);
DEFINE_DROP(tar_reader)
/* Goes on to the next ordinary file. Its name lives until the next call, and is NULL at the end. */
MUST_CHECK struct wick_error *tar_next_file(struct tar_reader *reader, const char **name);
/* Reads the next bytes of that file. Fewer than `size` mean that it has ended. */
MUST_CHECK struct wick_error *tar_read(struct tar_reader *reader, void *bytes, size_t size, size_t *got);
