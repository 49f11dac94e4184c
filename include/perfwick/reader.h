/* Reads recordings: samples in time order, with named and unwound stacks. */
#ifndef PERFWICK_READER_H
#define PERFWICK_READER_H

#include <perfwick/common.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wick_reader;

enum wick_reader_flags {
	/* These three fill in fields that take time, and that otherwise stay empty. */
	WICK_READER_LINES = 1 << 0,	   /* a frame's `file` and `line` */
	WICK_READER_DATA_ADDRESS = 1 << 1, /* a sample's `data_address` */
	WICK_READER_TRACE = 1 << 2,	   /* a sample's `trace` */

	WICK_READER_NO_INLINE = 1 << 3,	  /* no frames for inlined functions, which saves reading DWARF */
	WICK_READER_NO_DEMANGLE = 1 << 4, /* names as the linker sees them */
	WICK_READER_FORCE = 1 << 5	  /* read a file that belongs to neither this user nor root */
};

/* Binaries are looked for at their recorded paths, and in the places that are named here. */
struct wick_reader_opts {
	size_t size;
	uint64_t flags; /* enum wick_reader_flags */
	wick_notice_hook *notice;
	void *notice_context;
	const char *buildid_dir;	 /* a store of binaries; the commands keep theirs in ~/.debug */
	const char *symfs;		 /* a folder that stands for the root */
	const char *const *symbol_paths; /* folders to search by build ID; the list ends with NULL */
	const char *kallsyms;		 /* a file of the kernel's names, which is taken on trust */
};

/* Lives as long as its reader. */
struct wick_event {
	size_t size;
	uint32_t index; /* as for wick_reader_event */
	uint32_t type;	/* this and the next are those of struct perf_event_attr */
	uint64_t config;
	uint64_t flags; /* enum wick_event_flags */
	const char *name;
};

enum wick_frame_flags {
	WICK_FRAME_INLINED = 1 << 0, /* into the function of the next frame in the stack */
	WICK_FRAME_KERNEL = 1 << 1,
	WICK_FRAME_UNNAMED = 1 << 2 /* nothing that is proven to be the code that ran names it */
};

/*
 * A place in a binary, seen as one of the functions that it is in. It is made once, however many samples
 * and processes share it, and lives as long as its reader. Both ids count up from 0 as frames first appear,
 * so they can index an array.
 */
struct wick_frame {
	size_t size;
	uint32_t id;
	uint32_t function_id; /* equal among the frames that have one function name in one binary */
	uint64_t flags;	      /* enum wick_frame_flags */
	const char *function; /* "[unknown]" if it is unnamed */
	const char *binary;   /* a path, or a label such as "[kernel.kallsyms]" or "[unknown]" */
	const char *build_id; /* hex digits, or "" */
	/*
	 * In the binary's file; for the kernel and for code without a file, the address. In a caller, it is
	 * that of the call's last byte.
	 */
	uint64_t offset;
	const char *file; /* of the source, or "" */
	uint64_t line;	  /* or 0 */
};

/* Lives, with `stack` and `trace`, until the next wick_reader_next. All else that it points to stays. */
struct wick_sample {
	size_t size;
	const struct wick_event *event;
	uint64_t time;	    /* in nanoseconds, or 0 if it was not recorded */
	uint64_t period;    /* how much of the event it stands for, and so its weight in any sum */
	int32_t pid, tid;   /* -1 if they were not recorded */
	int32_t cpu;	    /* likewise */
	uint32_t recording; /* which of several it is from, counted from 0 */
	const char *comm;   /* the thread's name at that time */
	/* Innermost first, and never empty: without a call chain, it is where the sample was taken. */
	const struct wick_frame *const *stack;
	size_t depth;
	uint64_t ip;	       /* the instruction's address; its file offset if only that was recorded */
	uint64_t data_address; /* 0 unless the event has WICK_EVENT_DATA_ADDRESS */
	const char *trace;     /* a tracepoint's fields as `perfwick script` prints them, or "" */
};

/*
 * Opens a recording by perf or perfwick, of any form and architecture. "-" is standard input. A pipe is read
 * until it has described its events. A file must not be shortened while it is open. The reader works ahead
 * on threads of its own.
 */
WICK_API WICK_MUST_CHECK struct wick_error *
wick_reader_open(const char *path, const struct wick_reader_opts *opts, struct wick_reader **out);
/*
 * The same for at least one recording, read as one. They come in turn, each in its own time order. Events of
 * one kind become one event, and binaries with one build ID share their frames.
 */
WICK_API WICK_MUST_CHECK struct wick_error *wick_reader_open_all(const char *const *paths, size_t count,
								 const struct wick_reader_opts *opts,
								 struct wick_reader **out);
/*
 * The same for a descriptor, which stays the caller's and may be closed at once. A file is read from its
 * start, and a pipe or a socket from where it stands.
 */
WICK_API WICK_MUST_CHECK struct wick_error *wick_reader_open_fd(int fd, const struct wick_reader_opts *opts,
								struct wick_reader **out);
/* May be called at any point of the reading. It does not wait for a pipe's writer. */
WICK_API void wick_reader_free(struct wick_reader *reader);

/*
 * Sets *out to the next sample, or to NULL at the end. A damaged recording yields every whole sample and
 * then, once, the error; the calls after that find the end.
 *
 *	while (!(error = wick_reader_next(reader, &sample)) && sample)
 */
WICK_API WICK_MUST_CHECK struct wick_error *wick_reader_next(struct wick_reader *reader,
							     const struct wick_sample **out);

/* The events count from 0; NULL past the last. A pipe may declare more of them while it is read. */
WICK_API const struct wick_event *wick_reader_event(const struct wick_reader *reader, size_t index);
/* The frame with this id; NULL past the last that has appeared so far. */
WICK_API const struct wick_frame *wick_reader_frame(const struct wick_reader *reader, size_t id);
/* NULL until wick_reader_next has found the end or an error. It lives as long as the reader. */
WICK_API const struct wick_health *wick_reader_health(const struct wick_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
