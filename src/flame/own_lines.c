#include "flame/own_lines.h"

#include "flame/own_code.h"

enum finding_of_frame {
	NOT_EXAMINED,
	IS_LIBRARY,
	HAS_NO_LINE,
	HAS_OWN_LINE,
	INLINES_LIBRARY,
};

static bool is_of_library(const struct label *label)
{
	return label_is_the_systems(label) || label->kind == LABEL_WAITING || label_is_standard(label);
}

struct own_line own_line_at(const struct flame_tree *tree, uint32_t frame, struct inlined_calls *calls)
{
	const struct session *session = tree->tally->session;
	const struct expansion *expansion = &tree->tally->placer.expansions.items[frame];
	const uint32_t *places = &tree->tally->placer.expanded.items[expansion->first];
	if (label_is_the_systems(flame_label_at(tree, *places)))
		return (struct own_line){ 0 };
	calls->len = 0;
	struct source_line innermost = sources_find_lines(
		symbolizer_sources(session->symbolizer), catalog_frame(session->catalog, frame), true, calls);
	for (uint32_t i = expansion->count; i--;) {
		struct source_line line = i < calls->len ? calls->items[i].caller : innermost;
		if (!is_of_library(flame_label_at(tree, places[i])) && !source_is_installed(line.file))
			return (struct own_line){ line, tree->label_by_place.items[places[i]],
						  i >= calls->len };
	}
	return (struct own_line){ 0 };
}

static enum finding_of_frame judge(struct own_line own)
{
	return !own.label			    ? IS_LIBRARY
	       : !own.line.file || !own.line.number ? HAS_NO_LINE
	       : own.is_innermost		    ? HAS_OWN_LINE
						    : INLINES_LIBRARY;
}

bool own_lines_mark(const struct flame_tree *tree, struct page_timeline *timeline)
{
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	AUTO(heap_drop) uint8_t *findings = calloc(tree->tally->placer.expansions.len + 1, 1);
	for (uint32_t id = 1; findings && id < timeline->stacks.len; id++) {
		const struct path *stack = tally_stack(tree->tally, id);
		enum finding_of_frame found = IS_LIBRARY;
		for (uint32_t i = 0;
		     tally_path_of(tree->tally, id) && i < stack->depth && found == IS_LIBRARY; i++) {
			uint32_t frame = stack->places[i];
			found = findings[frame] ?: judge(own_line_at(tree, frame, &calls));
			findings[frame] = (uint8_t)found;
			if (found == INLINES_LIBRARY || (found == HAS_OWN_LINE && i))
				timeline->stacks.items[id].own_frame = 1 + frame;
		}
	}
	return findings;
}
