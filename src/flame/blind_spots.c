#include "flame/blind_spots.h"

#include <inttypes.h>

#include "base/clock.h"
#include "flame/debug_gap.h"
#include "flame/runtime_gaps.h"
#include "model/chronology.h"

#define NOTABLE_LIFETIME (NS_PER_SECOND / 4)

enum {
	MANY_THREADS = 50,
	/* With so few a thread, what it does first is missed, and regular work may be met in the same place.
	 */
	FEW_SAMPLES = 32
};

/* That is no remedy where this rate loses many samples already. */
static const char *higher_rate(const struct session *session, const char *remedy)
{
	const struct health *health = &session->totals.health;
	return health_lost(health) > health->samples / 4 ? NULL : remedy;
}

/* The samples may show more than the account, which lacks children that nobody has waited for. */
static void add_waiting(struct lifetime life, uint64_t sampled, struct diagnosis *spots)
{
	uint64_t busy = MAX(life.user + life.system, sampled);
	if (life.elapsed >= NOTABLE_LIFETIME && busy < life.elapsed / 2)
		diagnosis_add(spots, blind_spot("--off-cpu shows where"),
			      "%.0f%% of its %.2f s were spent off the CPU",
			      100 - percent_of(busy, life.elapsed), clock_seconds(life.elapsed));
}

static void add_kernel(struct lifetime life, uint64_t sampled, struct diagnosis *spots)
{
	uint64_t user = MAX(life.user, sampled);
	if (life.system >= NOTABLE_CPU_TIME && life.system > user / 9)
		diagnosis_add(spots, blind_spot(NULL),
			      "%.2f s in the kernel, which is %.0f%% of its CPU time",
			      clock_seconds(life.system), percent_of(life.system, user + life.system));
}

/* Each thread starts a period of its own, and what it has run of the last is never sampled. */
static bool periods_explain(const struct session *session, uint64_t threads, uint64_t missing)
{
	return 2 * threads * header_clock_period(session->header) >= missing;
}

static bool ends_explain(const struct session *session, uint64_t missing)
{
	return periods_explain(session, session->totals.records.by_type[PERF_RECORD_EXIT], missing);
}

/* The part of the account that the event could have sampled. */
static uint64_t expected_time(struct lifetime life, bool lacks_kernel)
{
	return life.user + (lacks_kernel ? 0 : life.system);
}

static bool is_much_missing(uint64_t expected, uint64_t sampled)
{
	return expected >= NOTABLE_CPU_TIME && sampled < expected - expected / 5;
}

/* The kernel's account gives user space all the time of a process that no tick has met. */
static bool is_split_unsure(const struct session *session, struct lifetime life, uint64_t sampled)
{
	return is_much_missing(life.user, sampled) &&
	       session_process_count(session) * (uint64_t)LONGEST_TICK >= life.user - sampled;
}

static void add_short_processes(const struct session *session, struct lifetime life, uint64_t sampled,
				struct diagnosis *spots)
{
	uint64_t whole = life.user + life.system;
	bool are_missed = ends_explain(session, life.user - sampled);
	diagnosis_add(
		spots, blind_spot(are_missed ? higher_rate(session, "record as root, and raise -F") : NULL),
		"%.0f%% of %.2f s of CPU time, %s", 100 - percent_of(sampled, whole), clock_seconds(whole),
		are_missed ? "in the kernel or in short-lived processes"
			   : "mostly in the kernel, which starts and ends many processes");
}

static bool add_short_lives(const struct session *session, struct lifetime life, bool lacks_kernel,
			    uint64_t sampled, struct diagnosis *spots)
{
	uint64_t expected = expected_time(life, lacks_kernel);
	if (!is_much_missing(expected, sampled))
		return false;
	bool are_many = ends_explain(session, expected - sampled);
	if (!are_many && sampled >= expected / 2)
		return false;
	diagnosis_add(spots, blind_spot(are_many ? higher_rate(session, "raise -F") : NULL),
		      "%.0f%% of %.2f s %s, %s", 100 - percent_of(sampled, expected), clock_seconds(expected),
		      lacks_kernel ? "in user space" : "of CPU time",
		      are_many ? "as short-lived threads miss samples"
			       : "maybe in a set-uid or unreadable program, which only root sees");
	return true;
}

/* That also holds for threads that live on, and on each CPU that they come to. */
static void add_many_threads(const struct session *session, uint64_t threads, uint64_t samples,
			     struct diagnosis *spots)
{
	const struct health *health = &session->totals.health;
	if (health_has_many_ends(health))
		diagnosis_add(spots, blind_spot(higher_rate(session, "raise -F")),
			      "the first sampling period of each of %" PRIu64 " short-lived threads",
			      health->thread_ends);
	else if (threads >= MANY_THREADS && threads > samples / FEW_SAMPLES)
		diagnosis_add(spots, blind_spot(higher_rate(session, "record for longer, or raise -F")),
			      "a sample or more of each of %" PRIu64 " threads that ran little", threads);
}

/*
 * The account of a running process lacks its children, so it is the least that the samples should show.
 * Threads that have none at all are known only from the records of their start.
 */
static bool add_idle_threads(const struct session *session, struct lifetime life, bool lacks_kernel,
			     uint64_t sampled, struct diagnosis *spots)
{
	uint64_t expected = expected_time(life, lacks_kernel);
	uint64_t threads = session->totals.records.by_type[PERF_RECORD_FORK];
	if (threads < MANY_THREADS || !is_much_missing(expected, sampled) ||
	    health_has_many_ends(&session->totals.health) ||
	    !periods_explain(session, threads, expected - sampled))
		return false;
	diagnosis_add(spots, blind_spot(higher_rate(session, "record for longer, or raise -F")),
		      "%.0f%% of %.2f s %s, in %" PRIu64 " threads that ran little",
		      100 - percent_of(sampled, expected), clock_seconds(expected),
		      lacks_kernel ? "in user space" : "of CPU time", threads);
	return true;
}

static void add_survivors(const struct record_counts *records, struct diagnosis *spots)
{
	uint64_t born = 1 + records->by_type[PERF_RECORD_FORK], ended = records->by_type[PERF_RECORD_EXIT];
	if (born > ended)
		diagnosis_add(spots, blind_spot("wait for them, or use -p"),
			      "the rest of %" PRIu64 " thread%s that outlived the command", born - ended,
			      plural(born - ended));
}

/* The most CPU time that losses can explain, which have a notice of their own. A tick ends each pause. */
static uint64_t time_lost(const struct session *session)
{
	const struct health *health = &session->totals.health;
	return health_lost(health) * header_clock_period(session->header) +
	       health->throttles * (uint64_t)LONGEST_TICK;
}

void blind_spots_find(const struct flame_tree *tree, struct lifetime life, uint64_t threads,
		      struct diagnosis *spots)
{
	const struct session *session = tree->tally->session;
	const struct health *health = &session->totals.health;
	struct weight all = tree->boxes.items->all;
	bool is_cpu_time = attr_is_clock(&tree->event->attr) && !session->options->wall;
	bool lacks_kernel = tree->event->attr.flags & ATTR_EXCLUDE_KERNEL;
	uint64_t explained = all.period + time_lost(session);
	if (!session->options->wall)
		add_waiting(life, is_cpu_time ? all.period : 0, spots);
	bool has_user_time = is_cpu_time && !(tree->event->attr.flags & ATTR_EXCLUDE_USER);
	bool fits_account = life.is_whole && has_user_time;
	bool lacks_split = fits_account && lacks_kernel && is_split_unsure(session, life, explained);
	if (lacks_kernel && !lacks_split)
		add_kernel(life, is_cpu_time ? all.period : 0, spots);
	if (lacks_split)
		add_short_processes(session, life, explained, spots);
	else if (!has_user_time || !(fits_account ? add_short_lives : add_idle_threads)(
					   session, life, lacks_kernel, explained, spots))
		add_many_threads(session, is_cpu_time ? threads : 0, all.count, spots);
	if (life.is_whole && !health_lost(health))
		add_survivors(&session->totals.records, spots);
	runtime_gaps_find(tree, spots);
	debug_gap_find(tree, spots);
}
