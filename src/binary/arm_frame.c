#include "binary/arm_frame.h"

#include "base/idmap.h"
#include "binary/arm_moves.h"

enum {
	MAX_INSTRUCTIONS = 200,
	MAX_ATTEMPTS = 12,
	MAX_PUSHED = 32,
	MODE_WORDS = 64,
	UNKNOWN = ARM_REGISTERS,
};

/* In terms of the registers at the start: one of them plus an offset, or the word that lay there. */
struct value {
	uint32_t base;
	int64_t offset;
	bool is_loaded;
};

struct future {
	struct value registers[ARM_REGISTERS];
	struct pushed {
		struct value place, value;
	} pushed[MAX_PUSHED];
	size_t count;
};

static struct value plus(struct value value, int64_t offset)
{
	return (struct value){ value.is_loaded ? UNKNOWN : value.base, value.offset + offset };
}

static struct value load(const struct future *future, struct value place)
{
	if (place.base == UNKNOWN)
		return place;
	for (size_t i = future->count; i--;)
		if (future->pushed[i].place.base == place.base &&
		    future->pushed[i].place.offset == place.offset)
			return future->pushed[i].value;
	place.is_loaded = true;
	return place;
}

static bool transfer(struct future *future, struct arm_move move)
{
	struct value *sp = &future->registers[ARM_SP];
	struct value place = plus(*sp, move.action == ARM_PUSH ? -move.amount : 0);
	*sp = move.action == ARM_PUSH ? place : plus(*sp, move.amount);
	for (unsigned rest = move.registers; rest; rest &= rest - 1, place.offset += 4) {
		struct value *value = &future->registers[__builtin_ctz(rest)];
		if (move.action == ARM_POP)
			*value = load(future, place);
		else if (future->count < MAX_PUSHED)
			future->pushed[future->count++] = (struct pushed){ place, *value };
		else
			return false;
	}
	return true;
}

/* Does to the registers what leaving the frame that the row describes would do. */
static void leave(struct future *future, const struct cfi_row *row)
{
	struct value cfa = plus(future->registers[row->cfa_register], row->cfa.value);
	for (unsigned number = 0; number < ARM_REGISTERS; number++)
		if (row->rules[number].kind == CFI_AT_OFFSET)
			future->registers[number] = load(future, plus(cfa, row->rules[number].value));
	future->registers[ARM_SP] = cfa;
	future->registers[ARM_PC] = future->registers[row->return_register];
}

static struct cfi_rule rule_for(struct value value, unsigned number, struct value cfa)
{
	if (value.is_loaded && value.base == cfa.base)
		return (struct cfi_rule){ CFI_AT_OFFSET, value.offset - cfa.offset };
	return (struct cfi_rule){ !value.is_loaded && value.base == number && !value.offset ? CFI_SAME
											    : CFI_UNDEFINED };
}

/* Once the registers are the caller's. */
static bool make_row(const struct future *future, struct cfi_row *row)
{
	struct value cfa = plus(future->registers[ARM_SP], 0);
	*row = (struct cfi_row){ { CFI_IN_REGISTER, cfa.offset }, cfa.base, .return_register = ARM_LR };
	for (unsigned number = 4; number <= 11; number++)
		row->rules[number] = rule_for(future->registers[number], number, cfa);
	row->rules[ARM_LR] = rule_for(future->registers[ARM_PC], ARM_LR, cfa);
	return cfa.base != UNKNOWN && cfa.offset >= 0 && row->rules[ARM_LR].kind != CFI_UNDEFINED;
}

/*
 * No sample says which set it ran in. Most words of the wide set compute, load or store without a condition.
 * In Thumb code the same bits are a jump, which few instructions are.
 */
static bool is_thumb(const struct elf_file *file, uint64_t address)
{
	unsigned alike = 0;
	for (uint64_t i = 0; i < MODE_WORDS; i++) {
		struct cursor code = elf_file_bytes_at(file, address + 4 * (i - MODE_WORDS / 2));
		alike += cursor_u32(&code) >> 27 == 0x1c;
	}
	return address % 4 || alike <= MODE_WORDS / 6;
}

enum stop {
	GOES_ON,
	IN_BODY,  /* the tables hold here */
	AT_EXIT,  /* the frame is gone, and the link register leads to the caller */
	RETURNED, /* the program counter does */
};

static enum stop carry_out(struct future *future, struct arm_move move)
{
	switch (move.action) {
	case ARM_ADD:
		future->registers[move.target] = plus(future->registers[move.source], move.amount);
		return GOES_ON;
	case ARM_RESIZE:
		future->registers[ARM_SP] = (struct value){ UNKNOWN };
		return GOES_ON;
	case ARM_PUSH:
	case ARM_POP:
		if (!transfer(future, move))
			return IN_BODY;
		return move.action == ARM_POP && move.registers >> ARM_PC ? RETURNED : GOES_ON;
	case ARM_RETURN:
		return AT_EXIT;
	case ARM_CALL:
		return IN_BODY;
	case ARM_OBSCURE: /* after the link register has been restored, that is a tail call */
		return future->registers[ARM_LR].is_loaded ? AT_EXIT : IN_BODY;
	default:
		return GOES_ON;
	}
}

/* One way on from an instruction. */
struct way {
	const struct exidx_table *table;
	struct arm_move (*decode)(struct cursor *code);
	uint64_t address;
	uint64_t choices; /* a bit for each branch: whether it is taken */
	bool has_row;
	struct cfi_row row; /* the tables' own, for the address */
};

static enum stop advance(struct way *way, struct future *future)
{
	struct cursor code = elf_file_bytes_at(way->table->file, way->address);
	const uint8_t *start = code.pos;
	struct arm_move move = way->decode(&code);
	if (code.failed)
		return IN_BODY;
	if (move.action == ARM_BRANCH) {
		move.action = way->choices % 2 ? ARM_JUMP : ARM_OTHER;
		way->choices /= 2;
	}
	way->address += move.action == ARM_JUMP ? (uint64_t)move.amount : (uint64_t)(code.pos - start);
	/* If the call never returns and another function follows, that one is seen to save nothing of use. */
	if (move.action == ARM_CALL && !way->has_row) {
		future->registers[ARM_LR] = (struct value){ UNKNOWN };
		return GOES_ON;
	}
	if (move.action != ARM_JUMP)
		return carry_out(future, move);
	/* It may be a tail call, and certainly is if it leaves the tables. */
	bool had_row = way->has_row;
	way->has_row = exidx_table_row(way->table, way->address, &way->row);
	return had_row && !way->has_row ? AT_EXIT : GOES_ON;
}

static bool follow(struct way way, bool follows_call, struct cfi_row *row)
{
	struct future future = { 0 };
	for (unsigned number = 0; number < ARM_REGISTERS; number++)
		future.registers[number].base = follows_call && number == ARM_LR ? UNKNOWN : number;
	enum stop stop = GOES_ON;
	for (unsigned count = 0; stop == GOES_ON && count < MAX_INSTRUCTIONS; count++)
		stop = advance(&way, &future);
	if (stop == AT_EXIT)
		future.registers[ARM_PC] = future.registers[ARM_LR];
	else if (stop != RETURNED && way.has_row)
		leave(&future, &way.row);
	else if (stop != RETURNED)
		return false;
	return make_row(&future, row);
}

bool arm_frame_row(const struct exidx_table *table, uint64_t address, struct cfi_row *row)
{
	if (table->file->machine != EM_ARM)
		return false;
	bool follows_call = address % 2;
	struct way way = { table, .address = address + follows_call };
	way.has_row = exidx_table_row(table, address, &way.row);
	if (!way.has_row || !(follows_call || way.row.is_signal_frame)) {
		way.decode = is_thumb(table->file, way.address) ? thumb_decode : arm_decode;
		/* The first takes no branch. The others find the way out of loops. */
		for (unsigned attempt = 0; attempt < MAX_ATTEMPTS;
		     attempt++, way.choices = hash_word(attempt))
			if (follow(way, follows_call, row))
				return true;
	}
	*row = way.row;
	return way.has_row;
}
