/* The instruction bytes of a module, from a file that is proven to hold the code that ran. */
#pragma once

#include "model/catalog.h"

struct code_image;

/* NULL sets *problem to a static text of cause and remedy. Any thread may call it. */
struct code_image *code_image_open(const struct module *module, const struct binary_search *search,
				   const char **problem);
void code_image_free(struct code_image *image);
DEFINE_DROP(code_image)

/*
 * From an offset in the module to the end of what is contiguous; empty if there is nothing. The bytes live as
 * long as the image. Threads may share an image.
 */
struct cursor code_image_at(const struct code_image *image, uint64_t offset);
/* The binary, vmlinux or kcore that has the bytes. NULL if they are the running kernel's. */
const struct elf_file *code_image_file(const struct code_image *image);
/* Whether they are a vmlinux's, and so lack what the kernel patches when it starts. */
bool code_image_is_unpatched(const struct code_image *image);
/* 32 or 64. */
unsigned code_image_bits(const struct code_image *image);
