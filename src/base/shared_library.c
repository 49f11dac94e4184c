#include "base/shared_library.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/text.h"

static void fail(struct shared_library *library)
{
	library->failed = true;
	const char *cause = dlerror() ?: "";
	/* Any other cause starts with a path, or with the name of a library that this one needs. */
	if (!starts_with(cause, library->name))
		snprintf(library->cause, sizeof(library->cause), "%s", cause);
}

struct shared_library shared_library_open(const char *name)
{
	struct shared_library library = { name, dlopen(name, RTLD_LAZY | RTLD_LOCAL) };
	if (!library.handle)
		fail(&library);
	return library;
}

void *shared_library_find(struct shared_library *library, const char *symbol)
{
	if (library->failed)
		return NULL;
	void *found = dlsym(library->handle, symbol);
	if (!found)
		fail(library);
	return found;
}

struct wick_error *shared_library_check(const struct shared_library *library, const char *purpose,
					const char *package)
{
	if (!library->failed)
		return NULL;
	return error_new("%s needs %s, which cannot be loaded%s%s; install %s", purpose, library->name,
			 *library->cause ? ": " : "", library->cause, package);
}
