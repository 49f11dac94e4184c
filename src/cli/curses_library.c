#include "cli/curses_library.h"

#include "base/shared_library.h"

#define LIBRARY_OF(version) "libncursesw.so." #version
#define LIBRARY_FOR(version) LIBRARY_OF(version)
#define LIBRARY LIBRARY_FOR(NCURSES_VERSION_MAJOR)

struct wick_error *curses_load(struct curses *curses)
{
	struct shared_library library = shared_library_open(LIBRARY);
#define LOAD(name) curses->name = shared_library_find(&library, #name);
	CURSES_FUNCTIONS(LOAD)
	LOAD(stdscr)
	LOAD(setupterm)
	LOAD(set_curterm)
	LOAD(del_curterm)
	return shared_library_check(&library, "it", "ncurses");
}
