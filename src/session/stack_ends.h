/* Gives each sample its stack's end, counts those, and shows a cut or a wait as a frame. For the resolver's
 * own files.
 */
#pragma once

#include "session/resolver.h"

static ALWAYS_INLINE void sample_set_stack_end(struct sample *sample, enum stack_end end)
{
	sample->stack_end = end & 0x7f; /* the field has seven bits */
}

/* For the sample that is being added, whose chain is complete. */
void resolver_mark_wait(struct resolver *resolver, struct sample *sample, struct chain *links);
void resolver_mark_cut(struct resolver *resolver, struct sample *sample, struct chain *links);
void resolver_survey(struct resolver *resolver, const struct sample *sample, const struct chain *links);

/* Call it when the chain is complete, and is the last among the links. */
static ALWAYS_INLINE void resolver_end_stack(struct resolver *resolver, const struct event_attr *attr,
					     struct sample *sample, struct chain *links)
{
	enum stack_end stated = stack_end_of_misc(sample->misc);
	if (stated != STACK_UNJUDGED) {
		sample_set_stack_end(sample, stated);
	} else if (sample->stack_end == STACK_UNJUDGED && follows_frame_pointers(attr)) {
		if (UNLIKELY(is_at_frame_limit(attr, sample->depth)))
			sample->stack_end = STACK_CAPPED;
		if (UNLIKELY(survey_wants(&resolver->survey)))
			resolver_survey(resolver, sample, links);
	}
	if (sample->stack_end == STACK_UNJUDGED)
		return;
	health_note_stack(resolver->health, attr, sample->stack_end);
	if (UNLIKELY(BIT(sample->stack_end) & STACK_ENDS_SHORT))
		resolver_mark_cut(resolver, sample, links);
}
