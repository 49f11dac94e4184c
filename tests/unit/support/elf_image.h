/* Builds a small 64-bit ELF file for any machine, with made-up call frame information and no real code. */
#pragma once

#include "support/bytes.h"

/* Addresses equal file offsets. */
enum {
	IMAGE_PLT = 0x100,
	IMAGE_TEXT = 0x200,
	IMAGE_FUNCTION_SIZE = 0x40,
	IMAGE_TEXT_END = 0x600,
};

static inline uint64_t image_function(unsigned number)
{
	return IMAGE_TEXT + (uint64_t)number * IMAGE_FUNCTION_SIZE;
}

/* Set the first two fields and the byte order of `cfi`. Code and data are aligned as the machine's are. */
struct elf_image {
	uint16_t machine;
	bool uses_debug_frame; /* in place of .eh_frame */
	struct bytes cfi;
};

void elf_image_release(struct elf_image *image);
/* Describes a function whose rules start as those of a first instruction, and then follow `program`. */
void elf_image_describe(struct elf_image *image, unsigned function, struct span program);
void elf_image_describe_signal_frame(struct elf_image *image, unsigned function, struct span program);
/* Replaces the contents of `out`. */
void elf_image_write(const struct elf_image *image, struct bytes *out);
