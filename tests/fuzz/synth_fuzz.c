/* The payloads of the events that a decoder makes, on their way into script's lines. */
#include "fuzz.h"
#include "perfdata/aux.h"
#include "script/script_synth.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (uint64_t kind = 0; kind <= SYNTH_INTERRUPT_FLAG; kind++) {
		AUTO(text_release) struct text line = { 0 };
		if (script_add_synth(kind, cursor_over(data, size, size & 4), &line))
			require_printable(text_string(&line));
		else
			REQUIRE(!line.len);
	}
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char word[12] = "\1\0\0\0hello", event[36] = "\x81\x0e\2";
	seeds_add(seeds, word, sizeof(word));
	seeds_add(seeds, event, sizeof(event));
	return 20000;
}
