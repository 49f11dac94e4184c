#include "inject/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/reader.h"
#include "rewrite/rewriter.h"
#include "session/deferral.h"
#include "session/embed.h"

struct injection {
	const struct inject_options *options;
	const char *name; /* of the input */
	struct reader *reader;
	const struct header *input;
	VEC(struct record) early; /* those that a pipe has before its header is complete */
	struct rewrite_options rewriting;
	struct header header;
	struct writer *writer;
	struct rewriter *rewriter;
	struct wick_error *damage;
};

static void injection_release(struct injection *injection)
{
	rewriter_free(injection->rewriter);
	writer_free(injection->writer);
	header_release(&injection->header);
	vec_release(&injection->early);
	reader_free(injection->reader);
	error_free(injection->damage);
}

/* The writer makes these anew from the header, or has no use for them. */
static bool is_framing(const struct record *record)
{
	return record->type == RECORD_ATTR || record->type == RECORD_FEATURE ||
	       record->type == RECORD_EVENT_TYPE || record->type == RECORD_TRACING_DATA ||
	       record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

static struct wick_error *refuse_trace(const struct injection *injection)
{
	return error_new("cannot rewrite %s: it holds a hardware trace, which would be lost",
			 injection->name);
}

static struct wick_error *open_input(struct injection *injection, const char *path)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it takes an error for success */
	injection->name = strcmp(path, "-") ? path : "standard input";
	TRY(reader_open(path, injection->options->force, &injection->reader));
	const struct header *input = injection->input = reader_header(injection->reader);
	for (struct record record; input->is_pipe && reader_next(injection->reader, &record);) {
		if (!is_framing(&record))
			TRY_ALLOC(vec_push(&injection->early, record));
		if (record.type == PERF_RECORD_SAMPLE || record.type == RECORD_AUXTRACE)
			break;
	}
	if (!input->events.len)
		return error_first(reader_finish(injection->reader),
				   error_new("cannot read %s: it describes no event", injection->name));
	return input->features[FEATURE_AUXTRACE].bytes ? refuse_trace(injection) : NULL;
}

static bool any_can_unwind(const struct injection *injection)
{
	vec_each(event, &injection->input->events)
		if (rewrite_can_unwind(&injection->rewriting, &(*event)->attr,
				       header_machine(injection->input)))
			return true;
	return false;
}

static struct wick_error *choose_rewriting(struct injection *injection, bool to_stream)
{
	const struct inject_options *options = injection->options;
	struct rewrite_options *rewriting = &injection->rewriting;
	bool lists = options->lists_sampled || options->stamps_sampled || options->lists_mapped ||
		     options->to_build_ids;
	*rewriting = (struct rewrite_options){
		.form = options->to_build_ids	? FORM_BUILD_IDS
			: options->to_addresses ? FORM_ADDRESSES
						: FORM_KEPT,
		.mappings = options->stamps_mapped    ? MAPPINGS_STAMPED
			    : options->stamps_sampled ? MAPPINGS_LAZY
						      : MAPPINGS_COMPLETED,
		.listing = options->lists_mapped || options->stamps_mapped ? LIST_MAPPED
			   : lists					   ? LIST_SAMPLED
									   : LIST_NONE,
		.unwinds = options->plain_chains,
		/* perf 6.1 knows no deferral, and an IP that was deferred has no address before the merge. */
		.merges = (options->plain_chains || options->to_addresses) &&
			  deferral_is_needed(injection->input),
		.lists_in_stream = to_stream,
		.search = options->symbols.search,
		.kernel = options->symbols.search.kernel,
		.notifier = options->notifier,
	};
	uint64_t fields = header_sample_types(injection->input);
	if (options->plain_chains && !rewriting->merges && !any_can_unwind(injection))
		return error_new(
			"%s has %s; --convert-callchain is for recordings made with --call-graph dwarf or fp,defer",
			injection->name,
			fields & PERF_SAMPLE_STACK_USER ? "stacks that cannot be unwound here"
							: "no stacks to unwind");
	if (options->to_build_ids && !options->plain_chains && any_can_unwind(injection))
		notify(&options->notifier,
		       "the mappings are kept, because the samples' registers and stacks need them; --convert-callchain unwinds those and drops both");
	return NULL;
}

static int zstd_level_for(const struct injection *injection)
{
	struct cursor section = header_feature(injection->input, FEATURE_COMPRESSED);
	if (injection->options->zstd_level || section.failed)
		return injection->options->zstd_level;
	cursor_take(&section, 2, sizeof(uint32_t));
	uint32_t level = cursor_u32(&section);
	return level && level <= (uint32_t)writer_max_zstd_level() ? (int)level : 1;
}

static struct wick_error *add_record(struct injection *injection, const struct record *record)
{
	if (UNLIKELY(record->type == RECORD_AUXTRACE))
		return refuse_trace(injection);
	if (UNLIKELY(injection->input->events.len != injection->header.events.len))
		return error_new("cannot rewrite %s: it declares an event after its first sample",
				 injection->name);
	if (record->type != RECORD_FINISHED_ROUND)
		return is_framing(record) ? NULL : rewriter_add(injection->rewriter, record);
	TRY(rewriter_end_round(injection->rewriter));
	return writer_end_round(injection->writer);
}

static struct wick_error *find_loss(const struct injection *injection, const struct rewrite_totals *totals)
{
	if (totals->malformed)
		return error_new(
			"%s is damaged: %" PRIu64
			" records are too short for their contents, or otherwise impossible, and were left out",
			injection->name, totals->malformed);
	const struct absent_binaries *absent = &totals->absent;
	if (absent->count &&
	    percent_of(totals->health.stacks[STACK_STUCK], health_unwound(&totals->health)) >= 1)
		return error_new(
			"the new recording lacks callers that %s has, so keep that: cannot unwind through %s%s: %s",
			injection->name, absent->first, absent->count > 1 ? " and others" : "",
			absent->reason);
	return NULL;
}

/* Leaves what was wrong with the input in `damage`. */
static struct wick_error *rewrite(struct injection *injection, const struct output_file *file)
{
	TRY(choose_rewriting(injection, file->is_stream));
	TRY(rewrite_header(&injection->rewriting, injection->input, &injection->header));
	TRY(writer_open(file, &injection->header, zstd_level_for(injection), &injection->writer));
	TRY(rewriter_new(&injection->rewriting, injection->input, &injection->header, injection->writer,
			 &injection->rewriter));
	vec_each(record, &injection->early)
		TRY(add_record(injection, record));
	for (struct record record; reader_next(injection->reader, &record);) {
		TRY(add_record(injection, &record));
		if (record.type == RECORD_FINISHED_ROUND)
			reader_end_round(injection->reader);
	}
	struct rewrite_totals totals;
	TRY(rewriter_finish(injection->rewriter, &totals));
	TRY(writer_finish(injection->writer));
	health_tell(&totals.health, &injection->options->notifier);
	injection->damage = error_first(reader_finish(injection->reader), find_loss(injection, &totals));
	/* A binary without a build ID is trusted only if it is no newer than the recording. */
	if (file->temporary)
		futimens(file->fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
							{ .tv_sec = injection->input->modified } });
	return NULL;
}

static void note_temporary(const struct inject_options *options, const struct output_file *file)
{
	if (options->note_temporary && file->temporary)
		options->note_temporary(file->temporary);
}

static struct wick_error *open_scratch(const char *folder, struct output_file *file)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/perfwick-inject-XXXXXX", folder);
	text_string(&path);
	TRY_ALLOC(!path.failed);
	file->fd = mkostemp(path.data, O_CLOEXEC);
	if (file->fd < 0)
		return error_from_errno(errno, "cannot make a file in %s", folder);
	file->path = file->temporary = MOVE(path.data);
	return NULL;
}

/* A pipe must have the symbols before the samples, so the recording takes a way through a file. */
static struct wick_error *embed_and_stream(struct injection *injection, const struct output_file *stream)
{
	const struct inject_options *options = injection->options;
	AUTO(output_file_close) struct output_file scratch = OUTPUT_FILE_INIT;
	TRY(open_scratch(options->scratch_folder, &scratch));
	note_temporary(options, &scratch);
	TRY(rewrite(injection, &scratch));
	TRY(embed_symbols(scratch.temporary, &options->symbols, &options->notifier));

	struct inject_options copying = { .force = true, .symbols = options->symbols };
	AUTO(injection_release) struct injection copy = { &copying };
	TRY(open_input(&copy, scratch.temporary));
	TRY(rewrite(&copy, stream));
	return MOVE(copy.damage);
}

/* "-" stands for the stream. */
static bool find_regular(const char *path, int stream, struct stat *status)
{
	return !(strcmp(path, "-") ? stat(path, status) : fstat(stream, status)) && S_ISREG(status->st_mode);
}

static bool is_input(const struct inject_options *options, const char *path)
{
	struct stat input, other;
	return find_regular(options->input, STDIN_FILENO, &input) &&
	       find_regular(path, STDOUT_FILENO, &other) && input.st_dev == other.st_dev &&
	       input.st_ino == other.st_ino;
}

/* The input may be replaced, since it then becomes NAME.old. */
static struct wick_error *protect_input(const struct inject_options *options)
{
	const char *output = options->output;
	if (output_is_written_in_place(output))
		return is_input(options, output) ? error_new("cannot write %s: it is the input",
							     strcmp(output, "-") ? output : "standard output")
						 : NULL;
	AUTO(text_release) struct text old = { 0 };
	text_format(&old, "%s.old", output);
	if (!access(output, F_OK) && is_input(options, text_string(&old)))
		return error_new("cannot write %s: the present one would take the place of the input, %s.old",
				 output, output);
	return NULL;
}

struct wick_error *inject_run(const struct inject_options *options)
{
	AUTO(injection_release) struct injection injection = { options };
	TRY(open_input(&injection, options->input));
	TRY(protect_input(options));
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open(&file, options->output, 0600));
	note_temporary(options, &file);
	bool embeds_in_stream = options->embeds && !file.temporary;
	TRY(embeds_in_stream ? embed_and_stream(&injection, &file) : rewrite(&injection, &file));
	TRY(output_file_publish(&file));
	if (options->embeds && !embeds_in_stream)
		TRY(embed_symbols(options->output, &options->symbols, &options->notifier));
	return MOVE(injection.damage);
}
