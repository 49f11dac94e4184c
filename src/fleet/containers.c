#include "fleet/containers.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/interner.h"

static bool look_at(int32_t pid, const char *name, struct stat *status)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return !stat(path, status);
}

/* A view is a root folder and its mounts. */
bool containers_list(const struct kernel *kernel, struct number_list *found)
{
	AUTO(vec_drop) struct number_list pids = { 0 };
	AUTO(interner_release) struct interner roots = { 0 };
	if (!vec_push(&pids, getpid()) || tasks_list_processes(kernel, &pids) == ENOMEM)
		return false;
	vec_each(pid, &pids) {
		struct stat root, mounts;
		size_t known = roots.keys.len;
		if (!look_at(*pid, "root", &root) || !look_at(*pid, "ns/mnt", &mounts))
			continue;
		uint64_t view[] = { root.st_dev, root.st_ino, mounts.st_ino };
		uint32_t id = interner_add(&roots, view, sizeof(view));
		if (!id || (known && id > known && !vec_push(found, *pid)))
			return false;
	}
	return true;
}
