/* Shortens C++ and Rust names, whose first hundred letters often tell nothing. */
#pragma once

#include "base/text.h"

/*
 * Adds the name without its return type, template arguments and parameters: "std::vector::push_back".
 * A name that has none, or whose brackets do not balance, is added as it is.
 */
void flame_add_brief_name(struct text *out, const char *name);
