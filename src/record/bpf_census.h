/* Describes the BPF programs that are loaded already. Only a privileged user is told of any. */
#pragma once

#include "kernel/seam.h"

/* Appends a KSYMBOL record for each function, as from an event with this attr. */
void bpf_census_take(const struct kernel *kernel, const struct event_attr *attr, struct text *records);
