#include "base/file_facts.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "base/idmap.h"

/* A time may be set to anything, and sums of a few must not overflow. */
static int64_t nanoseconds(struct statx_timestamp time)
{
	return MAX(MIN(time.tv_sec, (int64_t)UINT32_MAX), 0) * (int64_t)NS_PER_SECOND + time.tv_nsec;
}

static bool read_status(int folder, const char *path, unsigned type, struct file_facts *out)
{
	struct statx status;
	if (statx(folder, path, AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) ||
	    (status.stx_mode & S_IFMT) != type)
		return false;
	*out = (struct file_facts){
		.device = makedev(status.stx_dev_major, status.stx_dev_minor),
		.inode = status.stx_ino,
		.size = status.stx_size,
		.born = status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0,
		.modified = nanoseconds(status.stx_mtime),
		.changed = nanoseconds(status.stx_ctime),
		.links = status.stx_nlink,
	};
	return true;
}

bool file_facts_of(int fd, struct file_facts *out)
{
	if (!read_status(fd, "", S_IFREG, out))
		return false;
	/* The request says long, and file systems write an int. */
	uint32_t generation[2] = { 0 };
	struct statfs system;
	out->generation = ioctl(fd, FS_IOC_GETVERSION, generation) ? 0 : generation[0];
	out->is_in_memory = !fstatfs(fd, &system) && system.f_type == TMPFS_MAGIC;
	return true;
}

bool folder_facts_at(const char *path, struct file_facts *out)
{
	return read_status(AT_FDCWD, path, S_IFDIR, out);
}

bool file_facts_at(const char *path, struct file_facts *out)
{
	/* The path may be that of a device or a FIFO, and merely opening those has effects. */
	AUTO(fd_close) int place = open(path, O_PATH | O_CLOEXEC);
	if (!file_facts_of(place, out))
		return false;
	char same[32];
	snprintf(same, sizeof(same), "/proc/self/fd/%d", place);
	AUTO(fd_close) int fd = open(same, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 || file_facts_of(fd, out);
}

uint32_t file_facts_stamp(const struct file_facts *facts)
{
	uint64_t parts[] = { facts->inode, facts->size, (uint64_t)facts->born, (uint64_t)facts->modified };
	uint64_t sum = 0;
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		sum = hash_word(sum ^ parts[i]);
	return (uint32_t)sum ?: 1;
}
