/* Samples of waiting threads that the kernel did not take: made from /proc, or without a stack. */
#pragma once

#include "kernel/seam.h"
#include "perfdata/sample.h"

/* The attr is that of wait_plan_choose_attr. */
void sleeper_put_unseen(const struct event_attr *attr, const struct sample_head *head, struct text *out);
/*
 * If the thread is asleep, appends its sample, whose time and id are 0, and returns true. That has no stack
 * if this user may not read it. A pid of 0 is looked up.
 */
bool sleeper_put_seen(const struct kernel *kernel, const struct event_attr *attr, int32_t pid, int32_t tid,
		      struct text *out);
/*
 * The kernel's copy of a stack stops at a page that is not in memory. If this sample's did, appends the same
 * sample with the rest, as that is now, and returns true.
 */
bool sleeper_put_completed(const struct kernel *kernel, const struct event_attr *attr,
			   const struct record *sample, struct text *out);
