/*
 * Writes recordings of user-space code, which perfwick and perf 6.1 or later open. Add the events, and then
 * all else in the order in which it happened: a name or a mapping holds for the samples that follow it.
 *
 * A call that is refused for its arguments adds nothing, and the writer can go on. Once writing has failed,
 * every call fails.
 */
#ifndef PERFWICK_WRITER_H
#define PERFWICK_WRITER_H

#include <perfwick/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wick_writer;

struct wick_writer_opts {
	size_t size;
	uint64_t zstd_level; /* from 1, the fastest, to 22; 0 for no compression */
};

/* It needs a name, a kind or both. */
struct wick_new_event {
	size_t size;
	uint64_t flags;	  /* enum wick_event_flags */
	const char *name; /* any text; by default that of the kind */
	/*
	 * The hardware or software event that it is, such as "cpu-clock", whose periods are nanoseconds. NULL
	 * for something that only this program counts, such as allocated bytes.
	 */
	const char *kind;
};

enum wick_mapping_flags {
	WICK_MAPPING_READ_BUILD_ID = 1 << 0 /* from the file at `path`, which must be an ELF file */
};

/*
 * Code in a process's memory, as in a line of /proc/PID/maps. It replaces whatever it overlaps. Without a
 * build ID, readers take names from the file only if it is no newer than the recording.
 */
struct wick_new_mapping {
	size_t size;
	uint64_t flags; /* enum wick_mapping_flags */
	int32_t pid;
	uint64_t start, length;
	uint64_t offset;      /* of `start` in the file */
	const char *path;     /* absolute, or a label such as "[vdso]" */
	const char *build_id; /* up to 40 hex digits, or NULL */
};

/* What the event's flags do not announce must be 0. */
struct wick_new_sample {
	size_t size;
	uint32_t event; /* an index from wick_writer_add_event */
	int32_t pid, tid, cpu;
	uint64_t time;	 /* in nanoseconds, and not before that of the previous sample */
	uint64_t period; /* its weight; 0 stands for 1 */
	/*
	 * The instruction's address and then, with WICK_EVENT_STACK, the return addresses, innermost first.
	 */
	const uint64_t *stack;
	size_t depth; /* from 1 to 8000 */
	uint64_t data_address;
};

/*
 * Starts a recording that only this user may read. It is written under a temporary name, so whatever is at
 * `path` stays as it is until wick_writer_finish. "-", which is standard output, and FIFOs are written at
 * once and in perf's pipe form; if their reader has gone, that raises SIGPIPE as any write does.
 */
WICK_API WICK_MUST_CHECK struct wick_error *
wick_writer_open(const char *path, const struct wick_writer_opts *opts, struct wick_writer **out);
/* Removes a recording that was not finished. */
WICK_API void wick_writer_free(struct wick_writer *writer);

/* Only before anything else is added. The indexes count from 0; `index` may be NULL. */
WICK_API WICK_MUST_CHECK struct wick_error *
wick_writer_add_event(struct wick_writer *writer, const struct wick_new_event *event, uint32_t *index);
/* Names or renames a thread. A process's first thread has its pid as its tid. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_writer_name_thread(struct wick_writer *writer, int32_t pid,
								    int32_t tid, const char *comm);
/* Maps code for all the threads of a process. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_writer_add_mapping(struct wick_writer *writer,
								    const struct wick_new_mapping *mapping);
/* Only copies the sample to a buffer, unless that is full. */
WICK_API WICK_MUST_CHECK struct wick_error *wick_writer_add_sample(struct wick_writer *writer,
								   const struct wick_new_sample *sample);

/*
 * Completes the recording and gives it its name. A file that had the name becomes NAME.old, as with the
 * commands. Afterwards the writer can only be freed.
 */
WICK_API WICK_MUST_CHECK struct wick_error *wick_writer_finish(struct wick_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
