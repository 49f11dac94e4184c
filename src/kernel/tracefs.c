#include "kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <mntent.h>
#include <stdio.h>

#include "kernel/host.h"

/* Takes the place if its events can be read. Otherwise *denied may become it. */
static bool try_place(struct tracefs *tracefs, const char *root, const char *below, struct text *denied)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s%s/events", root, below);
	if (path.failed)
		return false;
	int code = faccessat(AT_FDCWD, text_string(&path), R_OK | X_OK, AT_EACCESS) ? errno : 0;
	path.len -= strlen("/events");
	if (code == EACCES && !denied->len)
		text_add_string(denied, text_string(&path));
	return !code && (tracefs->folder = strdup(text_string(&path)));
}

static bool try_mounts(struct tracefs *tracefs, const struct kernel *kernel, struct text *denied)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/self/mounts", kernel->proc);
	FILE *mounts = setmntent(text_string(&path), "re");
	if (!mounts)
		return false;
	struct mntent mount;
	char strings[4096];
	while (!tracefs->folder && getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		if (!strcmp(mount.mnt_type, "tracefs"))
			try_place(tracefs, mount.mnt_dir, "", denied);
		else if (!strcmp(mount.mnt_type, "debugfs"))
			try_place(tracefs, mount.mnt_dir, "/tracing", denied);
	}
	endmntent(mounts);
	return tracefs->folder;
}

struct wick_error *tracefs_open(struct tracefs *tracefs, const struct kernel *kernel)
{
	AUTO(text_release) struct text denied = { 0 };
	if (try_place(tracefs, kernel->sys, "/kernel/tracing", &denied) ||
	    try_mounts(tracefs, kernel, &denied))
		return NULL;
	if (denied.len)
		return error_from_errno(EACCES, "tracepoints need root, or the right to read %s",
					text_string(&denied));
	return error_new(
		"tracepoints need tracefs, which is not mounted; as root, run: mount -t tracefs tracefs "
		"%s/kernel/tracing",
		kernel->sys);
}

void tracefs_release(struct tracefs *tracefs)
{
	free(MOVE(tracefs->folder));
}

/* A glob needs the folder's list, and a plain name does not. */
static struct wick_error *find_candidates(const struct tracefs *tracefs, const char *folder, const char *glob,
					  struct string_list *names)
{
	if (!strpbrk(glob, "*?["))
		return *glob == '.' || string_list_split(names, glob, "") ? NULL : error_no_memory();
	int code = host_list(names, tracefs->folder, "events/%s", folder);
	return code && code != ENOENT && code != ENOTDIR
		       ? error_from_errno(code, "cannot read %s/events/%s", tracefs->folder, folder)
		       : NULL;
}

static struct wick_error *match_in_system(const struct tracefs *tracefs, const char *system, const char *glob,
					  struct string_list *names)
{
	AUTO(string_list_release) struct string_list events = { 0 };
	AUTO(text_release) struct text text = { 0 };
	TRY(find_candidates(tracefs, system, glob, &events));
	vec_each(event, &events.strings) {
		if (fnmatch(glob, *event, 0))
			continue;
		/* Control files lie among the folders, and ftrace's own events have no ID. */
		text.len = 0;
		text_format(&text, "%s/events/%s/%s/id", tracefs->folder, system, *event);
		if (access(text_string(&text), F_OK) && errno != EACCES)
			continue;
		text.len = 0;
		text_format(&text, "%s:%s", system, *event);
		TRY_ALLOC(!text.failed && string_list_split(names, text_string(&text), ""));
	}
	return NULL;
}

struct wick_error *tracefs_match(const struct tracefs *tracefs, const char *system, const char *event,
				 struct string_list *names)
{
	AUTO(string_list_release) struct string_list systems = { 0 };
	TRY(find_candidates(tracefs, "", system, &systems));
	vec_each(candidate, &systems.strings)
		if (!fnmatch(system, *candidate, 0))
			TRY(match_in_system(tracefs, *candidate, event, names));
	return NULL;
}

struct wick_error *tracefs_read(const struct tracefs *tracefs, const char *name, const char *file,
				struct text *into)
{
	int length = (int)strcspn(name, ":");
	const char *event = name + length + !!name[length];
	int code = host_read(into, SIZE_MAX, tracefs->folder, "events/%.*s/%s/%s", length, name, event, file);
	return code ? error_from_errno(code, "cannot read %s/events/%.*s/%s/%s", tracefs->folder, length,
				       name, event, file)
		    : NULL;
}

struct wick_error *tracefs_id(const struct tracefs *tracefs, const char *name, uint64_t *id)
{
	AUTO(text_release) struct text text = { 0 };
	TRY(tracefs_read(tracefs, name, "id", &text));
	text.data[strcspn(text.data, "\n")] = '\0';
	return parse_uint(text.data, id) ? NULL : error_new("tracefs gives %s no ID", name);
}

static bool has_id(const struct tracefs *tracefs, const char *name, uint64_t id)
{
	uint64_t found = 0;
	struct wick_error *error = tracefs_id(tracefs, name, &found);
	bool has = !error && found == id;
	error_free(error);
	return has;
}

struct wick_error *tracefs_name(const struct tracefs *tracefs, uint64_t id, const char *guess,
				struct text *name)
{
	if (guess && has_id(tracefs, guess, id)) {
		text_add_string(name, guess);
		return NULL;
	}
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY(tracefs_match(tracefs, "*", "*", &names));
	vec_each(candidate, &names.strings) {
		if (has_id(tracefs, *candidate, id)) {
			text_add_string(name, *candidate);
			return NULL;
		}
	}
	return error_new("no tracepoint has the ID %" PRIu64, id);
}
