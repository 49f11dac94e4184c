#include "record/shelf.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

/* Two files may be finished within one hundredth of a second, and local time repeats an hour each year. */
static void choose_name(struct shelf *shelf, const char *output, struct text *name)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	uint64_t hundredths = (uint64_t)now.tv_sec * 100 + (uint64_t)now.tv_nsec / (NS_PER_SECOND / 100);
	do {
		shelf->latest = MAX(hundredths, shelf->latest + 1);
		struct tm parts;
		char date[32];
		strftime(date, sizeof(date), "%Y%m%d%H%M%S",
			 localtime_r(&(time_t){ (time_t)(shelf->latest / 100) }, &parts));
		name->len = 0;
		text_format(name, "%s.%s%02u", output, date, (unsigned)(shelf->latest % 100));
	} while (!name->failed && !access(text_string(name), F_OK));
}

struct wick_error *shelf_add(struct shelf *shelf, const struct record_options *options, const char **path)
{
	AUTO(text_release) struct text name = { 0 };
	choose_name(shelf, options->output, &name);
	AUTO(heap_drop) char *copy = strdup(text_string(&name));
	TRY_ALLOC(copy && !name.failed && vec_push(&shelf->paths, copy));
	*path = MOVE(copy);
	if (rename(options->output, *path))
		return error_from_errno(errno, "cannot rename %s to %s", options->output, *path);
	if (shelf->paths.len <= MAX(options->most_files, 1))
		return NULL;
	AUTO(heap_drop) char *oldest = *shelf->paths.items;
	memmove(shelf->paths.items, shelf->paths.items + 1, --shelf->paths.len * sizeof(oldest));
	/* Whoever collects the files may have taken it. */
	if (options->most_files && unlink(oldest) && errno != ENOENT)
		return error_from_errno(errno, "cannot remove %s", oldest);
	return NULL;
}

void shelf_release(struct shelf *shelf)
{
	vec_each(path, &shelf->paths)
		free(*path);
	vec_release(&shelf->paths);
}
