#include "session/stack_ends.h"

/* By default only a cut that the recording states is shown, so perf's recordings read as they do in perf. */
static bool is_shown(enum cut_stacks wish, const struct sample *sample)
{
	if (wish == CUT_STACKS_AS_RECORDED)
		return stack_end_of_misc(sample->misc) != STACK_UNJUDGED && sample->stack_end != STACK_UNREAD;
	return wish == CUT_STACKS_MARK || wish == CUT_STACKS_JOIN;
}

void resolver_mark_cut(struct resolver *resolver, struct sample *sample, struct chain *links)
{
	struct catalog *catalog = resolver->machine->catalog;
	if (!is_shown(resolver->options.cut_stacks, sample) || !sample->depth ||
	    sample->depth >= resolver->options.max_frames)
		return;
	if (!resolver->cut_frame) {
		struct module_key key = { CUT_NAME, .kind = MODULE_UNKNOWN,
					  .cpumode = PERF_RECORD_MISC_USER };
		resolver->cut_frame = catalog_add_frame(catalog, catalog_add_module(catalog, key), 0, false);
	}
	if (vec_push(links, (struct chain_link){ .frame = resolver->cut_frame }))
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
