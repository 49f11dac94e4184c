#include "base/pool.h"

#include <pthread.h>
#include <sched.h>

enum {
	MAX_WORKERS = 8
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t submitted, done;
	struct job *queue, **queue_end;
	pthread_t workers[MAX_WORKERS];
	unsigned started, idle, limit;
	bool stopping;
};

struct pool *pool_new(void)
{
	cpu_set_t allowed;
	int cpus = sched_getaffinity(0, sizeof(allowed), &allowed) ? MAX_WORKERS : CPU_COUNT(&allowed);
	struct pool *pool = malloc(sizeof(*pool));
	if (pool)
		*pool = (struct pool){
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.submitted = PTHREAD_COND_INITIALIZER,
			.done = PTHREAD_COND_INITIALIZER,
			.queue_end = &pool->queue,
			.limit = (unsigned)MIN(cpus, MAX_WORKERS),
		};
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->submitted);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->started; i++)
		pthread_join(pool->workers[i], NULL);
	free(pool);
}

/* Called and returns with the lock held. */
static void run_job(struct pool *pool, struct job *job)
{
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	job->run(job->context);
	pthread_mutex_lock(&pool->lock);
	job->state = JOB_DONE;
	pthread_cond_signal(&pool->done);
}

static void dequeue(struct pool *pool, struct job *job)
{
	struct job **link = &pool->queue;
	while (*link != job)
		link = &(*link)->next;
	if (!(*link = MOVE(job->next)))
		pool->queue_end = link;
}

static void *work(void *context)
{
	struct pool *pool = context;
	pthread_mutex_lock(&pool->lock);
	while (!pool->stopping) {
		struct job *job = pool->queue;
		if (!job) {
			pool->idle++;
			pthread_cond_wait(&pool->submitted, &pool->lock);
			pool->idle--;
			continue;
		}
		dequeue(pool, job);
		run_job(pool, job);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

unsigned pool_width(const struct pool *pool)
{
	return pool->limit;
}

bool pool_is_busy(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	bool is_busy = pool->queue || pool->idle < pool->started;
	pthread_mutex_unlock(&pool->lock);
	return is_busy;
}

void pool_submit(struct pool *pool, struct job *job)
{
	pthread_mutex_lock(&pool->lock);
	if (job->state == JOB_NEW) {
		job->state = JOB_QUEUED;
		*pool->queue_end = job;
		pool->queue_end = &job->next;
		/* A worker that cannot start costs only time: pool_finish does the job. */
		if (pool->idle)
			pthread_cond_signal(&pool->submitted);
		else if (pool->started < pool->limit &&
			 !pthread_create(&pool->workers[pool->started], NULL, work, pool))
			pool->started++;
	}
	pthread_mutex_unlock(&pool->lock);
}

bool pool_has_run(struct pool *pool, struct job *job)
{
	if (!job->collected) {
		pthread_mutex_lock(&pool->lock);
		job->collected = job->state == JOB_DONE;
		pthread_mutex_unlock(&pool->lock);
	}
	return job->collected;
}

void pool_finish(struct pool *pool, struct job *job)
{
	if (job->collected)
		return;
	pthread_mutex_lock(&pool->lock);
	if (job->state == JOB_QUEUED)
		dequeue(pool, job);
	if (job->state == JOB_NEW || job->state == JOB_QUEUED)
		run_job(pool, job);
	while (job->state != JOB_DONE)
		pthread_cond_wait(&pool->done, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
	job->collected = true;
}
