/*
 * Worker threads that start jobs early. One thread submits a job when it foresees the need, and
 * finishes it when it needs the result; if no worker has begun by then, it does the work itself.
 */
#pragma once

#include "base/macros.h"

/* Zero it, set `run` and `context`, and keep it in place until it is finished or the pool is freed. */
struct job {
	void (*run)(void *context);
	void *context;
	struct job *next;
	enum {
		JOB_NEW,
		JOB_QUEUED,
		JOB_RUNNING,
		JOB_DONE
	} state;
	bool collected; /* the submitter knows that it is done, and needs no lock to tell */
};

struct pool;

/* Workers start as jobs arrive, up to one for each CPU that this process may use. */
struct pool *pool_new(void);
/* Waits for running jobs and drops those that have not begun. */
void pool_free(struct pool *pool);

/* How many jobs can run at once. */
unsigned pool_width(const struct pool *pool);

/* Whether any job is waiting or running. */
bool pool_is_busy(struct pool *pool);

/* Does nothing for a job that was submitted or finished before. */
void pool_submit(struct pool *pool, struct job *job);
/* Whether pool_finish would return at once. */
bool pool_has_run(struct pool *pool, struct job *job);
/* Returns once the job has run, whether or not it was submitted. */
void pool_finish(struct pool *pool, struct job *job);
