/*
 * The records that describe processes and their mappings. Decoders return false for a record that is
 * too short; decoded strings point into the record. Encoders append one record with time 0, which
 * readers apply before any other.
 */
#pragma once

#include "base/fingerprint.h"
#include "perfdata/sample.h"

/* The path of the kernel's own mapping starts with this. */
#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_PREFIX "[guest.kernel.kallsyms"
#define VDSO_NAME "[vdso]"

/* MMAP and MMAP2. */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, file_offset;
	struct build_id build_id; /* a record has either this or the next three */
	uint32_t major, minor;
	uint64_t inode;
	uint32_t protection, flags;
	uint8_t cpumode;
	const char *path;
	uint64_t inode_generation;
	struct fingerprint fingerprint; /* ours, behind the path, where perf does not look */
	bool is_protection_assumed;	/* only decoded: the record states none */
	uint64_t time;			/* neither decoded nor encoded; 0 unless the caller sets it */
};

struct comm_record {
	int32_t pid, tid;
	bool is_exec;
	const char *comm;
};

/* FORK and EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	bool is_made_up; /* describes a task that was running already, whose mappings follow */
};

struct namespace_id {
	uint64_t device, inode;
};

struct namespaces_record {
	int32_t pid, tid;
	struct cursor ids; /* the two words of a struct namespace_id for each, in the kernel's order */
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

/* Code that the kernel has made, such as a BPF program or a trampoline. */
struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t kind; /* a PERF_RECORD_KSYMBOL_TYPE_ */
	bool is_removal;
	const char *name;
};

/* Which buffer, and which guest, the records with one sample id come from. */
struct record_place {
	int32_t buffer, cpu, tid, machine_pid, vcpu;
};

/* What is left to read of an ID_INDEX. */
struct id_index {
	struct cursor entries, in_guests;
};

/* An entry of the BUILD_ID section, or such a record in a pipe. */
struct build_id_record {
	struct build_id build_id;
	uint8_t cpumode;
	const char *path;
	/* Ours, in a byte that perf reserves: a mapping of this path that has no ID is of another file. */
	bool is_name_only;
	int32_t machine_pid; /* with a guest's mode */
};

static inline bool cpumode_is_kernel(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static inline bool cpumode_is_user(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_USER || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

static inline bool cpumode_is_guest(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

MUST_CHECK bool mmap_decode(const struct record *record, struct mmap_record *out);
MUST_CHECK bool comm_decode(const struct record *record, struct comm_record *out);
MUST_CHECK bool task_decode(const struct record *record, struct task_record *out);
MUST_CHECK bool namespaces_decode(const struct record *record, struct namespaces_record *out);
MUST_CHECK bool cgroup_decode(const struct record *record, struct cgroup_record *out);
MUST_CHECK bool ksymbol_decode(const struct record *record, struct ksymbol_record *out);
MUST_CHECK bool build_id_decode(const struct record *record, struct build_id_record *out);
MUST_CHECK bool id_index_decode(const struct record *record, struct id_index *out);
/* Returns false at the end. */
bool id_index_next(struct id_index *index, uint64_t *id, struct record_place *place);
/* The thread that a record is about. Returns false for a type that names none. */
MUST_CHECK bool sideband_subject(const struct record *record, int32_t *pid, int32_t *tid);
/* The count in a LOST or LOST_SAMPLES record. */
uint64_t lost_decode(const struct record *record);

void mmap_encode(struct text *out, const struct event_attr *attr, const struct mmap_record *map);
/* The same with the time, thread, CPU and event of `moment`. */
void mmap_encode_at(struct text *out, const struct event_attr *attr, const struct mmap_record *map,
		    const struct sample_head *moment);
void comm_encode(struct text *out, const struct event_attr *attr, const struct comm_record *comm);
void fork_encode(struct text *out, const struct event_attr *attr, const struct task_record *task);
void ksymbol_encode(struct text *out, const struct event_attr *attr, const struct ksymbol_record *symbol);
void build_id_encode(struct text *out, const struct build_id_record *entry);
/*
 * Gives an entry of the section the type and the padding that perf leaves out there, but demands of a record.
 */
void build_id_copy(struct text *out, const struct record *entry);
void lost_samples_encode(struct text *out, const struct event_attr *attr, uint64_t id, uint64_t count,
			 uint16_t misc);
