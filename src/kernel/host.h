/* What /proc and /sys say about the machine. */
#pragma once

#include "base/build_id.h"
#include "base/parse.h"
#include "kernel/seam.h"

/* Appends a file below `root`, or at least its first `limit` bytes, and a NUL. Returns 0 or an errno. */
MUST_CHECK PRINTF_LIKE(4, 5) int host_read(struct text *into, size_t limit, const char *root,
					   const char *format, ...);

/* The same for a file of one line, which replaces what `line` held. Returns false if it cannot be read. */
PRINTF_LIKE(3, 4) bool host_read_line(struct text *line, const char *root, const char *format, ...);
/* Appends the names in a folder below `root`, in order, without hidden ones. Returns 0 or an errno. */
MUST_CHECK PRINTF_LIKE(3, 4) int host_list(struct string_list *names, const char *root, const char *format,
					   ...);

/* A number in /proc/sys/kernel, or `otherwise`. */
int64_t host_setting(const struct kernel *kernel, const char *name, int64_t otherwise);
MUST_CHECK struct wick_error *host_online_cpus(const struct kernel *kernel, struct number_list *cpus);
/* Appends the value of a "key: value" line in a file of /proc. Returns false if there is none. */
bool host_keyed_value(const struct kernel *kernel, const char *file, const char *key, struct text *value);

/* Of size 0 if the kernel has none. */
struct build_id host_kernel_build_id(const struct kernel *kernel);
/* The same for a module that is loaded. */
struct build_id host_module_build_id(const struct kernel *kernel, const char *name);
/* Where the kernel's code starts, and the name of the symbol there. 0 if this user may not know. */
uint64_t host_kernel_start(const struct kernel *kernel, const char **symbol);
/* Where it ends, or 0. This takes far longer. */
uint64_t host_kernel_end(const struct kernel *kernel);
/* Opens a cgroup by its path below the hierarchy that perf events use. */
MUST_CHECK struct wick_error *host_open_cgroup(const struct kernel *kernel, const char *name, int *fd);
