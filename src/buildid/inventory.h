/* The binaries that recordings name. */
#pragma once

#include "session/session.h"

struct used_binary {
	struct build_id id; /* of size 0 if none was recorded */
	const char *path;   /* lives as long as the session */
	enum module_kind kind;
	const struct module *module; /* NULL unless a sample or a call chain is in it, or a trace may be */
};

/* Sorted by path. */
struct inventory {
	struct used_binary *items;
	size_t len, cap;
};

/*
 * Runs a session that has not been started, if it must. Takes the binaries that were hit and, unless
 * `only_hits`, those that the header lists. Open it with ITRACE_UNDECODED: a hardware trace is taken to hit
 * all that is listed or mapped.
 * After an error the inventory holds what could be read.
 */
MUST_CHECK struct wick_error *inventory_take(struct session *session, bool only_hits,
					     struct inventory *inventory);
/* Appends the binary's line of buildid-list. */
void used_binary_describe(const struct used_binary *binary, struct text *out);

/* With BINARY_FOUND the caller owns *out. */
enum binary_status used_binary_locate(const struct session *session, const struct used_binary *binary,
				      struct elf_file **out);
