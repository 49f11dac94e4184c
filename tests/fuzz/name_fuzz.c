/* Names from binaries, on their way through the demangler and into text, JSON and XML. */
#include "base/escape.h"
#include "binary/demangle.h"
#include "fuzz.h"

static void require_utf8(const char *string)
{
	for (; *string; string += utf8_length(string))
		REQUIRE(utf8_length(string) && (uint8_t)*string >= ' ');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(heap_drop) char *mangled = fuzz_string(data, size);
	AUTO(text_release) struct text name = { 0 }, json = { 0 }, xml = { 0 };
	demangle(mangled, &name);
	REQUIRE(!name.failed && name.len < MIB(1) + size);
	text_add_json(&json, text_string(&name));
	text_add_xml(&xml, text_string(&name));
	require_utf8(text_string(&json));
	require_utf8(text_string(&xml));
	REQUIRE(strcspn(text_string(&json) + 1, "<\"") == json.len - 2);
	REQUIRE(!strpbrk(text_string(&xml), "<>\"'"));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const names[] = {
		"_ZNSt6vectorIiSaIiEE9push_backERKi.cold",
		"_ZZN5outer3runIJidEEEvDpT_ENKUliE_clEi",
		"_ZN4wick5Queue$LT$T$GT$4push17h0123456789abcdefE",
		"_RINvNtCs1234_4wick4sort5mergeTmRShEEB4_",
		"caf\xc3\xa9 <\"\xf0\x9f\x94\xa5\">",
	};
	seeds_add_strings(seeds, names, ARRAY_LEN(names));
	return 50000;
}
