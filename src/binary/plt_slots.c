#include "binary/plt_slots.h"

struct relocation {
	uint64_t address, type, symbol, addend;
};

static struct relocation take_relocation(struct cursor *c, const struct elf_file *file, bool has_addend)
{
	uint64_t address = cursor_uint(c, file->address_size), info = cursor_uint(c, file->address_size);
	unsigned type_bits = file->address_size == 8 ? 32 : 8;
	return (struct relocation){ address, info & (BIT(type_bits) - 1), info >> type_bits,
				    has_addend ? cursor_uint(c, file->address_size) : 0 };
}

static const char *resolver_name(const struct elf_file *file, const struct relocation *relocation,
				 const struct symbol_table *functions)
{
	struct cursor slot = elf_file_bytes_at(file, relocation->address);
	uint64_t address = relocation->addend ?: cursor_uint(&slot, file->address_size);
	if (file->machine == EM_ARM)
		address &= ~BIT(0); /* it selects the instruction set */
	const struct symbol *resolver = symbol_table_find(functions, address);
	return resolver && resolver->start == address ? resolver->name : NULL;
}

static bool read_section(struct plt_slots *slots, const struct elf_file *file, const char *section_name,
			 const struct symbol_table *functions)
{
	struct elf_section section = elf_file_section(file, section_name);
	struct elf_symbol_list symbols = elf_symbol_list(file, SHT_DYNSYM);
	bool of_plt = ends_with(section_name, ".plt");
	for (struct cursor c = elf_section_bytes(file, section); cursor_left(&c);) {
		struct relocation relocation = take_relocation(&c, file, section.header.sh_type == SHT_RELA);
		bool is_indirect = relocation.type == slots->indirect_type;
		bool is_relative = slots->relative_type && relocation.type == slots->relative_type;
		if (c.failed ||
		    (!of_plt && !is_indirect && !is_relative && relocation.type != slots->data_type))
			continue;
		const char *name = is_indirect || is_relative
					   ? resolver_name(file, &relocation, functions)
					   : elf_symbol_at(&symbols, relocation.symbol, &(GElf_Sym){ 0 });
		name = name && *name ? name : NULL;
		if (of_plt && !vec_push(&slots->in_plt_order, name))
			return false;
		if (name &&
		    !(vec_push(&slots->all, (struct plt_slot){ name, is_relative ? relocation.addend : 0 }) &&
		      idmap_put(&slots->by_address, relocation.address, (uint32_t)slots->all.len)))
			return false;
	}
	return true;
}

/* Some versions of mold count from elsewhere. Its PLT starts by finding the second word of .got.plt. */
static uint64_t i386_table(const struct elf_file *file)
{
	static const char lead[] =
		"\xf3\x0f\x1e\xfb\x51\x8d\x8b"; /* endbr32; push %ecx; lea distance(%ebx), %ecx */
	uint64_t usual = elf_file_section(file, ".got.plt").header.sh_addr
				 ?: elf_file_section(file, ".got").header.sh_addr;
	struct cursor code = elf_section_bytes(file, elf_file_section(file, ".plt"));
	const uint8_t *start = cursor_take(&code, strlen(lead), 1);
	return start && !memcmp(start, lead, strlen(lead)) ? usual + 4 - cursor_u32(&code) : usual;
}

bool plt_slots_read(struct plt_slots *slots, const struct elf_file *file,
		    const struct symbol_table *functions)
{
	slots->table = file->machine == EM_386 ? i386_table(file) : 0;
	if (!read_section(slots, file, ".rela.plt", functions) ||
	    !read_section(slots, file, ".rel.plt", functions))
		return false;
	/* The other relocations are many, and only the entries of these sections use them. */
	return !(slots->relative_type || elf_file_section(file, ".plt.got").handle ||
		 elf_file_section(file, ".iplt").handle) ||
	       (read_section(slots, file, ".rela.dyn", functions) &&
		read_section(slots, file, ".rel.dyn", functions));
}

void plt_slots_release(struct plt_slots *slots)
{
	idmap_release(&slots->by_address);
	vec_release(&slots->all);
	vec_release(&slots->in_plt_order);
}

const struct plt_slot *plt_slot_find(const struct plt_slots *slots, uint64_t address)
{
	uint32_t found = idmap_get(&slots->by_address, address);
	return found ? &slots->all.items[found - 1] : NULL;
}

const char *plt_slot_at(const struct plt_slots *slots, uint64_t address)
{
	const struct plt_slot *slot = plt_slot_find(slots, address);
	return slot ? slot->name : NULL;
}

const char *plt_slot_numbered(const struct plt_slots *slots, uint64_t index)
{
	return index < slots->in_plt_order.len ? slots->in_plt_order.items[index] : NULL;
}
