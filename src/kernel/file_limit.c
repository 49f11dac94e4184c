#include "kernel/file_limit.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Beside the events. Most of them are for the binaries that a recorder holds open. */
enum {
	FEWEST_SPARE = 16,
	AMPLE_SPARE = 256,
};

bool file_limit_raise(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

static size_t soft_limit(void)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_NOFILE, &limit) ? SIZE_MAX : (size_t)limit.rlim_cur;
}

/* Counts no further than `enough`. The free ones are mostly at the top. */
static size_t count_free(size_t enough)
{
	size_t count = 0;
	for (size_t fd = MIN(soft_limit(), INT32_MAX); fd-- && count < enough;)
		count += fcntl((int)fd, F_GETFD) < 0;
	return count;
}

bool file_limit_allows(size_t files)
{
	return count_free(files) == files;
}

size_t file_limit_ample(void)
{
	return soft_limit() + AMPLE_SPARE;
}

struct wick_error *file_limit_explain(size_t files, size_t open)
{
	size_t limit = soft_limit(), used = limit - count_free(SIZE_MAX);
	return error_new(
		"the events need %zu more open files, and the hard limit is %zu; raise it with ulimit -n %zu, or watch fewer threads with -t",
		files, limit, files + used - MIN(used, open) + AMPLE_SPARE);
}

struct wick_error *file_limit_make_room(size_t open)
{
	if (open + 2 * (size_t)AMPLE_SPARE > soft_limit())
		file_limit_raise();
	return count_free(FEWEST_SPARE) < FEWEST_SPARE ? file_limit_explain(open, open) : NULL;
}
