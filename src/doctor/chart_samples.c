/* The samples of a recording, the gaps among them, and their stacks. */
#include "doctor/chart.h"

#include <inttypes.h>

#include "base/clock.h"

static void add_event(const struct chart *chart, const struct event *event)
{
	const struct event_totals *totals = &chart->session->totals.by_event;
	struct event_total total =
		event->index < totals->len ? totals->items[event->index] : (struct event_total){ 0 };
	AUTO(text_release) struct text words = { 0 };
	text_format(&words, "%s: %" PRIu64 " sample%s", event->name, total.samples, plural(total.samples));
	if (event->attr.period)
		text_format(&words,
			    event->attr.flags & ATTR_FREQ ? ", %" PRIu64 " a second of running"
							  : ", one in %" PRIu64,
			    event->attr.period);
	if (total.lost)
		text_format(&words, ", %" PRIu64 " lost", total.lost);
	account_row(chart->account, VERDICT_NONE, "Event", "%s", text_string(&words));
}

static void add_events(const struct chart *chart)
{
	size_t count = 0;
	vec_each(event, &chart->session->header->events)
		if (!attr_is_dummy(&(*event)->attr) && count++ < chart->longest_list)
			add_event(chart, *event);
	chart_abridge(chart, count, "events");
}

/* Times count from the first sample. */
static void add_when_and_where(const struct workup *workup, const struct gaps *gaps, struct text *out)
{
	uint64_t start = workup->span.first ? MIN(workup->span.first, gaps->span.first) : gaps->span.first;
	if (gaps->span.first)
		text_format(out, ", %s %.3f s", gaps->span.last > gaps->span.first ? "from" : "at",
			    clock_seconds(gaps->span.first - start));
	if (gaps->span.last > gaps->span.first)
		text_format(out, " to %.3f s", clock_seconds(gaps->span.last - start));
	if (gaps->cpus.len)
		text_format(out, ", on CPU%s ", plural(gaps->cpus.len));
	number_list_format(&gaps->cpus, true, out);
}

static void add_gaps(const struct chart *chart)
{
	const struct health *health = &chart->session->totals.health;
	const struct workup *workup = chart->workup;
	uint64_t lost = health_lost(health), overflows = workup->losses.records;
	AUTO(text_release) struct text words = { 0 };
	if (lost)
		text_format(&words, "%" PRIu64 " (%.2f%%)", lost, percent_of(lost, lost + health->samples));
	if (lost && overflows) {
		text_format(&words, "; a buffer overflowed %" PRIu64 " time%s", overflows, plural(overflows));
		add_when_and_where(workup, &workup->losses, &words);
	}
	account_row(chart->account, VERDICT_NONE, "Lost", "%s", lost ? text_string(&words) : "none");
	words.len = 0;
	text_format(&words, "%" PRIu64 " time%s", health->throttles, plural(health->throttles));
	add_when_and_where(workup, &workup->pauses, &words);
	account_row(chart->account, VERDICT_NONE, "Throttled", "%s",
		    health->throttles ? text_string(&words) : "never");
}

void chart_samples(const struct chart *chart)
{
	const struct workup *workup = chart->workup;
	account_heading(chart->account, "Samples");
	add_events(chart);
	if (workup->span.first && chart->session->recordings.len == 1)
		account_row(chart->account, VERDICT_NONE, "Duration", "%.3f s, from %.6f",
			    clock_seconds(workup->span.last - workup->span.first),
			    clock_seconds(workup->span.first));
	add_gaps(chart);
}

static void add_ends(const struct chart *chart)
{
	static const struct {
		const char *label, *meaning;
	} ends[STACK_ENDS] = {
		[STACK_WHOLE] = { "Whole", "reach the first function of their thread" },
		[STACK_JOINED] = { "Joined", "reach it with the outer callers of earlier stacks" },
		[STACK_CUT] = { "Cut", "are deeper than the copy of the stack" },
		[STACK_STUCK] = { "Stuck", "end in code without usable unwind rules" },
		[STACK_FOREIGN] = { "Foreign", "are of an instruction set that cannot be unwound" },
		[STACK_UNREAD] = { "Not copied", "could not be read just then, as in exec or a fresh page" },
		[STACK_TOO_LONG] = { "Too long", "have more frames than a record holds" },
		[STACK_CAPPED] = { "Capped", "have as many frames as the kernel may follow" },
		[STACK_GAP] = { "Gap", "were copied only up to a page that the program had not touched" },
		[STACK_SWITCHED] = { "Switched", "end where a signal handler or Go changed stacks" },
		[STACK_ASLEEP] = { "Asleep",
				   "are of waits that had begun before, and are known only in part" },
		[STACK_UNSEEN] = { "No stack", "are of waits in which the thread was not seen" },
	};
	_Static_assert(STACK_UNSEEN + 1 == STACK_ENDS, "each end needs its words");
	const struct health *health = &chart->session->totals.health;
	uint64_t all = chart->workup->with_chain, judged = 0;
	for (size_t end = STACK_WHOLE; end < STACK_ENDS; end++) {
		judged += health->stacks[end];
		if (health->stacks[end])
			account_row(chart->account, VERDICT_NONE, ends[end].label, "%" PRIu64 " (%.1f%%) %s",
				    health->stacks[end], percent_of(health->stacks[end], all),
				    ends[end].meaning);
	}
	if (judged < all)
		account_row(chart->account, VERDICT_NONE, "As recorded",
			    "%" PRIu64 " (%.1f%%) do not say whether they are whole", all - judged,
			    percent_of(all - judged, all));
}

void chart_stacks(const struct chart *chart)
{
	const struct workup *workup = chart->workup;
	if (!workup->samples)
		return;
	account_heading(chart->account, "Stacks");
	if (!workup->with_chain) {
		account_row(chart->account, VERDICT_NONE, "Recorded",
			    "none; record --call-graph live takes them");
		return;
	}
	account_row(chart->account, VERDICT_NONE, "Recorded",
		    "%" PRIu64 ", of %.1f frames on average and %" PRIu32 " at most", workup->with_chain,
		    (double)workup->frames / (double)workup->with_chain, workup->deepest);
	add_ends(chart);
}
