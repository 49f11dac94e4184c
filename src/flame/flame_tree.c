#include "flame/flame_tree.h"

#include <stdio.h>

#include "binary/v8_names.h"
#include "flame/flame_layout.h"
#include "flame/name_families.h"
#include "model/markers.h"
#include "tally/flame_name.h"
#include "tally/library_names.h"

#define ALL_GENERATED_CODE "[JIT]"

static const struct {
	const char *name;
	uint32_t colours[2];
} kinds[LABEL_KINDS] = {
	[LABEL_USER] = { "function", { 0xf08a5d, 0xfbc967 } },
	[LABEL_INLINED] = { "inlined", { 0xf9d9a8, 0xf6e8b5 } },
	[LABEL_KERNEL] = { "kernel", { 0x7db4e6, 0xa9d8ea } },
	[LABEL_JIT] = { "generated", { 0x86c98a, 0xbfe09a } },
	[LABEL_UNNAMED] = { "no symbol", { 0xbdb8b3, 0xd3cfca } },
	[LABEL_COMMAND] = { "command", { 0xb9aee0, 0xcfc3e8 } },
	[LABEL_CUT] = { "cut", { 0xef9aa6, 0xef9aa6 } },
	[LABEL_WAITING] = { "waiting", { 0x7fd0c7, 0xa9e2db } },
};

const char *label_kind_name(enum label_kind kind)
{
	return kinds[kind].name;
}

bool label_is_generated(const struct label *label)
{
	return !strcmp(label->binary, ALL_GENERATED_CODE);
}

void label_add_brief_name(const struct label *label, struct text *out)
{
	if ((label->kind == LABEL_USER || label->kind == LABEL_INLINED) &&
	    !starts_with(label->name, LOCATED_LAMBDA))
		flame_add_brief_name(out, label->name);
	else if (label->kind == LABEL_JIT)
		flame_add_brief_generated_name(out, label->name);
	else
		text_add_string(out, label->name);
}

uint32_t label_colour(const struct label *label)
{
	uint64_t hash = 0;
	for (const char *letter = label->name; *letter; letter++)
		hash = hash_word(hash + (uint8_t)*letter);
	const uint32_t *ends = kinds[label->kind].colours;
	uint32_t share = hash & 255, colour = 0;
	for (unsigned shift = 0; shift < 24; shift += 8)
		colour |= ((ends[0] >> shift & 255) * share + (ends[1] >> shift & 255) * (255 - share)) / 255
			  << shift;
	return colour;
}

void flame_tree_release(struct flame_tree *tree)
{
	interner_release(&tree->labels);
	interner_release(&tree->names);
	vec_release(&tree->label_by_place);
	vec_release(&tree->is_glue);
	vec_release(&tree->boxes);
	vec_release(&tree->box_by_path);
}

/* Returns 0 when memory runs out. */
static uint32_t add_label(struct flame_tree *tree, const char *name, const char *binary, enum label_kind kind)
{
	return name ? interner_add(&tree->labels, &(struct label){ name, binary, kind }, sizeof(struct label))
		    : 0;
}

static enum label_kind kind_of(const struct function *function, const struct module *module)
{
	const char *marker = marker_name_of(&module->key);
	if (marker)
		return marker_name_is_of_wait(marker) ? LABEL_WAITING : LABEL_CUT;
	if (!function->name || function->is_stand_in)
		return LABEL_UNNAMED;
	if (function->host)
		return LABEL_INLINED;
	if (cpumode_is_kernel(module->key.cpumode))
		return LABEL_KERNEL;
	return module->key.kind == MODULE_JIT ? LABEL_JIT : LABEL_USER;
}

static uint32_t label_place(struct flame_tree *tree, const struct place *place)
{
	struct place matched = *place;
	if (tree->comparison)
		matched.function = moves_function(&tree->comparison->moves, tree->tally, place);
	const struct function *function = place_function(tree->tally, place);
	const struct module *module = place_module(tree->tally, place);
	const char *binary = tree->comparison ? renamed(&tree->comparison->binaries, module->short_label)
					      : module->short_label;
	/* Generated code goes by the number of its process, which is another in each run and each worker. */
	if (module->key.kind == MODULE_JIT)
		binary = ALL_GENERATED_CODE;
	if (function->name)
		return add_label(tree, place_function(tree->tally, &matched)->name, binary,
				 kind_of(function, module));
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, *binary == '[' ? "%s" : "[%s]", binary);
	return add_label(tree, interner_string(&tree->names, text_string(&name)), binary,
			 kind_of(function, module));
}

static ALWAYS_INLINE bool label_once(struct flame_tree *tree, uint32_t place)
{
	uint32_t *label = &tree->label_by_place.items[place];
	return LIKELY(*label) || (*label = label_place(tree, tally_place(tree->tally, place)));
}

/* Labels are numbered as the paths come to them. */
static bool label_places(struct flame_tree *tree)
{
	if (!vec_cover(&tree->label_by_place, placer_place_count(&tree->tally->placer)))
		return false;
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		for (uint32_t i = 0; i <= path->depth; i++)
			if (!label_once(tree, i < path->depth ? path->places[i] : path->leaf))
				return false;
	}
	return true;
}

/* A hypervisor has another pid in each run. */
static uint32_t label_guest(struct flame_tree *tree, int32_t machine_pid)
{
	char name[24] = "[guest]";
	if (!tree->tally->session->catalog->merges)
		snprintf(name, sizeof(name), "[guest/%d]", machine_pid);
	return add_label(tree, interner_string(&tree->names, name), "", LABEL_COMMAND);
}

/* Python has several frames of its own for each of the program's, which would push those out of view. */
static bool find_glue(struct flame_tree *tree)
{
	if (!tree->is_drawn || !flame_has_label(tree, "py::", ""))
		return true;
	if (!vec_cover(&tree->is_glue, tree->labels.keys.len))
		return false;
	for (uint32_t id = 1; id <= tree->labels.keys.len; id++)
		tree->is_glue.items[id] = function_is_python_s_glue(flame_label(tree, id)->name);
	return true;
}

/* How many of the path's places there are from the sampled function on, which stays even if it is glue. */
static uint32_t count_whole_places(const struct flame_tree *tree, const struct path *path)
{
	for (uint32_t i = path->depth; tree->is_glue.len && i--;)
		if (flame_label_at(tree, path->places[i])->kind != LABEL_INLINED)
			return path->depth - i;
	return UINT32_MAX;
}

static bool add_strand(struct flame_tree *tree, uint32_t id, const struct name_families *families,
		       struct flame_strands *strands)
{
	const struct path *path = tally_path(tree->tally, id);
	const struct origin *origin = tally_origin(tree->tally, path->origin);
	const char *comm = name_families_fold(families, &tree->names, origin->comm);
	uint32_t command =
		add_label(tree, tree->comparison ? renamed(&tree->comparison->commands, comm) : comm, "",
			  LABEL_COMMAND);
	struct flame_strand strand = { .path = id,
				       .places = path->depth ? path->places : &path->leaf,
				       .places_left = MAX(path->depth, 1),
				       .whole_from = count_whole_places(tree, path),
				       .leads = { command } };
	if (origin->machine_pid) {
		strand.leads[0] = label_guest(tree, origin->machine_pid);
		strand.leads[1] = starts_with(comm, "[guest/") ? 0 : command;
	}
	return command && strand.leads[0] && vec_push(strands, strand);
}

static uint32_t label_root(struct flame_tree *tree)
{
	return add_label(tree, "all", "", LABEL_COMMAND);
}

bool flame_tree_label(struct flame_tree *tree)
{
	return tree->label_by_place.len || (label_root(tree) && label_places(tree));
}

struct wick_error *flame_tree_build(struct flame_tree *tree)
{
	const struct tally *tally = tree->tally;
	AUTO(vec_drop) struct flame_strands strands = { 0 };
	AUTO(name_families_release) struct name_families families = { 0 };
	TRY_ALLOC(!tree->is_drawn || name_families_find(&families, tally, tree->event, &tree->names));
	TRY_ALLOC(flame_tree_label(tree) && find_glue(tree) &&
		  vec_cover(&tree->box_by_path, tally_path_count(tally)));
	for (uint32_t id = 1; id <= tally_path_count(tally); id++)
		if (tally_origin(tally, tally_path(tally, id)->origin)->event == tree->event)
			TRY_ALLOC(add_strand(tree, id, &families, &strands));
	TRY_ALLOC(flame_lay_out(tree, label_root(tree), &strands));
	return NULL;
}

bool flame_tree_merge_tiers(struct flame_tree *tree)
{
	AUTO(text_release) struct text name = { 0 };
	AUTO(vec_drop) VEC(uint32_t) merged = { 0 }, tier_counts = { 0 }; /* both by label */
	uint32_t count = (uint32_t)tree->labels.keys.len;
	if (!vec_cover(&merged, count) || !vec_cover(&tier_counts, 2 * (size_t)count))
		return false;
	for (uint32_t id = 1; id <= count; id++) {
		const struct label *label = flame_label(tree, id);
		name.len = 0;
		if (label->kind != LABEL_JIT || !v8_add_name_without_tier(&name, label->name))
			continue;
		merged.items[id] = add_label(tree, interner_string(&tree->names, text_string(&name)),
					     label->binary, LABEL_JIT);
		if (!merged.items[id])
			return false;
		tier_counts.items[merged.items[id]]++;
	}
	vec_each(label, &tree->label_by_place)
		*label = tier_counts.items[merged.items[*label]] > 1 ? merged.items[*label] : *label;
	return !name.failed;
}

bool flame_has_label(const struct flame_tree *tree, const char *name, const char *binary)
{
	for (uint32_t id = 1; id <= tree->labels.keys.len; id++)
		if (starts_with(flame_label(tree, id)->name, name) &&
		    strstr(flame_label(tree, id)->binary, binary))
			return true;
	return false;
}
