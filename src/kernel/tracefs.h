/* The kernel's tracepoints, as tracefs shows them. A tracepoint's name is "system:event". */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"

struct tracefs {
	char *folder; /* holds events/ and printk_formats; read them with host_read */
};

/* Finds where it is mounted. The error says what is in the way, and has the errno. */
MUST_CHECK struct wick_error *tracefs_open(struct tracefs *tracefs, const struct kernel *kernel);
void tracefs_release(struct tracefs *tracefs);

/* Appends the names that the two globs match, in order. */
MUST_CHECK struct wick_error *tracefs_match(const struct tracefs *tracefs, const char *system,
					    const char *event, struct string_list *names);
/* Appends one of a tracepoint's files, such as "format", and a NUL. */
MUST_CHECK struct wick_error *tracefs_read(const struct tracefs *tracefs, const char *name, const char *file,
					   struct text *into);
/* The ID is the attr's config. */
MUST_CHECK struct wick_error *tracefs_id(const struct tracefs *tracefs, const char *name, uint64_t *id);
/* Appends the name. It reads every tracepoint's ID, unless `guess`, which may be NULL, is the name. */
MUST_CHECK struct wick_error *tracefs_name(const struct tracefs *tracefs, uint64_t id, const char *guess,
					   struct text *name);
