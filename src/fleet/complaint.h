/* What a ClickHouse server, or a proxy in front of it, says when it refuses. */
#pragma once

#include "base/error.h"

struct complaint {
	struct wick_error *error; /* the caller owns it; it has the cause, and the remedy if one is known */
	int code;		  /* the server's, or 0 */
	bool may_pass;
};

/* Where the server's text for an error starts, or NULL. The second is for bytes that end in a NUL. */
const char *complaint_find(const char *text);
const char *complaint_find_among(const char *bytes, size_t size);
/* Any text will do. The password, which may be NULL, is blotted out of it. */
struct complaint complaint_read(const char *text, long status, const char *password);
