#include "inject/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/decoded.h"
#include "inject/insertion.h"
#include "inject/undecoded.h"
#include "perfdata/output_folder.h"
#include "session/deferral.h"
#include "session/embed.h"

struct injection {
	const struct inject_options *options;
	const char *name; /* of the input */
	/* The records come from one of these two. */
	struct decoded decoded;
	struct undecoded undecoded;
	struct header input; /* a copy, to which a guest adds its events */
	struct insertion *insertion;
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
	insertion_free(injection->insertion);
	header_release(&injection->input);
	undecoded_release(&injection->undecoded);
	decoded_release(&injection->decoded);
	error_free(injection->damage);
}

static struct wick_error *copy_header(const struct header *from, struct header *to)
{
	TRY(rewrite_header(&(struct rewrite_options){ 0 }, from, to));
	to->modified = from->modified;
	to->folder = from->folder;
	to->features[FEATURE_COMPRESSED] = from->features[FEATURE_COMPRESSED];
	return NULL;
}

/* Refuses what would leave a trace that cannot be decoded. */
static struct wick_error *check_trace(const struct injection *injection)
{
	const struct inject_options *options = injection->options;
	const char *flag = options->to_build_ids   ? "--sample-buildids"
			   : options->to_addresses ? "--sample-addresses"
			   : options->embeds	   ? "--embed-symbols"
						   : NULL;
	if (flag)
		return error_new(
			"%s holds a hardware trace, which is decoded from %s; %s needs --itrace to turn it into samples",
			injection->name,
			options->to_build_ids || options->to_addresses
				? "the addresses that ran"
				: "the binaries' code and not their names",
			flag);
	if (options->zstd_level && header_sample_types(&injection->input) & PERF_SAMPLE_AUX)
		return error_new(
			"the samples of %s hold a hardware trace, which perf would not find after -z",
			injection->name);
	return NULL;
}

static struct wick_error *open_input(struct injection *injection, const char *path)
{
	const struct inject_options *options = injection->options;
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it takes an error for success */
	injection->name = strcmp(path, "-") ? path : "standard input";
	if (options->decodes) {
		TRY(decoded_open(&injection->decoded, options));
		return copy_header(injection->decoded.session->header, &injection->input);
	}
	struct undecoded *source = &injection->undecoded;
	TRY(undecoded_open(source, path, options->force));
	TRY(copy_header(reader_header(source->reader), &injection->input));
	if (options->guest.path && !reader_maps_file(source->reader))
		return error_new(
			"--guest-data reads the host's recording twice, so that cannot come from a pipe");
	return source->has_trace ? check_trace(injection) : NULL;
}

static bool any_can_unwind(const struct injection *injection)
{
	vec_each(event, &injection->input.events)
		if (rewrite_can_unwind(&injection->rewriting, &(*event)->attr,
				       header_machine(&injection->input)))
			return true;
	return false;
}

static struct wick_error *choose_rewriting(struct injection *injection, bool to_stream)
{
	const struct inject_options *options = injection->options;
	struct rewrite_options *rewriting = &injection->rewriting;
	bool lists = options->lists_sampled || options->stamps_sampled || options->lists_mapped ||
		     options->to_build_ids;
	/* Until a trace is decoded, it may have run through any binary. */
	bool needs_all = injection->undecoded.has_trace;
	bool stamps_mapped = options->stamps_mapped || (options->stamps_sampled && needs_all);
	*rewriting = (struct rewrite_options){
		.form = options->to_build_ids	? FORM_BUILD_IDS
			: options->to_addresses ? FORM_ADDRESSES
						: FORM_KEPT,
		.mappings = stamps_mapped	      ? MAPPINGS_STAMPED
			    : options->stamps_sampled ? MAPPINGS_LAZY
						      : MAPPINGS_COMPLETED,
		.listing = options->lists_mapped || stamps_mapped || (lists && needs_all) ? LIST_MAPPED
			   : lists							  ? LIST_SAMPLED
											  : LIST_NONE,
		.unwinds = options->plain_chains,
		/* perf 6.1 knows no deferral, and an IP that was deferred has no address before the merge. */
		.merges = (options->plain_chains || options->to_addresses) &&
			  deferral_is_needed(&injection->input),
		.lists_in_stream = to_stream,
		.search = options->symbols.search,
		.kernel = options->symbols.search.kernel,
		.notifier = options->notifier,
	};
	uint64_t fields = header_sample_types(&injection->input);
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
	struct cursor section = header_feature(&injection->input, FEATURE_COMPRESSED);
	if (injection->options->zstd_level || section.failed)
		return injection->options->zstd_level;
	cursor_take(&section, 2, sizeof(uint32_t));
	uint32_t level = cursor_u32(&section);
	return level && level <= (uint32_t)writer_max_zstd_level() ? (int)level : 1;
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
	TRY(rewrite_header(&injection->rewriting, &injection->input, &injection->header));
	TRY(writer_open(file, &injection->header, zstd_level_for(injection), &injection->writer));
	TRY(rewriter_new(&injection->rewriting, &injection->input, &injection->header, injection->writer,
			 &injection->rewriter));
	bool decodes = injection->options->decodes;
	TRY(decodes ? decoded_copy(&injection->decoded, injection->rewriter, injection->writer,
				   &injection->damage)
		    : undecoded_copy(&injection->undecoded, injection->insertion, injection->rewriter,
				     injection->writer));
	struct rewrite_totals totals;
	TRY(rewriter_finish(injection->rewriter, &totals));
	TRY(writer_finish(injection->writer));
	/* A session has told the health of all but the stacks that were unwound here. */
	if (!decodes || injection->options->plain_chains)
		health_tell(&totals.health, &injection->options->notifier);
	if (!decodes)
		injection->damage = reader_finish(injection->undecoded.reader);
	injection->damage = error_first(injection->damage, find_loss(injection, &totals));
	/* A binary without a build ID is trusted only if it is no newer than the recording. */
	if (file->temporary)
		futimens(file->fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
							{ .tv_sec = injection->input.modified } });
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

/* "-" stands for the stream. A recording that is a folder is known by its file of records. */
static bool find_regular(const char *path, int stream, struct stat *status)
{
	if (strcmp(path, "-") ? stat(path, status) : fstat(stream, status))
		return false;
	AUTO(text_release) struct text records = { 0 };
	text_format(&records, "%s/" FOLDER_RECORDS, path);
	return (!S_ISDIR(status->st_mode) || !stat(text_string(&records), status)) &&
	       S_ISREG(status->st_mode);
}

static bool is_input(const char *input, const char *path)
{
	struct stat own, other;
	return find_regular(input, STDIN_FILENO, &own) && find_regular(path, STDOUT_FILENO, &other) &&
	       own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static bool is_folder(const char *path)
{
	struct stat status;
	return strcmp(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* Whether the output can be nothing but a stream of bytes. */
static bool is_fixed(const char *output)
{
	return output_is_written_in_place(output) && !is_folder(output);
}

/* An input may be replaced, since it then becomes NAME.old. */
static struct wick_error *protect_input(const char *input, const char *output)
{
	if (is_fixed(output))
		return is_input(input, output) ? error_new("cannot write %s: it is the input",
							   strcmp(output, "-") ? output : "standard output")
					       : NULL;
	AUTO(text_release) struct text old = { 0 };
	text_add_string(&old, output);
	while (old.len > 1 && old.data[old.len - 1] == '/')
		old.len--;
	text_add_string(&old, ".old");
	if (!access(output, F_OK) && is_input(input, text_string(&old)))
		return error_new("cannot write %s: the present one would take the place of the input, %s",
				 output, text_string(&old));
	return NULL;
}

/* The records wait beside the output, in the one file that a signal has to remove. */
static struct wick_error *write_folder(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	AUTO(heap_drop) char *place = strdup(options->output);
	TRY_ALLOC(place);
	TRY(output_folder_check(options->output));
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(open_scratch(dirname(place), &file));
	note_temporary(options, &file);
	TRY(rewrite(injection, &file));
	AUTO(output_folder_close) struct output_folder folder = { 0 };
	TRY(output_folder_open(&folder, options->output));
	TRY(output_folder_copy_kernels(&folder, options->input, 0));
	if (options->guest.path)
		TRY(output_folder_copy_kernels(&folder, options->guest.path, options->guest.pid));
	TRY(output_folder_publish(&folder, file.temporary));
	return options->embeds ? embed_symbols(options->output, &options->symbols, &options->notifier) : NULL;
}

static struct wick_error *write_file(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open(&file, options->output, 0600));
	note_temporary(options, &file);
	bool embeds_in_stream = options->embeds && !file.temporary;
	TRY(embeds_in_stream ? embed_and_stream(injection, &file) : rewrite(injection, &file));
	TRY(output_file_publish(&file));
	if (options->embeds && !embeds_in_stream)
		TRY(embed_symbols(options->output, &options->symbols, &options->notifier));
	return NULL;
}

struct wick_error *inject_run(const struct inject_options *options)
{
	AUTO(injection_release) struct injection injection = { options };
	TRY(open_input(&injection, options->input));
	TRY(protect_input(options->input, options->output));
	const char *guest = options->guest.path;
	if (guest) {
		TRY(protect_input(guest, options->output));
		TRY(insertion_new(options, &injection.input, &injection.insertion));
	}
	bool has_kernels = !options->strips &&
			   (has_kernel_copies(options->input) || (guest && has_kernel_copies(guest)));
	bool may_be_folder = !is_fixed(options->output);
	if (has_kernels && !may_be_folder)
		notify(&options->notifier,
		       "the copies of kernels in " FOLDER_KERNEL
		       " cannot go through a pipe, and the kernel's code and names with them; -o NAME keeps them");
	TRY(has_kernels && may_be_folder ? write_folder(&injection) : write_file(&injection));
	return MOVE(injection.damage);
}
