/* For locate.c: the places where a file with a given ID may be, and the search of them for names. */
#pragma once

#include "binary/locate.h"
#include "binary/store.h"

/* Where distributions keep a link to each binary, named after its ID. */
#define DEBUG_LINKS DEBUG_ROOT "/.build-id"
#define BINARY_LINKS "/usr/lib/.build-id"

/* One search for a file with a given ID. */
struct hunt {
	const struct binary_search *search;
	const char *name; /* the path that the binary ran under, or a label */
	const struct build_id *id;
	struct fingerprint fingerprint; /* of a long ID, if it is known */
	struct text path;		/* of the latest candidate */
	struct elf_file *best;		/* so far */
	struct text *stale_link;	/* NULL, or gets the path of a linked file that is of another build */
	enum elf_names names;		/* those of the best, which a debug file must beat */
	int64_t ended;			/* the recording, or 0 */
};

/* As opposed to a label. */
static inline bool is_path(const char *name)
{
	return *name == '/';
}

void hunt_release(struct hunt *hunt);
/* Makes the formatted text, below the search's root, the hunt's path, and returns it. */
PRINTF_LIKE(2, 3) const char *hunt_path(struct hunt *hunt, const char *format, ...);
struct elf_file *hunt_open_link(struct hunt *hunt, const char *folder, const char *suffix);
/* With --symfs, perf takes the store that is in that folder. */
struct elf_file *hunt_open_stored(struct hunt *hunt, enum store_item item);
/* A root is a large tree, which a path makes it needless to read. */
struct tree_index *hunt_root_index(const struct hunt *hunt);
/* Each candidate has the first 20 bytes of the ID already. */
bool hunt_has_whole_id(const struct hunt *hunt, const struct elf_file *file);
/* Takes over the file, which may be NULL. Returns whether the hunt is over. */
bool hunt_offer_names(struct hunt *hunt, struct elf_file *file);
/* The store takes whatever was profiled, which may be another user's file with a borrowed ID. */
struct elf_file *hunt_open_stored_twin(struct hunt *hunt, const struct elf_file *binary);
/* `binary` is NULL if it was not found. */
void hunt_names(struct hunt *hunt, const struct elf_file *binary);
