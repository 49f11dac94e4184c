/* The end of a session: every topic is examined, and the user is told. */
#include "session/session.h"

#include "perfdata/stat_records.h"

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
	health_examine_samples(&session->totals.health, diagnosis);
	health_examine_stacks(&session->totals.health, diagnosis);
	if (session->prefetches)
		health_examine_names(session->catalog, session->symbolizer, &session->frame_counts,
				     aggregate ? aggregate->naming_remedy : NULL, diagnosis);
}

static void tell_health(struct session *session)
{
	session_examine(session);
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
