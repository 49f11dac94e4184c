/*
 * A PLT entry has no symbol. It jumps through a slot of the GOT, and the relocation of that slot names
 * the function. Reading the jump itself works for every linker's layout.
 */
#include "base/idmap.h"
#include "binary/elf_symbols.h"
#include "binary/plt.h"

const char *const plt_section_names[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct slots {
	uint32_t indirect_type;	 /* of the relocation whose target a function of this binary chooses */
	struct idmap by_address; /* to index + 1 */
	VEC(const char *) names;
	VEC(const char *) in_plt_order;
};

static void slots_release(struct slots *slots)
{
	idmap_release(&slots->by_address);
	vec_release(&slots->names);
	vec_release(&slots->in_plt_order);
}

static const char *target_name(const struct elf_file *file, const GElf_Rela *relocation,
			       uint32_t indirect_type, struct elf_section symbols,
			       const struct symbol_table *functions)
{
	if (GELF_R_TYPE(relocation->r_info) == indirect_type) {
		const struct symbol *resolver = symbol_table_find(functions, (uint64_t)relocation->r_addend);
		return resolver && resolver->start == (uint64_t)relocation->r_addend ? resolver->name : NULL;
	}
	GElf_Sym symbol;
	int index = (int)GELF_R_SYM(relocation->r_info);
	if (index <= 0 || !symbols.handle || !gelf_getsym(elf_getdata(symbols.handle, NULL), index, &symbol))
		return NULL;
	return elf_strptr(file->elf, symbols.header.sh_link, symbol.st_name);
}

static bool read_relocations(struct slots *slots, const struct elf_file *file, bool of_plt,
			     const struct symbol_table *functions)
{
	struct elf_section section = elf_file_section(file, of_plt ? ".rela.plt" : ".rela.dyn");
	struct elf_section symbols = elf_file_section_of_type(file, SHT_DYNSYM);
	Elf_Data *entries = section.handle ? elf_getdata(section.handle, NULL) : NULL;
	GElf_Rela relocation;
	for (int i = 0; entries && gelf_getrela(entries, i, &relocation); i++) {
		if (!of_plt && GELF_R_TYPE(relocation.r_info) != R_X86_64_GLOB_DAT)
			continue;
		const char *name = target_name(file, &relocation, slots->indirect_type, symbols, functions);
		if (of_plt && !vec_push(&slots->in_plt_order, name))
			return false;
		if (name && *name &&
		    !(vec_push(&slots->names, name) &&
		      idmap_put(&slots->by_address, relocation.r_offset, (uint32_t)slots->names.len)))
			return false;
	}
	return true;
}

static const char *slot_name(const struct slots *slots, uint64_t address)
{
	uint32_t found = idmap_get(&slots->by_address, address);
	return found ? slots->names.items[found - 1] : NULL;
}

static bool skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(code) >= size && !memcmp(code->pos, bytes, size) && cursor_take(code, size, 1);
}

static const char *x86_64_target(const struct slots *slots, struct cursor code, uint64_t address)
{
	const uint8_t *start = code.pos;
	skip(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip(&code, "\x41\xbb"))	 /* mov $index, %r11d */
		cursor_u32(&code);
	if (skip(&code, "\x68")) { /* push $index: the lazy half of an entry in two parts */
		uint32_t index = cursor_u32(&code);
		return index < slots->in_plt_order.len ? slots->in_plt_order.items[index] : NULL;
	}
	skip(&code, "\xf2");	      /* bnd */
	if (!skip(&code, "\xff\x25")) /* jmp *slot(%rip) */
		return NULL;
	int64_t distance = (int32_t)cursor_u32(&code);
	return slot_name(slots, address + (uint64_t)(code.pos - start) + (uint64_t)distance);
}

static bool add_stub(struct symbol_table *stubs, uint64_t start, uint64_t end, const char *name,
		     uint8_t merit)
{
	return !name || vec_push(&stubs->symbols, (struct symbol){ start, end, name, .merit = merit,
								   .binding = STB_GLOBAL, .is_stub = true });
}

static bool add_x86_64(struct symbol_table *stubs, const struct slots *slots, struct cursor code,
		       const GElf_Shdr *section)
{
	uint64_t size = section->sh_entsize == 8 || section->sh_addralign == 8 ? 8 : 16;
	for (uint64_t at = section->sh_addr; cursor_left(&code) >= size; at += size)
		if (!add_stub(stubs, at, at + size, x86_64_target(slots, cursor_split(&code, size, 1), at),
			      SYMBOL_SIZED))
			return false;
	return true;
}

/* An entry is "[bti c]; adrp x16, page; ldr x17, [x16, offset]; ...", and lasts until the next. */
static bool add_arm64(struct symbol_table *stubs, const struct slots *slots, struct cursor code,
		      const GElf_Shdr *section)
{
	code.swap = HOST_BIG_ENDIAN; /* instructions are always little-endian */
	uint32_t before = 0, adrp = cursor_u32(&code);
	for (uint64_t at = section->sh_addr; cursor_left(&code) >= 4; at += 4) {
		uint32_t ldr = cursor_u32(&code);
		if ((adrp & 0x9f00001f) == 0x90000010 && (ldr & 0xffc003ff) == 0xf9400211) {
			uint64_t pages =
				(((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) ^ BIT(20)) - BIT(20);
			uint64_t slot =
				(at & ~UINT64_C(0xfff)) + (pages << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
			uint64_t start = before == 0xd503245f ? at - 4 : at;
			if (!add_stub(stubs, start, MIN(start + 24, section->sh_addr + section->sh_size),
				      slot_name(slots, slot), 0))
				return false;
		}
		before = adrp;
		adrp = ldr;
	}
	return true;
}

/* An entry takes 32 bytes, and starts with "larl %r1, slot". */
static bool add_s390x(struct symbol_table *stubs, const struct slots *slots, struct cursor code,
		      const GElf_Shdr *section)
{
	for (uint64_t at = section->sh_addr; cursor_left(&code) >= 32; at += 32) {
		struct cursor entry = cursor_split(&code, 32, 1);
		if (!skip(&entry, "\xc0\x10"))
			continue;
		int64_t halfwords = (int32_t)cursor_u32(&entry);
		if (!add_stub(stubs, at, at + 32, slot_name(slots, at + (uint64_t)halfwords * 2),
			      SYMBOL_SIZED))
			return false;
	}
	return true;
}

static const struct decoder {
	uint16_t machine;
	uint32_t indirect_type;
	bool (*add)(struct symbol_table *stubs, const struct slots *slots, struct cursor code,
		    const GElf_Shdr *section);
} decoders[] = {
	{ EM_X86_64, R_X86_64_IRELATIVE, add_x86_64 },
	{ EM_AARCH64, R_AARCH64_IRELATIVE, add_arm64 },
	{ EM_S390, R_390_IRELATIVE, add_s390x },
};

static const struct decoder *decoder_of(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_LEN(decoders); i++)
		if (decoders[i].machine == machine)
			return &decoders[i];
	return NULL;
}

bool plt_symbols_add(struct symbol_table *stubs, const struct elf_file *file,
		     const struct symbol_table *functions)
{
	const struct decoder *decoder = decoder_of(file->machine);
	AUTO(slots_release) struct slots slots = { decoder ? decoder->indirect_type : 0 };
	if (decoder && !read_relocations(&slots, file, true, functions))
		return false;
	if (file->machine == EM_X86_64 && elf_file_section(file, ".plt.got").handle &&
	    !read_relocations(&slots, file, false, functions))
		return false;
	for (size_t i = 0; i < PLT_SECTIONS; i++) {
		struct elf_section section = elf_file_section(file, plt_section_names[i]);
		const GElf_Shdr *header = &section.header;
		/* The section's own name stands for its header and for entries that cannot be read. */
		struct symbol whole = { header->sh_addr, header->sh_addr + header->sh_size,
					plt_section_names[i] };
		if (section.handle && !vec_push(&stubs->symbols, whole))
			return false;
		if (decoder && !decoder->add(stubs, &slots, elf_section_bytes(file, section), header))
			return false;
	}
	return true;
}
