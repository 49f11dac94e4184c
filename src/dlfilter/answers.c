#include "dlfilter/answers.h"

#include "dlfilter/description.h"

struct wick_error *answers_prepare(struct answers *answers, struct session *session)
{
	answers->session = session;
	vec_each(recording, &session->recordings)
		TRY_ALLOC(vec_push(&answers->machines, header_machine(recording->header)));
	return NULL;
}

struct wick_error *answers_begin(struct answers *answers, const struct batch *batch,
				 const struct sample *sample)
{
	const struct session *session = answers->session;
	struct wick_error *error = sample_fields_fill(&answers->fields, session->catalog, batch, sample);
	if (error)
		return error_wrap(error, "cannot read all of %s",
				  session->recordings.items[session->current].path);
	answers->batch = batch;
	answers->sample = sample;
	answers->at_ip.size = answers->at_addr.size = 0;
	return NULL;
}

struct wick_error *answers_end(struct answers *answers)
{
	answers->batch = NULL;
	answers->sample = NULL;
	return MOVE(answers->failure);
}

void answers_release(struct answers *answers)
{
	x86_free(MOVE(answers->x86));
	sample_fields_release(&answers->fields);
	vec_release(&answers->machines);
}

static const struct surroundings *surroundings_of(const struct answers *answers)
{
	const struct batch *batch = answers->batch;
	return &batch->surroundings.all.items[sample_details(batch, answers->sample)->surroundings];
}

/* It is known even where a sample has a build ID and an offset in place of an address. */
static const struct frame *own_frame(const struct answers *answers)
{
	return catalog_frame(answers->session->catalog, answers->sample->frame);
}

static const struct mapping *mapping_at(const struct answers *answers, uint64_t address)
{
	const struct surroundings *surroundings = surroundings_of(answers);
	return surroundings_find(surroundings, surroundings_put_in_kernel(surroundings, address), address);
}

/* `mapping` may be NULL. */
static struct frame frame_in(const struct mapping *mapping, uint64_t address)
{
	return mapping ? (struct frame){ address + mapping->bias, mapping->module->id }
		       : (struct frame){ address };
}

static struct perf_dlfilter_al describe(struct answers *answers, struct frame frame, uint64_t address)
{
	struct perf_dlfilter_al al = describe_for_plugin(answers->session->symbolizer, &frame);
	al.is_kernel_ip = surroundings_put_in_kernel(surroundings_of(answers), address);
	return al;
}

static const struct perf_dlfilter_al *resolve_ip(void *context)
{
	struct answers *answers = context;
	const struct sample *sample = answers->sample;
	if (!sample || answers->at_ip.size)
		return sample ? &answers->at_ip : NULL;
	struct session *session = answers->session;
	answers->at_ip = describe(answers, *own_frame(answers), sample->address);
	answers->at_ip.comm = catalog_task(session->catalog, sample->task)->comm;
	answers->at_ip.filtered = !filter_admits_task(&session->filter, sample->task) ||
				  !filter_admits_frame(&session->filter, sample->frame);
	return &answers->at_ip;
}

static const struct perf_dlfilter_al *resolve_addr(void *context)
{
	struct answers *answers = context;
	if (!answers->sample || !answers->fields.shown.addr_correlates_sym)
		return NULL;
	if (answers->at_addr.size)
		return &answers->at_addr;
	/* A branch may lead into a guest or out of it. */
	const struct sample_flow *flow = sample_flow(answers->batch, answers->sample);
	uint64_t address = answers->fields.shown.addr;
	struct frame frame = flow && flow->target == address
				     ? *catalog_frame(answers->session->catalog, flow->target_frame)
				     : frame_in(mapping_at(answers, address), address);
	answers->at_addr = describe(answers, frame, address);
	return &answers->at_addr;
}

/* An older plug-in has a shorter struct. */
static __s32 resolve_address(void *context, __u64 address, struct perf_dlfilter_al *out)
{
	struct answers *answers = context;
	if (!answers->sample || !out)
		return -1;
	struct perf_dlfilter_al al =
		describe(answers, frame_in(mapping_at(answers, address), address), address);
	memcpy(&al.size, out, sizeof(al.size));
	memcpy(out, &al, MIN(al.size, sizeof(al)));
	return 0;
}

/* Nothing was allocated for it. */
static void al_cleanup(void *context, struct perf_dlfilter_al *al)
{
	(void)context;
	(void)al;
}

static char **args(void *context, int *count)
{
	const struct answers *answers = context;
	if (!count)
		return NULL;
	*count = answers->argument_count;
	return answers->arguments;
}

/* NULL is explained once for each module that could have had code. */
static const struct code_image *code_of(const struct answers *answers, uint32_t module)
{
	const struct session *session = answers->session;
	struct sources *sources = symbolizer_sources(session->symbolizer);
	const char *known = sources_outcome(sources, module).code_problem;
	const struct code_image *image = sources_code(sources, module);
	const char *problem = image || known ? NULL : sources_outcome(sources, module).code_problem;
	if (problem)
		notify(&session->options->notifier, "the plug-in gets no code of %s: %s",
		       catalog_module(session->catalog, module)->label, problem);
	return image;
}

/* Only x86 is decoded. For the others it is, as in perf, the longest that an instruction can be. */
static size_t instruction_size(struct answers *answers, struct cursor code, unsigned bits)
{
	uint16_t machine = answers->machines.items[answers->session->current];
	if (machine != EM_X86_64 && machine != EM_386)
		return MIN(cursor_left(&code), machine == EM_S390 ? 6u : 4u);
	if (!answers->x86 && !answers->failure)
		answers->failure = x86_open(&answers->x86);
	return answers->x86 ? x86_decode(answers->x86, code, bits).size : 0;
}

static struct cursor instruction_of(struct answers *answers)
{
	const struct sample_flow *flow = sample_flow(answers->batch, answers->sample);
	if (flow && flow->code_size)
		return cursor_over(flow->code, flow->code_size, false);
	const struct frame *frame = own_frame(answers);
	const struct code_image *image = code_of(answers, frame->module);
	if (!image)
		return (struct cursor){ 0 };
	struct cursor code = code_image_at(image, frame->offset);
	return cursor_split(&code, instruction_size(answers, code, code_image_bits(image)), 1);
}

static const __u8 *insn(void *context, __u32 *size)
{
	struct answers *answers = context;
	if (!size)
		return NULL;
	struct cursor code = answers->sample ? instruction_of(answers) : (struct cursor){ 0 };
	*size = (uint32_t)cursor_left(&code);
	return *size ? code.pos : NULL;
}

static const char *srcline(void *context, __u32 *number)
{
	const struct answers *answers = context;
	if (!answers->sample || !number)
		return NULL;
	struct sources *sources = symbolizer_sources(answers->session->symbolizer);
	struct source_line line = sources_find_lines(sources, own_frame(answers), true, NULL);
	*number = line.file ? line.number : 0;
	return line.file;
}

/* A copy, since the plug-in may write to it. */
static struct perf_event_attr *attr(void *context)
{
	struct answers *answers = context;
	if (!answers->sample)
		return NULL;
	const struct event_attr *own = &answers->fields.event->attr;
	answers->attr.ours = attr_encode(own, MIN(own->size, sizeof(*own)));
	return &answers->attr.theirs;
}

static __s32 object_code(void *context, __u64 address, void *buffer, __u32 size)
{
	struct answers *answers = context;
	const struct mapping *mapping = answers->sample ? mapping_at(answers, address) : NULL;
	const struct code_image *image = mapping ? code_of(answers, mapping->module->id) : NULL;
	if (!image)
		return -1;
	struct cursor code = code_image_at(image, address + mapping->bias);
	uint64_t mapped = mapping->size - (address - mapping->start);
	size_t count = MIN(MIN(mapped, cursor_left(&code)), MIN(size, INT32_MAX));
	if (count)
		memcpy(buffer, code.pos, count);
	return code.failed ? -1 : (int32_t)count;
}

const struct perf_dlfilter_fns answer_functions = {
	.resolve_ip = resolve_ip,
	.resolve_addr = resolve_addr,
	.args = args,
	.resolve_address = resolve_address,
	.insn = insn,
	.srcline = srcline,
	.attr = attr,
	.object_code = object_code,
	.al_cleanup = al_cleanup,
};
