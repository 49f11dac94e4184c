/*
 * library_write OUTPUT LEVEL COUNT BINARY OFFSET: writes COUNT samples of two events at OFFSET in BINARY.
 * Half way, at the very time of the samples around it, the thread is renamed and the binary is mapped over.
 */
#include <perfwick/perfwick.h>
#include <stdio.h>
#include <stdlib.h>

#define SIZED(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })
#define START 0x500000000000
#define MAPPING(...) SIZED(wick_new_mapping, .pid = 70, .start = START, .length = 1 << 20, __VA_ARGS__)

static void check(struct wick_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", wick_error_message(error));
	exit(1);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		return 2;
	uint64_t count = strtoull(argv[3], NULL, 10), address = START + strtoull(argv[5], NULL, 10);
	struct wick_writer *writer;
	check(wick_writer_open(argv[1], SIZED(wick_writer_opts, .zstd_level = strtoull(argv[2], NULL, 10)),
			       &writer));
	uint64_t flags = WICK_EVENT_STACK | WICK_EVENT_CPU;
	check(wick_writer_add_event(writer, SIZED(wick_new_event, .flags = flags, .kind = "cpu-clock"),
				    NULL));
	check(wick_writer_add_event(
		writer, SIZED(wick_new_event, .flags = flags | WICK_EVENT_DATA_ADDRESS, .name = "own"),
		NULL));
	check(wick_writer_name_thread(writer, 70, 71, "before"));
	check(wick_writer_add_mapping(writer, MAPPING(.path = argv[4], .flags = WICK_MAPPING_READ_BUILD_ID)));
	for (uint64_t i = 0; i < count; i++) {
		if (i == count / 2) {
			check(wick_writer_name_thread(writer, 70, 71, "after"));
			check(wick_writer_add_mapping(writer,
						      MAPPING(.path = "/gone", .build_id = "c0ffee11")));
		}
		check(wick_writer_add_sample(
			writer, SIZED(wick_new_sample, .event = i % 2, .pid = 70, .tid = 71,
				      .cpu = (int)(i % 3 * 100), .time = 1000 + i / 7, .period = i + 1,
				      .data_address = i % 2 * i,
				      .stack = (uint64_t[]){ address, address + 1 }, .depth = 1 + i % 2)));
	}
	check(wick_writer_finish(writer));
	wick_writer_free(writer);
	return 0;
}
