/*
 * The processes of a host that make code as they run, and what their runtimes say of it. A mapping of such
 * code tells nothing, so each address in it is looked up, with the sample's time, in the runtime's files.
 * For the machine's thread. A zeroed one is empty, and leaves every address in its mapping's module.
 */
#pragma once

#include "model/clocks.h"
#include "model/code_file.h"
#include "model/runtime_watch.h"
#include "model/space.h"
#include "perfdata/sideband.h"

struct machine;
struct process;

/* In the order in which they are asked. */
enum generated_file {
	GENERATED_DUMP,
	GENERATED_KEPT_MAP, /* the recording's own copy */
	GENERATED_MAP,
	GENERATED_FILES,
};

/* One program in one process. */
struct generator {
	int32_t pid;
	uint64_t born;		  /* the time of its fork or exec, or 0 */
	uint64_t began, marked;	  /* when it first had such memory, and mapped its dump; or 0 */
	uint64_t ended;		  /* the time of its exit or of its next exec, or 0 */
	struct generator *parent; /* the one whose code it has inherited, or NULL */
	uint32_t number;	  /* how many before it had the same pid and mapped such memory */
	uint32_t index;		  /* among all */
	uint32_t running_children;
	bool has_memory, has_exited;
	bool is_inferred_child; /* its fork was before the recording */
	const char *dump_path;	/* or NULL */
	uint64_t dump_inode;
	/* Only a recorder learns these two. */
	uint64_t map_id;      /* tells its perf map from other files; or 0 */
	bool is_contained;    /* it knows itself by another pid */
	struct idmap sampled; /* with GENERATED_NOTED, the addresses divided by GENERATED_GRAIN */

	struct code_file *files[GENERATED_FILES]; /* NULL until they are needed */
	struct runtime_watch watch; /* a reader's, which holds no file open; zeroed until it is needed */
	uint64_t looked_at;	    /* the time at which they last were */
	struct idmap modules;	    /* by file and verdict, to id */
};

enum {
	GENERATED_GRAIN = 64,
	MAX_ANCESTORS = 16, /* so many forks back code is looked for */
};

enum generated_use {
	GENERATED_IGNORED,
	GENERATED_NOTED, /* which addresses occur */
	GENERATED_NAMED,
};

struct generated {
	enum generated_use use;
	bool follows;	   /* the files may grow while the recording is read */
	bool has_nameless; /* some address has been found to have no name */
	bool is_live;	   /* and its processes are running now */
	uint64_t now;	   /* the time of the sample whose addresses are being looked up */
	struct clocks clocks;
	VEC(struct generator *) all;
	struct idmap latest_by_pid; /* to index + 1 */
	struct idmap kept;	    /* see generated_section.h */
	bool has_listed_kept;
	struct arena storage;
	struct generated_answer *answers; /* the recent ones */
};

/* Where the names of one module of generated code come from. It never changes, so any thread may use it. */
struct generated_names {
	struct code_list *list; /* or NULL */
	const char *problem;	/* why there are none, and the remedy; static */
	const char *doubt;	/* why they may be wrong, and the remedy; static */
	bool is_by_load; /* an offset is a load's id times 2^32, plus the offset in it; else an address */
	bool has_lines, has_code;
	bool is_slight;	  /* a few samples with that problem are to be expected */
	bool is_withheld; /* no other source can know better */
};

void generated_release(struct generated *generated);

/* For a process that has been forked, by `parent` if that is not NULL, or has run another program. */
void generated_note_start(struct machine *machine, int32_t pid, const struct process *parent, uint64_t time);
/* Itself, or the ancestor whose dump it has inherited, and may write to. NULL if there is no dump. */
struct generator *generator_dump_owner(struct generator *generator);
/* Accepts NULL. */
void generator_note_end(struct generator *generator, uint64_t time);
/* Whether it is executable memory that no binary backs. */
bool mapping_is_generated(const struct mmap_record *map);
/* For any mapping of user space. It completes the key of one that holds generated code. */
void generated_note_mapping(struct machine *machine, const struct mmap_record *map, struct module_key *key);

/* The mapping that stands for one address in a mapping of generated code. It lives until the next call. */
const struct mapping *generated_find(struct machine *machine, const struct process *process,
				     const struct mapping *mapping, uint64_t address);

/* Call it when earlier answers of generated_find may no longer hold. */
void generated_forget_answers(struct generated *generated);

/* One of a generator's files, which is read if it has not been. NULL when memory runs out. */
struct code_file *generated_file(struct machine *machine, struct generator *generator,
				 enum generated_file which);
/* Reads on in the files that have been read. Returns whether any had grown. */
bool generated_read_on(struct machine *machine, struct generator *generator);
/*
 * Why a file tells nothing. For a missing one it names the flag of the runtime whose files are in `space`.
 * For a map that was read it is NULL, unless that runtime is known to leave gaps.
 */
const char *generated_file_problem(const struct code_file *file, const struct space *space);
