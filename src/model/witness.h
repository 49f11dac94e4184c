/*
 * What the files on this computer can tell of a mapping that carries no build ID of its own: whether the
 * file at its path is still the one that was mapped, and whether an ID that the recording lists for that
 * path is of the mapped file. perf reads such IDs when the recording ends, from whatever has the path then.
 */
#pragma once

#include "base/file_facts.h"
#include "base/interner.h"
#include "binary/locate.h"
#include "model/chronology.h"
#include "model/foresight.h"
#include "perfdata/sideband.h"

/* Which file a mapping was of, and when. Each is 0 if the record does not say. */
struct encounter {
	uint64_t device, inode, time;
	uint32_t generation;
	int32_t pid;
	uint64_t code_offset, code_size; /* if it was made during the recording, as a loader maps code */
};

struct ruling {
	struct build_id build_id; /* the listed one, unless it is in doubt */
	struct fingerprint fingerprint;
	uint32_t stamp;		      /* of the file at the path, if that alone vouches for it */
	enum binary_status objection; /* BINARY_FOUND unless the file at the path must not be used */
};

/* Zero it and set the first three fields. For one thread. */
struct witnesses {
	const struct binary_search *search; /* borrowed */
	struct chronology chronology;
	struct machine *machine; /* whose they are */
	struct interner paths;
	VEC(struct witness *) by_path;
	bool knows_disk; /* a file that was mapped has been recognised here beyond doubt */
	bool failed;	 /* memory ran out */
};

void witnesses_release(struct witnesses *witnesses);
/* `listed` may be empty. */
struct ruling witnesses_judge(struct witnesses *witnesses, const char *path,
			      const struct encounter *encounter, const struct build_id *listed);

struct encounter encounter_of(const struct mmap_record *map);
/* Whether it is the file that was mapped, whatever has become of its contents. */
bool encounter_is_of(const struct encounter *encounter, const struct file_facts *file);
/* Whether that file, which ran as `path`, has or may have been written to since. `store` may be NULL. */
bool encounter_is_outdated(const struct encounter *encounter, const char *path, const struct file_facts *file,
			   struct chronology *chronology, const char *store);
/* Whether a path is in the folders where package managers replace files, and nobody overwrites them. */
bool path_is_of_system(const char *path);
