/* Recordings of counts, through stat report. */
#include <fcntl.h>

#include "fuzz.h"
#include "stat/replay.h"
#include "support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const enum grouping groupings[] = { BY_NOTHING, BY_THREAD, BY_CPU, BY_CORE };
	AUTO(fd_close) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const char *path = scratch_write("counts.data", data, size);
	for (size_t i = 0; i < ARRAY_LEN(groupings); i++) {
		struct stat_options options = { .runs = 1, .layout = { groupings[i], .is_json = i % 2 } };
		struct sink sink = { .fd = nowhere, .name = "nothing" };
		fuzz_succeeded(stat_replay(path, true, &options, &sink));
		REQUIRE(fuzz_succeeded(sink_finish(&sink)));
	}
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	seeds_add_file(seeds, FIXTURE_FOLDER "/counts-1/intervals.data");
	return 2000;
}
