/* The kernel's description of a BPF program, as the BPF_PROG_INFO section holds it. */
#pragma once

#include <linux/bpf.h>

#include "base/cursor.h"
#include "base/text.h"

struct bpf_program {
	struct cursor info, data; /* a struct bpf_prog_info, whose pointers are offsets into `data` */
	struct cursor types;	  /* its BTF, or a failed cursor */
};

struct bpf_function {
	uint64_t start;
	uint32_t size;
};

#define BPF_INFO(program, field)                                                                             \
	bpf_program_field(program, offsetof(struct bpf_prog_info, field),                                    \
			  sizeof((struct bpf_prog_info){ 0 }.field))

/* 0 if the description is too short for it. */
uint64_t bpf_program_field(const struct bpf_program *program, size_t offset, size_t size);
/* Those that have been compiled. */
uint32_t bpf_program_count_functions(const struct bpf_program *program);
/* Appends the name that kallsyms gives it. Returns false if the data ends before this function. */
bool bpf_program_function(const struct bpf_program *program, uint32_t index, struct bpf_function *out,
			  struct text *name);
