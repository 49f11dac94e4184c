/* One process with an unwinder, and samples of it. */
#pragma once

#include "unwind/unwinder.h"

enum {
	RIG_PID = 1,
	RIG_MAX_FRAMES = 48,
};

struct rig {
	uint16_t elf_machine;
	struct machine *machine;
	struct unwinder *unwinder;
};

struct rig_sample {
	uint64_t registers[34]; /* by the kernel's number */
	struct cursor stack, kernel_chain;
	uint32_t max_frames; /* 0 for RIG_MAX_FRAMES */
	bool joins;
};

/* Innermost first. Callers are given by their return addresses. */
struct backtrace {
	uint64_t addresses[RIG_MAX_FRAMES];
	size_t depth;
	enum stack_end end;
};

struct rig rig_new(uint16_t elf_machine);
void rig_release(struct rig *rig);
/* The ids in `map` are ignored. */
void rig_map(struct rig *rig, struct mmap_record map);
/* Maps all that this very process has mapped. */
void rig_map_own(struct rig *rig);
struct backtrace rig_unwind(struct rig *rig, const struct rig_sample *sample);
