/* A recording's tracing data, or one format file, and samples printed by what it says. */
#include "fuzz.h"
#include "perfdata/reader.h"
#include "trace/tracepoint.h"

#define FIELDS                                                                                               \
	"name: seed\nID: 1\nformat:\n"                                                                       \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"                             \
	"\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;\n"                                                    \
	"\tfield:const void * p;\toffset:8;\tsize:8;\tsigned:0;\n"                                           \
	"\tfield:u8 a[28];\toffset:16;\tsize:28;\tsigned:0;\n"                                               \
	"\tfield:__data_loc char[] d;\toffset:44;\tsize:4;\tsigned:0;\n"                                     \
	"\tfield:__rel_loc u16[] r;\toffset:48;\tsize:4;\tsigned:0;\n"                                       \
	"\tfield:long rest[];\toffset:56;\tsize:0;\tsigned:1;\n\nprint fmt: "

static const char *name_of(void *context __attribute__((unused)), uint64_t address, uint64_t *offset)
{
	*offset = address % 16;
	return address % 3 ? "name\033" : NULL;
}

/* The copy has no spare room after it that would hide an overrun. */
static void print(struct tracepoint *tracepoint, const void *bytes, size_t size)
{
	AUTO(heap_drop) void *raw = malloc(MAX(size, 1));
	AUTO(text_release) struct text out = { 0 };
	REQUIRE(raw);
	memcpy(raw, bytes, size);
	bool fits = tracepoint_print(tracepoint, cursor_over(raw, size, false),
				     &(struct kernel_namer){ name_of }, &out);
	REQUIRE(fits || !out.len);
	REQUIRE(strlen(text_string(&out)) == out.len);
	if (out.len)
		require_printable(out.data);
}

static void use_format(const struct tracing_data *data, struct cursor file)
{
	static const uint32_t plausible[24] = { 1,	     3,		  5,	      0,
						2,	     0x41424344,  0x0a1b,     [11] = 12 << 16 | 16,
						8 << 16 | 4, [14] = 0x5d, UINT32_MAX, 1u << 31 },
			      zeros[24] = { 0 };
	AUTO(tracepoint_drop) struct tracepoint *tracepoint = NULL;
	if (!fuzz_succeeded(tracepoint_new(data, file, &tracepoint)))
		return;
	print(tracepoint, plausible, sizeof(plausible));
	print(tracepoint, plausible, cursor_left(&file) % sizeof(plausible));
	print(tracepoint, zeros, sizeof(zeros));
	print(tracepoint, file.pos, MIN(cursor_left(&file), UINT16_MAX));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size, false);
	AUTO(tracing_data_release) struct tracing_data section = { 0 };
	fuzz_succeeded(tracing_data_read(&section, input));
	vec_each(format, &section.formats)
		use_format(&section, tracing_data_format(&section, format->key));
	use_format(&(struct tracing_data){ .swap = size % 4 == 3, .long_size = size % 2 ? 4 : 8 }, input);
	return 0;
}

static void add_section(struct seeds *seeds, const char *path)
{
	struct reader *reader = NULL;
	REQUIRE(fuzz_succeeded(reader_open(path, true, &reader)));
	struct cursor section = header_feature(reader_header(reader), FEATURE_TRACING_DATA);
	REQUIRE(cursor_left(&section));
	seeds_add(seeds, section.pos, cursor_left(&section));
	reader_free(reader);
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const formats[] = {
		FIELDS
		"\"%-*d|%+.*ld|%#08llx|%#ho|%c%%\\n\", REC->n, 7, REC->n, -REC->rest[1], ~0UL << REC->n, 'x', REC->a[4]",
		FIELDS
		"\"%d %u\", REC->n > 2 && !REC->p ? (s8)REC->rest[0] / REC->n : 9 % REC->n, sizeof(long) >> 1",
		FIELDS
		"\"%s %.3s %9s\" \"%s\", __get_str(d), REC->a, REC->p, REC->n ? \"yes\" : __get_rel_str(r)",
		FIELDS "\"%s %s\", __print_flags(REC->n, \"|\", { 1, \"A\" }, { (gfp_t)2u, \"B\" }, { }), "
		       "__print_symbolic(REC->n, { UNKNOWN, \"C\" }, { 3, \"D\" }, { -1, ((void *)0) })",
		FIELDS "\"%s %s %s %s\", __print_hex(REC->a, REC->n), __get_bitmask(d), __get_cpumask(d), "
		       "__print_array(__get_dynamic_array(d), __get_dynamic_array_len(d) / 4, 4)",
		FIELDS
		"\"%p %pS %pI4 %pI6c %pISpc %pU %pM %*pbl\", (struct page *)base + 1, REC->p, &REC->n, REC->a, "
		"REC->a, REC->a, (u8 *)REC->a, 64, REC->rest",
	};
	seeds_add_strings(seeds, formats, ARRAY_LEN(formats));
	add_section(seeds, FIXTURE_FOLDER "/s390x/tracepoint.data");
	add_section(seeds, FIXTURE_FOLDER "/arm64/tracepoint.data");
	return 5000;
}
