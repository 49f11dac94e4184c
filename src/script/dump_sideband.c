#include <inttypes.h>
#include <sys/mman.h>

#include "script/dump_parts.h"

static void add_last_name(struct text *out, const char *name)
{
	text_add_printable(out, name);
	text_add_char(out, '\n');
}

static void add_identity_and_access(const struct record *record, const struct mmap_record *map,
				    struct text *out)
{
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		text_format(out, " <%s>]: ", build_id_format(&map->build_id).hex);
	else
		text_format(out, " %02x:%02x %" PRIu64 " %" PRIu64 "]: ", map->major, map->minor, map->inode,
			    map->inode_generation);
	uint32_t protection = map->is_protection_assumed ? 0 : map->protection;
	text_add_char(out, protection & PROT_READ ? 'r' : '-');
	text_add_char(out, protection & PROT_WRITE ? 'w' : '-');
	text_add_char(out, protection & PROT_EXEC ? 'x' : '-');
	text_add_string(out, map->flags & MAP_SHARED ? "s " : "p ");
}

static bool add_mapping(const struct record *record, struct text *out)
{
	struct mmap_record map;
	if (!mmap_decode(record, &map))
		return false;
	add_ids(out, " ", map.pid, map.tid);
	add_number(out, ": [", map.start);
	add_number(out, "(", map.size);
	add_number(out, ") @ ", map.file_offset);
	if (record->type == PERF_RECORD_MMAP2)
		add_identity_and_access(record, &map, out);
	else
		text_add_string(out, record->misc & PERF_RECORD_MISC_MMAP_DATA ? "]: r " : "]: x ");
	add_last_name(out, map.path);
	return true;
}

static bool add_comm(const struct record *record, struct text *out)
{
	struct comm_record comm;
	if (!comm_decode(record, &comm))
		return false;
	text_add_string(out, comm.is_exec ? " exec: " : ": ");
	text_add_printable(out, comm.comm);
	add_ids(out, ":", comm.pid, comm.tid);
	text_add_char(out, '\n');
	return true;
}

static bool add_task(const struct record *record, struct text *out)
{
	struct task_record task;
	if (!task_decode(record, &task))
		return false;
	text_format(out, "(%d:%d):(%d:%d)\n", task.pid, task.tid, task.parent_pid, task.parent_tid);
	return true;
}

static bool add_namespaces(const struct record *record, struct text *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct namespaces_record all;
	if (!namespaces_decode(record, &all))
		return false;
	text_format(out, " %d/%d - nr_namespaces: %zu\n\t\t[", all.pid, all.tid,
		    cursor_left(&all.ids) / sizeof(struct namespace_id));
	for (size_t i = 0; cursor_left(&all.ids); i++) {
		uint64_t device = cursor_u64(&all.ids), inode = cursor_u64(&all.ids);
		text_add_string(out, !i ? "" : i % 4 ? ", " : ", \n\t\t ");
		text_format(out, "%zu/%s: %" PRIu64 "/%#" PRIx64, i,
			    i < ARRAY_LEN(names) ? names[i] : "UNKNOWN", device, inode);
	}
	text_add_string(out, "]\n");
	return true;
}

static bool add_cgroup(const struct record *record, struct text *out)
{
	struct cgroup_record cgroup;
	if (!cgroup_decode(record, &cgroup))
		return false;
	text_format(out, " cgroup: %" PRIu64 " ", cgroup.id);
	add_last_name(out, cgroup.path);
	return true;
}

static void add_switch(const struct record *record, struct cursor *c, struct text *out)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	text_add_string(out, !is_out ? " IN         " : is_preempted ? " OUT preempt" : " OUT        ");
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		text_add_string(out, is_out ? "  next pid/tid: " : "  prev pid/tid: ");
		text_add_signed(out, (int32_t)cursor_u32(c), 5);
		text_add_char(out, '/');
		size_t end = out->len + 5;
		text_add_signed(out, (int32_t)cursor_u32(c), 0);
		text_add_repeated(out, ' ', end - MIN(end, out->len));
	}
	text_add_char(out, '\n');
}

static void add_aux(struct cursor *c, struct text *out)
{
	add_number(out, " offset: ", cursor_u64(c));
	add_number(out, " size: ", cursor_u64(c));
	uint64_t flags = cursor_u64(c);
	add_number(out, " flags: ", flags);
	text_add_string(out, " [");
	for (unsigned bit = 0; bit < 4; bit++)
		text_add_repeated(out, "TOPC"[bit], flags >> bit & 1);
	text_add_string(out, "]\n");
}

static void add_kernel_symbol(struct cursor *c, struct text *out)
{
	uint64_t address = cursor_u64(c);
	unsigned size = cursor_u32(c), type = cursor_u16(c), flags = cursor_u16(c);
	text_format(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", address, size, type, flags);
	add_last_name(out, cursor_string(c));
}

static void add_bpf_event(struct cursor *c, struct text *out)
{
	unsigned type = cursor_u16(c), flags = cursor_u16(c), id = cursor_u32(c);
	text_format(out, " type %u, flags %u, id %u\n", type, flags, id);
}

static void add_poked_bytes(const char *age, struct cursor bytes, struct text *out)
{
	while (cursor_left(&bytes)) {
		text_format(out, "            %s bytes:", age);
		for (unsigned i = 0; i < 16 && cursor_left(&bytes); i++)
			text_format(out, " %02x", cursor_u8(&bytes));
		text_add_char(out, '\n');
	}
}

static void add_text_poke(struct session *session, uint32_t frame, struct cursor *c, struct text *out)
{
	text_format(out, " %" PRIx64 " ", cursor_u64(c));
	const struct function *function =
		symbolizer_function(session->symbolizer, symbolizer_function_at(session->symbolizer, frame));
	if (function->name)
		text_format(out, "%s+0x%" PRIx64, function->name,
			    catalog_frame(session->catalog, frame)->offset - function->start);
	unsigned old_size = cursor_u16(c), new_size = cursor_u16(c);
	text_format(out, " old len %u new len %u\n", old_size, new_size);
	add_poked_bytes("Old", cursor_split(c, old_size, 1), out);
	add_poked_bytes("New", cursor_split(c, new_size, 1), out);
}

bool dump_sideband(struct session *session, const struct batch_record *kept, const struct record *record,
		   struct text *out)
{
	struct cursor c = record_body(record);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mapping(record, out);
	case PERF_RECORD_COMM:
		return add_comm(record, out);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_task(record, out);
	case PERF_RECORD_NAMESPACES:
		return add_namespaces(record, out);
	case PERF_RECORD_CGROUP:
		return add_cgroup(record, out);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		add_switch(record, &c, out);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&c); /* the event's id */
		text_format(out, " lost %" PRIu64 "\n", cursor_u64(&c));
		break;
	case PERF_RECORD_AUX:
		add_aux(&c, out);
		break;
	case PERF_RECORD_ITRACE_START:
		text_format(out, " pid: %u", cursor_u32(&c));
		text_format(out, " tid: %u\n", cursor_u32(&c));
		break;
	case PERF_RECORD_AUX_OUTPUT_HW_ID:
		text_format(out, " hw_id: %#" PRIx64 "\n", cursor_u64(&c));
		break;
	case PERF_RECORD_KSYMBOL:
		add_kernel_symbol(&c, out);
		break;
	case PERF_RECORD_BPF_EVENT:
		add_bpf_event(&c, out);
		break;
	case PERF_RECORD_TEXT_POKE:
		add_text_poke(session, kept->frame, &c, out);
		break;
	default:
		text_add_char(out, '\n');
	}
	return !c.failed;
}
