#include "rewrite/lazy_mappings.h"

#include "rewrite/recap.h"

void lazy_mappings_note(struct lazy_mappings *lazy, const struct record *record)
{
	int32_t pid, tid;
	bool keeps_space = record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_NAMESPACES ||
			   (record->type == PERF_RECORD_COMM && !(record->misc & PERF_RECORD_MISC_COMM_EXEC));
	if (!keeps_space && sideband_subject(record, &pid, &tid) &&
	    (record->type != PERF_RECORD_FORK || pid == tid))
		lazy->failed |= !idmap_put(&lazy->versions, (uint32_t)pid, ++lazy->latest);
}

void lazy_mappings_need(struct lazy_mappings *lazy, const struct mapping *mapping,
			const struct event_attr *attr, const struct sample_head *sample, struct text *out)
{
	if (!mapping || !is_mapped_lazily(mapping->module))
		return;
	uint32_t version = idmap_get(&lazy->versions, (uint32_t)sample->pid) + 1;
	uint64_t key = hash_word(mapping->start) ^ (uint32_t)sample->pid;
	if (idmap_get(&lazy->written, key) == version)
		return;
	lazy->failed |= !idmap_put(&lazy->written, key, version);
	struct mmap_record map = recap_mapping(mapping, sample->pid);
	mmap_encode_at(out, attr, &map, sample);
}

void lazy_mappings_release(struct lazy_mappings *lazy)
{
	idmap_release(&lazy->versions);
	idmap_release(&lazy->written);
}
