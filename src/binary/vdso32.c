#include "binary/vdso32.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "kernel/tasks.h"

#ifdef __x86_64__
#include <asm/prctl.h>

#define FREE_ADDRESS UINT64_C(0x30000000)

/* The vDSO's code, and before it the pages of data that it reads. */
struct vdso_place {
	uint64_t data, code, end;
};

static bool find_own(struct vdso_place *place)
{
	AUTO(text_release) struct text maps = { 0 };
	*place = (struct vdso_place){ 0 };
	if (file_read("/proc/self/maps", SIZE_MAX, &maps) || !*text_string(&maps))
		return false;
	struct mmap_record map;
	for (char *rest = maps.data, *line; (line = next_line(&rest)) && task_parse_mapping(line, &map);) {
		if (starts_with(map.path, "[vvar") && !place->data)
			place->data = map.start;
		if (!strcmp(map.path, VDSO_NAME))
			*place = (struct vdso_place){ place->data, map.start, map.start + map.size };
	}
	return place->data && place->data < place->code;
}

/* The kernel maps another vDSO only for a process that has given up its own, which a child can afford. */
static void copy_in_child(const struct vdso_place *own, int fd)
{
	/* Unlike fork, this runs none of the program's handlers, and ends without a signal. */
	long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (!child) {
		syscall(SYS_munmap, own->data, own->end - own->data);
		long size = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, FREE_ADDRESS);
		if (size > 0)
			syscall(SYS_write, fd, FREE_ADDRESS + (own->code - own->data), size);
		syscall(SYS_exit, 0);
	}
	while (child > 0 && waitpid((pid_t)child, NULL, (int)__WCLONE) < 0 && errno == EINTR)
		continue;
}

struct elf_file *vdso32_open_own(void)
{
	struct vdso_place own;
	AUTO(fd_close) int fd = memfd_create("vdso32", MFD_CLOEXEC);
	if (fd < 0 || !find_own(&own))
		return NULL;
	copy_in_child(&own, fd);
	char path[32];
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return !elf_file_open(path, &file) && file && file->machine == EM_386 ? MOVE(file) : NULL;
}
#else
struct elf_file *vdso32_open_own(void)
{
	return NULL;
}
#endif
