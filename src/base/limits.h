/*
 * The limits on input, which docs/limits.md states. Each is far above real use. They bound what a small
 * input could otherwise make large; what grows only with the input has none.
 */
#pragma once

#include "base/macros.h"

/* Past these the input is refused. */
enum {
	LIMIT_EVENTS = 1 << 17,
	LIMIT_EVENT_IDS = 1 << 24,
	LIMIT_EVENT_NAME = 4096, /* bytes; each line of `script` is padded to the longest */
};

/* All that a stream says of itself, which is kept to the end. */
#define LIMIT_DESCRIPTION MIB(512)
/* A round is held until the next one ends. It may unpack to this much, and so many times its packed size. */
#define LIMIT_ROUND MIB(1024)
#define LIMIT_ROUND_RATIO 256
/* Likewise a whole archive, whose binaries pass through memory. */
#define LIMIT_ARCHIVE MIB(256)
#define LIMIT_ARCHIVE_RATIO 1024
/* Of the extended header that holds a member's name. */
#define LIMIT_MEMBER_DESCRIPTION MIB(1)

/* Past this a list of symbols or modules is not used. */
#define LIMIT_TEXT_FILE MIB(1024)
/* Of the indentation in a tree of threads. */
#define LIMIT_GENERATIONS 256
/* A mangled name refers back to its own parts, so a few hundred bytes can stand for gigabytes. */
#define LIMIT_DEMANGLED KIB(64)
