/* Narrowing the browser to a thread, a binary or some names. */
#include <stdio.h>

#include "browser/page.h"

static void note(struct browser *browser, enum narrowing narrowing, bool applies)
{
	browser->narrowed_at[narrowing] = applies ? ++browser->narrowings : 0;
	browser_reload(browser);
}

void zoom_to_thread(struct browser *browser, enum zoom_scope scope, const struct origin *who)
{
	browser->zoom.scope = who ? scope : ZOOM_EVERYONE;
	browser->zoom.who = who ? *who : (struct origin){ 0 };
	if (who && scope != ZOOM_COMMAND)
		browser->zoom.who.comm = tally_thread_name(browser->tally, who->machine_pid,
							   scope == ZOOM_THREAD ? who->tid : who->pid);
	note(browser, NARROWED_TO_THREAD, who);
}

void zoom_to_binary(struct browser *browser, const char *dso)
{
	browser->zoom.dso = dso;
	note(browser, NARROWED_TO_BINARY, dso);
}

void zoom_to_names(struct browser *browser, const char *part)
{
	snprintf(browser->search, sizeof(browser->search), "%s", part);
	browser->source.options->symbol_filter = *part ? browser->search : NULL;
	note(browser, NARROWED_TO_NAMES, *part);
}

bool zoom_out(struct browser *browser)
{
	const uint64_t *times = browser->narrowed_at;
	uint64_t latest =
		MAX(times[NARROWED_TO_THREAD], MAX(times[NARROWED_TO_BINARY], times[NARROWED_TO_NAMES]));
	if (!latest)
		return false;
	if (latest == times[NARROWED_TO_THREAD])
		zoom_to_thread(browser, ZOOM_EVERYONE, NULL);
	else if (latest == times[NARROWED_TO_BINARY])
		zoom_to_binary(browser, NULL);
	else
		zoom_to_names(browser, "");
	return true;
}

static void add_thread(const struct row_zoom *zoom, struct text *out)
{
	if (zoom->scope == ZOOM_COMMAND)
		text_format(out, "Command: %s", zoom->who.comm);
	else if (zoom->scope == ZOOM_PROCESS)
		text_format(out, "Process: %s (%d)", zoom->who.comm, zoom->who.pid);
	else if (zoom->scope == ZOOM_THREAD)
		text_format(out, "Thread: %s (%d)", zoom->who.comm, zoom->who.tid);
}

void zoom_add_description(const struct browser *browser, struct text *out)
{
	const struct report_options *options = browser->source.options;
	size_t start = out->len;
	add_thread(&browser->zoom, out);
	if (browser->zoom.dso)
		text_format(out, "%sDSO: %s", out->len > start ? ", " : "", browser->zoom.dso);
	if (options->symbol_filter)
		text_format(out, "%sSymbols with: %s", out->len > start ? ", " : "", options->symbol_filter);
	if (out->len > start)
		text_add_string(out, browser->zoom.is_relative ? " (shares of these)" : " (shares of all)");
	if (options->percent_limit > 0)
		text_format(out, "%sRows from %.2f%%", out->len > start ? ", " : "", options->percent_limit);
}

struct busy_thread {
	uint64_t lightness; /* the key by which they are sorted */
	const struct origin *origin;
};

void zoom_offer_threads(struct browser *browser)
{
	const struct tally *tally = browser->tally;
	AUTO(idmap_release) struct idmap known = { 0 };
	AUTO(vec_drop) VEC(struct busy_thread) threads = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tally) && !browser->failed; id++) {
		const struct origin *origin = tally_origin(tally, tally_path(tally, id)->origin);
		uint64_t key = process_key(origin->machine_pid, origin->tid);
		if (origin->event != browser_event(browser))
			continue;
		if (!idmap_get(&known, key) &&
		    (!vec_push(&threads, (struct busy_thread){ UINT64_MAX, origin }) ||
		     !idmap_put(&known, key, (uint32_t)threads.len)))
			browser->failed = true;
		else if (threads.items)
			threads.items[idmap_get(&known, key) - 1].lightness -= tally_weight(tally, id).period;
	}
	browser->failed |= !vec_sort_by_key(&threads);
	struct menu *menu = menu_open(browser);
	menu_add(menu, (struct menu_item){ 0 }, "All threads");
	vec_each(thread, &threads) {
		const struct origin *who = thread->origin;
		menu_add(menu, (struct menu_item){ .thread = *who }, "%6.2f%%  %s (%d)",
			 percent_of(~thread->lightness, tally_total(tally, who->event).period),
			 tally_thread_name(tally, who->machine_pid, who->tid), who->tid);
	}
}
