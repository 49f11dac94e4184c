/* Finds the entry for an address in .eh_frame or .debug_frame. */
#include <dwarf.h>

#include "binary/cfi.h"

static uint64_t read_encoded(struct cursor *c, uint8_t encoding, uint8_t address_size)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return cursor_uint(c, address_size);
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(c);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(c);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(c);
	default:
		cursor_fail(c);
		return 0;
	}
}

/* `here` is the address of the field itself. */
static uint64_t read_pointer(struct cursor *c, uint8_t encoding, uint8_t address_size, uint64_t here)
{
	uint64_t value = read_encoded(c, encoding, address_size);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		return address_size == 4 ? (uint32_t)(value + here) : value + here;
	if (encoding & 0xf0)
		cursor_fail(c);
	return value;
}

uint64_t cfi_table_pointer(const struct cfi_table *table, struct cursor *c, uint8_t encoding)
{
	return read_pointer(c, encoding, table->address_size,
			    table->address + (uint64_t)(c->pos - table->entries.pos));
}

struct entry_head {
	struct cursor body;
	bool is_common;
	uint64_t common_offset;
};

/* Steps over one entry. Returns false at the end of the section. */
static bool take_entry(const struct cfi_table *table, struct cursor *c, struct entry_head *head)
{
	uint64_t size = cursor_u32(c);
	bool is_wide = size == UINT32_MAX;
	if (is_wide)
		size = cursor_u64(c);
	head->body = cursor_split(c, size, 1);
	uint64_t here = (uint64_t)(head->body.pos - table->entries.pos);
	uint64_t id = is_wide && !table->is_eh_frame ? cursor_u64(&head->body) : cursor_u32(&head->body);
	head->is_common = id == (table->is_eh_frame ? 0 : is_wide ? UINT64_MAX : UINT32_MAX);
	head->common_offset = table->is_eh_frame ? here - id : id;
	return !head->body.failed;
}

static bool read_augmentation(const struct cfi_table *table, const char *letters, struct cursor data,
			      struct cfi_entry *entry)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			entry->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'S')
			entry->is_signal_frame = true;
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_encoded(&data, cursor_u8(&data), table->address_size);
		else if (*letters != 'B' &&
			 *letters != 'G') /* arm64's marks for its second key and tagged stacks */
			return false;
	}
	return !data.failed;
}

static bool read_common_entry(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry,
			      bool *has_data)
{
	struct cursor at = cursor_at(table->entries, offset);
	struct entry_head head;
	if (!take_entry(table, &at, &head) || !head.is_common)
		return false;
	struct cursor *c = &head.body;
	uint8_t version = cursor_u8(c);
	const char *letters = cursor_string(c);
	if (version >= 4 && (cursor_u8(c) != table->address_size || cursor_u8(c)))
		return false;
	*entry = (struct cfi_entry){ .code_alignment = cursor_uleb(c) };
	entry->data_alignment = cursor_sleb(c);
	entry->return_register = version == 1 ? cursor_u8(c) : cursor_uleb(c);
	*has_data = *letters == 'z';
	uint64_t data_size = *has_data ? cursor_uleb(c) : 0;
	struct cursor data = cursor_split(c, data_size, 1);
	entry->initial_program = *c;
	return read_augmentation(table, letters + *has_data, data, entry);
}

static bool read_entry(const struct cfi_table *table, struct entry_head *head, struct cfi_entry *entry)
{
	bool has_data;
	if (head->is_common || !read_common_entry(table, head->common_offset, entry, &has_data))
		return false;
	struct cursor *c = &head->body;
	entry->start = cfi_table_pointer(table, c, entry->pointer_encoding);
	entry->size = read_encoded(c, entry->pointer_encoding, table->address_size);
	uint64_t data_size = has_data ? cursor_uleb(c) : 0;
	cursor_take(c, data_size, 1);
	entry->program = *c;
	return !c->failed;
}

static void build_index(struct cfi_table *table)
{
	struct cursor c = table->entries;
	struct entry_head head;
	for (uint64_t offset = 0; take_entry(table, &c, &head);
	     offset = (uint64_t)(c.pos - table->entries.pos)) {
		struct cfi_entry entry;
		/* Linkers move the entries of discarded code to 0. */
		if (read_entry(table, &head, &entry) && entry.start && entry.size &&
		    !vec_push(&table->index, (struct cfi_start){ entry.start, offset }))
			break;
	}
	if (!vec_sort_by_key(&table->index))
		table->index.len = 0;
}

static bool use_linker_index(struct cfi_table *table, const struct elf_file *file)
{
	struct cursor c = elf_file_bytes_at(file, file->eh_frame_header);
	uint8_t version = cursor_u8(&c), pointer_encoding = cursor_u8(&c), count_encoding = cursor_u8(&c);
	if (!file->eh_frame_header || version != 1 || cursor_u8(&c) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	table->address = read_pointer(&c, pointer_encoding, file->address_size, file->eh_frame_header + 4);
	uint64_t count = read_encoded(&c, count_encoding, file->address_size);
	struct cursor index = cursor_split(&c, count, 8);
	table->entries = elf_file_bytes_at(file, table->address);
	if (c.failed || !count || table->entries.failed)
		return false;
	table->linker_index = index;
	table->index_base = file->eh_frame_header;
	return true;
}

static void open_section(struct cfi_table *table, const struct elf_file *file, const char *name)
{
	struct elf_section section = elf_file_section(file, name);
	table->entries = elf_section_bytes(file, section);
	table->address = section.header.sh_addr;
	build_index(table);
}

void cfi_table_open_eh_frame(struct cfi_table *table, const struct elf_file *file)
{
	*table = (struct cfi_table){ .is_eh_frame = true, .address_size = file->address_size };
	if (!use_linker_index(table, file))
		open_section(table, file, ".eh_frame");
}

void cfi_table_open_debug_frame(struct cfi_table *table, const struct elf_file *file)
{
	*table = (struct cfi_table){ .address_size = file->address_size };
	open_section(table, file, ".debug_frame");
}

void cfi_table_release(struct cfi_table *table)
{
	vec_release(&table->index);
}

static uint64_t linker_index_word(const struct cfi_table *table, size_t word)
{
	struct cursor c = cursor_at(table->linker_index, word * 4);
	return table->index_base + (uint64_t)(int32_t)cursor_u32(&c);
}

static size_t index_size(const struct cfi_table *table)
{
	return table->linker_index.pos ? cursor_left(&table->linker_index) / 8 : table->index.len;
}

/* How many entries start at or before the address. */
static size_t search(const struct cfi_table *table, uint64_t address)
{
	if (!table->linker_index.pos)
		return vec_count_up_to(&table->index, address);
	size_t low = 0, high = index_size(table);
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (linker_index_word(table, 2 * middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool cfi_table_neighbour(const struct cfi_table *table, uint64_t address, int distance,
			 struct cfi_entry *entry)
{
	size_t at = search(table, address) - 1 + (size_t)distance;
	if (at >= index_size(table))
		return false;
	struct cursor c =
		cursor_at(table->entries, table->linker_index.pos
						  ? linker_index_word(table, 2 * at + 1) - table->address
						  : table->index.items[at].offset);
	struct entry_head head;
	return take_entry(table, &c, &head) && read_entry(table, &head, entry);
}

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
	return cfi_table_neighbour(table, address, 0, entry) && address - entry->start < entry->size;
}
