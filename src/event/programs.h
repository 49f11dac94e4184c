/* The files that a command or a process runs code from. */
#pragma once

#include "event/syntax.h"

/* Each of these appends paths by which this process can open the files. */

/* The program of the scope's process, else of its command. Nothing if it has neither. */
MUST_CHECK struct wick_error *programs_find_main(const struct event_scope *scope, struct string_list *paths);
/* The libraries of `program`, which is the scope's, in the order in which the loader searches them. */
MUST_CHECK struct wick_error *programs_find_libraries(const struct event_scope *scope, const char *program,
						      struct string_list *paths);
/* What a short name stands for in the system's folders of libraries, or else on the search path. */
MUST_CHECK struct wick_error *programs_find_installed(const struct event_scope *scope, const char *name,
						      struct string_list *paths);

/* Whether a name such as libc, libc.so or libc.so.6 stands for the file. */
bool program_is_called(const char *path, const char *name);
