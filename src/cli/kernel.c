#include "cli/kernel.h"

#include "kernel/seam.h"

const struct kernel *command_kernel(void)
{
	static struct kernel kernel;
	if (!kernel.sys) {
		const char *sys = getenv("SYSFS_PATH");
		kernel = running_kernel;
		kernel.sys = sys && *sys ? sys : kernel.sys;
	}
	return &kernel;
}
