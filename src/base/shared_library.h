/*
 * A library that is loaded only when it is needed, so that no other job waits for it at the start. It stays
 * loaded: the program may be using it too, and it may have left handlers for the exit. Failure sticks: look
 * all the symbols up, and then test `failed` or check once.
 */
#pragma once

#include "base/error.h"

struct shared_library {
	const char *name; /* borrowed */
	void *handle;
	bool failed;
	char cause[256]; /* in the dynamic linker's words; empty if there is simply no such library */
};

/* Takes a name such as "libpfm.so.4". */
struct shared_library shared_library_open(const char *name);
/* NULL if it lacks the symbol, and after any failure. */
void *shared_library_find(struct shared_library *library, const char *symbol);
/* After a failure: "<purpose> needs <name>, which cannot be loaded; install <package>", with any cause. */
MUST_CHECK struct wick_error *shared_library_check(const struct shared_library *library, const char *purpose,
						   const char *package);
