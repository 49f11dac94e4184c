#include "rewrite/form.h"

#include "perfdata/code.h"
#include "perfdata/sideband.h"
#include "unwind/arch.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

bool rewrite_can_unwind(const struct rewrite_options *options, const struct event_attr *attr,
			uint16_t machine)
{
	const struct arch *arch = arch_of(machine);
	uint64_t state = attr->sample_type & USER_STATE;
	if (!arch || !(attr->sample_type & SAMPLE_ANY_CHAIN))
		return false;
	/* While recording, the copies that are to be stored are those without the kernel's own chain. */
	if (state == USER_STATE)
		return options->is_live == !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
	return state == PERF_SAMPLE_REGS_USER && arch->link_register != NO_REGISTER &&
	       attr->sample_regs_user == BIT(arch->link_register);
}

static struct event_attr rewrite_attr(const struct rewrite_options *options, struct event_attr attr,
				      uint16_t machine)
{
	if (options->unwinds && rewrite_can_unwind(options, &attr, machine)) {
		attr.sample_type &= ~(uint64_t)USER_STATE;
		attr.sample_regs_user &= options->kept_registers;
		attr.sample_type |= attr.sample_regs_user ? PERF_SAMPLE_REGS_USER : 0;
		attr.sample_stack_user = 0;
		attr.flags &= ~ATTR_EXCLUDE_CALLCHAIN_USER;
	}
	if (options->merges)
		attr.flags &= ~(ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT);
	if (options->form != FORM_KEPT)
		attr.sample_type =
			sample_type_with_build_ids(attr.sample_type, options->form == FORM_BUILD_IDS);
	return attr;
}

bool rewrite_keeps_listing(const struct rewrite_options *options, const struct record *record)
{
	struct build_id_record entry;
	return options->form != FORM_ADDRESSES || !build_id_decode(record, &entry) ||
	       strcmp(entry.path, VDSO_NAME) != 0;
}

static struct wick_error *copy_listing(const struct rewrite_options *options, const struct header *input,
				       struct header *output)
{
	AUTO(text_release) struct text kept = { .swap = input->swap };
	struct cursor section = header_feature(input, FEATURE_BUILD_ID);
	for (struct record record; record_take(&section, &record);)
		if (rewrite_keeps_listing(options, &record))
			build_id_copy(&kept, &record);
	TRY_ALLOC(!kept.failed);
	return kept.len ? header_set_feature(output, FEATURE_BUILD_ID, kept.data, kept.len) : NULL;
}

struct wick_error *rewrite_header(const struct rewrite_options *options, const struct header *input,
				  struct header *output)
{
	output->swap = input->swap;
	output->born = input->born;
	output->written = input->written;
	vec_each(from, &input->events) {
		struct event_attr attr = rewrite_attr(options, (*from)->attr, header_machine(input));
		struct event *to;
		TRY(header_add_event(output, &attr, (*from)->name, &to));
		vec_each(id, &(*from)->ids)
			TRY(header_add_id(output, to, *id));
	}
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		const struct feature_section *section = &input->features[feature];
		/* The pieces of a trace move, so their index is left empty for the writer. */
		if (section->bytes && feature == FEATURE_AUXTRACE)
			TRY(header_set_feature(output, feature, &(uint64_t){ 0 }, sizeof(uint64_t)));
		else if (section->bytes && feature != FEATURE_BUILD_ID && feature != FEATURE_COMPRESSED)
			TRY(header_set_feature(output, feature, section->bytes, section->size));
	}
	return copy_listing(options, input, output);
}
