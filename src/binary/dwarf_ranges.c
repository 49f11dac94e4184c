#include "binary/dwarf_ranges.h"

#include <dwarf.h>

struct reading {
	struct dwarf_ranges *ranges;
	const struct dwarf_unit *unit;
	const struct dwarf_unit *linked; /* the one that went through the linker: `unit` or its skeleton */
	uint64_t owner;
};

/* What cannot be read is 0, and so counts as discarded. */
static uint64_t indexed_address(const struct dwarf_unit *linked, uint64_t index)
{
	struct cursor table =
		cursor_at(dwarf_file_section(linked->file, DWARF_ADDRESSES), linked->address_base);
	cursor_take(&table, index, linked->format.address_size);
	return cursor_uint(&table, linked->format.address_size);
}

static bool is_index(struct dwarf_value value)
{
	return value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
	       (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

static uint64_t address_of(const struct dwarf_unit *linked, struct dwarf_value value)
{
	return is_index(value)		    ? indexed_address(linked, value.number)
	       : value.form == DW_FORM_addr ? value.number
					    : 0;
}

static void add(const struct reading *reading, uint64_t start, uint64_t end)
{
	if (start < end && !dwarf_is_discarded(&reading->unit->format, start))
		(void)vec_push(reading->ranges, (struct dwarf_range){ start, end, reading->owner });
}

/* Before DWARF 5. Here a base of 0 is how compilers go back to whole addresses. */
static void read_pairs(const struct reading *reading, struct cursor *c)
{
	const struct dwarf_format *format = &reading->unit->format;
	uint64_t base = address_of(reading->linked, reading->linked->base_address);
	uint64_t new_base = format->address_size == 4 ? UINT32_MAX : UINT64_MAX;
	for (;;) {
		uint64_t start = cursor_uint(c, format->address_size),
			 end = cursor_uint(c, format->address_size);
		if (c->failed || (!start && !end))
			return;
		if (start == new_base)
			base = end;
		else if (!base || !dwarf_is_discarded(format, base))
			add(reading, base + start, base + end);
	}
}

static uint64_t take_address(const struct reading *reading, struct cursor *c, bool is_indexed)
{
	return is_indexed ? indexed_address(reading->linked, cursor_uleb(c))
			  : cursor_uint(c, reading->unit->format.address_size);
}

static void read_list(const struct reading *reading, struct cursor *c)
{
	uint64_t base = address_of(reading->linked, reading->linked->base_address);
	bool is_live = true;
	for (uint8_t kind; (kind = cursor_u8(c)) != DW_RLE_end_of_list;) {
		bool is_indexed = kind < DW_RLE_offset_pair;
		uint64_t start =
			kind == DW_RLE_offset_pair ? cursor_uleb(c) : take_address(reading, c, is_indexed);
		if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
			base = start;
			is_live = !dwarf_is_discarded(&reading->unit->format, base);
		} else if (kind == DW_RLE_offset_pair) {
			uint64_t end = cursor_uleb(c);
			if (is_live)
				add(reading, base + start, base + end);
		} else if (kind == DW_RLE_start_end || kind == DW_RLE_startx_endx) {
			add(reading, start, take_address(reading, c, is_indexed));
		} else if (kind == DW_RLE_start_length || kind == DW_RLE_startx_length) {
			add(reading, start, start + cursor_uleb(c));
		} else {
			cursor_fail(c);
		}
	}
}

static struct cursor find_list(const struct dwarf_unit *unit, struct dwarf_value value)
{
	struct cursor section = dwarf_file_section(unit->file, DWARF_RANGE_LISTS);
	if (value.form != DW_FORM_rnglistx)
		return cursor_at(section, value.number);
	struct cursor lists = cursor_at(section, unit->list_base), table = lists;
	cursor_take(&table, value.number, unit->format.offset_size);
	uint64_t offset = cursor_uint(&table, unit->format.offset_size);
	return table.failed ? table : cursor_at(lists, offset);
}

static void add_listed(const struct reading *reading, struct dwarf_value value)
{
	const struct dwarf_unit *unit = reading->unit;
	bool is_old = unit->format.version < 5;
	struct dwarf_file *file = is_old ? reading->linked->file : unit->file;
	enum dwarf_section section = is_old ? DWARF_RANGES : DWARF_RANGE_LISTS;
	uint64_t base = unit->skeleton ? unit->skeleton->split_range_base : 0;
	struct cursor c = is_old ? cursor_at(dwarf_file_section(file, section), base + value.number)
				 : find_list(unit, value);
	const uint8_t *start = c.pos;
	if (dwarf_file_may_read(file, section))
		(is_old ? read_pairs : read_list)(reading, &c);
	file->bytes_read[section] += (uint64_t)(c.pos - start);
	if (c.failed)
		dwarf_file_blame(file, section);
}

bool dwarf_ranges_add(struct dwarf_ranges *ranges, const struct dwarf_unit *unit,
		      const struct dwarf_entry *entry, uint64_t owner)
{
	struct reading reading = { ranges, unit, unit->skeleton ?: unit, owner };
	struct dwarf_value high = entry->fields[DWARF_HIGH_ADDRESS];
	size_t before = ranges->len;
	if (entry->fields[DWARF_RANGE_LIST].form) {
		add_listed(&reading, entry->fields[DWARF_RANGE_LIST]);
	} else if (high.form) {
		uint64_t start = address_of(reading.linked, entry->fields[DWARF_LOW_ADDRESS]);
		bool is_address = high.form == DW_FORM_addr || is_index(high);
		add(&reading, start, is_address ? address_of(reading.linked, high) : start + high.number);
	}
	return ranges->len > before;
}

void dwarf_ranges_sort(struct dwarf_ranges *ranges)
{
	if (!vec_sort_by_key(ranges))
		ranges->len = 0;
}

const struct dwarf_range *dwarf_ranges_find(const struct dwarf_ranges *ranges, uint64_t address)
{
	size_t end = vec_count_up_to(ranges, address);
	if (!end)
		return NULL;
	/* No range starts at 0. */
	for (size_t at = vec_count_up_to(ranges, ranges->items[end - 1].start - 1); at < end; at++)
		if (address < ranges->items[at].end)
			return &ranges->items[at];
	return NULL;
}
