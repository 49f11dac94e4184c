#include "support/scratch.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/interner.h"

static struct {
	struct text root;
	struct interner paths;
} scratch;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static void remove_all(void)
{
	nftw(scratch_path(""), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *root(void)
{
	if (!scratch.root.len) {
		const char *parent = getenv("TMPDIR");
		text_format(&scratch.root, "%s/perfwick-test-XXXXXX", parent ? parent : "/tmp");
		if (scratch.root.failed || !mkdtemp(scratch.root.data) || atexit(remove_all))
			err(2, "cannot make a temporary folder");
	}
	return text_string(&scratch.root);
}

const char *scratch_path(const char *name)
{
	AUTO(text_release) struct text path = { 0 };
	for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
		text_format(&path, "%s/%.*s", root(), (int)(slash - name), name);
		if (mkdir(text_string(&path), 0700) && errno != EEXIST)
			err(2, "cannot make %s", text_string(&path));
		path.len = 0;
	}
	text_format(&path, "%s/%s", root(), name);
	const char *kept = interner_string(&scratch.paths, text_string(&path));
	if (!kept)
		errx(2, "out of memory");
	return kept;
}

const char *scratch_write(const char *name, const void *bytes, size_t size)
{
	const char *path = scratch_path(name);
	unlink(path); /* the old file may still be mapped */
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || write_all(fd, bytes, size))
		err(2, "cannot write %s", path);
	return path;
}

const char *scratch_write_string(const char *name, const char *string)
{
	return scratch_write(name, string, strlen(string));
}
