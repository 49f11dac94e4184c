#include "inject/inject.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "inject/bad_features.h"
#include "inject/decoded.h"
#include "inject/destination.h"
#include "inject/insertion.h"
#include "inject/repair.h"
#include "perfdata/amend.h"
#include "perfdata/encode.h"
#include "session/deferral.h"
#include "session/embed.h"
#include "session/health_unread.h"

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
	struct rewrite_totals totals;
	struct wick_error *damage;
	bool is_partial; /* the output lacks records, and is to say so */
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
	to->features[FEATURE_DIR_FORMAT] =
		(struct feature_section){ 0 }; /* the records are in one file now */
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
	injection->name = reader_name_of(path);
	if (options->decodes) {
		TRY(decoded_open(&injection->decoded, options));
		TRY(copy_header(injection->decoded.session->header, &injection->input));
		return decoded_adapt_header(&injection->decoded, &injection->input);
	}
	struct undecoded *source = &injection->undecoded;
	source->progress = options->progress;
	TRY(undecoded_open(source, path, options->force, options->repairs));
	TRY(copy_header(reader_header(source->reader), &injection->input));
	if (options->repairs)
		source->bad_features = bad_features_remove(&injection->input);
	if (options->repairs || reader_has_damage(source->reader))
		TRY(repair_complete_header(options, source, &injection->input));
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
		     options->to_build_ids || options->repairs;
	/* Until a trace is decoded, it may have run through any binary. */
	bool needs_all = injection->undecoded.has_trace;
	bool stamps_mapped = options->stamps_mapped || (options->stamps_sampled && needs_all);
	*rewriting = (struct rewrite_options){
		.form = options->to_build_ids	? FORM_BUILD_IDS
			: options->to_addresses ? FORM_ADDRESSES
						: FORM_KEPT,
		.mappings = stamps_mapped	      ? MAPPINGS_STAMPED
			    : options->stamps_sampled ? MAPPINGS_LAZY
			    : options->repairs	      ? MAPPINGS_KEPT
						      : MAPPINGS_COMPLETED,
		.listing = options->lists_mapped || stamps_mapped || (lists && needs_all) ? LIST_MAPPED
			   : lists							  ? LIST_SAMPLED
											  : LIST_NONE,
		.unwinds = options->plain_chains,
		/* perf 6.1 knows no deferral, and an IP that was deferred has no address before the merge. */
		.merges = (options->plain_chains || options->to_addresses) &&
			  deferral_is_needed(&injection->input),
		.keeps_generated = options->embeds,
		.expands_jit = options->expands_jit,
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
	if (injection->options->zstd_level || (section.failed && !injection->undecoded.is_compressed))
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

static struct wick_error *note_sample_times(struct header *header, const struct rewrite_totals *totals)
{
	AUTO(text_release) struct text times = { .swap = header->swap };
	put_words(&times, (uint64_t[]){ totals->first_time, totals->last_time }, 2);
	TRY_ALLOC(!times.failed);
	return totals->first_time ? header_set_feature(header, FEATURE_SAMPLE_TIME, times.data, times.len)
				  : NULL;
}

static bool is_system_error(const struct wick_error *error)
{
	return error && error_code(error);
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
	if (!decodes)
		TRY(repair_note_gaps(&injection->undecoded, injection->rewriter));
	struct rewrite_totals *totals = &injection->totals;
	TRY(rewriter_finish(injection->rewriter, totals));
	if (decodes)
		TRY(note_sample_times(&injection->header, totals));
	else
		injection->damage = reader_finish(injection->undecoded.reader);
	injection->is_partial |= injection->options->repairs ? is_system_error(injection->damage)
							     : injection->damage || totals->malformed;
	if (injection->is_partial)
		writer_withhold_end(injection->writer);
	TRY(writer_finish(injection->writer));
	/* A session has told the health of all but the stacks that were unwound here. */
	if ((!decodes && !injection->options->repairs) || injection->options->plain_chains)
		health_tell(&totals->health, &injection->options->notifier);
	if (!decodes)
		health_tell_unread(reader_unread(injection->undecoded.reader), &injection->options->notifier);
	if (!injection->options->repairs)
		injection->damage = error_first(injection->damage, find_loss(injection, totals));
	/* A binary without a build ID is trusted only if it is no newer than the recording. */
	if (file->temporary)
		futimens(file->fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT },
							{ .tv_sec = injection->input.modified } });
	return NULL;
}

/* A pipe must have the symbols before the samples, so the recording takes a way through a file. */
static struct wick_error *embed_and_stream(struct injection *injection, const struct output_file *stream)
{
	const struct inject_options *options = injection->options;
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/perfwick-inject", options->scratch_folder);
	TRY_ALLOC(!path.failed);
	AUTO(output_file_close) struct output_file scratch = OUTPUT_FILE_INIT;
	TRY(output_file_open_aside(&scratch, text_string(&path), PRIVATE_FILE));
	TRY(rewrite(injection, &scratch));
	TRY(embed_symbols(scratch.temporary, &options->symbols, &options->notifier));

	struct inject_options copying = { .force = true, .symbols = options->symbols };
	AUTO(injection_release) struct injection copy = { &copying, .is_partial = injection->is_partial };
	TRY(open_input(&copy, scratch.temporary));
	TRY(rewrite(&copy, stream));
	return MOVE(copy.damage);
}

/* Symbols go in before the file has its name, so that a failure there displaces nothing. */
static struct wick_error *complete_file(struct injection *injection, struct destination *destination)
{
	const struct inject_options *options = injection->options;
	struct output_file *file = &destination->file;
	struct wick_error **failure = &injection->damage;
	if (options->embeds && !destination->is_folder)
		*failure = error_first(embed_symbols_aside(file, &options->symbols, &options->notifier),
				       *failure);
	if (options->repairs ? injection->is_partial : *failure != NULL)
		TRY(output_file_spare_earlier(file, ""));
	TRY(destination_publish(destination));
	/* Only now are a folder's kernels beside its records. */
	if (options->embeds && destination->is_folder)
		*failure = error_first(embed_symbols(file->path, &options->symbols, &options->notifier),
				       *failure);
	return NULL;
}

struct wick_error *inject_run(const struct inject_options *options)
{
	AUTO(injection_release) struct injection injection = { options };
	TRY(open_input(&injection, options->input));
	TRY(destination_check(options));
	if (options->guest.path)
		TRY(insertion_new(options, &injection.input, &injection.insertion));
	AUTO(destination_close) struct destination destination = DESTINATION_INIT(options);
	TRY(destination_open(&destination));
	const struct output_file *file = &destination.file;
	bool is_in_place = !file->temporary;
	TRY(options->embeds && is_in_place ? embed_and_stream(&injection, file) : rewrite(&injection, file));
	if (!is_in_place)
		TRY(complete_file(&injection, &destination));
	/* It comes last, as symbols go only into a sound file. */
	struct wick_error *error = injection.is_partial && !file->is_stream
					   ? amend_as_partial(file->fd, injection.header.swap)
					   : NULL;
	if (error)
		return error_wrap(error, "cannot mark %s as incomplete", file->path);
	/* The system's errors are no damage. */
	if (options->repairs && !is_system_error(injection.damage))
		repair_tell(options, &injection.undecoded, &injection.totals, MOVE(injection.damage));
	return injection.damage ? output_file_blame_partial(file, options->output, MOVE(injection.damage))
				: NULL;
}
