#include "script/script_blocks.h"

#include <inttypes.h>

#include "perfdata/branch.h"
#include "script/script_code.h"
#include "script/script_fields.h"

enum {
	ENTRY_SIZE = 3 * sizeof(uint64_t),
	OVERHANG = X86_MAX_SIZE + 1,
	MAX_BLOCK = KIB(16) - OVERHANG, /* a longer one means that a branch is missing */
	SEARCH_AHEAD = 128,
	BRANCH_WIDTH = 30,
};

struct listing {
	const struct instruction_printer *printer;
	const struct record_fields *record;
	struct text *out;
	uint32_t function; /* the one that was named last */
	uint64_t cycles;
};

/* Straight code, as far as it has been listed. */
struct block {
	uint32_t frame;
	uint64_t start;
	struct code_run rest;
};

static struct branch entry_at(const struct listing *listing, uint32_t index)
{
	struct cursor entries = cursor_at(listing->record->tail.branches, (uint64_t)index * ENTRY_SIZE);
	struct branch entry = { 0 };
	branch_next(&entries, &entry);
	return entry;
}

static struct branch_frames frames_at(const struct listing *listing, uint32_t index)
{
	const struct batch *batch = listing->record->batch;
	return batch->branches.items[sample_details(batch, listing->record->sample)->first_branch + index];
}

static bool changes_mode(uint64_t from, uint64_t to)
{
	return from && to && (from ^ to) >> 63;
}

/* `last` is the address of its last instruction. It has no bytes unless both ends make sense. */
static struct block block_between(const struct listing *listing, uint32_t frame, uint64_t start,
				  uint64_t last)
{
	struct block block = { frame, start, code_run_at(listing->printer, frame, start) };
	struct cursor *bytes = &block.rest.bytes;
	bool is_sound = start && last && last - start <= MAX_BLOCK;
	*bytes = cursor_split(bytes, is_sound ? MIN(cursor_left(bytes), last - start + OVERHANG) : 0, 1);
	return block;
}

static bool has_code(const struct block *block)
{
	return cursor_left(&block->rest.bytes);
}

static void advance(struct block *block, unsigned size)
{
	cursor_take(&block->rest.bytes, size, 1);
	block->rest.address += size;
	block->rest.place.offset += size;
}

static void add_line_of(struct listing *listing, const struct block *block, const char *lead)
{
	script_add_source_line(listing->printer->session, lead, block->frame,
			       block->rest.address - block->start, listing->out);
}

/* Only where the function changes. */
static void add_label(struct listing *listing, const struct block *block)
{
	struct symbolizer *symbolizer = listing->printer->session->symbolizer;
	uint32_t id = symbolizer_locate(symbolizer, &block->rest.place, 0).function;
	if (!id || id == listing->function)
		return;
	listing->function = id;
	const struct function *function = symbolizer_function(symbolizer, id);
	text_format(listing->out, "\t%s", function->name);
	if (block->rest.place.offset != function->start)
		text_format(listing->out, "+%" PRIu64, block->rest.place.offset - function->start);
	text_add_char(listing->out, ':');
	if (listing->record->fields & FIELD_SRCLINE)
		add_line_of(listing, block, "\t");
	text_add_char(listing->out, '\n');
}

/* Starts a line with the address and the instruction, which is padded to `width`. */
static struct x86_instruction add_instruction(struct listing *listing, const struct code_run *run,
					      size_t width)
{
	struct text *out = listing->out;
	struct x86_instruction instruction = x86_decode(listing->printer->x86, run->bytes, run->bits);
	text_format(out, "\t%016" PRIx64 "\t", run->address);
	size_t start = out->len;
	if (!instruction.size) {
		text_add_string(out, "<bad>");
	} else if (!(listing->record->fields & FIELD_BRSTACKDISASM) ||
		   !code_run_disassemble(listing->printer, run, true, out)) {
		text_add_string(out, "insn: ");
		add_code_bytes(cursor_slice(run->bytes, 0, instruction.size), out);
		text_add_char(out, ' ');
	}
	text_add_repeated(out, ' ', width - MIN(width, out->len - start));
	if (listing->record->fields & FIELD_BRSTACKINSNLEN)
		text_format(out, "\tilen: %u", instruction.size);
	return instruction;
}

static struct x86_instruction add_step(struct listing *listing, struct block *block)
{
	struct x86_instruction instruction = add_instruction(listing, &block->rest, 0);
	text_add_char(listing->out, '\n');
	advance(block, instruction.size);
	return instruction;
}

/* `count` is that of the block's instructions, or 0 if its start is unknown. */
static void add_taken_branch(struct listing *listing, const struct block *block, struct branch entry,
			     unsigned count)
{
	struct text *out = listing->out;
	add_instruction(listing, &block->rest, BRANCH_WIDTH);
	text_add_char(out, '\t');
	if (listing->record->fields & FIELD_SRCLINE) {
		add_line_of(listing, block, " srcline: ");
		text_add_char(out, '\t');
	}
	text_format(out, "#%s%s%s%s", entry.is_predicted ? " PRED" : "",
		    entry.is_mispredicted ? " MISPRED" : "", entry.is_in_transaction ? " INTX" : "",
		    entry.is_abort ? " ABORT" : "");
	listing->cycles += entry.cycles;
	if (entry.cycles)
		text_format(out, " %u cycles [%" PRIu64 "]", entry.cycles, listing->cycles);
	if (entry.cycles && count)
		text_format(out, " %.2f IPC", (double)((float)count / (float)entry.cycles));
	text_add_char(out, '\n');
}

static void add_oldest_branch(struct listing *listing, uint32_t index)
{
	struct branch entry = entry_at(listing, index);
	struct block block = block_between(listing, frames_at(listing, index).from, entry.from, entry.from);
	if (!has_code(&block))
		return;
	add_label(listing, &block);
	add_taken_branch(listing, &block, entry, 0);
}

static void add_block(struct listing *listing, struct block block, struct branch end)
{
	if (!has_code(&block))
		return;
	for (unsigned count = 1; has_code(&block); count++) {
		add_label(listing, &block);
		if (block.rest.address == end.from) {
			add_taken_branch(listing, &block, end, count);
			return;
		}
		if (!add_step(listing, &block).size)
			break;
	}
	text_add_string(listing->out, "\tmismatch of LBR data and executable\n");
}

/* The hardware may not yet have noted the last branches, and then the way does not lead to the sample. */
static void add_way_to_sample(struct listing *listing)
{
	const struct sample *sample = listing->record->sample;
	uint64_t start = entry_at(listing, 0).to,
		 last = sample->address < start ? start + SEARCH_AHEAD : sample->address;
	struct block block = block_between(listing, frames_at(listing, 0).to, start, last);
	add_label(listing, &block);
	if (!has_code(&block)) {
		last = sample->address;
		block = block_between(listing, sample->frame, last, last);
	}
	while (has_code(&block) && block.rest.address <= last) {
		bool is_sample = block.rest.address == sample->address;
		struct x86_instruction instruction = add_step(listing, &block);
		if (!instruction.size)
			return;
		if (instruction.kind != X86_PLAIN && instruction.kind != X86_CONDITIONAL && !is_sample) {
			text_add_string(listing->out, "\t... not reaching sample ...\n");
			return;
		}
	}
}

void script_add_blocks(const struct instruction_printer *printer, const struct record_fields *record,
		       uint64_t limit, struct text *out)
{
	struct listing listing = { printer, record, out };
	uint32_t count = sample_details(record->batch, record->sample)->branch_count;
	if (!count || !printer->x86)
		return;
	uint32_t index = limit && limit < count ? (uint32_t)limit : count - 1;
	text_add_char(out, '\n');
	add_oldest_branch(&listing, index);
	while (index) {
		uint32_t frame = frames_at(&listing, index).to;
		uint64_t start = entry_at(&listing, index--).to;
		/* With the kernel filtered out, the way back from it is noted though the way in is not. */
		if (index && changes_mode(start, entry_at(&listing, index).from))
			index--;
		struct branch end = entry_at(&listing, index);
		add_block(&listing, block_between(&listing, frame, start, end.from), end);
	}
	struct branch latest = entry_at(&listing, 0);
	if (latest.from != record->sample->address && !latest.is_abort)
		add_way_to_sample(&listing);
}
