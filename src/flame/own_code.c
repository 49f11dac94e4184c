#include "flame/own_code.h"

bool label_is_the_systems(const struct label *label)
{
	return label->kind == LABEL_KERNEL || label->kind == LABEL_CUT ||
	       (!label_is_generated(label) && binary_is_the_systems(label->binary));
}

bool label_is_standard(const struct label *label)
{
	return function_is_standard(label->name);
}

bool label_is_node_s_interpreter(const struct label *label)
{
	return !strcmp(label->name, "Builtins_InterpreterEntryTrampoline");
}

bool label_is_lambda(const struct label *label)
{
	return starts_with(label->name, "operator()");
}

/* A function where it is inlined into a certain other one. gcc gives many the same name. */
struct inlining {
	bool is_of_header;
	struct source_line first; /* the lowest line that was met, for a lambda within a standard library */
	struct label located;	  /* then its name, with that line */
};

/* `place` points into a list of places, outermost first, and not at its start. */
static uint64_t key_of(const uint32_t *place)
{
	return (uint64_t)place[-1] << 32 | *place;
}

static struct inlining *inlining_at(const struct own_code *own, const uint32_t *place)
{
	uint32_t id = idmap_get(&own->inlining_ids, key_of(place));
	return id ? &own->inlinings.items[id - 1] : NULL;
}

/* NULL when memory runs out. */
static struct inlining *add_inlining(struct own_code *own, const uint32_t *place)
{
	uint32_t id = idmap_get(&own->inlining_ids, key_of(place)) ?: (uint32_t)own->inlinings.len + 1;
	bool fits = vec_cover(&own->inlinings, id - 1) && idmap_put(&own->inlining_ids, key_of(place), id);
	return fits ? &own->inlinings.items[id - 1] : NULL;
}

/* A function's file is that of its call of the next one. */
static bool judge_frame(struct own_code *own, uint32_t frame, struct inlined_calls *calls)
{
	const struct tally *tally = own->tree->tally;
	const struct expansion *expansion = &tally->placer.expansions.items[frame];
	const uint32_t *places = &tally->placer.expanded.items[expansion->first];
	bool is_news = false;
	for (uint32_t i = 1; i < expansion->count; i++)
		is_news |= !idmap_get(&own->inlining_ids, key_of(&places[i])) ||
			   label_is_lambda(flame_label_at(own->tree, places[i]));
	if (!is_news)
		return true;
	calls->len = 0;
	struct source_line innermost =
		sources_find_lines(symbolizer_sources(tally->session->symbolizer),
				   catalog_frame(tally->session->catalog, frame), true, calls);
	for (uint32_t i = 1; i < expansion->count; i++) {
		struct inlining *known = add_inlining(own, &places[i]);
		if (!known)
			return false;
		struct source_line line = i < calls->len ? calls->items[i].caller : innermost;
		known->is_of_header |= source_is_installed(line.file);
		if (line.file && line.number && (!known->first.file || line.number < known->first.number) &&
		    label_is_lambda(flame_label_at(own->tree, places[i])) &&
		    label_is_standard(flame_label_at(own->tree, places[0]))) {
			known->first = line;
			known->located = *flame_label_at(own->tree, places[i]);
		}
	}
	return true;
}

static bool locate(struct own_code *own, struct inlining *lambda)
{
	AUTO(text_release) struct text name = { 0 };
	text_add_string(&name, LOCATED_LAMBDA);
	text_add_printable(&name, path_base(lambda->first.file));
	text_format(&name, ":%u", lambda->first.number);
	lambda->located.name = interner_string(&own->names, text_string(&name));
	return lambda->located.name && !name.failed;
}

/* Names do not tell: gcc leaves the scope out where a template is given a lambda or a local type. */
bool own_code_survey(struct own_code *own)
{
	const struct placer *placer = &own->tree->tally->placer;
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	for (uint32_t frame = 0; frame < placer->expansions.len; frame++)
		if (placer->expansions.items[frame].count > 1 && !judge_frame(own, frame, &calls))
			return false;
	vec_each(inlining, &own->inlinings)
		if (inlining->first.file && !locate(own, inlining))
			return false;
	return true;
}

void own_code_release(struct own_code *own)
{
	vec_release(&own->inlinings);
	idmap_release(&own->inlining_ids);
	interner_release(&own->names);
}

const struct label *own_code_at(const struct own_code *own, const struct path *path, uint32_t step)
{
	const struct label *label = flame_label_at(own->tree, path->places[step]);
	const struct inlining *inlining =
		step && label->kind == LABEL_INLINED ? inlining_at(own, &path->places[step]) : NULL;
	if (label_is_the_systems(label) || label_is_standard(label) || (inlining && inlining->is_of_header))
		return NULL;
	return inlining && inlining->first.file ? &inlining->located : label;
}
