/* The threads that an export shows apart. Those of two recordings or machines differ, whatever their ids. */
#pragma once

#include "session/session.h"

struct thread_key {
	uint32_t recording;
	int32_t machine_pid, pid, tid;
	int32_t cpu;   /* for thread 0, which each CPU has; else -1 */
	uint32_t task; /* for threads without a number, which only their names tell apart; else 0 */
};

struct shown_thread {
	struct thread_key key;
	const char *name;	  /* the last one that it was seen with */
	const char *process_name; /* from threads_finish on */
	uint32_t process;	  /* a dense id */
};

/* Zero it and set the session. Ids start at 1. */
struct threads {
	const struct session *session;
	VEC(struct shown_thread) all; /* by id - 1 */
	struct interner keys, processes;
	/* What was asked for last. */
	uint32_t task, recording, id;
};

void threads_release(struct threads *threads);
uint32_t threads_look_up(struct threads *threads, uint32_t task, int32_t cpu);
/* For a thread of the session's current recording. 0 if it has not been met. */
uint32_t threads_find(const struct threads *threads, struct thread_key key);
/* Names the processes, once the session is finished. Returns false when memory runs out. */
MUST_CHECK bool threads_finish(struct threads *threads);
/* Adds " (guest 7, b.data)" or whatever of that is needed to tell where a thread was. */
void threads_add_whereabouts(const struct threads *threads, const struct shown_thread *thread,
			     struct text *out);

/* The thread of a sample in the session's latest batch. 0 when memory runs out. */
static ALWAYS_INLINE uint32_t threads_of(struct threads *threads, const struct sample *sample)
{
	bool is_same = threads->id && threads->task == sample->task &&
		       threads->recording == threads->session->current;
	return LIKELY(is_same) ? threads->id : threads_look_up(threads, sample->task, sample->cpu);
}

static inline const struct shown_thread *threads_at(const struct threads *threads, uint32_t id)
{
	return &threads->all.items[id - 1];
}
