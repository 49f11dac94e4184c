/* Records for the namespaces and cgroups that were there before the recording began. */
#pragma once

#include "base/error.h"
#include "kernel/seam.h"

/* A namespace that may not be looked at gets zeros. */
void containers_add_namespaces(const struct kernel *kernel, int32_t pid, int32_t tid,
			       const struct event_attr *attr, struct text *records);
void containers_add_cgroups(const struct kernel *kernel, const struct event_attr *attr,
			    const struct notifier *notifier, struct text *records);
