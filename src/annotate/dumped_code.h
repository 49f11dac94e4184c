/* The bytes of generated code, from the jitdump in which its runtime announced it. */
#pragma once

#include "base/error.h"
#include "model/code_file.h"
#include "model/generated.h"

struct dumped_code;

/* For a module whose offsets go by load. It reads nothing yet. NULL when memory runs out. */
struct dumped_code *dumped_code_new(const struct module *module, const struct binary_search *search);
void dumped_code_free(struct dumped_code *dump);

struct dumped_piece {
	const struct code_load *load; /* lives as long as the dump */
	struct cursor bytes;
	uint16_t machine;
	bool is_moved; /* the bytes are those that it had elsewhere */
};

/* The piece at an offset in the module. Its bytes go into the arena. */
MUST_CHECK struct wick_error *dumped_code_read(struct dumped_code *dump, uint64_t offset, struct arena *arena,
					       struct dumped_piece *out);
/*
 * The piece that lay at an address when `caller` was made, or NULL. Sets *offset to where that is in the
 * module, or to UINT64_MAX if the recording does not have it.
 */
const struct code_load *dumped_code_find(struct dumped_code *dump, const struct code_load *caller,
					 uint64_t address, uint64_t *offset);
