/* What only other recorders write: simpleperf's records and lists of files, and the files of a directory. */
#include <sys/mman.h>

#include "fuzz.h"
#include "perfdata/device_files.h"
#include "perfdata/encode.h"
#include "perfdata/reader.h"
#include "perfdata/sideband.h"
#include "perfdata/writer.h"
#include "support/scratch.h"
#include "symbol/device_symbols.h"

#define LIBRARY "/lib.so"

/* What the input is. The first ones are sections, and the last two are records. */
static const unsigned features[] = { FEATURE_DEVICE_FILES, FEATURE_DEVICE_FILES2, FEATURE_DEVICE_FACTS,
				     FEATURE_DEVICE_FIRST_RECORDS };
enum {
	AS_RECORDS = ARRAY_LEN(features),
	AS_PARTS,
	WAYS
};

static const struct event_attr attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME };

static void write_recording(const char *path, size_t way, const void *data, size_t size)
{
	AUTO(header_release) struct header header = { 0 };
	AUTO(text_release) struct text bytes = { 0 };
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct output_file file = { .fd = fd, .path = path };
	AUTO(writer_drop) struct writer *writer = NULL;
	struct event *event;
	put_u32(&bytes, 1);
	put_counted(&bytes, way == AS_PARTS ? "perf" : "simpleperf");
	REQUIRE(!header_add_event(&header, &attr, NULL, &event) &&
		!header_set_feature(&header, FEATURE_CMDLINE, bytes.data, bytes.len) &&
		!writer_open(&file, &header, 0, &writer));
	header.features[FEATURE_EVENT_DESC] = (struct feature_section){ 0 };
	bytes.len = 0;
	mmap_encode(&bytes, &attr, &(struct mmap_record){ .protection = PROT_EXEC, .path = LIBRARY });
	REQUIRE(!writer_add(writer, bytes.data, bytes.len));
	REQUIRE(way >= AS_RECORDS || !header_set_feature(&header, features[way], data, size));
	REQUIRE(way != AS_RECORDS || !writer_add(writer, data, size));
	REQUIRE(!writer_finish(writer));
}

/* Returns whether the library's first byte has a name. */
static bool is_named(const struct header *header)
{
	AUTO(device_symbols_release) struct device_symbols symbols = { 0 };
	struct module module = { .key = { .path = LIBRARY, .kind = MODULE_FILE } };
	struct finding finding;
	fuzz_succeeded(device_symbols_add(&symbols, header, 0));
	return device_symbols_find(&symbols, &module, &(struct frame){ 0 }, &finding) && strlen(finding.name);
}

/* Returns how many samples and names it has found. */
static size_t use(size_t way, const void *data, size_t size)
{
	const char *path = scratch_path(way == AS_PARTS ? "folder/data" : "input");
	write_recording(path, way, data, size);
	if (way == AS_PARTS) {
		scratch_write("folder/data.0", data, size / 2);
		scratch_write("folder/data.1", (const char *)data + size / 2, size - size / 2);
		path = scratch_path("folder");
	}
	AUTO(reader_drop) struct reader *reader = NULL;
	if (!fuzz_succeeded(reader_open(path, true, &reader)))
		return 0;
	size_t found = is_named(reader_header(reader));
	for (struct record record; reader_next(reader, &record); reader_end_round(reader)) {
		REQUIRE(record_at(record.bytes, record.swap).size == record.size);
		found += record.type == PERF_RECORD_SAMPLE;
	}
	fuzz_succeeded(reader_finish(reader));
	return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t way = fuzz_take_way(data, &size, WAYS);
	use(way, size ? (const void *)data : "", size);
	return 0;
}

static void add_seed(struct seeds *seeds, size_t way, const void *bytes, size_t size, size_t expected)
{
	REQUIRE(use(way, bytes, size) == expected);
	seeds_add(seeds, bytes, size);
	text_add_char(vec_last(seeds), (char)way);
}

static void put_record(struct text *out, uint32_t type, const uint64_t *words, size_t count,
		       const char *string)
{
	size_t start = record_begin(out, type, 0);
	put_words(out, words, count);
	put_padded(out, string);
	record_end(out, start);
}

static void put_own_records(struct text *out)
{
	static const char kallsyms[] = "ffff0000 T _text\nffff0010 d data\nffff0020 t poll\t[wlan]\n";
	put_record(out, RECORD_DEVICE_FILE, (uint64_t[]){ DEVICE_ELF, 1, 0x1000 }, 3, LIBRARY);
	put_record(out, RECORD_DEVICE_SYMBOL, (uint64_t[]){ 0x1000, 8, 1 }, 3, "main");
	put_record(out, RECORD_DEVICE_EVENT_IDS, (uint64_t[]){ 1, 0, 99 }, 3, "");
	size_t outer = record_begin(out, RECORD_DEVICE_SPLIT, 0),
	       inner = record_begin(out, RECORD_DEVICE_KALLSYMS, 0);
	put_counted(out, kallsyms);
	record_end(out, inner);
	record_end(out, outer);
	record_end(out, record_begin(out, RECORD_DEVICE_SPLIT_END, 0));
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char message[] =
		"\x1b\0\0\0\x0a\x07" LIBRARY "\x10\x02\x22\x08\x10\x08\x1a\x04main\x32\x02\x08\0\x18\0";
	static const char facts[] = "event_type_info\0cpu-cycles,0,0\nsched:sched_switch,2,47\0clockid\0perf";
	AUTO(text_release) struct text symbols = { 0 }, list = { 0 }, records = { 0 }, samples = { 0 };
	device_symbol_put(&symbols, &(struct device_symbol){ 0x1000, 8, cursor_over("main", 4, false) });
	device_file_put(&list, (struct device_file){ cursor_over(LIBRARY, strlen(LIBRARY), false), DEVICE_ELF,
						     0x1000, NO_FILE_OFFSET,
						     cursor_over(symbols.data, symbols.len, false) });
	put_own_records(&records);
	for (uint64_t i = 0; i < 6; i++)
		put_record(&samples, PERF_RECORD_SAMPLE, (uint64_t[]){ 0x1000, 1 + i * 2 % 5 }, 2, "");
	add_seed(seeds, 0, list.data, list.len, 1);
	add_seed(seeds, 1, message, sizeof(message) - 1, 1);
	add_seed(seeds, 2, facts, sizeof(facts), 0);
	add_seed(seeds, 3, samples.data, samples.len, 6);
	add_seed(seeds, AS_RECORDS, records.data, records.len, 1);
	add_seed(seeds, AS_PARTS, samples.data, samples.len, 6);
	return 1500;
}
