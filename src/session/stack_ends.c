#include "session/stack_ends.h"

/* By default only a cut that the recording states is shown, so perf's recordings read as they do in perf. */
static bool is_shown(enum cut_stacks wish, const struct sample *sample)
{
	if (wish == CUT_STACKS_AS_RECORDED)
		return stack_end_of_misc(sample->misc) != STACK_UNJUDGED && sample->stack_end != STACK_UNREAD;
	return wish == CUT_STACKS_MARK || wish == CUT_STACKS_JOIN;
}

static uint32_t resolver_marker(struct resolver *resolver, enum marker marker)
{
	struct catalog *catalog = resolver->machine->catalog;
	uint32_t *frame = &resolver->marker_frames[marker];
	if (!*frame)
		*frame = catalog_add_frame(catalog, marker_module(catalog, marker), 0, false);
	return *frame;
}

void resolver_mark_wait(struct resolver *resolver, struct sample *sample, struct chain *links)
{
	struct catalog *catalog = resolver->machine->catalog;
	bool is_unseen = stack_end_of_misc(sample->misc) == STACK_UNSEEN;
	if (is_unseen)
		resolver->sites.items[resolver->sites.len] =
			(struct site){ marker_module(catalog, MARKER_UNSEEN) };
	/* It is missing from its function even in a view without stacks. */
	resolver->health->stacks[STACK_UNSEEN] += is_unseen && !sample->has_chain;
	if (!sample->has_chain || !vec_reserve(links, links->len + 2)) {
		catalog->failed |= sample->has_chain;
		return;
	}
	struct chain_link *chain = links->items + sample->first_link;
	if (is_unseen && !sample->depth)
		chain[sample->depth++] =
			(struct chain_link){ .frame = resolver_marker(resolver, MARKER_UNSEEN) };
	if (resolver->options.marks_waits) {
		enum marker marker = marker_of_wait(sample->event);
		memmove(chain + 1, chain, sample->depth++ * sizeof(*chain));
		*chain = (struct chain_link){ .frame = resolver_marker(resolver, marker) };
	}
	links->len = sample->first_link + sample->depth;
}

void resolver_mark_cut(struct resolver *resolver, struct sample *sample, struct chain *links)
{
	struct catalog *catalog = resolver->machine->catalog;
	if (!is_shown(resolver->options.cut_stacks, sample) || !sample->depth ||
	    sample->depth >= resolver->options.max_frames)
		return;
	if (vec_push(links, (struct chain_link){ .frame = resolver_marker(resolver, MARKER_CUT) }))
		sample->depth++;
	else
		catalog->failed = true;
}

void resolver_survey(struct resolver *resolver, const struct sample *sample, const struct chain *links)
{
	const struct catalog *catalog = resolver->machine->catalog;
	struct surveyed_chain *chain = survey_begin(&resolver->survey);
	for (size_t i = sample->first_link; i < links->len; i++) {
		const struct frame *frame = catalog_frame(catalog, links->items[i].frame);
		if (!survey_add(chain, catalog_module(catalog, frame->module), frame_lookup_offset(frame)))
			break;
	}
}
