/* perfwick flame */
#include "flame/flame.h"

#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/sides.h"
#include "cli/source_options.h"

struct flame_arguments {
	struct input_arguments input;
	struct sides sides; /* without a baseline, the recordings to draw are those from after */
	struct flame_options view;
};

static struct wick_error *output_option(void *field, const char *text)
{
	TRY(flame_check_output(text));
	return string_option(field, text);
}

static struct wick_error *diff_option(void *field, const char *text)
{
	((struct sides *)field)->current = BEFORE;
	return sides_word_option(field, text);
}

static struct wick_error *input_option(void *field, const char *text)
{
	((struct sides *)field)->current = AFTER;
	return sides_word_option(field, text);
}

/* An operand goes where the word before it went, so that either option can take a pattern of the shell's. */
static struct wick_error *operand(void *parsed, const char *text)
{
	struct sides *sides = &((struct flame_arguments *)parsed)->sides;
	if (sides->current == BEFORE && !sides->words[BEFORE].len)
		return error_new("unexpected argument '%s'; a recording is named with -i", text);
	return sides_word_option(sides, text);
}

static struct wick_error *turn_option(void *parsed, const char *text)
{
	(void)text;
	struct flame_arguments *arguments = parsed;
	return sides_turn(&arguments->sides, &arguments->input);
}

#define FIELD(name) offsetof(struct flame_arguments, name)
static const struct option_spec flame_options[] = {
	{ 'i', "input", OPTION_VALUE, FIELD(sides),
	  "the recording, or - for standard input (perf.data);\nseveral, or a folder of them, are merged",
	  "FILE...", input_option },
	{ 0, "diff", OPTION_VALUE, FIELD(sides),
	  "colour the boxes by their change since this recording,\nor since several runs, or a folder of them",
	  "BASELINE...", diff_option },
	{ 0, "vs", OPTION_ACTION, 0,
	  "ends the baseline, as in diff; what follows is as for -i,\nor with --url says what differs", NULL,
	  turn_option },
	{ 'o', "output", OPTION_VALUE, FIELD(view.output),
	  "NAME.html, NAME.svg, NAME.folded, or - for SVG\non standard output (perf.html)", "FILE",
	  output_option },
	{ 'e', "event", OPTION_VALUE, FIELD(view.event), "the event to draw (the one with the most samples)",
	  "NAME", string_option },
	{ 0, "no-source", OPTION_FLAG, FIELD(view.page.omits_source),
	  "leave the text of hot source lines out of the page" },
	{ 'q', "quiet", OPTION_FLAG, FIELD(input.quiet), "print nothing but errors" },
	{ 0 },
};

static struct wick_error *check_sources(const struct flame_arguments *arguments)
{
	const struct page_options *page = &arguments->view.page;
	bool quotes = ends_with(arguments->view.output, ".html") && !arguments->sides.words[BEFORE].len &&
		      !arguments->sides.has_turned && !page->omits_source;
	if (!quotes && (page->paths.maps.len || page->paths.prefix))
		return error_new(
			"%s would do nothing: only an .html page without --diff or --no-source shows source code",
			page->paths.prefix ? "--prefix" : "--source-map");
	return source_paths_check(&page->paths);
}

static struct wick_error *complete_sides(struct sides *sides)
{
	if (sides->has_turned && !(sides->words[BEFORE].len && sides->words[AFTER].len))
		return error_new("--vs needs --diff and recordings in front of it, and recordings behind it");
	/* To diff, two files are before and after. Here they would be two baselines for perf.data. */
	if (sides->words[BEFORE].len > 1 && !sides->words[AFTER].len)
		return error_new("which is the new side? Write --diff OLD... --vs NEW...");
	return sides->words[AFTER].len ? NULL : input_option(sides, input_usual_path());
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct flame_arguments *arguments = parsed;
	const struct fleet_input *fleet = &arguments->input.fleet;
	struct wick_error *misuse = fleet_input_is_given(fleet) ? NULL : complete_sides(&arguments->sides);
	if (misuse || (misuse = check_sources(arguments)))
		return invocation_misuse(invocation, error_wrap(misuse, "flame"));
	TRY(sides_list(&arguments->sides, &arguments->input, &arguments->view.baselines));
	TRY(output_spare_inputs(arguments->view.output, &arguments->input));
	arguments->input.session.symbols.joins_tiers =
		arguments->view.baselines || arguments->sides.has_turned;
	AUTO(session_drop) struct session *session = NULL;
	TRY(input_open(&arguments->input, invocation, &session));
	arguments->view.baselines += fleet->baselines;
	progress_yield_to(arguments->view.output);
	TRY(flame_draw(session, &arguments->view));
	if (strcmp(arguments->view.output, "-") != 0)
		notify(&arguments->input.session.notifier, "wrote %s", arguments->view.output);
	return NULL;
}

static void release(void *parsed)
{
	struct flame_arguments *arguments = parsed;
	input_release(&arguments->input);
	sides_release(&arguments->sides);
	source_paths_release(&arguments->view.page.paths);
}

const struct command flame_command = {
	.name = "flame",
	.summary = "draw a recording as a flame graph",
	.examples = "  perfwick flame -i perf.data -o perf.html\n"
		    "  perfwick flame --no-source -o for-a-bug-report.html\n"
		    "  perfwick flame --comms cc1 -o compiler.svg\n"
		    "  perfwick flame --diff perf.data.old\n"
		    "  perfwick flame --diff old*.data --vs new*.data\n"
		    "  perfwick flame --url http://db:8123 --where release=1 --vs --where release=2\n",
	.syntax = { { { flame_options },
		      { source_path_options, FIELD(view.page.paths) },
		      { input_options, FIELD(input), "input full-source-path" },
		      { filter_options, FIELD(input) },
		      FLEET_INPUT_GROUPS(FIELD(input.fleet)) },
		    .operand = operand },
	.arguments_size = sizeof(struct flame_arguments),
	.defaults = &(const struct flame_arguments){ PROFILE_INPUT_DEFAULTS, .view.output = "perf.html" },
	.run = run,
	.release = release,
};
