/* The end of a session: every topic is examined, and the user is told. */
#include "session/session.h"

#include <inttypes.h>

#include "perfdata/stat_records.h"
#include "session/health_filters.h"

enum {
	LISTED_LOSERS = 4
};

static void list_losers(const struct session *session, struct text *out)
{
	size_t count = 0;
	vec_each(recording, &session->recordings) {
		const struct health *health = &scanner_totals(recording->scanner)->health;
		uint64_t lost = health_lost_while_recording(health);
		if (lost && count++ < LISTED_LOSERS)
			text_format(out, "%s %s (%.1f%% of it)", out->len ? "," : "",
				    reader_name_of(recording->path),
				    percent_of(lost, health->samples + health_lost(health)));
	}
	if (count > LISTED_LOSERS)
		text_format(out, " and %zu more", count - LISTED_LOSERS);
}

uint64_t session_process_count(const struct session *session)
{
	uint64_t count = 0;
	vec_each(recording, &session->recordings)
		count += recording->scanner ? scanner_machine(recording->scanner)->processes.count : 0;
	return count;
}

/* A probe or a count of page faults in user space misses nothing by that. */
static bool lacks_kernel_time(const struct header *header)
{
	bool lacks = false;
	vec_each(event, &header->events) {
		const struct event_attr *attr = &(*event)->attr;
		if (!attr_measures_work(attr))
			continue;
		if (!(attr->flags & ATTR_EXCLUDE_KERNEL))
			return false;
		lacks = true;
	}
	return lacks;
}

void session_examine(struct session *session)
{
	struct diagnosis *diagnosis = &session->diagnosis;
	const struct aggregate *aggregate = session->options->aggregate;
	if (session->is_examined)
		return;
	session->is_examined = true;
	vec_each(recording, &session->recordings)
		if (recording->scanner)
			scanner_tell_trace(recording->scanner, &session->options->itrace,
					   &session->options->notifier, diagnosis);
	AUTO(text_release) struct text losers = { 0 };
	if (session->recordings.len > 1 && !aggregate)
		list_losers(session, &losers);
	health_examine_samples(&session->totals.health, text_string(&losers), diagnosis);
	health_examine_ends(&session->totals.health,
			    session->options->has_account ? GRAVITY_REMARK : GRAVITY_FAULT, diagnosis);
	if (!aggregate && session->totals.health.samples && lacks_kernel_time(session->header))
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_REMARK, 0,
				"an event without :u includes it, which needs root or CAP_PERFMON" },
			"only user space was sampled, so the time that the program ran in the kernel is missing, however much that is");
	health_examine_stacks(&session->totals.health, diagnosis);
	if (session->prefetches)
		health_examine_names(session->catalog, session->symbolizer, &session->frame_counts,
				     aggregate ? aggregate->naming_remedy : NULL, diagnosis);
}

static void tell_health(struct session *session)
{
	session_examine(session);
	health_tell_near_misses(session);
	bool is_one_file = session->recordings.len == 1 && strcmp(session->name, "-") != 0;
	if (session->options->aggregate)
		diagnosis_tell_with_pointer(&session->diagnosis, "see Health in the page that flame draws",
					    &session->options->notifier);
	else
		diagnosis_tell(&session->diagnosis, is_one_file ? session->name : NULL,
			       &session->options->notifier);
}

struct wick_error *session_conclude(struct session *session, struct wick_error *damage,
				    struct wick_error *own)
{
	if (!own && symbolizer_failed(session->symbolizer))
		own = error_no_memory();
	if (!own && header_only_counts(session->header))
		notify(&session->options->notifier,
		       "%s holds counts and no samples; 'stat report' prints them", session->name);
	else if (!own)
		tell_health(session);
	return error_first(own, damage);
}
