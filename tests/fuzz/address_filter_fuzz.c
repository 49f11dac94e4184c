/* Address filters, and the list of kernel symbols that they are looked up in, which follows a newline. */
#include "event/address_filter.h"
#include "fuzz.h"
#include "support/scratch.h"

#define KALLSYMS                                                                                                  \
	"\nffffffff81000000 T _text\nffffffff81000000 t twin\nffffffff81000040 T twin\nffffffff81000100 D data\n" \
	"ffffffffc0000000 t probe\t[module]\n"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kernel kernel = { .sys = "/nowhere" };
	kernel.proc = kernel.proc ? kernel.proc : scratch_path("proc");
	AUTO(heap_drop) char *text = fuzz_string(data, size);
	char *symbols = strchrnul(text, '\n');
	scratch_write_string("proc/kallsyms", symbols);
	*symbols = '\0';
	const struct event_scope scope = { &kernel };
	AUTO(event_spec_release) struct event_spec spec = { 0 }, again = { 0 };
	struct wick_error *error = address_filter_add(&spec, &scope, text);
	REQUIRE(!error || error_excerpt(error));
	if (!fuzz_succeeded(error))
		return 0;
	/* The kernel's form is a part of ours. */
	REQUIRE(fuzz_succeeded(address_filter_add(&again, &scope, spec.filter)));
	REQUIRE(!strcmp(spec.filter, again.filter));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const filters[] = {
		"filter 0x1000/64,start 010 stop 5 / 6 tracestop 0xffffffff81000000/1",
		"filter * , start probe" KALLSYMS,
		"filter twin #1 / twin #g tracestop _text" KALLSYMS,
		"stop 0xffffffff81000010 / twin #2 filter probe / 16" KALLSYMS,
		"filter * @" FIXTURE_FOLDER "/intel-pt/symfs/bin/work,filter _start / 8 @ " FIXTURE_FOLDER
		"/intel-pt/symfs/bin/work",
	};
	seeds_add_strings(seeds, filters, ARRAY_LEN(filters));
	return 1000;
}
