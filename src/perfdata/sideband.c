#include "perfdata/sideband.h"

#include <sys/mman.h>

#include "perfdata/encode.h"

enum {
	NAME_ONLY_MARK = 'N'
};

/* At the first multiple of 8 behind an MMAP2's path. Another kind of fingerprint would get another digit. */
static const char fingerprint_mark[8] = { 'W', 'I', 'C', 'K', 'F', 'P', 'R', '1' };

static void decode_fingerprint(struct cursor rest, struct mmap_record *out)
{
	cursor_take(&rest, -(strlen(out->path) + 1) % 8, 1);
	const uint8_t *mark = cursor_take(&rest, sizeof(fingerprint_mark), 1);
	const uint8_t *bytes = cursor_take(&rest, sizeof(out->fingerprint.bytes), 1);
	if (!rest.failed && !memcmp(mark, fingerprint_mark, sizeof(fingerprint_mark)))
		memcpy(out->fingerprint.bytes, bytes, sizeof(out->fingerprint.bytes));
}

static void decode_file_identity(struct cursor *c, uint16_t misc, struct mmap_record *out)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(c);
		cursor_take(c, 3, 1);
		out->build_id = build_id_from(cursor_take(c, BUILD_ID_MAX, 1), size);
	} else {
		out->major = cursor_u32(c);
		out->minor = cursor_u32(c);
		out->inode = cursor_u64(c);
		out->inode_generation = cursor_u64(c);
	}
}

bool mmap_decode(const struct record *record, struct mmap_record *out)
{
	struct cursor c = record_body(record);
	*out = (struct mmap_record){ .cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	out->pid = (int32_t)cursor_u32(&c);
	out->tid = (int32_t)cursor_u32(&c);
	out->start = cursor_u64(&c);
	out->size = cursor_u64(&c);
	out->file_offset = cursor_u64(&c);
	if (record->type == PERF_RECORD_MMAP2) {
		decode_file_identity(&c, record->misc, out);
		out->protection = cursor_u32(&c);
		out->flags = cursor_u32(&c);
	}
	/* Early writers of MMAP2 left the protection empty. */
	out->is_protection_assumed = !out->protection && !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (out->is_protection_assumed)
		out->protection = PROT_READ | PROT_EXEC;
	out->path = cursor_string(&c);
	if (record->type == PERF_RECORD_MMAP2 && !c.failed)
		decode_fingerprint(c, out);
	return !c.failed;
}

bool comm_decode(const struct record *record, struct comm_record *out)
{
	struct cursor c = record_body(record);
	out->pid = (int32_t)cursor_u32(&c);
	out->tid = (int32_t)cursor_u32(&c);
	out->comm = cursor_string(&c);
	out->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return !c.failed;
}

bool task_decode(const struct record *record, struct task_record *out)
{
	struct cursor c = record_body(record);
	out->pid = (int32_t)cursor_u32(&c);
	out->parent_pid = (int32_t)cursor_u32(&c);
	out->tid = (int32_t)cursor_u32(&c);
	out->parent_tid = (int32_t)cursor_u32(&c);
	out->is_made_up = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	return !c.failed;
}

bool namespaces_decode(const struct record *record, struct namespaces_record *out)
{
	struct cursor c = record_body(record);
	out->pid = (int32_t)cursor_u32(&c);
	out->tid = (int32_t)cursor_u32(&c);
	uint64_t count = cursor_u64(&c);
	out->ids = cursor_split(&c, count, sizeof(struct namespace_id));
	return !c.failed;
}

bool cgroup_decode(const struct record *record, struct cgroup_record *out)
{
	struct cursor c = record_body(record);
	out->id = cursor_u64(&c);
	out->path = cursor_string(&c);
	return !c.failed;
}

bool ksymbol_decode(const struct record *record, struct ksymbol_record *out)
{
	struct cursor c = record_body(record);
	out->start = cursor_u64(&c);
	out->size = cursor_u32(&c);
	out->kind = cursor_u16(&c);
	out->is_removal = cursor_u16(&c) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	out->name = cursor_string(&c);
	return !c.failed;
}

bool id_index_decode(const struct record *record, struct id_index *out)
{
	struct cursor c = record_body(record);
	uint64_t count = cursor_u64(&c);
	out->entries = cursor_split(&c, count, 4 * sizeof(uint64_t));
	/* Only the record's size tells whether it has this second table. */
	out->in_guests = cursor_split(&c, count, 2 * sizeof(uint64_t));
	return !out->entries.failed;
}

bool id_index_next(struct id_index *index, uint64_t *id, struct record_place *place)
{
	*id = cursor_u64(&index->entries);
	place->buffer = (int32_t)cursor_u64(&index->entries);
	place->cpu = (int32_t)cursor_u64(&index->entries);
	place->tid = (int32_t)cursor_u64(&index->entries);
	place->machine_pid = (int32_t)cursor_u64(&index->in_guests);
	int32_t vcpu = (int32_t)cursor_u64(&index->in_guests);
	place->vcpu = place->machine_pid ? vcpu : -1;
	return !index->entries.failed;
}

bool sideband_subject(const struct record *record, int32_t *pid, int32_t *tid)
{
	uint32_t type = record->type;
	bool has_parent = type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
	if (!has_parent && type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2 &&
	    type != PERF_RECORD_COMM && type != PERF_RECORD_NAMESPACES)
		return false;
	struct cursor c = record_body(record);
	*pid = (int32_t)cursor_u32(&c);
	cursor_take(&c, has_parent, sizeof(uint32_t));
	*tid = (int32_t)cursor_u32(&c);
	return !c.failed;
}

bool build_id_decode(const struct record *record, struct build_id_record *out)
{
	struct cursor c = record_body(record);
	out->machine_pid = (int32_t)cursor_u32(&c);
	const uint8_t *bytes = cursor_take(&c, BUILD_ID_MAX, 1);
	uint8_t size = cursor_u8(&c);
	out->is_name_only = cursor_u8(&c) == NAME_ONLY_MARK && record->misc & MISC_BUILD_ID_SIZE;
	cursor_take(&c, 2, 1);
	out->build_id = build_id_from(bytes, record->misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_MAX);
	out->cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	out->path = cursor_string(&c);
	return !c.failed;
}

uint64_t lost_decode(const struct record *record)
{
	struct cursor c = record_body(record);
	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&c); /* the event's id */
	return cursor_u64(&c);
}

static void finish(struct text *out, size_t start, const struct event_attr *attr, uint64_t id)
{
	sample_encode_trailer(out, attr, &(struct sample_head){ .id = id });
	record_end(out, start);
}

void mmap_encode(struct text *out, const struct event_attr *attr, const struct mmap_record *map)
{
	mmap_encode_at(out, attr, map, &(struct sample_head){ 0 });
}

void mmap_encode_at(struct text *out, const struct event_attr *attr, const struct mmap_record *map,
		    const struct sample_head *moment)
{
	uint16_t misc = map->cpumode;
	if (map->build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (!(map->protection & PROT_EXEC))
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	size_t start = record_begin(out, PERF_RECORD_MMAP2, misc);
	put_u32(out, (uint32_t)map->pid);
	put_u32(out, (uint32_t)map->tid);
	put_u64(out, map->start);
	put_u64(out, map->size);
	put_u64(out, map->file_offset);
	if (map->build_id.size) {
		text_add(out, (uint8_t[4]){ map->build_id.size }, 4);
		text_add(out, map->build_id.bytes, BUILD_ID_MAX);
	} else {
		put_u32(out, map->major);
		put_u32(out, map->minor);
		put_u64(out, map->inode);
		put_u64(out, map->inode_generation);
	}
	put_u32(out, map->protection);
	put_u32(out, map->flags);
	put_padded(out, map->path);
	if (fingerprint_is_known(&map->fingerprint)) {
		text_add(out, fingerprint_mark, sizeof(fingerprint_mark));
		text_add(out, map->fingerprint.bytes, sizeof(map->fingerprint.bytes));
	}
	sample_encode_trailer(out, attr, moment);
	record_end(out, start);
}

void comm_encode(struct text *out, const struct event_attr *attr, const struct comm_record *comm)
{
	size_t start = record_begin(out, PERF_RECORD_COMM, comm->is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_u32(out, (uint32_t)comm->pid);
	put_u32(out, (uint32_t)comm->tid);
	put_padded(out, comm->comm);
	finish(out, start, attr, 0);
}

void fork_encode(struct text *out, const struct event_attr *attr, const struct task_record *task)
{
	size_t start = record_begin(out, PERF_RECORD_FORK, task->is_made_up ? PERF_RECORD_MISC_FORK_EXEC : 0);
	put_u32(out, (uint32_t)task->pid);
	put_u32(out, (uint32_t)task->parent_pid);
	put_u32(out, (uint32_t)task->tid);
	put_u32(out, (uint32_t)task->parent_tid);
	put_u64(out, 0);
	finish(out, start, attr, 0);
}

void ksymbol_encode(struct text *out, const struct event_attr *attr, const struct ksymbol_record *symbol)
{
	size_t start = record_begin(out, PERF_RECORD_KSYMBOL, 0);
	put_u64(out, symbol->start);
	put_u32(out, symbol->size);
	put_u16(out, symbol->kind);
	put_u16(out, symbol->is_removal ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
	put_padded(out, symbol->name);
	finish(out, start, attr, 0);
}

void build_id_encode(struct text *out, const struct build_id_record *entry)
{
	size_t start = record_begin(out, RECORD_BUILD_ID, entry->cpumode | MISC_BUILD_ID_SIZE);
	put_u32(out, cpumode_is_guest(entry->cpumode) ? (uint32_t)entry->machine_pid : UINT32_MAX);
	text_add(out, entry->build_id.bytes, BUILD_ID_MAX);
	text_add(out, (uint8_t[4]){ entry->build_id.size, entry->is_name_only ? NAME_ONLY_MARK : 0 }, 4);
	put_padded(out, entry->path);
	put_u32(out, 0); /* brings the record to a multiple of 8 */
	record_end(out, start);
}

void build_id_copy(struct text *out, const struct record *entry)
{
	size_t start = record_begin(out, RECORD_BUILD_ID, entry->misc);
	text_add(out, entry->bytes + RECORD_HEADER_SIZE, entry->size - (size_t)RECORD_HEADER_SIZE);
	text_add_repeated(out, 0, -(size_t)entry->size % 8);
	record_end(out, start);
}

void lost_samples_encode(struct text *out, const struct event_attr *attr, uint64_t id, uint64_t count,
			 uint16_t misc)
{
	size_t start = record_begin(out, PERF_RECORD_LOST_SAMPLES, misc);
	put_u64(out, count);
	finish(out, start, attr, id);
}
