#include "record/containers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "kernel/host.h"
#include "perfdata/encode.h"
#include "perfdata/sample.h"

static void finish(struct text *records, size_t start, const struct event_attr *attr)
{
	sample_encode_trailer(records, attr, &(struct sample_head){ 0 });
	record_end(records, start);
}

void containers_add_namespaces(const struct kernel *kernel, int32_t pid, int32_t tid,
			       const struct event_attr *attr, struct text *records)
{
	static const char *const kinds[] = {
		[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
		[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
		[CGROUP_NS_INDEX] = "cgroup",
	};
	size_t start = record_begin(records, PERF_RECORD_NAMESPACES, 0);
	put_u32(records, (uint32_t)pid);
	put_u32(records, (uint32_t)tid);
	put_u64(records, ARRAY_LEN(kinds));
	AUTO(text_release) struct text path = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		path.len = 0;
		text_format(&path, "%s/%d/ns/%s", kernel->proc, tid, kinds[i]);
		struct stat status;
		bool is_known = !stat(text_string(&path), &status);
		put_u64(records, is_known ? status.st_dev : 0);
		put_u64(records, is_known ? status.st_ino : 0);
	}
	finish(records, start, attr);
}

/* Takes over the descriptor. A cgroup's id is the number of its folder's inode. */
/* NOLINTNEXTLINE(misc-no-recursion): each level holds a descriptor, and those run out first */
static void add_tree(int fd, struct text *path, const struct event_attr *attr, struct text *records)
{
	struct stat status;
	DIR *folder = fd < 0 || fstat(fd, &status) ? NULL : fdopendir(fd);
	if (!folder) {
		fd_close(&fd);
		return;
	}
	size_t start = record_begin(records, PERF_RECORD_CGROUP, 0), length = path->len;
	put_u64(records, status.st_ino);
	put_padded(records, length ? text_string(path) : "/");
	finish(records, start, attr);
	for (const struct dirent *entry; (entry = readdir(folder)); path->len = length) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		text_format(path, "/%s", entry->d_name);
		add_tree(openat(fd, entry->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), path, attr, records);
	}
	closedir(folder);
}

void containers_add_cgroups(const struct kernel *kernel, const struct event_attr *attr,
			    const struct notifier *notifier, struct text *records)
{
	int root = -1;
	struct wick_error *error = host_open_cgroup(kernel, "/", &root);
	if (error)
		notify(notifier, "the cgroups that exist now will have no names: %s", error_message(error));
	error_free(error);
	AUTO(text_release) struct text path = { 0 };
	add_tree(root, &path, attr, records);
	records->failed |= path.failed;
}
