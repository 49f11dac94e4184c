#include "record/census.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/interner.h"
#include "kernel/host.h"
#include "kernel/tasks.h"
#include "record/bpf_census.h"
#include "record/containers.h"
#include "rewrite/mapped_file.h"
#include "target/attach.h"

enum description {
	DESCRIBED_BY_NAME = 1,
	DESCRIBED_WHOLLY,
};

struct census {
	const struct kernel *kernel;
	const struct sideband_options *wishes;
	const struct event_attr *attr; /* of the first event, to which readers ascribe these records */
	bool has_data;
	bool lacks_proc; /* the one that is mounted numbers the processes otherwise */
	struct text *records;
	struct interner files;
	VEC(struct build_id) build_ids; /* by the file's id */
	struct idmap described;		/* by pid, an enum description */
	size_t hidden;			/* how many would not show them */
};

static void add_kernel_modules(struct census *census)
{
	AUTO(text_release) struct text list = { 0 }, name = { 0 };
	if (host_read(&list, SIZE_MAX, census->kernel->proc, "modules") || !list.len)
		return;
	for (char *rest = list.data, *line; (line = next_line(&rest));) {
		struct mmap_record map;
		if (!task_parse_kernel_module(line, &map))
			continue;
		name.len = 0;
		map.build_id = host_module_build_id(census->kernel, map.path);
		text_format(&name, "[%s]", map.path);
		map.path = text_string(&name);
		mmap_encode(census->records, census->attr, &map);
	}
}

static void add_kernel(struct census *census, bool is_copied, const struct notifier *notifier)
{
	const char *symbol = "_text";
	uint64_t start = host_kernel_start(census->kernel, &symbol);
	if (!start)
		notify(notifier,
		       "kernel functions will have no names, because /proc/kallsyms hides their addresses; %s",
		       host_setting(census->kernel, "kptr_restrict", 0)
			       ? "set kernel.kptr_restrict to 0"
			       : "it shows them with CAP_SYSLOG, or if kernel.perf_event_paranoid is 1 or less");
	char path[64];
	snprintf(path, sizeof(path), KERNEL_NAME "%s", symbol);
	/*
	 * Where its code ends is the last thing in kallsyms, and reading that far takes long. But perf 6.1
	 * finds no module in a copy of the kernel if this mapping covers it.
	 */
	uint64_t end = is_copied ? host_kernel_end(census->kernel) : 0;
	struct mmap_record map = { .pid = -1,
				   .start = start,
				   .size = end > start ? end - start
					   : start     ? ~start
						       : 0,
				   .file_offset = start,
				   .build_id = host_kernel_build_id(census->kernel),
				   .protection = PROT_READ | PROT_EXEC,
				   .cpumode = PERF_RECORD_MISC_KERNEL,
				   .path = path };
	mmap_encode(census->records, census->attr, &map);
	add_kernel_modules(census);
	if (!census->wishes->omits_bpf)
		bpf_census_take(census->kernel, census->attr, census->records);
}

/* A long ID is left out, as the kernel does, since its first bytes are not enough. */
static struct build_id read_build_id(const struct kernel *kernel, const struct mmap_record *map)
{
	AUTO(elf_file_drop) struct elf_file *file = mapped_file_open_current(kernel->proc, map);
	return file && !elf_file_has_long_id(file) ? file->build_id : (struct build_id){ 0 };
}

static struct build_id find_build_id(struct census *census, const struct mmap_record *map)
{
	if (census->wishes->omits_build_ids)
		return (struct build_id){ 0 };
	uint64_t key[] = { map->major, map->minor, map->inode };
	uint32_t id = map->inode && *map->path == '/' ? interner_add(&census->files, key, sizeof(key)) : 0;
	if (!id || !vec_cover(&census->build_ids, id))
		return (struct build_id){ 0 };
	struct build_id *known = &census->build_ids.items[id];
	/* Data files are never opened, since reading a device may have effects. */
	if (!known->size && map->protection & PROT_EXEC)
		*known = read_build_id(census->kernel, map);
	return *known;
}

/* Returns false if the thread shows none, as a first thread does that has ended before the others. */
static bool add_mappings(struct census *census, int32_t pid, int32_t tid)
{
	AUTO(text_release) struct text maps = { 0 };
	int code = host_read(&maps, SIZE_MAX, census->kernel->proc, "%d/task/%d/maps", pid, tid);
	census->hidden += code == EACCES || code == EPERM;
	if (code || !maps.len)
		return code == EACCES || code == EPERM;
	/* A binary's data may come before its code, and both must carry its build ID. */
	AUTO(vec_drop) VEC(struct mmap_record) wanted = { 0 };
	for (char *rest = maps.data, *line; (line = next_line(&rest));) {
		struct mmap_record map;
		if (!task_parse_mapping(line, &map) || !(map.protection & PROT_EXEC || census->has_data))
			continue;
		map.pid = map.tid = pid;
		map.build_id = find_build_id(census, &map);
		census->records->failed |= !vec_push(&wanted, map);
	}
	vec_each(map, &wanted) {
		if (!(map->protection & PROT_EXEC))
			map->build_id = find_build_id(census, map);
		mmap_encode(census->records, census->attr, map);
	}
	return true;
}

static void add_name(struct census *census, int32_t tid, const struct task_status *status)
{
	int32_t parent = tid == status->pid ? status->parent : status->pid;
	fork_encode(census->records, census->attr,
		    &(struct task_record){ status->pid, parent, tid, parent, .is_made_up = true });
	comm_encode(census->records, census->attr,
		    &(struct comm_record){ status->pid, tid, .comm = status->comm });
	if (census->wishes->namespaces)
		containers_add_namespaces(census->kernel, status->pid, tid, census->attr, census->records);
}

static void add_thread(struct census *census, int32_t tid)
{
	struct task_status status, leader;
	if (task_read_status(census->kernel, tid, &status))
		return;
	enum description known = idmap_get(&census->described, (uint32_t)status.pid);
	if (!known && tid == status.pid)
		add_name(census, tid, &status);
	else if (!known && !task_read_status(census->kernel, status.pid, &leader))
		add_name(census, status.pid, &leader);
	bool is_whole = known == DESCRIBED_WHOLLY || census->wishes->undescribed & UNDESCRIBED_MAPPINGS ||
			add_mappings(census, status.pid, tid);
	census->records->failed |= !idmap_put(&census->described, (uint32_t)status.pid,
					      is_whole ? DESCRIBED_WHOLLY : DESCRIBED_BY_NAME);
	if (tid != status.pid)
		add_name(census, tid, &status);
}

static struct wick_error *add_all_threads(struct census *census)
{
	AUTO(vec_drop) struct number_list pids = { 0 }, tids = { 0 };
	int code = tasks_list_processes(census->kernel, &pids);
	if (code)
		return error_from_errno(code, "cannot list the processes in %s", census->kernel->proc);
	vec_each(pid, &pids) {
		tids.len = 0;
		TRY_ALLOC(tasks_list_threads(census->kernel, *pid, &tids) != ENOMEM);
		vec_each(tid, &tids)
			add_thread(census, *tid);
	}
	return NULL;
}

static void census_release(struct census *census)
{
	interner_release(&census->files);
	vec_release(&census->build_ids);
	idmap_release(&census->described);
}

/* Samples start inside execve, a moment before the kernel reports the new name. */
static void add_command(struct census *census, int32_t pid)
{
	comm_encode(census->records, census->attr, &(struct comm_record){ pid, pid, .comm = "perf-exec" });
	if (census->wishes->namespaces)
		containers_add_namespaces(census->kernel, pid, pid, census->attr, census->records);
}

static struct wick_error *add_tasks(struct census *census, const struct target_options *target,
				    const struct plan *plan, bool is_start)
{
	bool is_wanted = !(census->wishes->undescribed & UNDESCRIBED_TASKS);
	if (plan->kind == TARGET_CPUS && is_wanted && !census->lacks_proc)
		TRY(add_all_threads(census));
	vec_each(tid, &plan->target.threads) {
		if (plan->kind == TARGET_COMMAND && is_start)
			add_command(census, *tid);
		else if (is_wanted)
			add_thread(census, *tid);
	}
	/* The kernel has not told of those that began before the events were enabled. */
	AUTO(vec_drop) struct number_list heirs = { 0 };
	if (is_wanted && census->attr->flags & ATTR_INHERIT)
		TRY_ALLOC(attach_list_heirs(target, census->kernel, &plan->target, &heirs));
	vec_each(tid, &heirs)
		add_thread(census, *tid);
	return NULL;
}

/* Starts with what belongs to no process. */
static struct census begin(const struct record_options *options, const struct plan *plan,
			   const struct notifier *notifier, struct text *records)
{
	struct census census = { options->kernel, &options->sideband, &plan->events.items->attr,
				 .records = records };
	census.lacks_proc = plan->kind == TARGET_CPUS && tasks_are_numbered_otherwise(options->kernel);
	if (census.lacks_proc)
		notify(notifier,
		       "the processes that run already will have no names, because /proc shows another pid namespace than this one");
	/* A guest that records for its host takes no samples, and is traced from there. */
	bool samples_kernel = options->copies_kernel;
	vec_each(spec, &plan->events) {
		samples_kernel |= !(spec->attr.flags & ATTR_EXCLUDE_KERNEL);
		census.has_data |= !!(spec->attr.flags & ATTR_MMAP_DATA);
	}
	if (samples_kernel)
		add_kernel(&census, options->copies_kernel, notifier);
	if (options->sideband.cgroups && !(options->sideband.undescribed & UNDESCRIBED_CGROUPS))
		containers_add_cgroups(options->kernel, census.attr, notifier, records);
	return census;
}

struct wick_error *census_take(const struct record_options *options, const struct plan *plan,
			       struct text *records)
{
	AUTO(census_release) struct census census = begin(options, plan, &options->notifier, records);
	TRY(add_tasks(&census, &options->target, plan, true));
	if (census.hidden)
		notify(&options->notifier,
		       "the code of %zu processes will have no names, because their mappings may not be read",
		       census.hidden);
	TRY_ALLOC(!records->failed);
	return NULL;
}

struct wick_error *census_retake(const struct record_options *options, const struct plan *plan,
				 const struct event *first, uint64_t time, struct text *records)
{
	size_t end = records->len;
	AUTO(census_release) struct census census = begin(options, plan, &(struct notifier){ 0 }, records);
	TRY(add_tasks(&census, &options->target, plan, false));
	TRY_ALLOC(!records->failed);
	struct cursor rest = cursor_at(cursor_over(records->data, records->len, false), end);
	for (struct record record; first->trailer_time_at >= 0 && record_take(&rest, &record);) {
		end += record.size;
		memcpy(records->data + end - first->trailer_size + first->trailer_time_at, &time,
		       sizeof(time));
	}
	return NULL;
}

struct wick_error *census_carry(const struct record_options *options, const struct plan *plan,
				const struct text *carried, struct text *records)
{
	AUTO(census_release) struct census census = begin(options, plan, &(struct notifier){ 0 }, records);
	text_add(records, carried->data, carried->len);
	struct cursor rest = cursor_over(carried->data, carried->len, false);
	struct comm_record comm;
	for (struct record record; options->sideband.namespaces && record_take(&rest, &record);)
		if (record.type == PERF_RECORD_COMM && comm_decode(&record, &comm))
			containers_add_namespaces(options->kernel, comm.pid, comm.tid, census.attr, records);
	TRY_ALLOC(!records->failed && !carried->failed);
	return NULL;
}
