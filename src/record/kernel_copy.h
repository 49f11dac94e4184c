/* A copy of the running kernel's code and symbols, since the code in its files is not what runs. */
#pragma once

#include "base/error.h"
#include "kernel/seam.h"

/* Makes the folder "kcore_dir" in `folder`, with the files kallsyms, modules and kcore. */
MUST_CHECK struct wick_error *kernel_copy_make(const struct kernel *kernel, const char *folder);
