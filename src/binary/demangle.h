/* C++ and Rust names, spelled as perf spells them. */
#pragma once

#include "base/text.h"

/* Appends the demangled name, or the name itself if it is not a mangled one. */
void demangle(const char *name, struct text *out);
