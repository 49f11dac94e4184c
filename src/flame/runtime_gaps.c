#include "flame/runtime_gaps.h"

#include "tally/flame_name.h"

static struct symptom gap(const char *remedy)
{
	return (struct symptom){ GRAVITY_FAULT, .remedy = remedy };
}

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
	if (starts_with(label->name, "JS:"))
		return strcspn(label->name, "*+") <= strlen("JS:o") ? &node : NULL;
	return flame_is_java_method(label->name) ? &java : NULL;
}

/* Beside idle threads nothing has a large share, so with waits any such code counts. */
static bool is_notable(const struct flame_tree *tree, const struct inliner *inliner)
{
	uint64_t compiled = 0;
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		if (tally_origin(tree->tally, path->origin)->event == tree->event &&
		    inliner_of(flame_label_at(tree, path->leaf)) == inliner)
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
		diagnosis_add(spots, gap(inliner->remedy),
			      "functions that %s inlined, which count for their callers", inliner->runtime);
}

/* Whether a name starts so, in a binary that has this in its own. */
static bool has_label(const struct flame_tree *tree, const char *name, const char *binary)
{
	for (uint32_t id = 1; id <= tree->labels.keys.len; id++)
		if (starts_with(flame_label(tree, id)->name, name) &&
		    strstr(flame_label(tree, id)->binary, binary))
			return true;
	return false;
}

void runtime_gaps_find(const struct flame_tree *tree, struct diagnosis *spots)
{
	add_inlining(tree, &java, spots);
	add_inlining(tree, &node, spots);
	bool has_waits = tree->tally->session->options->wall;
	if (has_waits && has_label(tree, "Interpreter", "[JIT]") && !command_has(tree, "-Xcomp"))
		diagnosis_add(spots, gap("to see them, run once with -Xcomp"),
			      "methods that Java interprets, as it does most that wait");
	if (has_waits && has_label(tree, "runtime.futex", ""))
		diagnosis_add(
			spots, gap("Go's own block and mutex profiles have them"),
			"goroutines that wait for a lock, a channel or the network, since no thread waits for each");
	/* Its shortcut for calling a class passes by the trampoline. */
	if (has_label(tree, "py::", "") && has_label(tree, "", "python3.13"))
		diagnosis_add(spots, gap("3.12 and 3.14 name them"),
			      "most __init__ methods, which Python 3.13 counts for their callers");
}
