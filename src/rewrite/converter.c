#include "rewrite/converter.h"

#include "rewrite/draft.h"
#include "unwind/arch.h"

void converter_release(struct converter *converter)
{
	addresses_release(&converter->addresses);
	vec_release(&converter->code.chain);
	vec_release(&converter->unwound);
}

static void append(struct converter *converter, uint64_t value)
{
	converter->machine->catalog->failed |=
		!vec_push(&converter->code.chain, (struct code){ .value = value });
}

/* The index of the marker before the user's part of the chain, or the chain's length. */
static size_t find_user_part(const struct sample_code *code)
{
	size_t index = 0;
	while (index < code->chain.len && !(code_is_marker(&code->chain.items[index]) &&
					    code->chain.items[index].value == PERF_CONTEXT_USER))
		index++;
	return index;
}

/* As in the kernel's chains, an address after a marker was interrupted and the others follow calls. */
static void unwind_stack(struct converter *converter, struct draft *draft, const struct sample_tail *tail)
{
	/* A recording that is only converted stays what perf would make of it. */
	bool is_live = converter->options->is_live;
	struct unwind_request request = { draft->process,
					  tail,
					  draft->head.chain,
					  UINT32_MAX,
					  is_live ? draft->head.tid : 0,
					  draft->sampled_attr,
					  draft->head.time };
	converter->code.chain.len = find_user_part(&converter->code);
	cursor_take(&request.kernel_chain, converter->code.chain.len + 1, sizeof(uint64_t));
	request.kernel_chain.failed = false;
	converter->unwound.len = 0;
	draft->end = unwinder_unwind(converter->unwinder, &request, &converter->unwound);
	if (!vec_reserve(&converter->code.chain, converter->code.chain.len + 2 * converter->unwound.len)) {
		converter->machine->catalog->failed = true;
		return;
	}
	struct code *entries = converter->code.chain.items;
	size_t count = converter->code.chain.len;
	vec_each(link, &converter->unwound) {
		if (!link->is_inside_call)
			entries[count++] = (struct code){ .value = PERF_CONTEXT_USER };
		entries[count++] = (struct code){ .value = link->address + link->is_inside_call };
	}
	converter->code.chain.len = count;
}

/* Of a thread that the recorder found asleep, only the stack pointer and the address are known. */
static void unwind_sleeper(struct converter *converter, struct draft *draft, struct sample_tail tail)
{
	const struct arch *arch = arch_of(host_machine());
	uint64_t known = BIT(arch->stack_pointer) | BIT(arch->sampled_pc), values[2] = { 0 };
	size_t count = 0;
	for (uint64_t rest = tail.user_regs.mask; rest; rest &= rest - 1) {
		uint64_t value = cursor_u64(&tail.user_regs.values);
		if (rest & -rest & known)
			values[count++] = value;
	}
	tail.user_regs.mask &= known;
	tail.user_regs.values = cursor_over(values, sizeof(values), false);
	unwind_stack(converter, draft, &tail);
	if (draft->end != STACK_WHOLE && draft->end != STACK_JOINED && draft->end != STACK_CUT)
		draft->end = STACK_ASLEEP;
}

static struct site user_site(struct converter *converter, const struct draft *draft, const struct code *code)
{
	return machine_code_site(converter->machine, draft->process, PERF_RECORD_MISC_USER, code);
}

static void insert_linked_caller(struct converter *converter, const struct draft *draft,
				 const struct sample_tail *tail)
{
	struct sample_code *code = &converter->code;
	size_t leaf = find_user_part(code) + 1, count = code->chain.len;
	if (leaf >= count)
		return;
	struct site site = user_site(converter, draft, &code->chain.items[leaf]);
	uint32_t frame = catalog_add_frame(converter->machine->catalog, site.module, site.offset, false);
	struct code caller = { .value = unwinder_linked_caller(converter->unwinder, tail, frame) };
	site = user_site(converter, draft, &caller);
	struct site next = leaf + 1 < count ? user_site(converter, draft, &code->chain.items[leaf + 1])
					    : (struct site){ 0 };
	if (!caller.value || (next.module == site.module && next.offset == site.offset))
		return;
	append(converter, 0);
	if (code->chain.len == count)
		return;
	memmove(code->chain.items + leaf + 2, code->chain.items + leaf + 1,
		(count - leaf - 1) * sizeof(caller));
	code->chain.items[leaf + 1] = caller;
}

static ALWAYS_INLINE void translate(struct converter *converter, const struct draft *draft, unsigned cpumode,
				    bool to_ids, struct code *code)
{
	struct site site = machine_code_site(converter->machine, draft->process, cpumode, code);
	const struct module_key *key = &site.module->key;
	binaries_note_use(converter->binaries, site.module);
	if (UNLIKELY(converter->lazy) && !code->id.size)
		lazy_mappings_need(converter->lazy,
				   machine_find(converter->machine, draft->process, cpumode, code->value),
				   draft->attr, &draft->head, draft->out);
	if (to_ids && !code->id.size && key->kind == MODULE_FILE && key->build_id.size &&
	    !site.module->id_is_taken) {
		*code = (struct code){ key->build_id, site.offset };
	} else if (code->id.size ? !to_ids : draft->is_in_exec && key->kind == MODULE_FILE) {
		/* A sample inside execve is older than the mappings that its addresses are in. */
		struct address_request request = { draft->attr, &draft->head, draft->process, draft->is_late,
						   draft->out };
		*code = (struct code){ .value = addresses_find(&converter->addresses, &request, site) };
	}
}

static void translate_chain(struct converter *converter, const struct draft *draft, bool to_ids)
{
	unsigned cpumode = PERF_RECORD_MISC_USER;
	vec_each(entry, &converter->code.chain) {
		if (!code_is_marker(entry))
			translate(converter, draft, cpumode, to_ids, entry);
		else if (!context_enter(entry->value, &cpumode))
			break;
	}
}

/* So that the recorder can say at once what is wrong with the kernel's chains. */
static void examine_chain(struct converter *converter, const struct event_attr *attr,
			  const struct draft *draft)
{
	const struct sample_code *code = &converter->code;
	size_t frames = 0;
	if (UNLIKELY(code->chain.len > frame_limit(attr)))
		vec_each(entry, &code->chain)
			frames += !code_is_marker(entry);
	if (UNLIKELY(is_at_frame_limit(attr, frames)))
		health_note_stack(converter->health, attr, STACK_CAPPED);
	if (LIKELY(!survey_wants(&converter->survey)))
		return;
	struct surveyed_chain *chain = survey_begin(&converter->survey);
	for (size_t i = find_user_part(code) + 1; i < code->chain.len; i++) {
		struct site site = user_site(converter, draft, &code->chain.items[i]);
		if (!survey_add(chain, site.module, site.offset))
			break;
	}
}

static bool decode(struct converter *converter, const struct paired_sample *sample, struct draft *draft)
{
	struct sample_code *code = &converter->code;
	const struct event_attr *attr = &sample->event->attr;
	if (!sample_decode_head(attr, sample->record, &draft->head) ||
	    !sample_code_decode_paired(code, attr, &draft->head, sample->deferred_event, sample->deferred))
		return false;
	converter->machine->catalog->failed |= code->out_of_memory;
	if (converter->options->merges) {
		converter->health->unpaired += code->defers_chain || code->defers_ip;
		code->chain.len -= code->defers_chain ? 2 : 0;
		code->defers_chain = code->defers_ip = false;
	}
	return true;
}

enum conversion converter_put_sample(struct converter *converter, const struct paired_sample *sample,
				     struct text *out)
{
	const struct event_attr *attr = &sample->event->attr;
	struct sample_code *code = &converter->code;
	struct draft draft = { &converter->output->events.items[sample->event->index]->attr, attr,
			       .is_late = sample->is_late, .is_in_exec = sample->is_in_exec, .out = out };
	if (!decode(converter, sample, &draft))
		return MALFORMED;
	unsigned cpumode = sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	draft.process = machine_sampled_thread_at(converter->machine, draft.head.pid, draft.head.tid, cpumode,
						  draft.head.time)
				->process;

	if (converter->options->is_live)
		draft.end = stack_end_of_misc(sample->record->misc);
	if (converter->options->is_live && follows_frame_pointers(attr) && !draft.end)
		examine_chain(converter, attr, &draft);
	uint64_t type = draft.attr->sample_type;
	draft.left_out = cursor_over(code->rest.end, 0, false);
	struct sample_tail tail;
	if (attr->sample_type & ~type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) {
		if (!sample_decode_tail(attr, draft.head.rest, &tail))
			return MALFORMED;
		draft.left_out = tail.user_state;
		draft.registers = type & PERF_SAMPLE_REGS_USER ? &tail.user_regs : NULL;
		if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
			insert_linked_caller(converter, &draft, &tail);
		else if (UNLIKELY(draft.end == STACK_ASLEEP))
			unwind_sleeper(converter, &draft, tail);
		else if (draft.end != STACK_UNSEEN)
			unwind_stack(converter, &draft, &tail);
	}

	addresses_begin(&converter->addresses);
	translate(converter, &draft, cpumode, type & SAMPLE_BUILD_ID_OFFSET, &code->ip);
	code->defers_ip &= !code->ip.id.size;
	translate_chain(converter, &draft, type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET);
	bool is_kept = converter->options->form == FORM_KEPT && type == attr->sample_type &&
		       !converter->options->merges;
	draft.head.ip = type & SAMPLE_BUILD_ID_OFFSET ? draft.head.ip : code->ip.value;
	enum conversion result = is_kept ? UNCHANGED : draft_put_sample(converter, sample, &draft);
	if (draft.end != STACK_UNJUDGED)
		health_note_stack(converter->health, attr, draft.end);
	return result;
}

enum conversion converter_put_deferred(struct converter *converter, const struct event *event,
				       const struct record *record, struct text *out)
{
	struct draft draft = { &converter->output->events.items[event->index]->attr, .out = out };
	if (!sample_decode_trailer(event, record, &draft.head) ||
	    !sample_code_decode_deferred(&converter->code, event, record))
		return MALFORMED;
	converter->machine->catalog->failed |= converter->code.out_of_memory;
	if (converter->options->merges)
		return CONVERTED; /* into its samples */
	enum code_form form = converter->options->form;
	bool with_ids =
		form == FORM_KEPT ? record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID : form == FORM_BUILD_IDS;
	draft.process = machine_sampled_thread(converter->machine, draft.head.pid, draft.head.tid,
					       PERF_RECORD_MISC_USER)
				->process;
	addresses_begin(&converter->addresses);
	translate_chain(converter, &draft, with_ids);
	if (form == FORM_KEPT)
		return UNCHANGED;
	return draft_put_deferred(converter, &draft, record->misc, with_ids);
}
