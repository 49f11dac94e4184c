/* What a recording knows of a binary, and whether a file is that one. */
#pragma once

#include "base/fingerprint.h"
#include "binary/elf_file.h"

struct binary_identity {
	const char *path; /* absolute, or "[vdso]", or else a label that is never opened */
	struct build_id build_id;
	/* Each of these is 0 when unknown. */
	uint64_t inode;
	struct fingerprint fingerprint;
	uint32_t stamp; /* of the file at that path, when it was found to be the one that was mapped */
	int64_t ended;	/* the recording, in nanoseconds since 1970, at the latest */
};

/* Whether its build ID has more bytes than the 20 that a recording holds. */
bool elf_file_has_long_id(const struct elf_file *file);
/* None if the build ID says all. Without an ID it reads the whole file, which must have its descriptor. */
struct fingerprint elf_file_fingerprint(const struct elf_file *file);
/* Whether it has the ID, and the fingerprint if that is known. */
bool elf_file_is(const struct elf_file *file, const struct build_id *id,
		 const struct fingerprint *fingerprint);
/* GNU ld leaves the symbols out of a build ID. Whether two files have as many functions, but not the same. */
bool elf_file_has_other_names(const struct elf_file *a, const struct elf_file *b);
/* Whether it belongs under an ID of the store, which may stand for a fingerprint. */
bool elf_file_is_filed_as(const struct elf_file *file, const struct build_id *id);
/* NULL unless `path`, which may be NULL, leads to a file that does. */
struct elf_file *elf_file_open_filed(const char *path, const struct build_id *id);
