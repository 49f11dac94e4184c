/* What a recording says about itself, as comment lines: the output of --header. */
#pragma once

#include "perfdata/header.h"

void header_text_add(const struct header *header, struct text *out);
