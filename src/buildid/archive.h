/* Archives that take a recording's binaries to another machine's store. perf reads and writes them too. */
#pragma once

#include "session/session.h"

/* The binaries, inside an archive that also holds the recording. */
#define ARCHIVE_INNER_NAME "perf.symbols.tar.bz2"

struct archive_options {
	bool with_recording;
	struct string_list excluded; /* build IDs in hex */
};

/* Packs what the session's one recording needs. Its notifier hears of the archive, and of what that lacks. */
MUST_CHECK struct wick_error *archive_pack(struct session *session, const struct archive_options *options);
/* Adds an archive's binaries to the store, and puts its recording, if any, in the working folder. */
MUST_CHECK struct wick_error *archive_unpack(const char *path, const char *store,
					     const struct notifier *notifier);
