/* The keys for the memory access that a sample describes. */
#include "report/column_spec.h"
#include "tally/data_source.h"

/* Every address is marked with the mode of the instruction. Only the same name shows two to be the same. */
static uint64_t keep_address(struct traits *traits, const struct observation *seen, struct spot spot,
			     uint64_t address)
{
	if (!spot.name)
		spot = (struct spot){ address, .shown = address };
	spot.level = (uint8_t)level_of(seen->sample->misc);
	return traits_keep_spot(traits, spot);
}

static uint64_t read_data_symbol(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return keep_address(traits, seen, spot_at(traits, seen->details->data_frame, true), seen->head.addr);
}

static uint64_t read_code_symbol(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return keep_address(traits, seen, spot_at(traits, seen->frame, true), seen->sample->address);
}

static uint64_t read_physical(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return keep_address(traits, seen, (struct spot){ 0 }, seen->tail.phys_addr);
}

/* A line goes by the first variable that was seen in it. */
static uint64_t read_cache_line(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	const struct module *module = traits_module(traits, seen->details->data_frame);
	struct spot spot = spot_at(traits, seen->details->data_frame, true);
	uint64_t inside = module_shown_offset(module, spot.where) % traits->cache_line;
	spot.where -= inside;
	spot.shown -= MIN(inside, spot.shown);
	spot.level = module->key.kind == MODULE_UNKNOWN ? 'X' : (uint8_t)level_of(seen->sample->misc);
	spot.is_cache_line = true;
	if (module->key.kind == MODULE_MEMORY)
		spot.pid = catalog_task(traits->session->catalog, seen->sample->task)->pid;
	return traits_keep_spot(traits, spot);
}

static size_t measure_address(const struct cell *cell)
{
	const char *name = cell_spot(cell)->name;
	return ADDRESS_CELL_WIDTH + (name ? strlen(name) + cell->argument : 0);
}

static uint64_t read_data_dso(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return (uintptr_t)traits_module(traits, seen->details->data_frame)->short_label;
}

static size_t measure_data_dso(const struct cell *cell)
{
	return strcmp(cell_text(cell), "[unknown]") ? strlen(cell_text(cell)) : UNNAMED_DSO_WIDTH;
}

static uint64_t read_page_size(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)traits, (void)argument;
	return seen->tail.data_page_size;
}

/* Different bits may mean the same, so rows go by the words. Those are made once for each value. */
static uint64_t read_source(struct traits *traits, const struct observation *seen, unsigned part)
{
	uint64_t bits = seen->tail.data_src & data_source_mask(part);
	uint64_t key = bits * DATA_SOURCE_PARTS + part;
	uint32_t id = idmap_get(&traits->text_by_source, key);
	if (id)
		return (uintptr_t)interner_key(&traits->texts, id);
	data_source_add_part(&traits->scratch, bits, part);
	id = interner_add(&traits->texts, text_string(&traits->scratch), traits->scratch.len);
	traits->failed |= !id || !idmap_put(&traits->text_by_source, key, id);
	return traits_keep_text(traits);
}

#define SOURCE_COLUMN(name, heading, part, room, side)                                                       \
	{                                                                                                    \
		name, heading, { cell_add_text, cell_compare_texts }, { read_source, part },                 \
			.width = (room), .alignment = (side)                                                 \
	}
#define ADDRESS_COLUMN(name, heading, read, more_room)                                                       \
	{                                                                                                    \
		name, heading, { cell_add_spot, cell_compare_spots, measure_address }, { read, more_room },  \
			READS_NAMES, .alignment = ALIGN_RAGGED                                               \
	}

const struct column_spec memory_columns[COLUMN_FAMILY] = {
	ADDRESS_COLUMN("symbol_daddr", "Data Symbol", read_data_symbol, 0),
	ADDRESS_COLUMN("symbol_iaddr", "Code Symbol", read_code_symbol, 0),
	{ "dso_daddr",
	  "Data Object",
	  { cell_add_text, cell_compare_texts, measure_data_dso },
	  { read_data_dso },
	  .is_descending = true },
	SOURCE_COLUMN("locked", "Locked", DATA_SOURCE_LOCK, 6, ALIGN_RAGGED),
	SOURCE_COLUMN("tlb", "TLB access", DATA_SOURCE_TLB, 22, ALIGN_LEFT),
	SOURCE_COLUMN("mem", "Memory access", DATA_SOURCE_LEVEL, 39, ALIGN_LEFT),
	SOURCE_COLUMN("snoop", "Snoop", DATA_SOURCE_SNOOP, 12, ALIGN_LEFT),
	ADDRESS_COLUMN("dcacheline", "Data Cacheline", read_cache_line, 1),
	{ "phys_daddr",
	  "Data Physical Address",
	  { cell_add_spot, cell_compare_spots },
	  { read_physical },
	  .width = ADDRESS_CELL_WIDTH },
	{ "data_page_size",
	  "Data Page Size",
	  { cell_add_page_size },
	  { read_page_size },
	  .width = ADDRESS_CELL_WIDTH },
	SOURCE_COLUMN("blocked", "Blocked", DATA_SOURCE_BLOCK, 10, ALIGN_RAGGED),
};
