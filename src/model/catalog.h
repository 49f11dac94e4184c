/*
 * The modules, frames and tasks of a recording, each stored once under a 32-bit id. One thread adds;
 * another may read whatever it has been given the id of. Running out of memory sticks in `failed`,
 * and yields id 0, which is always valid and stands for "unknown".
 */
#pragma once

#include "base/build_id.h"
#include "base/interner.h"
#include "base/stable.h"
#include "binary/locate.h"

enum module_kind {
	MODULE_UNKNOWN,	      /* addresses outside every mapping; offsets are the addresses */
	MODULE_FILE,	      /* offsets are file offsets; the vDSO is one of these */
	MODULE_KERNEL,	      /* offsets count from the `anchor` symbol, which was at `base` */
	MODULE_KERNEL_MODULE, /* offsets count from `base` */
	MODULE_JIT,    /* executable memory without a file; offsets are addresses, unless it says otherwise */
	MODULE_MEMORY, /* other memory without a file; offsets are addresses */
};

/* The machine_pid under which a recording describes the kernel of whichever guest has none of its own. */
#define ANY_GUEST (-1)

/* What is known of the recording that a module is from, and must do in place of a build ID. */
struct source {
	uint32_t recording;  /* its place among those that are read together */
	bool same_kernel;    /* nothing in it says that it is from another kernel or boot than the current */
	int64_t recorded_by; /* seconds since 1970 */
	const char *folder;  /* the recording, if it is a folder */
	/* A guest has a source of its own, with only these. */
	const struct source *host;
	int32_t machine_pid;
	int64_t ended; /* a host's recording, in nanoseconds since 1970, at the latest; 0 if unknown */
};

/* What tells one module from another. */
struct module_key {
	const char *path, *anchor;
	uint64_t inode, base;
	const struct source *source; /* NULL if the module is the same in any recording */
	struct build_id build_id;
	uint8_t kind;	    /* an enum module_kind */
	uint8_t cpumode;    /* a PERF_RECORD_MISC_ mode */
	bool is_registered; /* a kernel module of one function, such as a BPF program, which `path` names */
	/* For a file whose build ID is absent, cut short or in doubt; see model/witness.h. */
	struct fingerprint fingerprint;
	uint32_t stamp;
	uint32_t objection; /* an enum binary_status */
};

struct module {
	struct module_key key;		 /* its build ID may be filled in until the module has a frame */
	const char *label, *short_label; /* printable; equal labels are equal pointers */
	uint32_t id;
	bool id_is_taken; /* an earlier module is another build whose long ID starts with the same 20 bytes */
	bool has_namesake; /* another build without an ID has had its path and inode; known after a scan */
	const struct module *kernel; /* for a kernel module: the kernel that it was loaded into, or NULL */
	int64_t ended;		     /* the first recording that has it; as in its source */
	uint64_t size;		     /* of the kernel or a kernel module, as it was first mapped */
	const struct generated_names
		*generated;	/* NULL unless its machine has named it; see model/generated.h */
	struct idmap frames[2]; /* by is_return, then offset; for the adding thread alone */
};

struct frame {
	uint64_t offset;
	uint32_t module;
	bool is_return; /* the address follows a call, and stands for that call */
};

/* A place in a module that has not been made a frame yet. */
struct site {
	struct module *module;
	uint64_t offset;
};

/* A thread under one of its names. */
struct task {
	int32_t pid, tid;
	const char *comm;	   /* printable; equal names are equal pointers */
	int32_t machine_pid, vcpu; /* 0 and -1 on the host; a guest's vCPU may be unknown too */
};

/* Tells a process or thread from those of other machines, which have ids of their own. */
static inline uint64_t process_key(int32_t machine_pid, int32_t pid)
{
	return (uint64_t)(uint32_t)machine_pid << 32 | (uint32_t)pid;
}

/* What goes by a build ID. */
struct known_binary {
	struct module *module; /* the first one */
	const char *path;      /* the best one that a list has given */
	bool is_there;	       /* the file at that path was seen to have the ID */
	bool has_aliases;      /* it ran under more paths than one */
};

struct catalog {
	struct stable sources, modules, frames, tasks;
	struct interner strings, module_keys, task_keys;
	struct interner build_ids;
	struct idmap guest_sources;	   /* a recording and a machine_pid, to id + 1 */
	VEC(struct known_binary) binaries; /* by the build ID's number there */
	bool merges;			   /* a build ID is one module, whatever its paths */
	bool failed;
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);
DEFINE_DROP(catalog)

/* At first that of a recording being made. It lives as long as the modules. NULL when memory runs out. */
struct source *catalog_add_source(struct catalog *catalog);
/* The one source of a host's guest. NULL when memory runs out. */
struct source *catalog_guest_source(struct catalog *catalog, const struct source *host, int32_t machine_pid);
/* The key's strings are copied. */
struct module *catalog_add_module(struct catalog *catalog, struct module_key key);
/* Gives a module that has no frame yet the identity that it was made without: `key` is its own, amended. */
void catalog_identify_module(struct catalog *catalog, struct module *module, const struct module_key *key);
/* NULL if nothing goes by the ID yet. It may move when the catalog next changes. */
const struct known_binary *catalog_find_binary(const struct catalog *catalog, const struct build_id *id);
/* Notes a path that a build ID ran under. */
void catalog_list_binary(struct catalog *catalog, const struct build_id *id, const char *path);
/* The one printable copy of a string, which lives as long as the catalog. */
const char *catalog_add_name(struct catalog *catalog, const char *string);
/* Its name is copied. */
uint32_t catalog_add_task(struct catalog *catalog, struct task task);
uint32_t catalog_add_new_frame(struct catalog *catalog, struct module *module, uint64_t offset,
			       bool is_return);

/*
 * These two make all such ids but 0 void, so no other thread may be reading. The caller owns the old tasks.
 */
struct stable catalog_take_tasks(struct catalog *catalog);
void catalog_forget_frames(struct catalog *catalog);

static ALWAYS_INLINE uint32_t catalog_add_frame(struct catalog *catalog, struct module *module,
						uint64_t offset, bool is_return)
{
	uint32_t id = idmap_get(&module->frames[is_return], offset);
	return LIKELY(id) ? id : catalog_add_new_frame(catalog, module, offset, is_return);
}

static ALWAYS_INLINE void catalog_prefetch_frame(struct site site)
{
	idmap_prefetch(&site.module->frames[false], site.offset);
}

static inline const struct module *catalog_module(const struct catalog *catalog, uint32_t id)
{
	return stable_at(&catalog->modules, id, sizeof(struct module));
}

static inline const struct frame *catalog_frame(const struct catalog *catalog, uint32_t id)
{
	return stable_at(&catalog->frames, id, sizeof(struct frame));
}

static inline const struct task *catalog_task(const struct catalog *catalog, uint32_t id)
{
	return stable_at(&catalog->tasks, id, sizeof(struct task));
}

/* The guest that a module is in, or 0. */
static inline int32_t module_machine_pid(const struct module *module)
{
	return module->key.source ? module->key.source->machine_pid : 0;
}

/* The ID under which the store and embedded symbols know a binary. It may be empty. */
static inline struct build_id module_filing_id(const struct module_key *key)
{
	return fingerprint_is_known(&key->fingerprint) ? fingerprint_as_id(&key->fingerprint) : key->build_id;
}

/* Whether its build ID alone tells a binary from all others. */
static inline bool module_goes_by_id(const struct module_key *key)
{
	return key->kind == MODULE_FILE && key->build_id.size && !fingerprint_is_known(&key->fingerprint);
}

/* The search for one module's binary: it goes by the module's own recording. */
struct binary_search module_search(const struct module *module, struct binary_search search);
/* Appends the folder that holds the files of a module's guest. False if the user has named none. */
bool module_guest_root(const struct module *module, const struct binary_search *search, struct text *root);
/* With BINARY_FOUND the caller owns *out. */
enum binary_status module_locate(const struct module *module, const struct binary_search *search,
				 struct elf_file **out);

/* A source of binaries other than a search. `open` returns one that its caller then owns, or NULL. */
struct binary_supplier {
	struct elf_file *(*open)(void *context, const struct module *module);
	void *context;
};

/* An offset as users know it: the kernel's are shown as addresses. */
static inline uint64_t module_shown_offset(const struct module *module, uint64_t offset)
{
	return offset + module->key.base;
}

/* The offset at which to look for the frame's function, line and unwind rule. */
static inline uint64_t frame_lookup_offset(const struct frame *frame)
{
	return frame->offset - frame->is_return;
}
