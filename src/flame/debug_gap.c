#include "flame/debug_gap.h"

#include "flame/blind_spots.h"
#include "flame/own_code.h"

/* Installed programs are not the user's to build, and neither is an interpreter. */
static bool may_be_built_here(const struct module *module)
{
	return module->key.kind == MODULE_FILE &&
	       !has_start_of("/usr/ /lib /bin/ /sbin/ /opt/ /nix/ /snap/ [", module->key.path) &&
	       !strstr(module->short_label, "python") && !has_word("node libjvm.so", module->short_label);
}

/* Of the innermost function that is not the system's. NULL if it has no name. */
static const struct module *program_of(const struct flame_tree *tree, const struct path *path)
{
	for (uint32_t i = path->depth + 1; i--;) {
		uint32_t place = i < path->depth ? path->places[i] : path->leaf;
		const struct label *label = flame_label_at(tree, place);
		if (!label_is_the_systems(label) && label->kind != LABEL_WAITING)
			return label->kind == LABEL_USER || label->kind == LABEL_INLINED
				       ? place_module(tree->tally, tally_place(tree->tally, place))
				       : NULL;
	}
	return NULL;
}

static const struct module *main_program(const struct flame_tree *tree, bool *failed)
{
	AUTO(vec_drop) VEC(uint64_t) periods = { 0 }; /* by module */
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		const struct module *module = program_of(tree, path);
		if (!module || tally_origin(tree->tally, path->origin)->event != tree->event)
			continue;
		if (!vec_cover(&periods, module->id)) {
			*failed = true;
			break;
		}
		periods.items[module->id] += tally_weight(tree->tally, id).period;
		if (periods.items[module->id] > tree->boxes.items->all.period / 2)
			return module;
	}
	return NULL;
}

/* Rust's standard library has lines in any build. */
static bool has_own_lines(const struct flame_tree *tree, const struct module *module)
{
	const struct placer *placer = &tree->tally->placer;
	for (uint32_t id = 0; id < placer->expansions.len; id++) {
		const struct frame *frame = catalog_frame(placer->session->catalog, id);
		const struct expansion *expansion = &placer->expansions.items[id];
		if (!expansion->count || frame->module != module->id)
			continue;
		const char *file =
			sources_find_lines(symbolizer_sources(placer->session->symbolizer), frame, true, NULL)
				.file;
		if (file && !source_is_installed(file))
			return true;
	}
	return false;
}

void debug_gap_find(const struct flame_tree *tree, struct diagnosis *spots)
{
	const struct module *program = main_program(tree, &spots->failed);
	if (!program || !may_be_built_here(program) || has_own_lines(tree, program) ||
	    sources_outcome(symbolizer_sources(tree->tally->session->symbolizer), program->id).debug_problem)
		return;
	const char *remedy = flame_has_label(tree, "runtime.goexit", "")
				     ? "build it with go build or go test -c, and without -w"
			     : flame_has_label(tree, "std::rt::", "") || flame_has_label(tree, "std::sys", "")
				     ? "build it with -g, or with debug = true in Cargo's profile"
				     : "build it with -g";
	diagnosis_add(spots, blind_spot(remedy), "the lines and inlined functions of %s",
		      program->short_label);
}
