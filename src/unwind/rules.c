#include "unwind/rules.h"

#include "binary/arm_frame.h"
#include "binary/x86_frame.h"
#include "embedded/row.h"
#include "unwind/go_code.h"
#include "unwind/known_code.h"
#include "unwind/register_marks.h"

struct module_cfi {
	struct elf_file *binary, *debug_file;
	struct cfi_table eh_frame, debug_frame;
	struct exidx_table exidx;
	struct go_table go;
	bool tried_debug_frame;
};

static const struct rule no_rule = { .kind = RULE_NONE }, outermost_rule = { .kind = RULE_OUTERMOST };

static void module_cfi_free(struct module_cfi *cfi)
{
	if (!cfi)
		return;
	cfi_table_release(&cfi->eh_frame);
	cfi_table_release(&cfi->debug_frame);
	elf_file_free(cfi->binary);
	elf_file_free(cfi->debug_file);
	free(cfi);
}

void rule_book_forget_frames(struct rule_book *book)
{
	vec_release(&book->by_frame);
	interner_release(&book->distinct_rules);
	arena_release(&book->rows);
}

void rule_book_close_binaries(struct rule_book *book, const struct idmap *spared)
{
	for (size_t id = 0; id < book->by_module.len; id++)
		if (!idmap_get(spared, id))
			module_cfi_free(MOVE(book->by_module.items[id]));
	/* The expressions of a row point into its binary. */
	for (uint32_t id = 0; id < book->by_frame.len; id++) {
		const struct rule **rule = &book->by_frame.items[id];
		if (*rule && (*rule)->kind != RULE_SIMPLE &&
		    !idmap_get(spared, catalog_frame(book->catalog, id)->module))
			*rule = NULL;
	}
}

void rule_book_release(struct rule_book *book)
{
	vec_each(cfi, &book->by_module)
		module_cfi_free(*cfi);
	vec_release(&book->by_module);
	x86_free(MOVE(book->x86));
	rule_book_forget_frames(book);
}

static struct elf_file *open_binary(const struct rule_book *book, const struct module *module)
{
	if (book->supplier.open)
		return book->supplier.open(book->supplier.context, module);
	struct elf_file *binary = NULL;
	module_locate(module, &book->search, &binary);
	return binary;
}

static void add_binary(struct rule_book *book, const struct module *module)
{
	AUTO(elf_file_drop) struct elf_file *binary = open_binary(book, module);
	elf_file_close_descriptor(binary);
	struct module_cfi *cfi = book->by_module.items[module->id] = calloc(1, sizeof(*cfi));
	if (!cfi || !binary || binary->machine != book->arch->machine ||
	    binary->address_size != book->arch->word_size)
		return;
	cfi->binary = MOVE(binary);
	cfi_table_open_eh_frame(&cfi->eh_frame, cfi->binary);
	exidx_table_open(&cfi->exidx, cfi->binary);
	go_table_open(&cfi->go, cfi->binary);
}

/* NULL unless the module's binary was found. */
static struct module_cfi *cfi_of(struct rule_book *book, const struct module *module)
{
	if (module->key.kind == MODULE_FILE && vec_cover(&book->by_module, module->id) &&
	    !book->by_module.items[module->id])
		add_binary(book, module);
	struct module_cfi *cfi = module->id < book->by_module.len ? book->by_module.items[module->id] : NULL;
	return cfi && cfi->binary ? cfi : NULL;
}

static bool find_row(const struct rule_book *book, struct module_cfi *cfi, const char *path, uint64_t address,
		     struct cfi_row *row)
{
	if (cfi_table_row(&cfi->eh_frame, address, row))
		return true;
	if (!cfi->tried_debug_frame) {
		cfi->tried_debug_frame = true;
		if (!elf_file_section(cfi->binary, ".debug_frame").handle)
			cfi->debug_file = binary_locate_debug(&book->search, path, cfi->binary);
		elf_file_close_descriptor(cfi->debug_file);
		cfi_table_open_debug_frame(&cfi->debug_frame,
					   cfi->debug_file ? cfi->debug_file : cfi->binary);
	}
	return cfi_table_row(&cfi->debug_frame, address, row);
}

static bool fits_32_bits(int64_t value)
{
	return value >= INT32_MIN && value <= INT32_MAX;
}

bool row_has_frame_record(const struct arch *arch, const struct cfi_row *row)
{
	if (arch->frame_pointer == NO_REGISTER)
		return false;
	const struct cfi_rule *saved = &row->rules[arch->frame_pointer],
			      *returns = &row->rules[row->return_register];
	if (saved->kind != CFI_AT_OFFSET || returns->kind != CFI_AT_OFFSET ||
	    returns->value != saved->value + arch->word_size)
		return false;
	/* On x86 a function may push the register just to use it. Arm's convention reserves the register. */
	return row->has_frame_record || arch->link_register != NO_REGISTER ||
	       (row->cfa_register == arch->frame_pointer && row->cfa.value == -saved->value);
}

static void find_out_if_plain(const struct arch *arch, const struct cfi_row *row, struct rule *rule)
{
	if (arch->word_size != sizeof(uint64_t) || arch->frame_pointer == NO_REGISTER)
		return;
	const struct cfi_rule *returns = &row->rules[row->return_register],
			      *saved = &row->rules[arch->frame_pointer];
	if (returns->kind != CFI_AT_OFFSET ||
	    rule->undefined & (arch->preserved | BIT(arch->frame_pointer)) ||
	    rule->saved_mask & BIT(arch->stack_pointer) || rule->lowest < INT16_MIN ||
	    rule->highest > INT16_MAX)
		return;
	rule->is_plain =
		rule->cfa_register == arch->stack_pointer || rule->cfa_register == arch->frame_pointer;
	rule->saves_frame_pointer = saved->kind == CFI_AT_OFFSET;
	rule->return_offset = (int16_t)returns->value;
	rule->frame_pointer_offset = (int16_t)(rule->saves_frame_pointer ? saved : returns)->value;
}

/* Fills in the rule, which has room for every register, if the row is of the simple kind. */
static bool simplify(const struct arch *arch, const struct cfi_row *row, struct rule *rule)
{
	if (row->is_signal_frame || row->cfa.kind != CFI_IN_REGISTER || row->cfa_register >= CFI_REGISTERS ||
	    !fits_32_bits(row->cfa.value))
		return false;
	*rule = (struct rule){ .kind = RULE_SIMPLE,
			       .cfa_offset = (int32_t)row->cfa.value,
			       .cfa_register = (uint8_t)row->cfa_register,
			       .return_register = (uint8_t)row->return_register };
	for (uint32_t number = 0; number < CFI_REGISTERS; number++) {
		const struct cfi_rule *how = &row->rules[number];
		if (how->kind == CFI_SAME)
			continue;
		if (number == arch->stack_pointer && how->kind != CFI_AT_OFFSET)
			return false;
		if (how->kind == CFI_UNDEFINED)
			rule->undefined |= 1u << number;
		else if (how->kind == CFI_AT_OFFSET && fits_32_bits(how->value))
			rule->saved[rule->saved_count++] =
				(struct saved_register){ (int32_t)how->value, (uint16_t)number,
							 register_mark_place(arch, number) };
		else
			return false;
	}
	for (unsigned i = 0; i < rule->saved_count; i++) {
		int32_t offset = rule->saved[i].offset;
		rule->saved_mask |= 1u << rule->saved[i].number;
		rule->lowest = i ? MIN(rule->lowest, offset) : offset;
		rule->highest = i ? MAX(rule->highest, offset) : offset;
	}
	rule->has_frame_record = row_has_frame_record(arch, row);
	find_out_if_plain(arch, row, rule);
	return true;
}

static const struct rule *keep_rule(struct rule_book *book, const struct cfi_row *row)
{
	_Alignas(struct rule) char room[sizeof(struct rule) + CFI_REGISTERS * sizeof(struct saved_register)];
	struct rule *rule = (struct rule *)room;
	if (row->rules[row->return_register].kind == CFI_UNDEFINED)
		return &outermost_rule;
	if (row->rules[row->return_register].kind == CFI_SAME && book->arch->link_register == NO_REGISTER)
		return &no_rule; /* the frame would be its own caller */
	if (!simplify(book->arch, row, rule)) {
		*rule = (struct rule){ .kind = RULE_GENERAL,
				       .row = arena_copy(&book->rows, row, sizeof(*row)),
				       .is_signal_frame = row->is_signal_frame };
		if (!rule->row)
			return &no_rule;
	}
	rule->switches_stacks = row->switches_stacks;
	uint32_t id = interner_add(&book->distinct_rules, rule,
				   sizeof(*rule) + rule->saved_count * sizeof(rule->saved[0]));
	return id ? interner_key(&book->distinct_rules, id) : &no_rule;
}

static bool has_disassembler(struct rule_book *book)
{
	if (book->arch->machine == EM_X86_64 && !book->tried_x86) {
		book->tried_x86 = true;
		error_free(x86_open(&book->x86));
	}
	return book->x86;
}

/* The frame pointer would skip the caller of such code. Without the disassembler, it does. */
static bool make_frameless_row(struct rule_book *book, const struct elf_file *binary, uint64_t address,
			       struct cfi_row *row)
{
	const struct arch *arch = book->arch;
	int32_t depth;
	if (!has_disassembler(book) || !x86_frameless_depth(book->x86, binary, address, &depth))
		return false;
	known_code_frameless_row(arch, depth + arch->word_size, row);
	for (unsigned number = 0; number < row->return_register; number++)
		if (number != arch->stack_pointer && number != arch->frame_pointer)
			row->rules[number].kind = CFI_UNDEFINED;
	return true;
}

static bool read_row(struct rule_book *book, const struct frame *frame, struct cfi_row *row)
{
	const struct module *module = catalog_module(book->catalog, frame->module);
	struct module_cfi *cfi = cfi_of(book, module);
	uint64_t address;
	return cfi && elf_file_address_of(cfi->binary, frame_lookup_offset(frame), &address) &&
	       (go_code_row(book->arch, cfi->binary, &cfi->go, address, row) ||
		find_row(book, cfi, module->key.path, address, row) ||
		known_code_row(book->arch, cfi->binary, address, row) ||
		make_frameless_row(book, cfi->binary, address, row) ||
		arm_frame_row(&cfi->exidx, address, row));
}

bool rule_book_read_call(struct rule_book *book, uint32_t frame, int32_t *reach)
{
	const struct frame *place = catalog_frame(book->catalog, frame);
	struct module_cfi *cfi = cfi_of(book, catalog_module(book->catalog, place->module));
	uint64_t address;
	if (!cfi || !elf_file_address_of(cfi->binary, place->offset - sizeof(*reach), &address))
		return false;
	struct cursor code = elf_file_bytes_at(cfi->binary, address);
	bool is_call = cursor_u8(&code) == 0xe8;
	*reach = (int32_t)cursor_u32(&code);
	return is_call && *reach;
}

bool rule_book_read_frame_size(struct rule_book *book, uint32_t frame, int32_t *size)
{
	const struct frame *place = catalog_frame(book->catalog, frame);
	struct module_cfi *cfi = cfi_of(book, catalog_module(book->catalog, place->module));
	uint64_t address;
	struct cfi_entry entry;
	return cfi && elf_file_address_of(cfi->binary, frame_lookup_offset(place), &address) &&
	       cfi_table_find(&cfi->eh_frame, address, &entry) && has_disassembler(book) &&
	       x86_frame_size(book->x86, cfi->binary, entry.start, size);
}

static bool recall_row(const struct rule_book *book, const struct frame *frame, struct cfi_row *row)
{
	const struct embedded *store = book->embedded;
	if (!store || !store->rows.keys.len)
		return false;
	uint32_t module = embedded_find_module(store, catalog_module(book->catalog, frame->module));
	uint32_t id = embedded_find_row(store, module, frame);
	const struct interned *packed = id ? &store->rows.keys.items[id - 1] : NULL;
	return packed && row_unpack(cursor_over(packed->bytes, packed->size, false), row);
}

const struct rule *rule_book_compile(struct rule_book *book, uint32_t frame)
{
	const struct frame *at = catalog_frame(book->catalog, frame);
	struct cfi_row row;
	bool has_row = recall_row(book, at, &row) || read_row(book, at, &row);
	const struct rule *rule = has_row ? keep_rule(book, &row) : &no_rule;
	if (vec_cover(&book->by_frame, frame))
		book->by_frame.items[frame] = rule;
	return rule;
}

void rule_book_harvest(struct rule_book *book, struct embedded *store)
{
	AUTO(text_release) struct text packed = { 0 };
	for (uint32_t id = 1; id < book->catalog->frames.count; id++) {
		const struct frame *frame = catalog_frame(book->catalog, id);
		const struct module *module = catalog_module(book->catalog, frame->module);
		const struct module_cfi *cfi = cfi_of(book, module);
		struct cfi_row row;
		if (!cfi || !read_row(book, frame, &row))
			continue;
		packed.len = 0;
		row_pack(&row, &packed);
		uint32_t kept = embedded_intern(store, &store->rows, text_string(&packed), packed.len);
		embedded_add_rule(store, embedded_add_module(store, module, &cfi->binary->build_id),
				  (struct embedded_rule){ frame_lookup_offset(frame), kept });
	}
	store->failed |= packed.failed;
}
