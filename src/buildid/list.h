/* What buildid-list prints. Each function finishes the sink. */
#pragma once

#include "base/file.h"
#include "session/session.h"

struct list_options {
	bool only_hits;
	bool tells_places; /* the session's notifier hears where each binary is */
};

MUST_CHECK struct wick_error *list_recording(struct session *session, const struct list_options *options,
					     struct sink *sink);
MUST_CHECK struct wick_error *list_file(const struct elf_file *file, struct sink *sink);
MUST_CHECK struct wick_error *list_kernel(const struct kernel *kernel, struct sink *sink);
/* The kernel and its modules, with their addresses. */
MUST_CHECK struct wick_error *list_kernel_maps(const struct kernel *kernel, struct sink *sink);
