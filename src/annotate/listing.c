#include "annotate/listing.h"

#include <inttypes.h>

#include "annotate/interleave.h"
#include "annotate/source_text.h"
#include "binary/capstone.h"
#include "binary/x86_text.h"

struct annotator {
	struct session *session;
	struct source_files *files;
	VEC(struct module_extras) extras; /* by module */
	struct x86 *x86;
	struct capstone *capstone;
	uint16_t capstone_machine;
	struct text scratch;
};

struct annotator *annotator_new(struct session *session, const struct source_paths *paths)
{
	AUTO(annotator_drop) struct annotator *annotator = calloc(1, sizeof(*annotator));
	if (!annotator)
		return NULL;
	annotator->session = session;
	annotator->files = source_files_new(session->symbolizer, paths);
	return annotator->files ? MOVE(annotator) : NULL;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	source_files_free(annotator->files);
	vec_each(extras, &annotator->extras)
		module_extras_release(extras);
	vec_release(&annotator->extras);
	x86_free(annotator->x86);
	capstone_free(annotator->capstone);
	text_release(&annotator->scratch);
	free(annotator);
}

void listing_release(struct listing *listing)
{
	vec_release(&listing->rows);
	vec_release(&listing->weights);
	vec_release(&listing->totals);
	vec_release(&listing->notes);
	arena_release(&listing->texts);
}

static bool is_x86(uint16_t machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

static struct wick_error *open_disassembler(struct annotator *annotator, uint16_t machine)
{
	if (is_x86(machine))
		return annotator->x86 ? NULL : x86_open(&annotator->x86);
	if (annotator->capstone && annotator->capstone_machine == machine)
		return NULL;
	capstone_free(MOVE(annotator->capstone));
	annotator->capstone_machine = machine;
	return capstone_open(machine, &annotator->capstone);
}

/* Until link_jumps, a row's target is a distance from the function's start. */
static void add_address(const struct subject *subject, const struct instruction *instruction,
			struct listing_row *row, struct text *out)
{
	uint64_t distance = instruction->address - subject->address;
	if (instruction->has_target && instruction->is_jump && distance < cursor_left(&subject->code))
		row->target = (uint32_t)distance;
	text_add_string(out, instruction->has_target ? "" : "        # ");
	text_add_hex(out, instruction->address, 0);
	row->callee = subject_add_name(subject, instruction, out);
}

static bool disassemble(struct annotator *annotator, const struct subject *subject, bool is_intel_syntax,
			struct listing *listing)
{
	struct text *out = &annotator->scratch;
	for (struct cursor code = subject->code; cursor_left(&code);) {
		uint64_t offset = (uint64_t)(code.pos - subject->code.pos),
			 address = subject->address + offset;
		struct instruction instruction =
			is_x86(subject->machine) ? x86_text_add(annotator->x86, code, subject->bits, address,
								is_intel_syntax, out)
						 : capstone_add(annotator->capstone, code, address, out);
		struct listing_row row = { LISTING_INSTRUCTION,
					   .address = address,
					   .offset = offset,
					   .bytes = cursor_take(&code, instruction.size, 1),
					   .size = instruction.size,
					   .target = LISTING_NO_ROW,
					   .is_return = instruction.is_return };
		if (instruction.has_target || instruction.has_reference)
			add_address(subject, &instruction, &row, out);
		row.text = keep_presentable(&listing->texts, out);
		if (!row.text || !vec_push(&listing->rows, row))
			return false;
	}
	return true;
}

struct start {
	uint64_t offset;
	uint32_t row;
};

struct starts {
	struct start *items;
	size_t len, cap;
};

/* The instruction that holds a byte of the function. */
static struct start start_around(const struct starts *starts, uint64_t offset)
{
	size_t count = vec_count_up_to(starts, offset);
	return count && starts->items ? starts->items[count - 1] : (struct start){ 0 };
}

/* A jump over a lock prefix leads into an instruction. */
static void link_jumps(struct listing *listing, const struct starts *starts)
{
	vec_each(row, &listing->rows)
		if (row->target != LISTING_NO_ROW)
			row->target = start_around(starts, row->target).row;
}

static PRINTF_LIKE(2, 3) bool add_note(struct listing *listing, const char *format, ...)
{
	AUTO(text_release) struct text text = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&text, format, args);
	va_end(args);
	const char *note = keep_presentable(&listing->texts, &text);
	return note && vec_push(&listing->notes, note);
}

/* Another symbol may lie within the function's. */
static bool is_own(const struct subject *subject, const struct frame *frame, const struct function *found)
{
	const struct function *function = subject->function;
	return frame->module == function->module &&
	       frame_lookup_offset(frame) - function->start < cursor_left(&subject->code) &&
	       (!found->name || found->start == function->start);
}

/* Views show as one what was compiled several times at run time, or is in several builds of a binary. */
static bool is_namesake(const struct subject *subject, const struct function *found)
{
	const struct module *module = catalog_module(subject->session->catalog, found->module);
	return found->name == subject->function->name &&
	       (module->key.kind == MODULE_JIT ||
		(module != subject->module && module->short_label == subject->module->short_label));
}

static bool weigh(struct listing *listing, const struct subject *subject,
		  const struct listing_request *request, const struct starts *starts)
{
	struct symbolizer *symbolizer = subject->session->symbolizer;
	uint64_t within = 0, elsewhere = 0;
	for (size_t i = 0; i < request->hit_count; i++) {
		const struct listing_hit *hit = &request->hits[i];
		const struct frame *frame = catalog_frame(subject->session->catalog, hit->frame);
		const struct function *found =
			symbolizer_function(symbolizer, symbolizer_function_at(symbolizer, hit->frame));
		if (!is_own(subject, frame, found)) {
			elsewhere += is_namesake(subject, found) ? hit->weight.count : 0;
			continue;
		}
		uint64_t offset = frame_lookup_offset(frame) - subject->function->start;
		struct start start = start_around(starts, offset);
		within +=
			start.offset != offset && !frame->is_return && !hit->is_call ? hit->weight.count : 0;
		weight_add(&listing->weights.items[(size_t)start.row * listing->columns + hit->column],
			   hit->weight);
		weight_add(&listing->totals.items[hit->column], hit->weight);
	}
	const char *name = subject->function->name;
	return (!within ||
		add_note(
			listing,
			"%" PRIu64
			" of the samples of %s lie within an instruction, and count for it; the code may hold data, or have been patched",
			within, name)) &&
	       (!elsewhere ||
		add_note(listing,
			 "other versions of %s have %" PRIu64 " of its samples; annotate --stdio shows each",
			 name, elsewhere));
}

static void find_hottest(struct listing *listing)
{
	uint64_t most = 0;
	for (uint32_t row = 0; row < listing->rows.len; row++) {
		if (listing_weight(listing, row, 0).period > most)
			listing->hottest = row;
		most = MAX(most, listing_weight(listing, row, 0).period);
	}
}

static struct wick_error *fill(struct annotator *annotator, struct subject *subject,
			       const struct listing_request *request, struct listing *listing)
{
	TRY(subject_find(subject, &listing->texts));
	TRY(open_disassembler(annotator, subject->machine));
	TRY_ALLOC(!subject->doubt || vec_push(&listing->notes, subject->doubt));
	TRY_ALLOC(disassemble(annotator, subject, request->is_intel_syntax, listing));
	TRY_ALLOC(interleave_source(listing, subject, annotator->files, request->hides_source));
	AUTO(vec_drop) struct starts starts = { 0 };
	for (uint32_t row = 0; row < listing->rows.len; row++)
		if (listing->rows.items[row].kind == LISTING_INSTRUCTION)
			TRY_ALLOC(vec_push(&starts, (struct start){ listing->rows.items[row].offset, row }));
	link_jumps(listing, &starts);
	TRY_ALLOC(vec_cover(&listing->weights, listing->rows.len * listing->columns) &&
		  vec_cover(&listing->totals, listing->columns - 1) &&
		  weigh(listing, subject, request, &starts));
	find_hottest(listing);
	return NULL;
}

struct wick_error *annotator_list(struct annotator *annotator, const struct listing_request *request,
				  struct listing *listing)
{
	struct session *session = annotator->session;
	const struct function *function = symbolizer_function(session->symbolizer, request->function);
	while (function->host)
		function = symbolizer_function(session->symbolizer, function->host);
	if (!function->name)
		return error_new("cannot annotate code that is in no known function");
	TRY_ALLOC(vec_cover(&annotator->extras, function->module));
	*listing = (struct listing){ function, catalog_module(session->catalog, function->module),
				     .columns = MAX(request->columns, 1), .hottest = LISTING_NO_ROW };
	struct subject subject = { session, function, listing->module,
				   &annotator->extras.items[function->module] };
	struct wick_error *error = fill(annotator, &subject, request, listing);
	return error ? error_wrap(error, "cannot annotate %s in %s", function->name, listing->module->label)
		     : NULL;
}
