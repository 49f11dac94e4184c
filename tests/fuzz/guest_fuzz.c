/* inject --guest-data, with the input as either recording and as the value, and inject --itrace. */
#include "fuzz.h"

#include "inject/inject.h"
#include "perfdata/reader.h"
#include "support/scratch.h"

#define GUESTS FIXTURE_FOLDER "/intel-pt/"

static char *sound_host;

static void check_notice(void *context, const char *line)
{
	(void)context;
	require_printable(line);
}

/* Without a guest, the host's trace is decoded. */
static struct wick_error *insert(const char *host, const char *guest)
{
	AUTO(heap_drop) char *path = guest ? strdup(guest) : NULL;
	AUTO(heap_drop) char *output = strdup(scratch_path("output"));
	AUTO(heap_drop) char *root = strdup(scratch_path(".")); /* for whatever paths an input names */
	REQUIRE((path || !guest) && output && root);
	struct inject_options options = { host,
					  output,
					  .force = true,
					  .decodes = !guest,
					  .guest = { path, 7000, UINT64_C(0xffffff8000000000), 1 },
					  .symbols.search = { .symfs = root,
							      .guests.mount = GUESTS "guest/mnt" },
					  .notifier = { check_notice } };
	return inject_run(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(heap_drop) char *value = fuzz_string(data, size);
	AUTO(guest_data_release) struct guest_data guest = { 0 };
	fuzz_succeeded(guest_data_parse(&guest, value));
	AUTO(heap_drop) char *path = strdup(scratch_write("input", data, size));
	REQUIRE(path);
	fuzz_succeeded(insert(path, GUESTS "guest/guest/data"));
	fuzz_succeeded(insert(path, NULL));
	if (sound_host)
		fuzz_succeeded(insert(sound_host, path));
	return 0;
}

static bool next_piece(struct reader *reader, struct record *record)
{
	while (reader_next(reader, record))
		if (record->type == RECORD_AUXTRACE)
			return true;
	return false;
}

/* Gives the host's recording the trace in which perf has corrected the guest's time. */
static void correct_trace(struct text *host)
{
	AUTO(reader_drop) struct reader *raw = NULL;
	AUTO(reader_drop) struct reader *corrected = NULL;
	REQUIRE(!reader_open(GUESTS "guest/host", true, &raw));
	REQUIRE(!reader_open(GUESTS "guest-injected", true, &corrected));
	for (struct record from, to; next_piece(corrected, &from) && next_piece(raw, &to);) {
		struct cursor trace = reader_trace_data(corrected);
		memcpy(host->data + reader_offset_of(raw, &to) + to.size, trace.pos, cursor_left(&trace));
	}
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	seeds_add_file(seeds, GUESTS "guest/host/data");
	struct text *host = vec_last(seeds);
	correct_trace(host);
	REQUIRE(sound_host = strdup(scratch_write("host", host->data, host->len)));
	REQUIRE(fuzz_succeeded(insert(sound_host, GUESTS "guest/guest/data")));
	seeds_add_file(seeds, GUESTS "guest/guest/data");
	seeds_add_file(seeds, GUESTS "guest-injected/data");
	seeds_add_strings(seeds, (const char *[]){ "guest,7000,-0x8000000000,1.5" }, 1);
	return 300;
}
