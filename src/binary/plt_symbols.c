/*
 * A PLT entry has no symbol. It jumps through a slot of the GOT, and the relocation of that slot names
 * the function. Reading the jump itself works for every linker's layout.
 */
#include "binary/plt.h"
#include "binary/plt_slots.h"

const char *const plt_section_names[PLT_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

static bool skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);
	return cursor_left(code) >= size && !memcmp(code->pos, bytes, size) && cursor_take(code, size, 1);
}

static const char *x86_64_target(const struct plt_slots *slots, struct cursor code, uint64_t address)
{
	const uint8_t *start = code.pos;
	skip(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip(&code, "\x41\xbb"))	 /* mov $index, %r11d */
		cursor_u32(&code);
	if (skip(&code, "\x68")) /* push $index: the lazy half of an entry in two parts */
		return plt_slot_numbered(slots, cursor_u32(&code));
	skip(&code, "\xf2");	      /* bnd */
	if (!skip(&code, "\xff\x25")) /* jmp *slot(%rip) */
		return NULL;
	int64_t distance = (int32_t)cursor_u32(&code);
	return plt_slot_at(slots, address + (uint64_t)(code.pos - start) + (uint64_t)distance);
}

static const char *i386_target(const struct plt_slots *slots, struct cursor code, uint64_t address)
{
	(void)address;
	skip(&code, "\xf3\x0f\x1e\xfb"); /* endbr32 */
	if (skip(&code, "\xb9"))	 /* mov $offset, %ecx */
		cursor_u32(&code);
	if (skip(&code, "\x68")) /* push $offset */
		return plt_slot_numbered(slots, cursor_u32(&code) / sizeof(Elf32_Rel));
	if (skip(&code, "\xff\x25")) /* jmp *slot */
		return plt_slot_at(slots, cursor_u32(&code));
	/* jmp *distance(%ebx) */
	return skip(&code, "\xff\xa3") ? plt_slot_at(slots, (uint32_t)(slots->table + cursor_u32(&code)))
				       : NULL;
}

static bool add_stub(struct symbol_table *stubs, uint64_t start, uint64_t end, const char *name,
		     uint8_t merit)
{
	return !name || vec_push(&stubs->symbols, (struct symbol){ start, end, name, .merit = merit,
								   .binding = STB_GLOBAL, .is_stub = true });
}

static bool add_x86(struct symbol_table *stubs, const struct plt_slots *slots, struct cursor code,
		    const GElf_Shdr *section)
{
	bool is_64 = slots->indirect_type == R_X86_64_IRELATIVE;
	uint64_t size = section->sh_entsize == 8 || section->sh_addralign == 8 ? 8 : 16;
	for (uint64_t at = section->sh_addr; cursor_left(&code) >= size; at += size) {
		const char *name =
			(is_64 ? x86_64_target : i386_target)(slots, cursor_split(&code, size, 1), at);
		if (!add_stub(stubs, at, at + size, name, SYMBOL_SIZED))
			return false;
	}
	return true;
}

static uint32_t arm_immediate(uint32_t instruction)
{
	uint32_t value = instruction & 0xff, turn = (instruction >> 8 & 0xf) * 2;
	return value >> turn | value << (-turn & 31);
}

/* Steps over "add ip, pc, #n; add ip, ip, #n...; ldr pc, [ip, #n]!", and returns the slot or 0. */
static uint32_t take_arm_entry(struct cursor *code, uint32_t address)
{
	uint32_t word = cursor_u32(code), slot = address + 8 + arm_immediate(word);
	if (word >> 12 != 0xe28fc)
		return 0;
	while ((word = cursor_u32(code)) >> 12 == 0xe28cc)
		slot += arm_immediate(word);
	return word >> 12 == 0xe5bcf ? slot + (word & 0xfff) : 0;
}

/* An entry that Thumb code jumps to has "bx pc" and a filler in front. */
static bool add_arm(struct symbol_table *stubs, const struct plt_slots *slots, struct cursor code,
		    const GElf_Shdr *section)
{
	code.swap = HOST_BIG_ENDIAN;
	for (const uint8_t *first = code.pos; cursor_left(&code);) {
		uint64_t start = section->sh_addr + (uint64_t)(code.pos - first);
		bool has_switch = skip(&code, "\x78\x47") && cursor_u16(&code);
		uint32_t slot = take_arm_entry(&code, (uint32_t)start + (has_switch ? 4 : 0));
		if (slot && !add_stub(stubs, start, section->sh_addr + (uint64_t)(code.pos - first),
				      plt_slot_at(slots, slot), SYMBOL_SIZED))
			return false;
	}
	return true;
}

/* An entry is "[bti c]; adrp x16, page; ldr x17, [x16, offset]; ...", and lasts until the next. */
static bool add_arm64(struct symbol_table *stubs, const struct plt_slots *slots, struct cursor code,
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
				      plt_slot_at(slots, slot), 0))
				return false;
		}
		before = adrp;
		adrp = ldr;
	}
	return true;
}

/* An entry takes 32 bytes, and starts with "larl %r1, slot". */
static bool add_s390x(struct symbol_table *stubs, const struct plt_slots *slots, struct cursor code,
		      const GElf_Shdr *section)
{
	for (uint64_t at = section->sh_addr; cursor_left(&code) >= 32; at += 32) {
		struct cursor entry = cursor_split(&code, 32, 1);
		if (!skip(&entry, "\xc0\x10"))
			continue;
		int64_t halfwords = (int32_t)cursor_u32(&entry);
		if (!add_stub(stubs, at, at + 32, plt_slot_at(slots, at + (uint64_t)halfwords * 2),
			      SYMBOL_SIZED))
			return false;
	}
	return true;
}

static const struct decoder {
	uint16_t machine;
	uint32_t indirect_type, data_type;
	bool (*add)(struct symbol_table *stubs, const struct plt_slots *slots, struct cursor code,
		    const GElf_Shdr *section);
} decoders[] = {
	{ EM_X86_64, R_X86_64_IRELATIVE, R_X86_64_GLOB_DAT, add_x86 },
	{ EM_386, R_386_IRELATIVE, R_386_GLOB_DAT, add_x86 },
	{ EM_AARCH64, R_AARCH64_IRELATIVE, R_AARCH64_GLOB_DAT, add_arm64 },
	{ EM_ARM, R_ARM_IRELATIVE, R_ARM_GLOB_DAT, add_arm },
	{ EM_S390, R_390_IRELATIVE, R_390_GLOB_DAT, add_s390x },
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
	AUTO(plt_slots_release) struct plt_slots slots = { 0 };
	if (decoder) {
		slots = (struct plt_slots){ decoder->indirect_type, decoder->data_type };
		if (!plt_slots_read(&slots, file, functions))
			return false;
	}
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
