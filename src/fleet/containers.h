/* The processes through which an agent reads the binaries in containers. */
#pragma once

#include "kernel/tasks.h"

/* Appends one process for each view of the files other than ours. Returns false when memory runs out. */
MUST_CHECK bool containers_list(const struct kernel *kernel, struct number_list *found);
