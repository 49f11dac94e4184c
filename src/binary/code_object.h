/* An ELF file around one piece of generated code, for tools that read no jitdump. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"
#include "binary/code_list.h"

enum {
	CODE_OBJECT_TEXT = 256 /* the code's offset in the file, and its address there */
};

struct code_object {
	const struct code_load *load;
	uint16_t machine;
	struct cursor code;
	struct cursor frames,
		frames_header; /* .eh_frame and .eh_frame_hdr, as they follow the code; or empty */
};

/* Fills an empty `out`, in the byte order that it has. Returns the file's build ID. */
struct build_id code_object_write(const struct code_object *object, struct text *out);
