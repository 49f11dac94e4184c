#include "binary/capstone.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "base/parse.h"
#include "base/shared_library.h"
#include "binary/arm64_text.h"

/* Its structures change between versions, so it is the one whose headers we were built with. */
#define LIBRARY_FORMAT "libcapstone.so.%d"

struct architecture {
	uint16_t machine;
	cs_arch arch;
	cs_mode mode;
	/* The library's own groups of instructions have gaps. */
	void (*classify)(const char *mnemonic, const char *operands, struct instruction *instruction);
	void (*add_unknown)(struct cursor code, struct instruction *instruction, struct text *out);
};

struct capstone {
	__typeof__(cs_open) *open;
	__typeof__(cs_close) *close;
	__typeof__(cs_malloc) *malloc;
	__typeof__(cs_free) *free;
	__typeof__(cs_disasm_iter) *disasm_iter;
	const struct architecture *architecture;
	csh handle;
	cs_insn *decoded;
};

static void classify_arm64(const char *mnemonic, const char *operands, struct instruction *instruction)
{
	(void)operands;
	instruction->is_call = has_word("bl blr", mnemonic);
	instruction->is_jump = has_word("b br cbz cbnz tbz tbnz", mnemonic) || starts_with(mnemonic, "b.");
	instruction->is_return = starts_with(mnemonic, "ret");
}

static void add_unknown_arm64(struct cursor code, struct instruction *instruction, struct text *out)
{
	code.swap = HOST_BIG_ENDIAN;
	instruction->size = (uint32_t)MIN(cursor_left(&code), 4);
	text_format(out, ".inst  0x%08x", cursor_u32(&code));
}

static void classify_s390(const char *mnemonic, const char *operands, struct instruction *instruction)
{
	static const char *const stems[] = { "j",    "brc",  "brx",   "crj",  "cgrj", "cij",
					     "cgij", "clrj", "clgrj", "clij", "clgij" };
	instruction->is_call = has_word("bras brasl basr", mnemonic);
	instruction->is_return = !strcmp(mnemonic, "br") && !strcmp(operands, "%r14");
	instruction->is_jump = !strcmp(mnemonic, "br") && !instruction->is_return;
	for (size_t i = 0; i < ARRAY_LEN(stems); i++)
		instruction->is_jump |= starts_with(mnemonic, stems[i]);
}

/* The first two bits give the length. */
static void add_unknown_s390(struct cursor code, struct instruction *instruction, struct text *out)
{
	static const uint8_t sizes[] = { 2, 4, 4, 6 };
	instruction->size = (uint32_t)MIN(cursor_left(&code), sizes[*code.pos >> 6]);
	text_add_string(out, ".inst  0x");
	for (uint32_t i = 0; i < instruction->size; i++)
		text_format(out, "%02x", cursor_u8(&code));
}

static const struct architecture architectures[] = {
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, classify_arm64, add_unknown_arm64 },
	{ EM_S390, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, classify_s390, add_unknown_s390 },
};

/* The library stays loaded, since the program may be using it too. */
struct wick_error *capstone_open(uint16_t machine, struct capstone **out)
{
	const struct architecture *architecture = NULL;
	for (size_t i = 0; i < ARRAY_LEN(architectures); i++)
		architecture = architectures[i].machine == machine ? &architectures[i] : architecture;
	if (!architecture)
		return error_new("only the instructions of x86, arm64 and s390x can be read");
	AUTO(capstone_drop) struct capstone *capstone = calloc(1, sizeof(*capstone));
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, LIBRARY_FORMAT, CS_API_MAJOR);
	TRY_ALLOC(capstone && !name.failed);
	struct shared_library library = shared_library_open(text_string(&name));
#define LOAD(function) capstone->function = shared_library_find(&library, "cs_" #function)
	LOAD(open);
	LOAD(close);
	LOAD(malloc);
	LOAD(free);
	LOAD(disasm_iter);
#undef LOAD
	TRY(shared_library_check(&library, "reading its instructions", "Capstone"));
	if (capstone->open(architecture->arch, architecture->mode, &capstone->handle))
		return error_new("%s was built without its architecture", text_string(&name));
	capstone->architecture = architecture;
	TRY_ALLOC(capstone->decoded = capstone->malloc(capstone->handle));
	*out = MOVE(capstone);
	return NULL;
}

void capstone_free(struct capstone *capstone)
{
	if (capstone && capstone->decoded)
		capstone->free(capstone->decoded, 1);
	if (capstone && capstone->architecture)
		capstone->close(&capstone->handle);
	free(capstone);
}

struct instruction capstone_add(struct capstone *capstone, struct cursor code, uint64_t address,
				struct text *out)
{
	struct instruction instruction = { 0 };
	const uint8_t *bytes = code.pos;
	size_t left = cursor_left(&code), start = out->len;
	struct cursor word = cursor_over(bytes, left, HOST_BIG_ENDIAN);
	if (capstone->architecture->machine == EM_AARCH64 &&
	    arm64_text_add(cursor_u32(&word), &instruction, out))
		return instruction;
	if (!capstone->disasm_iter(capstone->handle, &bytes, &left, &address, capstone->decoded)) {
		capstone->architecture->add_unknown(code, &instruction, out);
		return instruction;
	}
	const char *mnemonic = capstone->decoded->mnemonic, *operands = capstone->decoded->op_str;
	instruction.size = capstone->decoded->size;
	capstone->architecture->classify(mnemonic, operands, &instruction);
	const char *last = strrchr(operands, ' ') ? strrchr(operands, ' ') + 1 : operands;
	instruction.has_target = (instruction.is_call || instruction.is_jump) &&
				 parse_uint(last + (*last == '#'), &instruction.address);
	text_add_string(out, mnemonic);
	if (*operands)
		instruction_add_gap(out, start);
	text_add(out, operands, instruction.has_target ? (size_t)(last - operands) : strlen(operands));
	return instruction;
}
