/*
 * The threads and address spaces of one computer, as its side-band records describe them up to now.
 * It turns addresses into frames. For one thread; running out of memory sticks in the catalog.
 */
#pragma once

#include "model/foresight.h"
#include "model/generated.h"
#include "model/listings.h"
#include "model/space.h"
#include "perfdata/code.h"
#include "perfdata/header.h"
#include "perfdata/sideband.h"

/* How the made-up path of a binary starts, when only its ID is known. */
#define UNNAMED_BINARY "[id:"

struct process {
	struct space *space;
	/* Until execve returns, the user stack still holds addresses of the program that called it. */
	struct space *before_exec;
	uint64_t born;		/* the time of its latest fork or exec, or 0 */
	int32_t earlier_parent; /* its parent's pid if it ran before the recording and has not called exec
				   since; or 0 */
	struct generator *generator; /* NULL unless it has generated code */
};

struct thread {
	int32_t pid, tid;
	int32_t parent_tid; /* -1 if no record has told it */
	uint32_t task;
	bool is_named;
	uint64_t ended; /* the time of its EXIT record, or 0 */
	struct process *process;
	struct namespace_id cgroup_namespace;
};

/* What a host knows of its guests; see model/guests.h. */
struct guests {
	VEC(struct machine *) machines;
	VEC(struct record_place) places;
	struct idmap by_pid, place_by_id, place_by_vcpu_tid; /* to index + 1 */
};

struct machine {
	struct catalog *catalog;
	struct source *source; /* the catalog's */
	struct space *kernel;
	uint32_t kernel_image; /* its module, or 0 */
	struct module *unknown[PERF_RECORD_MISC_CPUMODE_MASK + 1];
	struct stable threads, processes;
	struct idmap thread_by_tid, process_by_pid; /* to id + 1 */
	struct listings listings;
	struct witnesses witnesses;	    /* heard once there is a search and a header */
	const struct binary_search *search; /* names binaries that the recording does not; may be NULL */
	struct idmap cgroup_by_id;	    /* to index + 1 */
	VEC(const char *) cgroup_paths;
	struct module *recent_binary;
	struct thread nobody; /* stands in when memory runs out */
	struct process no_process;
	const struct header *header; /* borrowed; without it no record is known by its sample id */
	struct machine *host;	     /* NULL unless this is a guest */
	struct guests guests;
	struct idmap task_by_vcpu;    /* a task and a vCPU, to the task on it */
	struct machine *kernel_owner; /* whose mappings a guest's kernel has, once that has been asked */
	struct mapping borrowed;      /* the latest that a guest has taken from its hypervisor */
	const struct module *lender;  /* the module that it has there */
	struct generated generated;
	struct foresight foresight;
	bool has_user_mappings;
};

/* Borrows the catalog. */
struct machine *machine_new(struct catalog *catalog);
/* The same for a source that the catalog has already. NULL if that is NULL. */
struct machine *machine_new_of(struct catalog *catalog, struct source *source);
/*
 * An empty host with the same catalog, source, header, search and listed build IDs, so that the same
 * records give it and its guests the very same modules.
 */
struct machine *machine_new_twin(const struct machine *machine);
void machine_free(struct machine *machine);
DEFINE_DROP(machine)

/* Takes in any record but a sample, and passes on a guest's. False if it is too short for its type. */
MUST_CHECK bool machine_apply(struct machine *machine, const struct record *record);
/* Whether a mapping is of a binary or the kernel, for which the recording has given no build ID so far. */
bool machine_lacks_id(struct machine *machine, const struct mmap_record *map);

/* Each of these does what its record does. The first returns the module that was mapped. */
struct module *machine_map(struct machine *machine, const struct mmap_record *map);
void machine_register_code(struct machine *machine, const struct ksymbol_record *symbol);
void machine_list_build_id(struct machine *machine, const struct build_id_record *entry);

/* Takes in the header's list. */
void machine_list_build_ids(struct machine *machine, const struct header *header);
void machine_copy_build_ids(struct machine *machine, const struct machine *from);

/* Takes away its mappings. */
void process_clear(struct process *process);
/* It is made if it is new. */
struct process *machine_process(struct machine *machine, int32_t pid);
struct thread *machine_add_thread(struct machine *machine, int32_t pid, int32_t tid);
/* Unlike a sample, asking does not replace a thread of another process. */
const struct thread *machine_known_thread(struct machine *machine, int32_t pid, int32_t tid);
/* The catalog's copy, or NULL if no record has named that cgroup. */
const char *machine_cgroup_path(const struct machine *machine, uint64_t id);

/* The task that a thread is now. */
static inline uint32_t machine_task_of(struct machine *machine, int32_t pid, int32_t tid)
{
	return machine_known_thread(machine, pid, tid)->task;
}

static inline uint8_t machine_kernel_mode(const struct machine *machine)
{
	return machine->host ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_KERNEL;
}

static inline uint8_t machine_user_mode(const struct machine *machine)
{
	return machine->host ? PERF_RECORD_MISC_GUEST_USER : PERF_RECORD_MISC_USER;
}

/* The thread that a sample in `cpumode` was taken from. It is made if no record has named it. */
static ALWAYS_INLINE struct thread *machine_sampled_thread(struct machine *machine, int32_t pid, int32_t tid,
							   unsigned cpumode)
{
	uint32_t found = idmap_get(&machine->thread_by_tid, (uint32_t)tid);
	struct thread *thread = found ? stable_at(&machine->threads, found - 1, sizeof(*thread)) : NULL;
	if (UNLIKELY(!thread || thread->pid != pid))
		thread = machine_add_thread(machine, pid, tid);
	if (UNLIKELY(thread->process->before_exec) && cpumode_is_user(cpumode))
		space_unshare(MOVE(thread->process->before_exec));
	return thread;
}

/* Takes a sign of life from a thread. After its end, that is from a new one. */
void machine_notice_reuse(struct machine *machine, struct thread *thread, uint64_t time);

/* The same for a sample with an exact time, which can show that the thread's id has been given to another. */
static ALWAYS_INLINE struct thread *machine_sampled_thread_at(struct machine *machine, int32_t pid,
							      int32_t tid, unsigned cpumode, uint64_t time)
{
	struct thread *thread = machine_sampled_thread(machine, pid, tid, cpumode);
	if (UNLIKELY(thread->ended) && cpumode_is_user(cpumode))
		machine_notice_reuse(machine, thread, time);
	return thread;
}

const struct mapping *machine_search(struct machine *machine, struct process *process, uint64_t address,
				     bool is_return);
const struct mapping *machine_find_in_guest(struct machine *guest, struct process *process, unsigned cpumode,
					    uint64_t address);

/* In generated code, where pieces abut, a return address has the mapping of its call. */
static ALWAYS_INLINE const struct mapping *machine_find_frame(struct machine *machine,
							      struct process *process, unsigned cpumode,
							      uint64_t address, bool is_return)
{
	if (cpumode != PERF_RECORD_MISC_USER)
		return cpumode == PERF_RECORD_MISC_KERNEL
			       ? space_find(machine->kernel, address)
			       : machine_find_in_guest(machine, process, cpumode, address);
	const struct space *space = process->space;
	return LIKELY(space && address - space->recent.start < space->recent.size)
		       ? &space->recent
		       : machine_search(machine, process, address, is_return);
}

/* The mapping around an address, or NULL. It lives until the next call. Only a guest knows guests' modes. */
static ALWAYS_INLINE const struct mapping *machine_find(struct machine *machine, struct process *process,
							unsigned cpumode, uint64_t address)
{
	return machine_find_frame(machine, process, cpumode, address, false);
}

static ALWAYS_INLINE struct site machine_site(struct machine *machine, struct process *process,
					      unsigned cpumode, uint64_t address)
{
	const struct mapping *mapping = machine_find(machine, process, cpumode, address);
	return LIKELY(mapping) ? (struct site){ mapping->module, address + mapping->bias }
			       : (struct site){ machine->unknown[cpumode], address };
}

static ALWAYS_INLINE uint32_t machine_frame(struct machine *machine, struct process *process,
					    unsigned cpumode, uint64_t address, bool is_return)
{
	const struct mapping *mapping = machine_find_frame(machine, process, cpumode, address, is_return);
	if (UNLIKELY(!mapping))
		return catalog_add_frame(machine->catalog, machine->unknown[cpumode], address, false);
	return catalog_add_frame(machine->catalog, mapping->module, address + mapping->bias, is_return);
}

/* A binary that ran under several paths has the process's own, if its mapping is known. */
struct site machine_site_by_id(struct machine *machine, const struct process *process, unsigned cpumode,
			       const struct code *code);

static ALWAYS_INLINE struct site machine_code_site(struct machine *machine, struct process *process,
						   unsigned cpumode, const struct code *code)
{
	if (!code->id.size)
		return machine_site(machine, process, cpumode, code->value);
	struct module *recent = machine->recent_binary;
	if (LIKELY(recent && cpumode == PERF_RECORD_MISC_USER &&
		   build_id_equal(&recent->key.build_id, &code->id)))
		return (struct site){ recent, code->value };
	return machine_site_by_id(machine, process, cpumode, code);
}
