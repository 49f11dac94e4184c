#include "session/wholeness.h"

#include <sys/stat.h>

#include "perfdata/reader.h"

static struct wick_error *check(const char *path)
{
	struct stat status;
	if ((strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) ||
	    (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
		return NULL;
	AUTO(reader_drop) struct reader *reader = NULL;
	TRY(reader_open(path, true, &reader));
	/* Only a plain file states its size. */
	bool must_read = reader_header(reader)->is_pipe || S_ISDIR(status.st_mode);
	for (struct record record; must_read && reader_next(reader, &record);)
		if (record.type == RECORD_FINISHED_ROUND)
			reader_end_round(reader);
	return reader_finish(reader);
}

struct wick_error *session_check_whole(const struct session *session)
{
	vec_each(recording, &session->recordings)
		TRY(check(recording->path));
	return NULL;
}
