/* The course of a recording's examination, and its last part: the findings. */
#include "doctor/recording.h"

#include <inttypes.h>

#include "doctor/chart.h"
#include "perfdata/stat_records.h"

enum {
	LONGEST_LIST = 15
};

void chart_abridge(const struct chart *chart, size_t count, const char *what)
{
	if (count > chart->longest_list)
		account_row(chart->account, VERDICT_NONE, NULL, "... and %zu more %s, which -v lists",
			    count - chart->longest_list, what);
}

/* What no view tells, since it takes counting, or is plain from the view's own output. */
static void examine_workup(const struct workup *workup, struct session *session)
{
	struct diagnosis *diagnosis = &session->diagnosis;
	if (workup->damage)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_GRAVE, 100 }, "%s",
			      error_message(workup->damage));
	if (header_only_counts(session->header))
		diagnosis_add(diagnosis,
			      (struct symptom){ GRAVITY_REMARK, 0, "perfwick stat report prints them" },
			      "it holds counts and no samples");
	else if (!workup->samples)
		diagnosis_add(
			diagnosis,
			(struct symptom){
				GRAVITY_FAULT, 100,
				"record for longer or at a higher rate (-F, -c), and while the program is at work" },
			"it has no samples");
	const char *remark = health_remark_on_runtime(&session->totals.health, session->catalog,
						      session->symbolizer, &session->frame_counts);
	if (remark)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_REMARK }, "%s", remark);
	if (workup->disordered)
		diagnosis_add(
			diagnosis,
			(struct symptom){ GRAVITY_REMARK, percent_of(workup->disordered, workup->samples) },
			"%" PRIu64
			" of the samples came too late to be put in the order of time; script prints them where they came",
			workup->disordered);
}

static bool is_bad(const struct symptom *symptom)
{
	return symptom->gravity != GRAVITY_REMARK && !symptom->is_harmless;
}

static void chart_findings(const struct chart *chart)
{
	struct diagnosis *diagnosis = &chart->session->diagnosis;
	diagnosis_rank(diagnosis);
	size_t faults = 0, count = diagnosis->symptoms.len;
	vec_each(symptom, &diagnosis->symptoms)
		faults += is_bad(symptom);
	if (count)
		account_heading(chart->account, "Findings, the gravest first");
	for (size_t i = 0; i < MIN(count, chart->longest_list); i++) {
		const struct symptom *symptom = &diagnosis->symptoms.items[i];
		account_row(chart->account, is_bad(symptom) ? VERDICT_BAD : VERDICT_NOTE, NULL, "%s",
			    symptom->what);
		if (symptom->remedy)
			account_advice(chart->account, symptom->remedy);
	}
	chart_abridge(chart, count, "findings");
	if (faults)
		account_paragraph(chart->account, "%zu problem%s found. Read its profile with %s in mind.",
				  faults, faults == 1 ? " was" : "s were", faults == 1 ? "that" : "those");
	else
		account_paragraph(chart->account, "The recording is healthy.");
}

struct wick_error *doctor_examine_recording(struct session *session, bool is_unabridged,
					    struct account *account)
{
	AUTO(workup_release) struct workup workup = { 0 };
	TRY(workup_take(&workup, session));
	examine_workup(&workup, session);
	session_examine(session);
	struct chart chart = { session, &workup, account, is_unabridged ? SIZE_MAX : LONGEST_LIST };
	chart_origin(&chart);
	chart_samples(&chart);
	chart_stacks(&chart);
	chart_binaries(&chart);
	chart_findings(&chart);
	TRY_ALLOC(!session->diagnosis.failed);
	return NULL;
}
