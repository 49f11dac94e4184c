/*
 * The address spaces that a sample was taken in, as they were then. The scanner runs ahead of the views, but
 * it changes only a copy of a space that it has shared with a batch. It alone counts the references: it
 * takes them while it fills a batch, and gives them up when that has come back.
 */
#pragma once

#include "model/machine.h"

struct surroundings {
	struct space *user, *before_exec, *kernel;
	struct space *hypervisor; /* if a guest runs the code of that */
};

/* Those of a batch's samples. A zeroed list is empty. */
struct surroundings_list {
	VEC(struct surroundings) all;
	size_t mappings; /* how many it may be alone in keeping alive */
	bool is_wanted;
};

/* For the scanner. The first returns an index. */
uint32_t surroundings_add(struct surroundings_list *list, struct machine *machine,
			  const struct process *process);
void surroundings_clear(struct surroundings_list *list);

/* For whoever has the batch. NULL if nothing is mapped there; the mapping lives as long as the batch. */
const struct mapping *surroundings_find(const struct surroundings *surroundings, bool in_kernel,
					uint64_t address);
/* For an address whose mode is not known. */
bool surroundings_put_in_kernel(const struct surroundings *surroundings, uint64_t address);
