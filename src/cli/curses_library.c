#include "cli/curses_library.h"

#include <dlfcn.h>

#define LIBRARY_OF(version) "libncursesw.so." #version
#define LIBRARY_FOR(version) LIBRARY_OF(version)
#define LIBRARY LIBRARY_FOR(NCURSES_VERSION_MAJOR)

struct wick_error *curses_load(struct curses *curses)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = handle;
#define LOAD(name) is_whole = is_whole && (curses->name = dlsym(handle, #name));
	CURSES_FUNCTIONS(LOAD)
	LOAD(stdscr)
	LOAD(setupterm)
	LOAD(set_curterm)
	LOAD(del_curterm)
	return is_whole ? NULL : error_new(LIBRARY " cannot be loaded");
}
