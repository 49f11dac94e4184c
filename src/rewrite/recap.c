#include "rewrite/recap.h"

#include <sys/mman.h>

#define NEVER UINT32_MAX

/* A thread may be sampled for a moment after its EXIT record, so it counts as running for a second more. */
static uint32_t tick_of(uint64_t time)
{
	return (uint32_t)(time >> 30) + 1;
}

void recap_note(struct recap *recap, const struct record *record, uint64_t time)
{
	int32_t pid, tid;
	bool ends = record->type == PERF_RECORD_EXIT;
	/* A record without a time only restates a thread, which may have ended. */
	bool starts = time && (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_COMM);
	if ((ends || starts) && sideband_subject(record, &pid, &tid))
		recap->failed |= !idmap_put(&recap->ends, (uint32_t)tid, ends ? tick_of(time) + 1 : NEVER);
}

struct mmap_record recap_mapping(const struct mapping *mapping, int32_t pid)
{
	const struct module_key *key = &mapping->module->key;
	const char *path = key->kind == MODULE_JIT ? "//anon" : key->path;
	return (struct mmap_record){ pid,
				     pid,
				     mapping->start,
				     mapping->size,
				     mapping->start + mapping->bias,
				     key->build_id,
				     .inode = key->inode,
				     .fingerprint = key->fingerprint,
				     .protection = PROT_READ | (mapping->is_code ? PROT_EXEC : 0),
				     .flags = MAP_PRIVATE,
				     .cpumode = PERF_RECORD_MISC_USER,
				     .path = starts_with(path, "[vdso") ? VDSO_NAME : path };
}

void recap_put(const struct recap *recap, const struct machine *machine, const struct event_attr *attr,
	       uint64_t now, struct text *out)
{
	AUTO(idmap_release) struct idmap described = { 0 };
	out->failed |= recap->failed;
	for (uint32_t id = 0; id < machine->threads.count; id++) {
		const struct thread *thread = stable_at(&machine->threads, id, sizeof(*thread));
		uint32_t end = idmap_get(&recap->ends, (uint32_t)thread->tid);
		if (end && end < tick_of(now))
			continue;
		if (thread->is_named)
			comm_encode(out, attr,
				    &(struct comm_record){
					    thread->pid, thread->tid,
					    .comm = catalog_task(machine->catalog, thread->task)->comm });
		const struct space *space = thread->process->space;
		if (!space || idmap_get(&described, (uint32_t)thread->pid))
			continue;
		out->failed |= !idmap_put(&described, (uint32_t)thread->pid, 1);
		space_each(mapping, space) {
			struct mmap_record map = recap_mapping(mapping, thread->pid);
			mmap_encode(out, attr, &map);
		}
	}
}

void recap_release(struct recap *recap)
{
	idmap_release(&recap->ends);
}
