#include "kernel/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "kernel/host.h"

static int list_numbers(const char *path, struct number_list *numbers)
{
	DIR *folder = opendir(path);
	if (!folder)
		return errno;
	int code = 0;
	for (const struct dirent *entry; !code && (entry = readdir(folder));) {
		uint64_t number;
		if (parse_uint(entry->d_name, &number) && !vec_push(numbers, (int32_t)number))
			code = ENOMEM;
	}
	closedir(folder);
	return code;
}

/* The line has our pid in each namespace from that of /proc down to our own. */
bool tasks_are_numbered_otherwise(const struct kernel *kernel)
{
	AUTO(text_release) struct text status = { 0 };
	const char *line = host_read(&status, SIZE_MAX, kernel->proc, "self/status")
				   ? NULL
				   : strstr(status.data, "\nNSpid:\t");
	const char *first = line ? line + strlen("\nNSpid:\t") : "";
	return first[strspn(first, "0123456789")] == '\t';
}

int tasks_list_processes(const struct kernel *kernel, struct number_list *pids)
{
	return list_numbers(kernel->proc, pids);
}

int tasks_list_threads(const struct kernel *kernel, int32_t pid, struct number_list *tids)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%d/task", kernel->proc, pid);
	return list_numbers(text_string(&path), tids);
}

int tasks_list_children(const struct kernel *kernel, int32_t pid, struct number_list *pids)
{
	AUTO(vec_drop) struct number_list tids = { 0 };
	AUTO(text_release) struct text list = { 0 };
	int code = tasks_list_threads(kernel, pid, &tids);
	vec_each(tid, &tids) {
		list.len = 0;
		if (host_read(&list, SIZE_MAX, kernel->proc, "%d/task/%d/children", pid, *tid))
			continue;
		char *rest = list.data;
		for (long child; (child = strtol(rest, &rest, 10)) > 0;)
			if (!vec_push(pids, (int32_t)child))
				return ENOMEM;
	}
	return code;
}

static int32_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);
	return found ? (int32_t)strtol(found + strlen(key), NULL, 10) : 0;
}

int task_read_status(const struct kernel *kernel, int32_t tid, struct task_status *status)
{
	AUTO(text_release) struct text text = { 0 }, comm = { 0 };
	int code = host_read(&text, 512, kernel->proc, "%d/status", tid);
	/* The status file has the name too, but with escapes. */
	if (!code)
		code = host_read(&comm, sizeof(status->comm), kernel->proc, "%d/comm", tid);
	if (code)
		return code;
	status->pid = number_after(text.data, "\nTgid:");
	status->parent = number_after(text.data, "\nPPid:");
	status->user = (uint32_t)number_after(text.data, "\nUid:");
	snprintf(status->comm, sizeof(status->comm), "%.*s", (int)comm.len - ends_with(comm.data, "\n"),
		 comm.data);
	return status->pid ? 0 : ESRCH;
}

/* Reads a number and the one character after it. */
static uint64_t take_number(char **line, int base)
{
	uint64_t number = strtoull(*line, line, base);
	*line += **line != '\0';
	return number;
}

bool task_parse_mapping(char *line, struct mmap_record *map)
{
	*map = (struct mmap_record){ .cpumode = PERF_RECORD_MISC_USER, .start = take_number(&line, 16) };
	uint64_t end = take_number(&line, 16);
	if (end <= map->start || strlen(line) < 5)
		return false;
	map->size = end - map->start;
	map->protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
			  (line[2] == 'x' ? PROT_EXEC : 0);
	map->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += 5;
	map->file_offset = take_number(&line, 16);
	map->major = (uint32_t)take_number(&line, 16);
	map->minor = (uint32_t)take_number(&line, 16);
	map->inode = take_number(&line, 10);
	line += strspn(line, " ");
	map->path = *line && !starts_with(line, "[anon:") ? line : "//anon";
	return true;
}

bool task_parse_kernel_module(char *line, struct mmap_record *map)
{
	line += strspn(line, " \t");
	char *size = strpbrk(line, " \t"),
	     *address = size ? strstr(size, " 0x") ?: strstr(size, "\t0x") : NULL;
	/* The kernel writes every digit of an address, so one with fewer is half written. */
	size_t digits = address ? strspn(address + strlen(" 0x"), "0123456789abcdefABCDEF") : 0;
	if (digits != 16 && digits != 8)
		return false;
	*map = (struct mmap_record){ .pid = -1,
				     .cpumode = PERF_RECORD_MISC_KERNEL,
				     .protection = PROT_READ | PROT_EXEC,
				     .path = line };
	map->start = strtoull(address, NULL, 16);
	map->size = strtoull(size, NULL, 10);
	*size = '\0';
	return map->start && map->start % 4 == 0;
}
