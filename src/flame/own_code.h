/* Tells the code that a program's author can mend from what only serves that. */
#pragma once

#include "flame/flame_tree.h"

/* The kernel, and the shared libraries that are the same in every program. */
bool label_is_the_systems(const struct label *label);
/* The standard libraries of C++, Rust and Go, which are compiled into the program. */
bool label_is_standard(const struct label *label);
