/* What the tests of libperfwick share. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <perfwick/perfwick.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "kernel/tasks.h"
#include "support/check.h"
#include "support/scratch.h"

#define SIZED(type, ...) (&(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

#define assert_misuse(call, part)                                                                            \
	do {                                                                                                 \
		struct wick_error *refusal = (call);                                                         \
		assert_int_equal(wick_error_code(refusal), EINVAL);                                          \
		assert_fails(refusal, part);                                                                 \
	} while (0)

/* A hook that appends lines to a text. */
static inline void collect(void *text, const char *line)
{
	text_format(text, "%s\n", line);
}

static inline const struct wick_sample *next_sample(struct wick_reader *reader)
{
	const struct wick_sample *sample;
	assert_ok(wick_reader_next(reader, &sample));
	return sample;
}

static inline void assert_file_holds(const char *path, const char *expected)
{
	AUTO(text_release) struct text text = { 0 };
	assert_int_equal(file_read(path, SIZE_MAX, &text), 0);
	assert_text(&text, expected);
}

struct descriptors {
	int open, inheritable;
};

static inline struct descriptors count_descriptors(void)
{
	struct descriptors count = { 0 };
	for (int fd = 0; fd < 1024; fd++) {
		int flags = fcntl(fd, F_GETFD);
		count.open += flags >= 0;
		count.inheritable += flags >= 0 && !(flags & FD_CLOEXEC);
	}
	return count;
}

/* Requires that there are other threads, and that none of them would take a signal. */
static inline void assert_other_threads_are_deaf(void)
{
	AUTO(vec_drop) struct number_list tids = { 0 };
	require(!tasks_list_threads(&running_kernel, getpid(), &tids));
	size_t deaf = 0;
	vec_each(tid, &tids) {
		AUTO(text_release) struct text path = { 0 }, status = { 0 };
		text_format(&path, "/proc/self/task/%d/status", *tid);
		if (file_read(text_string(&path), SIZE_MAX, &status))
			continue;
		const char *field = strstr(text_string(&status), "SigBlk:");
		uint64_t blocked = field ? strtoull(field + strlen("SigBlk:"), NULL, 16) : 0;
		uint64_t some = BIT(SIGINT - 1) | BIT(SIGTERM - 1) | BIT(SIGUSR1 - 1) | BIT(SIGCHLD - 1);
		/* One that is ending shows no signals at all. */
		if (strstr(status.data, "Threads:\t0"))
			continue;
		assert_int_equal(blocked & some, *tid == gettid() ? 0 : some);
		deaf += *tid != gettid();
	}
	assert_true(deaf > 0);
}

/* Runs the statement in a forked child, and waits for that. */
#define in_child(statement)                                                                                  \
	do {                                                                                                 \
		pid_t child = fork();                                                                        \
		if (!child) {                                                                                \
			statement;                                                                           \
			_exit(0);                                                                            \
		}                                                                                            \
		int ending = -1;                                                                             \
		assert_int_equal(waitpid(child, &ending, 0), child);                                         \
		assert_int_equal(ending, 0);                                                                 \
	} while (0)
