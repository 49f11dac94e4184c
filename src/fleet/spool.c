#include "fleet/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"

#define NOTE_HEADING "perfwick spool 1"
#define CURRENT "current"
#define DATA ".data"
#define NOTE ".note"
#define REJECTED ".rejected"

enum {
	NUMBER_DIGITS = 15,
	LONGEST_NOTE = 1 << 16
};

void spool_note_release(struct spool_note *note)
{
	string_list_release(&note->labels);
}

struct wick_error *agent_spool_open(struct agent_spool *spool, const char *folder)
{
	if (mkdir(folder, 0700) && errno != EEXIST)
		return error_from_errno(errno, "cannot make the spool %s", folder);
	if ((spool->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || access(folder, W_OK))
		return error_from_errno(errno, "cannot use %s as the spool", folder);
	if (flock(spool->lock, LOCK_EX | LOCK_NB))
		return errno == EWOULDBLOCK
			       ? error_new(
					 "another agent is using the spool %s; name one of its own with --spool",
					 folder)
			       : error_from_errno(errno, "cannot lock the spool %s", folder);
	TRY_ALLOC(spool->folder = strdup(folder));
	if (asprintf(&spool->current, "%s/" CURRENT DATA, folder) < 0)
		spool->current = NULL;
	TRY_ALLOC(spool->current);
	AUTO(vec_drop) struct spool_entries entries = { 0 };
	TRY(agent_spool_list(spool, &entries));
	spool->latest = spool->inherited = entries.len ? vec_last(&entries)->number : 0;
	return NULL;
}

void agent_spool_close(struct agent_spool *spool)
{
	free(MOVE(spool->folder));
	free(MOVE(spool->current));
	fd_close(&spool->lock);
}

/*
 * The number 0 stands for the current recording. The result lives in `room`, and is empty if that has failed.
 */
static const char *path_of(const struct agent_spool *spool, uint64_t number, const char *ending,
			   struct text *room)
{
	room->len = 0;
	if (number)
		text_format(room, "%s/%0*" PRIu64 "%s", spool->folder, NUMBER_DIGITS, number, ending);
	else
		text_format(room, "%s/" CURRENT "%s", spool->folder, ending);
	return room->failed ? "" : text_string(room);
}

void agent_spool_add_path(const struct agent_spool *spool, const struct spool_entry *entry, struct text *out)
{
	AUTO(text_release) struct text path = { 0 };
	text_add_string(out, path_of(spool, entry->number, entry->is_rejected ? REJECTED : DATA, &path));
}

bool agent_spool_holds(const struct agent_spool *spool, const struct spool_entry *entry)
{
	AUTO(text_release) struct text path = { 0 };
	agent_spool_add_path(spool, entry, &path);
	return !access(text_string(&path), F_OK);
}

static struct wick_error *write_note(const struct agent_spool *spool, uint64_t number,
				     const struct spool_note *note)
{
	AUTO(text_release) struct text path = { 0 }, text = { 0 };
	text_format(&text, NOTE_HEADING "\nspan %" PRIu64 " %" PRIu64 "\n", note->span.begin, note->span.end);
	vec_each(label, &note->labels.strings)
		text_format(&text, "label %s\n", *label);
	TRY_ALLOC(!text.failed);
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open_aside(&file, path_of(spool, number, NOTE, &path), PRIVATE_FILE));
	int code = write_all(file.fd, text.data, text.len);
	return code ? error_from_errno(code, "cannot write %s", file.path) : output_file_replace(&file);
}

static struct wick_error *parse_line(const char *line, struct spool_note *note)
{
	if (starts_with(line, "label "))
		return labels_add(&note->labels, line + strlen("label "), false);
	char *end;
	if (starts_with(line, "span ")) {
		note->span.begin = strtoull(line + strlen("span "), &end, 10);
		note->span.end = strtoull(end, &end, 10);
		if (!*end && (!note->span.end || note->span.begin <= note->span.end))
			return NULL;
	}
	return error_new("'%s' makes no sense", line);
}

struct wick_error *agent_spool_read_note(const struct agent_spool *spool, const struct spool_entry *entry,
					 struct spool_note *note)
{
	AUTO(text_release) struct text room = { 0 }, text = { 0 };
	const char *path = path_of(spool, entry->number, NOTE, &room);
	int code = file_read(path, LONGEST_NOTE, &text);
	if (code)
		return error_from_errno(code, "cannot read %s", path);
	text_string(&text);
	char *rest = text.data, *line = rest ? next_line(&rest) : NULL;
	struct wick_error *error = line && !strcmp(line, NOTE_HEADING)
					   ? NULL
					   : error_new("it is damaged, or from a newer perfwick");
	while (!error && (line = next_line(&rest)))
		error = parse_line(line, note);
	return error ? error_wrap(error, "cannot read %s", path) : NULL;
}

struct wick_error *agent_spool_announce(const struct agent_spool *spool, const struct spool_note *note)
{
	return write_note(spool, 0, note);
}

/* The note comes first, so that every recording has one. A clock that is set back must not cost an entry. */
struct wick_error *agent_spool_add(struct agent_spool *spool, const struct spool_note *note)
{
	AUTO(text_release) struct text path = { 0 };
	spool->latest = MAX(spool->latest + 1, note->span.begin);
	TRY(write_note(spool, spool->latest, note));
	if (rename(spool->current, path_of(spool, spool->latest, DATA, &path)))
		return error_from_errno(errno, "cannot rename %s", spool->current);
	return NULL;
}

struct wick_error *agent_spool_recover(struct agent_spool *spool)
{
	if (access(spool->current, F_OK))
		return NULL;
	AUTO(spool_note_release) struct spool_note note = { 0 };
	struct wick_error *error = agent_spool_read_note(spool, &(struct spool_entry){ 0 }, &note);
	if (error)
		return error_wrap(error, "%s is in the way; move it out of the spool", spool->current);
	return agent_spool_add(spool, &note);
}

static int by_number(const void *left, const void *right)
{
	const struct spool_entry *a = left, *b = right;
	return COMPARE(a->number, b->number);
}

struct wick_error *agent_spool_list(const struct agent_spool *spool, struct spool_entries *entries)
{
	AUTO(folder_close) DIR *folder = opendir(spool->folder);
	if (!folder)
		return error_from_errno(errno, "cannot list %s", spool->folder);
	entries->len = 0;
	for (struct dirent *found; (found = readdir(folder));) {
		const char *ending = found->d_name + strspn(found->d_name, "0123456789");
		struct spool_entry entry = { strtoull(found->d_name, NULL, 10),
					     .is_rejected = !strcmp(ending, REJECTED) };
		struct stat status;
		if (ending - found->d_name != NUMBER_DIGITS || !entry.number ||
		    (!entry.is_rejected && strcmp(ending, DATA) != 0) ||
		    fstatat(dirfd(folder), found->d_name, &status, 0))
			continue;
		/* The note takes a block too. */
		entry.bytes =
			(uint64_t)ALIGN_UP(status.st_size, status.st_blksize) + (uint64_t)status.st_blksize;
		TRY_ALLOC(vec_push(entries, entry));
	}
	vec_sort(entries, by_number);
	return NULL;
}

struct wick_error *agent_spool_reject(const struct agent_spool *spool, struct spool_entry *entry)
{
	AUTO(text_release) struct text from = { 0 }, to = { 0 };
	if (rename(path_of(spool, entry->number, DATA, &from), path_of(spool, entry->number, REJECTED, &to)))
		return error_from_errno(errno, "cannot rename %s", text_string(&from));
	entry->is_rejected = true;
	return NULL;
}

struct wick_error *agent_spool_remove(const struct agent_spool *spool, const struct spool_entry *entry)
{
	AUTO(text_release) struct text path = { 0 };
	const char *endings[] = { entry->is_rejected ? REJECTED : DATA, NOTE };
	for (size_t i = 0; i < ARRAY_LEN(endings); i++)
		if (unlink(path_of(spool, entry->number, endings[i], &path)) && errno != ENOENT)
			return error_from_errno(errno, "cannot remove %s", text_string(&path));
	return NULL;
}
