#include "session/session.h"

struct wick_error *screen_start(struct session *session)
{
	session->screen = session->options->screen;
	return session->screen ? session->screen->start(session->screen, session) : NULL;
}

void screen_stop(struct session *session)
{
	struct screen *screen = MOVE(session->screen);
	if (screen)
		screen->stop(screen);
}

bool screen_passes(struct session *session, enum screen_stage stage, const struct batch *batch,
		   const struct sample *sample)
{
	bool keeps = true;
	if (!session->screen_failure && !sample->is_deferred_chain)
		session->screen_failure =
			session->screen->judge(session->screen, stage, batch, sample, &keeps);
	return keeps && !session->screen_failure;
}

/* What the other filters leave out still counts in totals and in its callers, so it is judged too. */
static bool passes_both(struct session *session, const struct batch *batch, const struct sample *sample)
{
	return screen_passes(session, SCREEN_EARLY, batch, sample) &&
	       (!filter_in_scope(&session->filter, sample) ||
		screen_passes(session, SCREEN_LATE, batch, sample));
}

void screen_sift(struct session *session, struct batch *batch)
{
	struct sample *samples = batch->samples.items;
	struct batch_record *records = batch->records.items;
	uint32_t kept = 0;
	for (size_t i = 0, record = 0; i <= batch->samples.len; i++) {
		for (; record < batch->records.len && records[record].samples_before == i; record++)
			records[record].samples_before = kept;
		if (i < batch->samples.len && passes_both(session, batch, &samples[i]))
			samples[kept++] = samples[i];
	}
	batch->samples.len = kept;
}
