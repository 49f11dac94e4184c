/* Adding a section to a finished recording, in either byte order, and all that can interrupt it. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "perfdata/amend.h"
#include "perfdata/reader.h"
#include "support/check.h"
#include "support/recording.h"
#include "support/scratch.h"

enum {
	OURS = FEATURE_EMBEDDED_SYMBOLS,
	SAMPLES = 3
};

/* The first two both lie where the table has to grow. */
static const char *const contents[FEATURE_KNOWN_LIMIT] = {
	[FEATURE_HOSTNAME] = "short",
	[FEATURE_OSRELEASE] = "long enough to reach beyond the new entry",
	[FEATURE_CMDLINE] = "out of the way",
};

static struct {
	const char *path, *before, *after; /* the last two are what our section may hold */
	bool has_features;
	unsigned checks;
} watch;

static const char *make_recording(bool big_endian, bool has_features)
{
	struct event_attr attr = { .size = PERF_ATTR_SIZE_VER0, .sample_type = PERF_SAMPLE_IP };
	AUTO(bytes_release) struct bytes records = { big_endian }, file = { big_endian };
	struct bytes features[FEATURE_KNOWN_LIMIT] = { 0 };
	for (uint64_t ip = 0; ip < SAMPLES; ip++)
		build_sample(&records, &attr, &(struct sample_values){ .ip = ip });
	for (unsigned i = 0; has_features && i < FEATURE_KNOWN_LIMIT; i++)
		if (contents[i])
			bytes_add(&features[i], contents[i], strlen(contents[i]));
	build_file(&file, &attr, 1, &records, features);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		bytes_release(&features[i]);
	watch.has_features = has_features;
	return scratch_write("perf.data", file.text.data, file.text.len);
}

static bool holds(const struct header *header, unsigned feature, const char *expected)
{
	struct cursor c = header_feature(header, feature);
	return expected ? cursor_left(&c) == strlen(expected) && !memcmp(c.pos, expected, cursor_left(&c))
			: c.failed;
}

static void check_whole(const char *path, const char *ours, const char *or_else)
{
	AUTO(reader_drop) struct reader *reader = NULL;
	assert_ok(reader_open(path, false, &reader));
	const struct header *header = reader_header(reader);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		require(holds(header, i, watch.has_features ? contents[i] : NULL));
	require(holds(header, OURS, ours) || holds(header, OURS, or_else));
	unsigned count = 0;
	for (struct record record; reader_next(reader, &record);)
		count++;
	assert_int_equal(count, SAMPLES);
	assert_ok(reader_finish(reader));
}

/* Stands in for libc's, to see the file as a process that is killed before any write would leave it. */
ssize_t write(int fd, const void *buf, size_t n)
{
	const char *path = MOVE(watch.path);
	if (path) {
		check_whole(path, watch.before, watch.after);
		watch.checks++;
	}
	watch.path = path;
	return syscall(SYS_write, fd, buf, n);
}

static struct wick_error *amend(const char *path, const char *content)
{
	return amend_feature(path, OURS, content, strlen(content));
}

static void amend_watched(const char *path, const char *before, const char *after)
{
	watch.before = before;
	watch.after = after;
	watch.checks = 0;
	watch.path = path;
	struct wick_error *error = amend(path, after);
	watch.path = NULL;
	assert_ok(error);
	assert_true(watch.checks >= 3);
	check_whole(path, after, after);
}

TEST(the_file_is_whole_at_every_step)
{
	for (unsigned variant = 0; variant < 4; variant++) {
		const char *path = make_recording(variant & 1, variant & 2);
		amend_watched(path, NULL, "first");
		amend_watched(path, "first", "the second, which is longer");
	}
}

TEST(a_full_disk_leaves_the_file_as_it_was)
{
	const char *path = make_recording(false, true);
	AUTO(text_release) struct text before = { 0 }, after = { 0 };
	struct rlimit usual;
	require(!file_read(path, SIZE_MAX, &before) && !getrlimit(RLIMIT_FSIZE, &usual));
	signal(SIGXFSZ, SIG_IGN);
	size_t room = 0;
	for (;; room++) {
		require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ before.len + room, usual.rlim_max }));
		struct wick_error *error = amend(path, "ours");
		require(!setrlimit(RLIMIT_FSIZE, &usual));
		if (!error)
			break;
		assert_fails(error, "File too large");
		after.len = 0;
		require(!file_read(path, SIZE_MAX, &after) && after.len == before.len);
		assert_memory_equal(after.data, before.data, before.len);
	}
	assert_int_equal(room, strlen(contents[FEATURE_HOSTNAME]) + strlen(contents[FEATURE_OSRELEASE]) +
				       strlen("ours"));
	check_whole(path, "ours", "ours");
}

TEST(the_file_keeps_its_time)
{
	const char *path = make_recording(false, true);
	struct stat status;
	require(!utimensat(AT_FDCWD, path, (struct timespec[]){ { 1000 }, { 2000, 7 } }, 0));
	assert_ok(amend(path, "ours"));
	require(!stat(path, &status));
	assert_int_equal(status.st_mtim.tv_sec, 2000);
}

TEST(what_cannot_be_amended_safely_is_refused)
{
	const char *path = make_recording(false, true);
	assert_fails(amend_feature(path, FEATURE_ARCH, "x", 1), "in the way");
	check_whole(path, NULL, NULL);
	AUTO(text_release) struct text whole = { 0 };
	require(!file_read(path, SIZE_MAX, &whole));
	for (size_t size = 0; size < whole.len; size++)
		assert_fails(amend(scratch_write("cut.data", whole.data, size), "ours"), "cut short");
	AUTO(bytes_release) struct bytes pipe = { 0 };
	build_pipe_start(&pipe, &(struct event_attr){ .size = PERF_ATTR_SIZE_VER5 }, 1);
	assert_fails(amend(scratch_write("pipe.data", pipe.text.data, pipe.text.len), "ours"), "as a pipe");
	assert_fails(amend(scratch_path("missing.data"), "ours"), "No such file");
}

RUN_TESTS(CASE(the_file_is_whole_at_every_step), CASE(a_full_disk_leaves_the_file_as_it_was),
	  CASE(the_file_keeps_its_time), CASE(what_cannot_be_amended_safely_is_refused))
