/* The field `synth` of `script`: what a trace tells besides the flow of control. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

/*
 * `kind` is an enum synth_event; nothing is added for another. Returns false, and adds nothing, if the raw
 * data is too short.
 */
MUST_CHECK bool script_add_synth(uint64_t kind, struct cursor raw, struct text *out);
