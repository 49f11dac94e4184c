/* Labels for functions that have no names, but whose extent the unwind table gives. */
#pragma once

#include "model/catalog.h"

/* A zeroed one is ready. No thread may be adding modules while it is used. */
struct stand_ins {
	VEC(uint8_t) by_module; /* 0 until looked at, then 1 + whether another build has its file name */
};

void stand_ins_release(struct stand_ins *stand_ins);
/* Whether another build goes by the module's file name, so that its offsets mean something else. */
bool stand_ins_are_ambiguous(struct stand_ins *stand_ins, const struct catalog *catalog, uint32_t module);
/* Appends "[FILE+0xSTART]", with some of the build's ID after FILE if that is ambiguous. */
void stand_ins_add_label(struct stand_ins *stand_ins, const struct catalog *catalog, uint32_t module,
			 uint64_t start, struct text *label);
/* Whether that is its label, with or without the build ID. */
bool stand_in_goes_by(const struct module *binary, uint64_t start, const char *label);
