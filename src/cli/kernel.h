#pragma once

struct kernel;

/* The kernel that every command works with. As in perf, SYSFS_PATH says where its /sys is. */
const struct kernel *command_kernel(void);
