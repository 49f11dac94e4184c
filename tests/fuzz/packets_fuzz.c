/* Intel PT's bytes, as what does not follow the code sees them: packets, their dump, and guests' times. */
#include <fcntl.h>

#include "fuzz.h"
#include "perfdata/reader.h"
#include "pt/correlation.h"
#include "pt/packet.h"
#include "script/dump_parts.h"

enum {
	PIECES = 3
};

static void read_packets(struct cursor bytes)
{
	const uint8_t *psb = packet_find_psb(bytes);
	struct packet_reader at_psb = { cursor_over(psb, psb ? (size_t)(bytes.end - psb) : 0, false) };
	REQUIRE(packet_read(&at_psb).kind == (psb ? PACKET_PSB : PACKET_END));
	for (struct packet_reader reader = { bytes };;) {
		struct packet_reader twin = reader;
		const uint8_t *start = reader.bytes.pos;
		struct packet packet = packet_read(&reader), same = packet_read_any(&twin);
		REQUIRE(packet.kind == same.kind && packet.value == same.value &&
			packet.detail == same.detail);
		REQUIRE(reader.bytes.pos == twin.bytes.pos && reader.bytes.pos - start <= PSB_SIZE);
		REQUIRE((packet.kind == PACKET_END) == (reader.bytes.pos == start));
		if (packet.kind == PACKET_END)
			break;
	}
}

static void dump(struct cursor bytes)
{
	AUTO(fd_close) int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct sink sink = { .fd = fd, .name = "nothing" };
	dump_packets(bytes, &sink);
	dump_trace_settings(&bytes, &sink.text);
	REQUIRE(!sink_finish(&sink));
}

/* The size chooses the settings. Returns how many edits there are. */
static size_t correlate(struct cursor bytes, uint64_t offset)
{
	size_t size = cursor_left(&bytes), first = size / 3,
	       ends[PIECES] = { first, first + size % 5 / 2, size };
	struct stored_piece pieces[PIECES];
	for (size_t i = 0, start = 0; i < PIECES; start = ends[i++])
		pieces[i] = (struct stored_piece){ { .offset = start, .reference = BIT(41) },
						   cursor_slice(bytes, start, ends[i] - start),
						   start };
	struct stored_trace trace = { { .tsc_mask = 16,
					.mtc_mask = 16,
					.mtc_period_mask = 15,
					.tsc_per_crystal_numerator = 80,
					.tsc_per_crystal_denominator = 1,
					.is_snapshot = size % 8 == 1 },
				      16 | (size % 8 ? size & 15 : 3),
				      { pieces, PIECES } };
	AUTO(correlation_release) struct correlation found = { 0 };
	struct correlation_options options = { .usual_offset = offset };
	if (!fuzz_succeeded(correlation_find(&trace, &options, &(struct notifier){ 0 }, &found)))
		return 0;
	uint64_t end = 0;
	vec_each(edit, &found.edits) {
		REQUIRE(edit->position >= end && edit->size <= sizeof(edit->bytes));
		end = edit->position + edit->size;
	}
	REQUIRE(end <= size);
	return found.edits.len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor bytes = cursor_over(data, size, false);
	read_packets(bytes);
	dump(bytes);
	correlate(bytes, 0);
	correlate(bytes, -BIT(39));
	return 0;
}

static void add_traces(struct seeds *seeds, const char *path)
{
	AUTO(reader_drop) struct reader *reader = NULL;
	REQUIRE(!reader_open(path, true, &reader));
	for (struct record record; reader_next(reader, &record);) {
		struct cursor data = reader_trace_data(reader);
		if (record.type == RECORD_AUXTRACE)
			seeds_add(seeds, data.pos, cursor_left(&data));
	}
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	add_traces(seeds, FIXTURE_FOLDER "/intel-pt/guest/host");
	REQUIRE(correlate(cursor_over(seeds->items->data, seeds->items->len, false), 0));
	add_traces(seeds, FIXTURE_FOLDER "/intel-pt/pebs-two-events.data");
	add_traces(seeds, FIXTURE_FOLDER "/intel-pt/event-trace.data");
	add_traces(seeds, FIXTURE_FOLDER "/intel-pt/defer.data");
	return 1500;
}
