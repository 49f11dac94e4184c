/* Any bytes as the code of each machine that annotate reads. */
#include <elf.h>

#include "binary/capstone.h"
#include "binary/x86_text.h"
#include "fuzz.h"

static void check(struct instruction instruction, struct cursor *code, struct text *text)
{
	REQUIRE(instruction.size && cursor_take(code, instruction.size, 1));
	REQUIRE(!(instruction.has_target && instruction.has_reference));
	REQUIRE(text->len && !text->failed && !strstr(text_string(text), "(null)"));
	/* A target is to follow. */
	REQUIRE(!instruction.has_target || ends_with(text_string(text), " "));
	require_printable(text_string(text));
	text->len = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint16_t machines[] = { EM_AARCH64, EM_S390 };
	static struct capstone *others[ARRAY_LEN(machines)];
	static struct x86 *x86;
	AUTO(text_release) struct text text = { 0 };
	REQUIRE(x86 || !x86_open(&x86));
	for (unsigned way = 0; way < 4; way++)
		for (struct cursor code = cursor_over(data, size, false); cursor_left(&code);)
			check(x86_text_add(x86, code, way & 1 ? 32 : 64, 0x1000, way & 2, &text), &code,
			      &text);
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		REQUIRE(others[i] || !capstone_open(machines[i], &others[i]));
		for (struct cursor code = cursor_over(data, size, false); cursor_left(&code);)
			check(capstone_add(others[i], code, 0x1000, &text), &code, &text);
	}
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const code[] = {
		"\x48\x8b\x05\x11\x22\x33\x44\x75\xf7\xff\x14\xc8\xde\xe9\x62\xf1\x7c\xd9\x58\x47\x01\xc5\xfb\xc2\xc1\x05",
		"\x41\x7c\xe3\xc8\x41\x80\xe3\xb8\x21\x43\x85\xd2\xff\xff\xff\x97\x3f\x23\x03\xd5",
		"\xa7\x37\xff\xf6\xb9\x08\x01\x21\xc0\xe5\x01\x02\x03\x04\x07\xfe",
	};
	seeds_add_strings(seeds, code, ARRAY_LEN(code));
	return 10000;
}
