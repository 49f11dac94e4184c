/* The source lines in a jitdump. */
#pragma once

#include "base/cursor.h"
#include "binary/code_list.h"

/* Gives a load the lines in a record's body, unless they are of other code or do not add up. */
void jitdump_add_lines(struct cursor body, bool is_of_v8, struct code_load *load, struct code_list *list);
