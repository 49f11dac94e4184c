#include <perfwick/sampler.h>
#include <semaphore.h>
#include <sys/eventfd.h>

#include "event/syntax.h"
#include "libperfwick/arguments.h"
#include "libperfwick/mailbox.h"
#include "libperfwick/public_health.h"
#include "record/recorder.h"
#include "unwind/arch.h"

#define MAX_BUFFER_SIZE MIB(1024)

struct wick_sampler {
	struct kernel kernel;	  /* the running one, as the recorder is to see it */
	pid_t owner, sole_thread; /* the second is 0 if all are sampled */
	struct mailbox mailbox;
	struct record_options wishes; /* without the target and the events, which the recording uses up */
	const char *events;
	struct arena strings;
	int stop;
	sem_t settled; /* the recording has started, or never will */
	pthread_t thread;
	bool is_running, is_complete;
	struct wick_health health;

	/* The thread's own, until it is joined. */
	bool has_started;
	struct record_totals totals;
	struct wick_error *failure;
};

DEFINE_DROP(wick_sampler)

/*
 * The recorder's thread passes for one that has ended. It then has no events, and neither do the threads
 * that it starts, which would inherit them.
 */
static int open_on_others(const struct kernel *kernel, const struct event_attr *attr, int tid, int cpu,
			  int group, unsigned long flags)
{
	return tid == gettid() ? -ESRCH : running_kernel.open(kernel, attr, tid, cpu, group, flags);
}

static void note_start(void *context)
{
	struct wick_sampler *sampler = context;
	sampler->has_started = true;
	sem_post(&sampler->settled);
}

static struct wick_error *record(struct wick_sampler *sampler)
{
	AUTO(record_options_release) struct record_options options = sampler->wishes;
	TRY_ALLOC(sampler->sole_thread ? vec_push(&options.target.tids, sampler->sole_thread)
				       : vec_push(&options.target.pids, sampler->owner));
	if (sampler->events)
		TRY(event_specs_parse(&options.events,
				      &(struct event_scope){ options.kernel, OWN_PROGRAM, options.notifier },
				      sampler->events));
	TRY(event_specs_refuse_traces(&options.events));
	struct record_control control = { .stop = sampler->stop, .on_start = note_start, .context = sampler };
	struct workload none = WORKLOAD_INIT;
	return record_run(&options, &control, &none, &sampler->totals);
}

static void *run(void *context)
{
	struct wick_sampler *sampler = context;
	pthread_setname_np(pthread_self(), "perfwick");
	sampler->failure = record(sampler);
	if (!sampler->has_started)
		sem_post(&sampler->settled);
	return NULL;
}

/* Returns the recording's error. */
static struct wick_error *join(struct wick_sampler *sampler)
{
	if (sampler->is_running) {
		eventfd_write(sampler->stop, 1);
		pthread_join(sampler->thread, NULL);
	}
	sampler->is_running = false;
	return MOVE(sampler->failure);
}

void wick_sampler_free(struct wick_sampler *sampler)
{
	/* A forked child must not stop its parent's recording. */
	if (!sampler || sampler->owner != getpid())
		return;
	error_free(join(sampler));
	fd_close(&sampler->stop);
	sem_destroy(&sampler->settled);
	mailbox_clear(&sampler->mailbox);
	arena_release(&sampler->strings);
	free(sampler);
}

static struct wick_error *choose_rates(struct record_options *wishes, const struct wick_sampler_opts *opts)
{
	if (opts->frequency && opts->period)
		return misuse("`frequency` and `period` both set the rate of sampling");
	if (opts->buffer_size > MAX_BUFFER_SIZE)
		return misuse("`buffer_size` is more than 1 GiB");
	TRY(zstd_level_check(opts->zstd_level));
	wishes->frequency = opts->frequency;
	wishes->period = opts->period;
	wishes->zstd_level = (int)opts->zstd_level;
	wishes->ring_sizes.records = opts->buffer_size ? ring_size_for(opts->buffer_size) : 0;
	const char *usual = arch_of(host_machine()) ? "live" : "fp";
	return call_graph_parse(&wishes->call_graph, opts->call_graph ? opts->call_graph : usual);
}

static struct wick_error *configure(struct wick_sampler *sampler, const char *path,
				    const struct wick_sampler_opts *opts)
{
	struct record_options *wishes = &sampler->wishes;
	sampler->kernel.open = open_on_others;
	wishes->kernel = &sampler->kernel;
	wishes->notifier = mailbox_notifier(&sampler->mailbox);
	TRY(choose_rates(wishes, opts));
	TRY(path_keep(&sampler->strings, path, &wishes->output));
	if (opts->buildid_dir)
		TRY(path_keep(&sampler->strings, opts->buildid_dir, &wishes->store));
	if (opts->events)
		TRY_ALLOC(sampler->events =
				  arena_copy(&sampler->strings, opts->events, strlen(opts->events)));
	if (opts->flags & WICK_SAMPLER_THIS_THREAD)
		sampler->sole_thread = gettid();
	return NULL;
}

static struct wick_error *start(struct wick_sampler *sampler)
{
	if ((sampler->stop = eventfd(0, EFD_CLOEXEC)) < 0)
		return error_from_errno(errno, "cannot start sampling");
	int code = pthread_create(&sampler->thread, NULL, run, sampler);
	if (code)
		return error_from_errno(code, "cannot start a thread");
	sampler->is_running = true;
	while (sem_wait(&sampler->settled))
		continue;
	struct wick_error *error = sampler->has_started ? NULL : join(sampler);
	mailbox_deliver(&sampler->mailbox);
	return error;
}

struct wick_error *wick_sampler_start(const char *path, const struct wick_sampler_opts *opts,
				      struct wick_sampler **out)
{
	CLEAR_OUT(out);
	REQUIRE(path);
	TAKE_SIZED(wick_sampler_opts, buildid_dir, own, opts);
	TRY(flags_check(own.flags, WICK_SAMPLER_THIS_THREAD, "wick_sampler_opts"));
	AUTO(wick_sampler_drop) struct wick_sampler *sampler = malloc(sizeof(*sampler));
	TRY_ALLOC(sampler);
	*sampler =
		(struct wick_sampler){ running_kernel, getpid(),
				       .mailbox = MAILBOX_INIT(own.notice, own.notice_context), .stop = -1 };
	sem_init(&sampler->settled, 0, 0);
	TRY(configure(sampler, path, &own));
	TRY(start(sampler));
	*out = MOVE(sampler);
	return NULL;
}

struct wick_error *wick_sampler_stop(struct wick_sampler *sampler)
{
	REQUIRE(sampler);
	if (sampler->owner != getpid())
		return misuse("the sampler belongs to the parent process");
	if (!sampler->is_running)
		return NULL;
	struct wick_error *error = join(sampler);
	sampler->is_complete = !error;
	sampler->health = public_health(&sampler->totals.health);
	health_tell(&sampler->totals.health, &sampler->wishes.notifier);
	mailbox_deliver(&sampler->mailbox);
	return error;
}

const struct wick_health *wick_sampler_health(const struct wick_sampler *sampler)
{
	return sampler && sampler->is_complete ? &sampler->health : NULL;
}
