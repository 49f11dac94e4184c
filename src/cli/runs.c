#include "cli/runs.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "perfdata/reader.h"

/* `record --kcore` and `perf record --threads` make one recording that is a folder. */
static bool is_folder_recording(const char *path)
{
	AUTO(text_release) struct text part = { 0 };
	text_format(&part, "%s/" FOLDER_RECORDS, path);
	if (file_is_recording(text_string(&part)))
		return true;
	part.len = 0;
	text_format(&part, "%s/" FOLDER_KERNEL, path);
	return !access(text_string(&part), F_OK);
}

bool is_folder_of_runs(const char *word)
{
	struct stat status;
	return !stat(word, &status) && S_ISDIR(status.st_mode) && !is_folder_recording(word);
}

/*
 * NAME.old is what a recording replaced, and so no run of this side. NAME.data is one whatever it holds, so
 * that a run that is broken or cannot be read is not passed over in silence.
 */
static bool is_run(const char *path)
{
	return *path_base(path) != '.' && !ends_with(path, ".old") &&
	       (ends_with(path, ".data") || file_is_recording(path) || is_folder_recording(path));
}

static struct wick_error *list_folder(struct input_arguments *input, const char *folder)
{
	struct session_options *session = &input->session;
	AUTO(heap_drop) struct dirent **entries = NULL;
	int count = scandir(folder, &entries, NULL, versionsort);
	if (count < 0)
		return error_from_errno(errno, "cannot list %s", folder);
	AUTO(text_release) struct text path = { 0 };
	size_t before = session->paths.len;
	for (int i = 0; i < count; free(entries[i++])) {
		path.len = 0;
		text_format(&path, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
		if (!is_run(text_string(&path)))
			continue;
		const char *kept = arena_copy(&input->found_paths, path.data, path.len);
		path.failed |= !kept || !vec_push(&session->paths, kept);
	}
	TRY_ALLOC(!path.failed);
	return session->paths.len > before ? NULL
					   : error_new("%s is a directory that holds no recording", folder);
}

struct wick_error *runs_add(struct input_arguments *input, const char *word)
{
	if (is_folder_of_runs(word))
		return list_folder(input, word);
	TRY_ALLOC(vec_push(&input->session.paths, word));
	return NULL;
}
