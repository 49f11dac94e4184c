#include "support/elf_image.h"

#include <dwarf.h>
#include <elf.h>

void elf_image_release(struct elf_image *image)
{
	bytes_release(&image->cfi);
}

static size_t begin_entry(struct bytes *cfi)
{
	bytes_uint(cfi, 0, 4);
	return cfi->text.len;
}

static void end_entry(struct bytes *cfi, size_t start, struct span program)
{
	bytes_add(cfi, program.data, program.size);
	bytes_pad(cfi, ALIGN_UP(cfi->text.len, 8));
	bytes_patch(cfi, start - 4, cfi->text.len - start, 4);
}

static void add_common_entry(struct elf_image *image, const char *augmentation)
{
	struct bytes *cfi = &image->cfi;
	bool is_arm = image->machine == EM_AARCH64, is_s390 = image->machine == EM_S390;
	size_t start = begin_entry(cfi);
	bytes_uint(cfi, image->uses_debug_frame ? UINT32_MAX : 0, 4);
	bytes_uint(cfi, 1, 1);
	bytes_string(cfi, augmentation, 1);
	bytes_uleb(cfi, is_arm ? 4 : 1);
	bytes_sleb(cfi, -8);
	bytes_uint(cfi, is_arm ? 30 : is_s390 ? 14 : 16, 1);
	if (*augmentation == 'z')
		BYTES_WORDS(cfi, 1, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
	end_entry(cfi, start,
		  is_arm    ? SPAN(DW_CFA_def_cfa, 31, 0)
		  : is_s390 ? SPAN(DW_CFA_def_cfa, 15, 0xa0, 1)
			    : SPAN(DW_CFA_def_cfa, 7, 8, DW_CFA_offset | 16, 1));
}

static void describe(struct elf_image *image, unsigned function, const char *augmentation,
		     struct span program)
{
	struct bytes *cfi = &image->cfi;
	size_t common = cfi->text.len;
	add_common_entry(image, augmentation);
	size_t start = begin_entry(cfi);
	if (image->uses_debug_frame) {
		bytes_uint(cfi, common, 4);
		BYTES_WORDS(cfi, 8, image_function(function), IMAGE_FUNCTION_SIZE);
	} else {
		BYTES_WORDS(cfi, 4, start - common, image_function(function) - (IMAGE_TEXT_END + start + 4),
			    IMAGE_FUNCTION_SIZE);
		bytes_uleb(cfi, 0);
	}
	end_entry(cfi, start, program);
}

void elf_image_describe(struct elf_image *image, unsigned function, struct span program)
{
	describe(image, function, image->uses_debug_frame ? "" : "zR", program);
}

void elf_image_describe_signal_frame(struct elf_image *image, unsigned function, struct span program)
{
	describe(image, function, image->uses_debug_frame ? "S" : "zRS", program);
}

static void add_section(struct bytes *out, uint32_t name, uint32_t type, uint64_t flags, uint64_t start,
			uint64_t end)
{
	BYTES_WORDS(out, 4, name, type);
	BYTES_WORDS(out, 8, flags, flags & SHF_ALLOC ? start : 0, start, end - start, 0, 1, 0);
}

void elf_image_write(const struct elf_image *image, struct bytes *out)
{
	static const char names[] = "\0.plt\0.text\0.eh_frame\0.debug_frame\0.shstrtab";
	size_t names_at = IMAGE_TEXT_END + image->cfi.text.len;
	size_t sections_at = ALIGN_UP(names_at + sizeof(names), 8);
	out->big_endian = image->cfi.big_endian;
	out->text.len = 0;
	bytes_add(out, ELFMAG, SELFMAG);
	BYTES_WORDS(out, 1, ELFCLASS64, out->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT);
	bytes_pad(out, EI_NIDENT);
	BYTES_WORDS(out, 2, ET_DYN, image->machine);
	bytes_uint(out, EV_CURRENT, 4);
	BYTES_WORDS(out, 8, 0, sizeof(Elf64_Ehdr), sections_at);
	bytes_uint(out, 0, 4);
	BYTES_WORDS(out, 2, sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 1, sizeof(Elf64_Shdr), 5, 4);
	BYTES_WORDS(out, 4, PT_LOAD, PF_R | PF_X);
	BYTES_WORDS(out, 8, 0, 0, 0, names_at, names_at, 0x1000);
	bytes_pad(out, IMAGE_TEXT_END);
	bytes_add(out, image->cfi.text.data, image->cfi.text.len);
	bytes_add(out, names, sizeof(names));
	bytes_pad(out, sections_at + sizeof(Elf64_Shdr));
	add_section(out, 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, IMAGE_PLT, IMAGE_TEXT);
	add_section(out, 6, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, IMAGE_TEXT, IMAGE_TEXT_END);
	add_section(out, image->uses_debug_frame ? 22 : 12, SHT_PROGBITS,
		    image->uses_debug_frame ? 0 : SHF_ALLOC, IMAGE_TEXT_END, names_at);
	add_section(out, 35, SHT_STRTAB, 0, names_at, names_at + sizeof(names));
}
