/* The text that stat reads: commands on the channel of --control, and times in /proc. */
#include <fcntl.h>

#include "fuzz.h"
#include "kernel/time_spent.h"
#include "support/scratch.h"
#include "target/control.h"

static void read_commands(const char *path)
{
	AUTO(control_close) struct control control = { true, true, open(path, O_RDONLY | O_CLOEXEC), -1 };
	for (struct control_command command; control_next(&control, &command);) {
		size_t length = strlen(command.line);
		REQUIRE(length && length == strcspn(command.line, "\r\n"));
		REQUIRE(command.argument >= command.line && command.argument <= command.line + length);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct kernel kernel;
	static const char *path;
	if (!path) {
		kernel.proc = scratch_path("proc");
		path = scratch_write_string("proc/stat", "");
		REQUIRE(!link(path, scratch_path("proc/1/stat")));
	}
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CLOEXEC);
	REQUIRE(write(fd, data, size) == (ssize_t)size && !ftruncate(fd, (off_t)size));
	read_commands(path);
	struct time_spent time;
	REQUIRE(!time_spent_by_process(&kernel, 1, &time) || memchr(data, ')', size));
	REQUIRE(!time_spent_on_cpu(&kernel, 0, &time) || memmem(data, size, "cpu0", 4));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const texts[] = {
		"enable cycles\r\ndisable\n\nevlist -v\nstop",
		"1 (a) b) S 1 7 7 0 -1 4194304 80 0 0 0 11 22 300 400 20 0 1\n",
		"cpu  9 9 9 9\ncpu0 1 2 5 7\n",
	};
	seeds_add_strings(seeds, texts, ARRAY_LEN(texts));
	return 5000;
}
