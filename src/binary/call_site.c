#include "binary/call_site.h"

/* The length of an indirect x86 call from its opcode on, given its ModRM and SIB bytes. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mod = modrm >> 6, rm = modrm & 7;
	if (mod == 3)
		return 2;
	bool has_sib = rm == 4, is_absolute = !mod && (has_sib ? (sib & 7) == 5 : rm == 5);
	return 2 + (size_t)has_sib + (mod == 2 || is_absolute ? 4 : mod);
}

static bool ends_in_x86_call(const struct elf_file *file, uint64_t address)
{
	for (size_t length = 2; length <= 7; length++) {
		struct cursor code = elf_file_bytes_at(file, address - length);
		if (cursor_left(&code) < length)
			return true;
		uint8_t opcode = cursor_u8(&code), modrm = cursor_u8(&code), sib = cursor_u8(&code);
		if (opcode == 0xe8 ? length == 5
				   : opcode == 0xff && (modrm >> 3 & 7) == 2 &&
					     indirect_call_length(modrm, sib) == length)
			return true;
	}
	return false;
}

/* BL, or BLR with or without pointer authentication. Instructions are little-endian in any file. */
static bool ends_in_arm64_call(const struct elf_file *file, uint64_t address)
{
	struct cursor code = elf_file_bytes_at(file, address - 4);
	code.swap = HOST_BIG_ENDIAN;
	uint32_t word = cursor_u32(&code);
	return code.failed || word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

/* BRASL, BRAS, BAS or BASR, which take 6, 4, 4 and 2 bytes. */
static bool ends_in_s390x_call(const struct elf_file *file, uint64_t address)
{
	struct cursor code = elf_file_bytes_at(file, address - 6);
	uint16_t third_last = cursor_u16(&code), second_last = cursor_u16(&code), last = cursor_u16(&code);
	return code.failed || (third_last & 0xff0f) == 0xc005 || (second_last & 0xff0f) == 0xa705 ||
	       second_last >> 8 == 0x4d || last >> 8 == 0x0d;
}

bool call_may_precede(const struct elf_file *file, uint64_t address)
{
	if (file->machine == EM_X86_64 || file->machine == EM_386)
		return ends_in_x86_call(file, address);
	if (file->machine == EM_S390)
		return ends_in_s390x_call(file, address);
	return file->machine != EM_AARCH64 || ends_in_arm64_call(file, address);
}
