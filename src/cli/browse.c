#include "cli/browse.h"

#include "cli/notices.h"

const struct option_spec browse_options[] = {
	{ 0, "stdio", OPTION_FLAG, offsetof(struct browse_choice, stdio), "print text, even on a terminal" },
	{ 0, "tui", OPTION_FLAG, offsetof(struct browse_choice, tui),
	  "open the browser (the default on a terminal)" },
	{ 0 },
};

struct wick_error *browse_choose(struct browse_choice choice, const char *text_option,
				 struct invocation *invocation, struct display **out)
{
	*out = NULL;
	text_option = choice.stdio ? "--stdio" : text_option;
	if (choice.tui && text_option)
		return invocation_misuse(
			invocation, error_new("--tui does not go with %s, which prints text", text_option));
	if (text_option || (!choice.tui && !isatty(STDOUT_FILENO)))
		return NULL;
	struct wick_error *obstacle = display_open(out);
	struct notifier notifier = terminal_notifier(false);
	if (obstacle)
		notify(&notifier, "printing text in place of the browser: %s", error_message(obstacle));
	error_free(obstacle);
	return NULL;
}

const char *browse_chain_option(const struct report_options *view)
{
	enum chain_style style = view->chains.style;
	return style == CHAIN_FLAT     ? "--call-graph flat"
	       : style == CHAIN_FOLDED ? "--call-graph folded"
				       : NULL;
}

struct wick_error *browse_draw(struct display *display, struct browser *browser)
{
	struct canvas *canvas;
	TRY(display_begin(display, &canvas));
	TRY(browser_draw(browser, canvas));
	display_show(display);
	return NULL;
}

static struct wick_error *converse(struct display *display, const struct browser_source *source,
				   bool annotates)
{
	AUTO(browser_drop) struct browser *browser = NULL;
	TRY(browser_open(source, &browser));
	if (annotates)
		TRY(browser_annotate(browser, source->annotation->symbol));
	for (;;) {
		TRY(browse_draw(display, browser));
		struct display_wakeup wakeup = display_wait(display, -1, -1, -1);
		if (wakeup.has_hung_up || (wakeup.key && !browser_press(browser, wakeup.key)))
			return NULL;
	}
}

/* The health is told before the browser opens, and so is still on the terminal afterwards. */
struct wick_error *browse_session(struct display *display, struct session *session,
				  struct browse_request request)
{
	AUTO(report_sums_release) struct report_sums sums = { { request.view, session }, .is_browsed = true };
	notices_set_mode(NOTICES_KEPT);
	TRY(report_sums_collect(&sums));
	notices_set_mode(NOTICES_PRINTED);
	TRY(session_conclude(session, NULL, NULL));
	struct wick_error *damage = MOVE(sums.tally.damage);
	if (!tally_path_count(&sums.tally) && !request.annotates) {
		notify(&session->options->notifier, "there is nothing to browse: %s has no samples%s",
		       session->name, session->totals.health.samples ? " that pass the filters" : "");
		return damage;
	}
	struct browser_source source = {
		&sums,	      request.view,	   request.annotation,
		notices_copy, &session->diagnosis, damage ? error_message(damage) : NULL
	};
	notices_set_mode(NOTICES_HELD);
	struct wick_error *error = converse(display, &source, request.annotates);
	display_give_back(display);
	notices_set_mode(NOTICES_PRINTED);
	return error_first(error, damage);
}
