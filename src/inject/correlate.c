#include "inject/correlate.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/reader.h"
#include "perfdata/sample.h"

struct subject {
	const char *name; /* as the user has given it */
	char *path;	  /* of the file with the records, without symbolic links */
	int fd;
	struct stat status;
	struct reader *reader;
	struct stored_trace trace;
	struct idmap losses; /* by place_in_buffer */
};

static void subject_release(struct subject *subject)
{
	vec_release(&subject->trace.pieces);
	idmap_release(&subject->losses);
	reader_free(subject->reader);
	fd_close(&subject->fd);
	free(subject->path);
}

/* Opening it for writing finds out early whether the user may change it. */
static struct wick_error *open_subject(struct subject *subject, bool force, bool is_dry_run)
{
	const char *name = subject->name;
	struct stat *status = &subject->status;
	AUTO(text_release) struct text file = { 0 };
	text_format(&file, !stat(name, status) && S_ISDIR(status->st_mode) ? "%s/" FOLDER_RECORDS : "%s",
		    name);
	const char *path = text_string(&file);
	TRY_ALLOC(!file.failed);
	if (!strcmp(name, "-") || (!stat(path, status) && !S_ISREG(status->st_mode)))
		return error_new(
			"--vm-time-correlation changes a file, and cannot take a pipe; name one with -i");
	subject->path = realpath(path, NULL);
	if (subject->path)
		subject->fd = open(subject->path, (is_dry_run ? O_RDONLY : O_RDWR) | O_CLOEXEC);
	if (subject->fd < 0 || fstat(subject->fd, status))
		return error_from_errno(errno, "cannot %s %s", is_dry_run ? "open" : "change", path);
	return reader_open_from(path, subject->fd, force, &subject->reader);
}

static struct wick_error *find_event(const struct header *header, struct stored_trace *trace)
{
	if (header_sample_types(header) & PERF_SAMPLE_AUX)
		return error_new("the traces inside its samples (--aux-sample) cannot be corrected");
	vec_each(event, &header->events) {
		if ((*event)->attr.type == trace->info.pmu_type) {
			trace->config = (*event)->attr.config;
			return NULL;
		}
	}
	return error_new("it is damaged: none of its events is the trace's");
}

/* A tid has at most 22 bits. */
static uint64_t place_in_buffer(const struct pt_info *info, int32_t cpu, int32_t tid, uint64_t offset)
{
	return (uint64_t)(info->is_per_cpu ? cpu : tid) << 42 ^ offset;
}

static struct wick_error *note_loss(struct subject *subject, const struct record *record)
{
	const struct event *event = header_event_of(reader_header(subject->reader), record);
	struct sample_head own;
	uint64_t end;
	if (event && aux_flags_of(record, &end) & PERF_AUX_FLAG_TRUNCATED &&
	    sample_decode_trailer(event, record, &own))
		TRY_ALLOC(idmap_put(&subject->losses,
				    place_in_buffer(&subject->trace.info, own.cpu, own.tid, end), 1));
	return NULL;
}

static struct wick_error *read_trace(struct subject *subject)
{
	struct reader *reader = subject->reader;
	struct stored_trace *trace = &subject->trace;
	bool has_info = false, is_sound = true;
	for (struct record record; is_sound && reader_next(reader, &record);) {
		if (record.type == RECORD_AUXTRACE_INFO && aux_info_kind(&record) == AUX_KIND_INTEL_PT) {
			is_sound = has_info = pt_info_decode(&record, &trace->info);
		} else if (record.type == RECORD_AUXTRACE) {
			struct stored_piece piece = { .data = reader_trace_data(reader),
						      .position = reader_offset_of(reader, &record) +
								  record.size };
			is_sound = aux_piece_decode(&record, &piece.record);
			TRY_ALLOC(vec_push(&trace->pieces, piece));
		} else if (record.type == PERF_RECORD_AUX) {
			TRY(note_loss(subject, &record));
		} else if (record.type == RECORD_FINISHED_ROUND) {
			reader_end_round(reader);
		}
	}
	TRY(reader_finish(reader));
	if (!is_sound)
		return error_new("it is damaged: a record about its trace is impossible");
	vec_each(piece, &trace->pieces) {
		const struct aux_piece *own = &piece->record;
		piece->follows_loss = idmap_get(
			&subject->losses, place_in_buffer(&trace->info, own->cpu, own->tid, own->offset));
	}
	return has_info ? find_event(reader_header(reader), trace) : error_new("it holds no Intel PT trace");
}

/* Returns the first edit that reaches beyond these bytes. */
static size_t apply_edits(const struct correlation *correlation, size_t next, uint64_t position,
			  uint8_t *bytes, size_t size)
{
	for (; next < correlation->edits.len; next++) {
		const struct trace_edit *edit = &correlation->edits.items[next];
		for (unsigned i = 0; i < edit->size; i++) {
			if (edit->position + i >= position + size)
				return next;
			if (edit->position + i >= position)
				bytes[edit->position + i - position] = edit->bytes[i];
		}
	}
	return next;
}

/* Returns 0 or an errno. */
static int copy_edited(int from, const struct correlation *correlation, int to)
{
	AUTO(heap_drop) uint8_t *bytes = malloc(MIB(1));
	int code = bytes ? 0 : ENOMEM;
	size_t next = 0;
	for (uint64_t position = 0; !code;) {
		ssize_t got = pread(from, bytes, MIB(1), (off_t)position);
		if (got <= 0)
			return got ? errno : 0;
		next = apply_edits(correlation, next, position, bytes, (size_t)got);
		code = write_all(to, bytes, (size_t)got);
		position += (uint64_t)got;
	}
	return code;
}

/* The time too, since a binary without a build ID is trusted only if it is no newer than the recording. */
static struct wick_error *copy_status(const struct stat *status, int fd)
{
	if (fchown(fd, status->st_uid, status->st_gid))
		return error_from_errno(errno, "its owner and group cannot be kept");
	if (fchmod(fd, status->st_mode & ALLPERMS) ||
	    futimens(fd, (struct timespec[]){ status->st_atim, status->st_mtim }))
		return error_from_errno(errno, "its mode and time cannot be kept");
	return NULL;
}

static bool has_changed(const struct subject *subject)
{
	const struct stat *then = &subject->status;
	struct stat now;
	return stat(subject->path, &now) || now.st_ino != then->st_ino || now.st_size != then->st_size ||
	       now.st_mtim.tv_sec != then->st_mtim.tv_sec || now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
}

static struct wick_error *replace(const struct subject *subject, const struct inject_options *inject,
				  const struct correlation *correlation)
{
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open_aside(&file, subject->path, 0600));
	int code = copy_edited(subject->fd, correlation, file.fd);
	if (code)
		return error_from_errno(code, "cannot make the corrected copy beside it");
	TRY(copy_status(&subject->status, file.fd));
	if (has_changed(subject))
		return error_new("another program has changed it meanwhile");
	TRY(output_file_replace(&file));
	if (subject->status.st_nlink > 1)
		notify(&inject->notifier,
		       "the other hard links to %s still lead to the uncorrected recording", subject->path);
	return NULL;
}

static struct wick_error *correct(struct subject *subject, const struct inject_options *inject,
				  const struct correlation_options *options, struct correlation *out)
{
	TRY(read_trace(subject));
	TRY(correlation_find(&subject->trace, options, &inject->notifier, out));
	return options->is_dry_run || !out->edits.len ? NULL : replace(subject, inject, out);
}

struct wick_error *correlate_run(const struct inject_options *inject,
				 const struct correlation_options *options, struct correlation *out)
{
	AUTO(subject_release) struct subject subject = { inject->input, .fd = -1 };
	TRY(open_subject(&subject, inject->force, options->is_dry_run));
	struct wick_error *error = correct(&subject, inject, options, out);
	return error ? error_wrap(error, "%s is left as it was", subject.name) : NULL;
}
