#include "flame/runtime_gaps.h"

#include "binary/v8_names.h"
#include "flame/blind_spots.h"
#include "flame/runtime_waits.h"
#include "tally/flame_name.h"

/* A JIT that inlines, and does not say what. */
static const struct inliner {
	const char *runtime, *remedy;
	const char *cures[2]; /* parts of the flags that stop it */
} java = { "Java",
	   "to see them, run once with '-XX:CompileCommand=dontinline,YOUR.PACKAGE.*::*'",
	   { "dontinline", "-XX:-Inline" } },
  node = { "node", "to see them, run once with --no-turbo-inlining", { "--no-turbo-inlining", "--no-opt" } };

static const struct inliner *inliner_of(const struct label *label)
{
	if (label->kind != LABEL_JIT)
		return NULL;
	if (v8_tier_of(label->name) == V8_OPTIMISED)
		return &node;
	return flame_is_java_method(label->name) ? &java : NULL;
}

/* Of the innermost generated function, which what it calls in the runtime is laid to. */
static const struct inliner *inliner_in(const struct flame_tree *tree, const struct path *path)
{
	for (uint32_t i = path->depth; i--;)
		if (label_is_generated(flame_label_at(tree, path->places[i])))
			return inliner_of(flame_label_at(tree, path->places[i]));
	return inliner_of(flame_label_at(tree, path->leaf));
}

/* Beside idle threads nothing has a large share, so with waits any such code counts. */
static bool is_notable(const struct flame_tree *tree, const struct inliner *inliner)
{
	uint64_t compiled = 0;
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		if (tally_origin(tree->tally, path->origin)->event == tree->event &&
		    inliner_in(tree, path) == inliner)
			compiled += tally_weight(tree->tally, id).period;
	}
	return compiled > (tree->tally->session->options->wall ? 0 : tree->boxes.items->all.period / 5);
}

static bool command_has(const struct flame_tree *tree, const char *part)
{
	struct cursor command = header_feature(tree->tally->session->header, FEATURE_CMDLINE);
	return cursor_left(&command) && memmem(command.pos, cursor_left(&command), part, strlen(part));
}

static void add_inlining(const struct flame_tree *tree, const struct inliner *inliner,
			 struct diagnosis *spots)
{
	if (!command_has(tree, inliner->cures[0]) && !command_has(tree, inliner->cures[1]) &&
	    is_notable(tree, inliner))
		diagnosis_add(spots, blind_spot(inliner->remedy),
			      "functions that %s inlined, which count for their callers", inliner->runtime);
}

/* Where the method that would be blamed is not known. */
static bool is_much_interpreted(const struct flame_tree *tree)
{
	uint64_t hidden = 0;
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		if (tally_origin(tree->tally, path->origin)->event == tree->event &&
		    runtime_wait_in(tree, path).is_interpreted)
			hidden += tally_weight(tree->tally, id).period;
	}
	return hidden > tree->boxes.items->all.period / 5;
}

static void add_interpreter(const struct flame_tree *tree, struct diagnosis *spots)
{
	if (!flame_has_label(tree, "Interpreter", "[JIT]") || command_has(tree, "-Xcomp"))
		return;
	if (tree->tally->session->options->wall)
		diagnosis_add(spots, blind_spot("to see them, run once with -Xcomp"),
			      "methods that Java interprets, as it does most that wait");
	else if (is_much_interpreted(tree))
		diagnosis_add(spots, blind_spot("to see them, run once with -Xcomp"),
			      "methods that Java interprets, as it does those that are seldom called");
}

void runtime_gaps_find(const struct flame_tree *tree, struct diagnosis *spots)
{
	add_inlining(tree, &java, spots);
	add_inlining(tree, &node, spots);
	add_interpreter(tree, spots);
	if (tree->tally->session->options->wall && flame_has_label(tree, "runtime.futex", ""))
		diagnosis_add(
			spots, blind_spot("Go's own block and mutex profiles have them"),
			"goroutines that wait for a lock, a channel or the network, since no thread waits for each");
	/* Its shortcut for calling a class passes by the trampoline. */
	if (flame_has_label(tree, "py::", "") && flame_has_label(tree, "", "python3.13"))
		diagnosis_add(spots, blind_spot("3.12 and 3.14 name them"),
			      "most __init__ methods, which Python 3.13 counts for their callers");
}
