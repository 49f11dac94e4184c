/* The CPU time that /proc accounts to a task or a CPU. It advances in ticks, usually of 10 ms. */
#pragma once

#include "kernel/seam.h"

struct time_spent {
	uint64_t user, system; /* in ns */
};

/* These return false if the thing is gone. A process's time includes the children that it has waited for. */
MUST_CHECK bool time_spent_by_process(const struct kernel *kernel, int32_t pid, struct time_spent *time);
MUST_CHECK bool time_spent_by_thread(const struct kernel *kernel, int32_t tid, struct time_spent *time);
MUST_CHECK bool time_spent_on_cpu(const struct kernel *kernel, int32_t cpu, struct time_spent *time);
