/* Tar archives, compressed or not. */
#include <bzlib.h>
#include <fcntl.h>

#include "buildid/tar.h"
#include "fuzz.h"
#include "support/scratch.h"

/* Returns how many files were read whole. */
static unsigned read_archive(const void *data, size_t size)
{
	AUTO(fd_close) int fd = open(scratch_write("input", data, size), O_RDONLY | O_CLOEXEC);
	AUTO(tar_reader_drop) struct tar_reader *reader = tar_reader_new(fd, "input");
	REQUIRE(fd >= 0 && reader);
	struct wick_error *error;
	unsigned count = 0;
	for (const char *name; !(error = tar_next_file(reader, &name)) && name; count++) {
		char start[100];
		size_t got;
		REQUIRE(strlen(name) < MIB(64)); /* lets the sanitizer see the whole name */
		error = tar_read(reader, start, sizeof(start), &got);
		if (error)
			break;
		REQUIRE(got <= sizeof(start));
	}
	error_free(error);
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_archive(data, size);
	return 0;
}

static void write_seed(const char *path)
{
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	AUTO(tar_writer_drop) struct tar_writer *writer = tar_writer_new(fd);
	REQUIRE(fd >= 0 && writer);
	char long_name[300] = "";
	memset(long_name, 'n', sizeof(long_name) - 1);
	tar_add_file(writer, "short", 0600, cursor_over(long_name, 20, false));
	tar_add_link(writer, long_name, long_name);
	tar_add_file(writer, long_name, 0600, cursor_over(long_name, sizeof(long_name), false));
	REQUIRE(!tar_writer_finish(writer));
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	write_seed(scratch_path("seed"));
	seeds_add_file(seeds, scratch_path("seed"));
	const struct text *packed = vec_last(seeds);
	char plain[KIB(16)];
	unsigned size = sizeof(plain);
	REQUIRE(BZ2_bzBuffToBuffDecompress(plain, &size, packed->data, (unsigned)packed->len, 0, 0) == BZ_OK);
	REQUIRE(read_archive(packed->data, packed->len) == 2 && read_archive(plain, size) == 2);
	seeds_add(seeds, plain, size);
	return 2000;
}
