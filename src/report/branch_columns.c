/* The keys for the entries of branch stacks. */
#include "report/column_spec.h"

enum end {
	FROM,
	TO
};

static uint32_t frame_at(const struct observation *seen, unsigned end)
{
	return end == FROM ? seen->ends.from : seen->ends.to;
}

static uint64_t read_dso(struct traits *traits, const struct observation *seen, unsigned end)
{
	return (uintptr_t)traits_module(traits, frame_at(seen, end))->short_label;
}

static uint64_t read_symbol(struct traits *traits, const struct observation *seen, unsigned end)
{
	return traits_keep_spot(traits, spot_at(traits, frame_at(seen, end), false));
}

static uint64_t read_address(struct traits *traits, const struct observation *seen, unsigned end)
{
	struct spot spot = spot_at(traits, frame_at(seen, end), true);
	spot.shows_offset = spot.shown;
	return traits_keep_spot(traits, spot);
}

/* As for `srcline`, code without line information is shown by its function, or else by its address. */
static uint64_t read_line(struct traits *traits, const struct observation *seen, unsigned end)
{
	uint32_t frame = frame_at(seen, end);
	traits->failed |= !vec_cover(&traits->line_by_frame, frame);
	if (traits->failed || traits->line_by_frame.items[frame])
		return traits->failed ? 0 : traits->line_by_frame.items[frame];
	const char *line =
		symbolizer_describe(traits->session->symbolizer, frame, DESCRIBE_LINES)->items->line;
	struct spot spot = spot_at(traits, frame, false);
	if (line || spot.name) {
		text_add_string(&traits->scratch, line ? line : spot.name);
	} else {
		text_add_string(&traits->scratch, traits_module(traits, frame)->short_label);
		text_add_char(&traits->scratch, '[');
		text_add_hex(&traits->scratch, spot.shown, 0);
		text_add_char(&traits->scratch, ']');
	}
	return traits->line_by_frame.items[frame] = traits_keep_text(traits);
}

enum flag {
	MISPREDICTED,
	IN_TRANSACTION,
	ABORT,
	CYCLES
};

/* A letter, but for the cycles. */
static uint64_t read_flag(struct traits *traits, const struct observation *seen, unsigned which)
{
	(void)traits;
	const struct branch *branch = &seen->branch;
	const uint16_t values[] = {
		[MISPREDICTED] = branch->is_predicted	   ? 'N'
				 : branch->is_mispredicted ? 'Y'
							   : 0,
		[IN_TRANSACTION] = branch->is_in_transaction ? 'T' : '.',
		[ABORT] = branch->is_abort ? 'A' : '.',
		[CYCLES] = branch->cycles,
	};
	return values[which];
}

static void add_letter(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->value ? (char[]){ (char)cell->value, '\0' } : "N/A");
}

static void add_cycles(const struct cell *cell, struct text *out)
{
	if (cell->value)
		cell_add_number(cell, out);
	else
		text_add_char(out, '-');
}

#define TEXT_KIND                                                                                            \
	{                                                                                                    \
		cell_add_text, cell_compare_texts                                                            \
	}

const struct column_spec branch_columns[COLUMN_FAMILY] = {
	{ "dso_from", "Source Shared Object", TEXT_KIND, { read_dso, FROM }, .is_descending = true },
	{ "dso_to", "Target Shared Object", TEXT_KIND, { read_dso, TO }, .is_descending = true },
	{ "symbol_from",
	  "Source Symbol",
	  { cell_add_spot, cell_compare_spots, cell_measure_spot },
	  { read_symbol, FROM },
	  READS_NAMES,
	  .alignment = ALIGN_RAGGED },
	{ "symbol_to",
	  "Target Symbol",
	  { cell_add_spot, cell_compare_spots, cell_measure_spot },
	  { read_symbol, TO },
	  READS_NAMES,
	  .alignment = ALIGN_RAGGED },
	{ "mispredict", "Branch Mispredicted", { add_letter }, { read_flag, MISPREDICTED } },
	{ "in_tx", "Branch in transaction", { add_letter }, { read_flag, IN_TRANSACTION } },
	{ "abort", "Transaction abort", { add_letter }, { read_flag, ABORT } },
	{ "cycles", "Basic Block Cycles", { add_cycles }, { read_flag, CYCLES }, .is_descending = true },
	{ "srcline_from", "From Source:Line", TEXT_KIND, { read_line, FROM }, READS_LINES },
	{ "srcline_to", "To Source:Line", TEXT_KIND, { read_line, TO }, READS_LINES },
	{ "addr_from",
	  "Source Address",
	  { cell_add_spot, cell_compare_spots },
	  { read_address, FROM },
	  READS_NAMES,
	  .alignment = ALIGN_RAGGED },
	{ "addr_to",
	  "Target Address",
	  { cell_add_spot, cell_compare_spots },
	  { read_address, TO },
	  READS_NAMES,
	  .alignment = ALIGN_RAGGED },
};
