/* Shortens C++ and Rust names, whose first hundred letters often tell nothing. */
#pragma once

#include "base/text.h"

/*
 * Adds the name without its return type, template arguments and parameters: "std::vector::push_back".
 * A name that has none, or whose brackets do not balance, is added as it is.
 */
void flame_add_brief_name(struct text *out, const char *name);
/* Whether it may be part of an identifier. */
bool flame_is_word_letter(char letter);
/* For the name of generated code. */
bool flame_is_java_method(const char *name);
/* A Java method loses its types, and a function of Python or node the folder of its file. */
void flame_add_brief_generated_name(struct text *out, const char *name);
/* Where a compiler's mark of a copy or piece starts, as in "parse.isra.0"; or else the name's end. */
const char *flame_find_copy_mark(const char *name);
