/* Tells by its name the code that only serves a program, and that the program's author cannot mend. */
#pragma once

#include <stdbool.h>

/* The shared libraries that are the same in every program, and whatever has a name in brackets. */
bool binary_is_the_systems(const char *name);
/* The standard libraries of C++, Rust and Go, which are compiled into the program, as C's may be. */
bool function_is_standard(const char *name);
/* Those functions of Python's interpreter that only start a program, or pass a call on. */
bool function_is_python_s_glue(const char *name);
/* As a library's headers are. The file may be NULL. */
bool source_is_installed(const char *file);
