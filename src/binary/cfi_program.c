/* Runs an entry's instructions up to an address, which yields that address's row. */
#include <dwarf.h>

#include "binary/cfi.h"

enum {
	MAX_REMEMBERED = 8
};

struct machine {
	const struct cfi_table *table;
	const struct cfi_entry *entry;
	struct cursor code;
	uint64_t location;
	struct cfi_row *row;
	struct cfi_row initial, remembered[MAX_REMEMBERED];
	unsigned remembered_count;
};

static int64_t scaled(const struct machine *m, uint64_t factor)
{
	return (int64_t)(factor * (uint64_t)m->entry->data_alignment);
}

static struct cfi_rule take_expression(struct machine *m, enum cfi_rule_kind kind)
{
	uint64_t size = cursor_uleb(&m->code);
	return (struct cfi_rule){ kind, (int64_t)size, cursor_take(&m->code, size, 1) };
}

/* Reads the operands that follow the register. Fails for an instruction that this reader does not know. */
static struct cfi_rule take_rule(struct machine *m, uint8_t opcode, uint64_t reg)
{
	struct cursor *c = &m->code;
	switch (opcode) {
	case DW_CFA_offset_extended:
		return (struct cfi_rule){ CFI_AT_OFFSET, scaled(m, cursor_uleb(c)) };
	case DW_CFA_offset_extended_sf:
		return (struct cfi_rule){ CFI_AT_OFFSET, scaled(m, (uint64_t)cursor_sleb(c)) };
	case DW_CFA_GNU_negative_offset_extended:
		return (struct cfi_rule){ CFI_AT_OFFSET, scaled(m, -cursor_uleb(c)) };
	case DW_CFA_val_offset:
		return (struct cfi_rule){ CFI_IS_OFFSET, scaled(m, cursor_uleb(c)) };
	case DW_CFA_val_offset_sf:
		return (struct cfi_rule){ CFI_IS_OFFSET, scaled(m, (uint64_t)cursor_sleb(c)) };
	case DW_CFA_register:
		return (struct cfi_rule){ CFI_IN_REGISTER, (int64_t)cursor_uleb(c) };
	case DW_CFA_expression:
		return take_expression(m, CFI_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return take_expression(m, CFI_IS_EXPRESSION);
	case DW_CFA_restore_extended:
		return reg < CFI_REGISTERS ? m->initial.rules[reg] : (struct cfi_rule){ CFI_SAME };
	case DW_CFA_undefined:
		return (struct cfi_rule){ CFI_UNDEFINED };
	case DW_CFA_same_value:
		return (struct cfi_rule){ CFI_SAME };
	default:
		cursor_fail(c);
		return (struct cfi_rule){ CFI_UNDEFINED };
	}
}

static void set_rule(struct machine *m, uint8_t opcode, uint64_t reg)
{
	struct cfi_rule rule = take_rule(m, opcode, reg);
	if (reg < CFI_REGISTERS)
		m->row->rules[reg] = rule;
}

static void define_cfa(struct machine *m, uint8_t opcode)
{
	struct cfi_row *row = m->row;
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register) {
		row->cfa_register = cursor_uleb(&m->code);
		row->cfa.kind = CFI_IN_REGISTER;
	}
	if (opcode == DW_CFA_def_cfa_register)
		return;
	bool is_scaled = opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf;
	row->cfa.value =
		is_scaled ? scaled(m, (uint64_t)cursor_sleb(&m->code)) : (int64_t)cursor_uleb(&m->code);
	/* An offset alone means nothing beside an expression, and has overwritten its size. */
	if (row->cfa.kind == CFI_IS_EXPRESSION)
		row->cfa.kind = CFI_UNDEFINED;
}

static void execute(struct machine *m, uint8_t opcode)
{
	struct cursor *c = &m->code;
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* the unwinder strips signatures from all return addresses */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(c);
		break;
	case DW_CFA_set_loc:
		m->location = cfi_table_pointer(m->table, c, m->entry->pointer_encoding);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		m->location += cursor_uint(c, BIT(opcode - DW_CFA_advance_loc1)) * m->entry->code_alignment;
		break;
	case DW_CFA_remember_state:
		if (m->remembered_count < MAX_REMEMBERED)
			m->remembered[m->remembered_count++] = *m->row;
		else
			cursor_fail(c);
		break;
	case DW_CFA_restore_state:
		if (m->remembered_count)
			*m->row = m->remembered[--m->remembered_count];
		else
			cursor_fail(c);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(m, opcode);
		break;
	case DW_CFA_def_cfa_expression:
		m->row->cfa = take_expression(m, CFI_IS_EXPRESSION);
		break;
	default:
		set_rule(m, opcode, cursor_uleb(c));
	}
}

static bool run(struct machine *m, struct cursor program, uint64_t address)
{
	m->code = program;
	while (cursor_left(&m->code) && m->location <= address) {
		uint8_t opcode = cursor_u8(&m->code), operand = opcode & 0x3f;
		if ((opcode & 0xc0) == DW_CFA_advance_loc)
			m->location += operand * m->entry->code_alignment;
		else if ((opcode & 0xc0) == DW_CFA_offset)
			set_rule(m, DW_CFA_offset_extended, operand);
		else if ((opcode & 0xc0) == DW_CFA_restore)
			set_rule(m, DW_CFA_restore_extended, operand);
		else
			execute(m, opcode);
	}
	return !m->code.failed;
}

bool cfi_table_row(const struct cfi_table *table, uint64_t address, struct cfi_row *row)
{
	struct cfi_entry entry;
	if (!cfi_table_find(table, address, &entry) || entry.return_register >= CFI_REGISTERS)
		return false;
	*row = (struct cfi_row){
		.cfa.kind = CFI_UNDEFINED,
		.return_register = (uint32_t)entry.return_register,
		.is_signal_frame = entry.is_signal_frame,
		.swap = table->entries.swap,
	};
	struct machine m; /* mostly room for remembered rows, which is not worth clearing */
	m.table = table;
	m.entry = &entry;
	m.location = entry.start;
	m.row = row;
	m.initial = *row;
	m.remembered_count = 0;
	if (!run(&m, entry.initial_program, address))
		return false;
	m.initial = *row;
	return run(&m, entry.program, address) && row->cfa.kind != CFI_UNDEFINED;
}
