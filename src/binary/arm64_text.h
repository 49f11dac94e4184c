/* The arm64 instructions that profiles are full of, and that Capstone 4 lacks or spells unlike objdump. */
#pragma once

#include "binary/instruction.h"

/* Returns false, and adds nothing, for any other. */
bool arm64_text_add(uint32_t word, struct instruction *instruction, struct text *out);
