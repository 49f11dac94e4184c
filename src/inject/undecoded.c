#include "inject/undecoded.h"

struct wick_error *undecoded_open(struct undecoded *source, const char *path, bool force, bool salvages)
{
	source->name = reader_name_of(path);
	TRY(reader_open(path, force, &source->reader));
	if (salvages)
		reader_salvage(source->reader);
	const struct header *header = reader_header(source->reader);
	source->has_trace = header->features[FEATURE_AUXTRACE].size > sizeof(uint64_t);
	for (struct record record; reader_next(source->reader, &record);) {
		if (!record_is_framing(&record))
			TRY_ALLOC(vec_push(&source->early, record));
		source->has_trace |= record.type == RECORD_AUXTRACE_INFO;
		source->is_compressed |=
			record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
		/* The data of a piece last only until the next record is read. */
		if (record.type == PERF_RECORD_SAMPLE || record.type == RECORD_AUXTRACE ||
		    (record.type == RECORD_FINISHED_ROUND && !header->is_pipe))
			break;
	}
	source->event_count = header->events.len;
	if (!source->event_count)
		return error_first(reader_finish(source->reader),
				   error_new("cannot read %s: it describes no event", source->name));
	return NULL;
}

/* A piece goes ahead of the records that wait to be sorted, as a decoder needs it to. */
static struct wick_error *copy_piece(const struct undecoded *source, const struct record *record,
				     struct writer *writer)
{
	struct aux_piece piece;
	if (!source->has_trace || !aux_piece_decode(record, &piece))
		return error_new(
			"cannot rewrite %s: it is damaged: a piece of hardware trace %s", source->name,
			source->has_trace ? "has too short a record"
					  : "comes without the AUXTRACE_INFO that must open the recording");
	return writer_add_trace(writer, &piece, reader_trace_data(source->reader));
}

static struct wick_error *copy_record(const struct undecoded *source, const struct record *record,
				      struct insertion *insertion, struct rewriter *rewriter,
				      struct writer *writer)
{
	if (UNLIKELY(reader_header(source->reader)->events.len != source->event_count))
		return error_new("cannot rewrite %s: it declares an event after its first sample",
				 source->name);
	if (insertion)
		TRY(insertion_advance(insertion, record, rewriter));
	if (UNLIKELY(record->type == RECORD_AUXTRACE))
		return copy_piece(source, record, writer);
	if (record->type != RECORD_FINISHED_ROUND)
		return record_is_framing(record) ? NULL : rewriter_add(rewriter, record);
	TRY(rewriter_end_round(rewriter));
	return writer_end_round(writer);
}

struct wick_error *undecoded_copy(struct undecoded *source, struct insertion *insertion,
				  struct rewriter *rewriter, struct writer *writer)
{
	vec_each(record, &source->early)
		TRY(copy_record(source, record, insertion, rewriter, writer));
	for (struct record record; reader_next(source->reader, &record);) {
		TRY(copy_record(source, &record, insertion, rewriter, writer));
		if (record.type != RECORD_FINISHED_ROUND)
			continue;
		reader_end_round(source->reader);
		if (source->progress)
			source->progress->bytes = reader_position(source->reader);
	}
	return insertion ? insertion_advance(insertion, NULL, rewriter) : NULL;
}

void undecoded_release(struct undecoded *source)
{
	vec_release(&source->early);
	reader_free(source->reader);
}
