#include "cli/top_views.h"

#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/escape.h"
#include "cli/notices.h"

#define NS_PER_MS (NS_PER_SECOND / 1000)
/* While there is nothing to show, a browser looks this often. */
#define FIRST_LOOK_NS (NS_PER_SECOND / 4)
#define CLEAR_SCREEN "\033[H\033[2J"

enum {
	ROWS_IN_A_FILE = 20,
	LINES_FOR_NOTICES = 4,
};

static int milliseconds_until(uint64_t due)
{
	uint64_t now = clock_now();
	return (int)((due - MIN(due, now) + NS_PER_MS - 1) / NS_PER_MS);
}

static uint64_t next_refresh(const struct top_view *view)
{
	return clock_now() + (uint64_t)(view->delay * NS_PER_SECOND);
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) > 0;
}

static void add_numbers(struct text *out, const char *name, const struct number_list *list)
{
	text_add_string(out, list->len ? name : "");
	number_list_format(list, false, out);
}

static void add_status(const struct top *top, struct text *out)
{
	const struct target_options *target = &top->feed.options->target;
	text_format(out, "%" PRIu64 " samples/s, kernel: %.1f%%", top->rate, top->kernel_percent);
	add_numbers(out, ", pid: ", &target->pids);
	add_numbers(out, ", tid: ", &target->tids);
	add_numbers(out, ", CPU: ", &target->cpus);
	text_add_string(out, target_kind_of(target) == TARGET_CPUS && !target->cpus.len ? ", all CPUs" : "");
	vec_each(cgroup, &target->cgroups) {
		text_add_string(out, *cgroup ? ", cgroup: " : "");
		text_add_printable(out, *cgroup ? *cgroup : "");
	}
}

static void tell_health(const struct top_stage *stage)
{
	vec_each(symptom, &stage->top->health.symptoms)
		if (symptom->gravity != GRAVITY_REMARK)
			notify(&stage->top->session->options->notifier, "%s%s%s", symptom->what,
			       symptom->remedy ? "; " : "", symptom->remedy ? symptom->remedy : "");
}

/* Leaves room for notices, and lets no line wrap. */
static void cut_to_screen(struct text *table, struct text *out)
{
	char *rest = (char *)text_string(table);
	text_add_string(out, CLEAR_SCREEN);
	size_t room = terminal_height() - MIN(terminal_height() / 2, LINES_FOR_NOTICES);
	for (const char *line; room-- && !table->failed && (line = next_line(&rest));)
		text_format(out, "%.*s\n", (int)utf8_prefix(line, terminal_width() - 1), line);
	out->failed |= table->failed;
}

/* The last table stays on the terminal and may be long, but the others take each other's place. */
static struct wick_error *print_table(struct top_view *view, struct top *top, bool fills_screen)
{
	TRY_ALLOC(report_sums_add_up(&top->sums, NULL));
	struct sink table = { .fd = -1, .only_gathers = true }, sink = terminal_sink();
	text_add_string(&table.text, "# ");
	add_status(top, &table.text);
	text_add_string(&table.text, "\n#\n");
	uint64_t wanted = view->table.most_rows;
	view->table.most_rows = wanted ?: fills_screen ? terminal_height() : ROWS_IN_A_FILE;
	report_sums_print(&top->sums, &table);
	view->table.most_rows = wanted;
	if (fills_screen) {
		cut_to_screen(&table.text, &sink.text);
		text_release(&table.text);
	} else {
		sink.text = table.text;
	}
	return sink_finish(&sink);
}

static struct wick_error *print_tables(struct top_view *view, const struct top_stage *stage)
{
	struct pollfd watched[] = { { stage->signals, POLLIN }, { stage->top->ended, POLLIN } };
	bool fills_screen = terminal_takes_escapes(STDOUT_FILENO);
	for (uint64_t due = next_refresh(view);
	     poll(watched, ARRAY_LEN(watched), milliseconds_until(due)) <= 0;) {
		if (clock_now() < due)
			continue;
		top_hold(stage->top);
		struct wick_error *error =
			top_refresh(stage->top, !view->zeroes) ?: print_table(view, stage->top, fills_screen);
		top_let_go(stage->top);
		TRY(error);
		if (fills_screen)
			tell_health(stage);
		due = next_refresh(view);
	}
	return NULL;
}

struct watcher {
	struct top_view *view;
	const struct top_stage *stage;
	struct browser_live live;
	struct browser *browser;
	uint64_t due;
	bool has_shown_samples, has_left;
};

static void watcher_release(struct watcher *watcher)
{
	top_hold(watcher->stage->top);
	browser_free(watcher->browser);
	top_let_go(watcher->stage->top);
	text_release(&watcher->live.status);
}

static struct wick_error *refresh(struct watcher *watcher)
{
	struct top *top = watcher->stage->top;
	if (!watcher->live.is_frozen) {
		TRY(top_refresh(top, !watcher->live.zeroes));
		watcher->live.status.len = 0;
		add_status(top, &watcher->live.status);
		if (watcher->browser)
			browser_reload(watcher->browser);
	}
	watcher->has_shown_samples |= tally_path_count(&top->sums.tally);
	watcher->due = next_refresh(watcher->view);
	if (!watcher->has_shown_samples)
		watcher->due = MIN(watcher->due, clock_now() + FIRST_LOOK_NS);
	return NULL;
}

/* The top is held. A key is about what is on the screen, so it goes before a refresh. */
static struct wick_error *take_turn(struct watcher *watcher, enum key key)
{
	const struct top_stage *stage = watcher->stage;
	struct top *top = stage->top;
	if ((watcher->has_left = key && !browser_press(watcher->browser, key)))
		return NULL;
	top_freeze(top, watcher->live.is_frozen);
	if (clock_now() >= watcher->due)
		TRY(refresh(watcher));
	if (!watcher->browser)
		TRY(browser_open(&(struct browser_source){ &top->sums, &watcher->view->table,
							   &watcher->view->annotation, notices_copy,
							   &top->health, .live = &watcher->live },
				 &watcher->browser));
	return browse_draw(stage->display, watcher->browser);
}

static struct wick_error *browse(struct top_view *view, const struct top_stage *stage)
{
	AUTO(watcher_release) struct watcher watcher = { view, stage, { .zeroes = view->zeroes } };
	struct display_wakeup wakeup = { 0 };
	while (!wakeup.is_readable && !wakeup.has_hung_up) {
		top_hold(stage->top);
		struct wick_error *error = take_turn(&watcher, wakeup.key);
		top_let_go(stage->top);
		if (error || watcher.has_left)
			return error;
		wakeup = display_wait(stage->display, stage->signals, stage->top->ended,
				      milliseconds_until(watcher.due));
	}
	return NULL;
}

struct wick_error *top_view_run(struct top_view *view, const struct top_stage *stage)
{
	notices_set_mode(stage->display ? NOTICES_HELD : NOTICES_PRINTED);
	struct wick_error *error = stage->display ? browse(view, stage) : print_tables(view, stage);
	if (stage->display)
		display_give_back(stage->display);
	notices_set_mode(NOTICES_PRINTED);
	bool has_ended = is_readable(stage->top->ended);
	TRY(error_first(error, top_stop(stage->top)));
	if (has_ended) {
		if (stage->display && !view->table.chains.is_given)
			stage->top->sums.plan.chains.style = CHAIN_NONE;
		TRY(top_refresh(stage->top, !view->zeroes));
		TRY(print_table(view, stage->top, false));
		notify(&stage->top->session->options->notifier, "all that was being watched has ended");
	}
	tell_health(stage);
	return NULL;
}
