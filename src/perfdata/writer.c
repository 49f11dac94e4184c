#include "perfdata/writer.h"

#include <errno.h>
#include <zstd.h>

#include "perfdata/encode.h"
#include "perfdata/foreword.h"
#include "perfdata/pipe_start.h"

/* perf inflates each compressed record into a buffer of the size that the COMPRESSED feature states. */
#define INFLATED_LIMIT KIB(516)
#define COMPRESS_STEP KIB(256)
#define PAYLOAD_LIMIT (UINT16_MAX / 8 * 8 - RECORD_HEADER_SIZE)

struct writer {
	const struct output_file *file;
	struct header *header;
	int zstd_level;
	ZSTD_CCtx *zstd;
	struct text waiting; /* records that are not yet compressed or written */
	struct text out;
	VEC(uint64_t) trace_offsets; /* of the AUXTRACE records in the file */
	uint32_t attr_size;
	uint64_t attrs_offset, attrs_size, data_offset;
	struct writer_totals totals;
	bool round_has_records, withholds_end;
};

static struct wick_error *write_failed(const struct writer *writer, int code)
{
	return error_from_errno(code, "cannot write %s", writer->file->path);
}

static struct wick_error *write_out(struct writer *writer, struct text *bytes)
{
	int code = bytes->failed ? ENOMEM : write_all(writer->file->fd, bytes->data, bytes->len);
	bytes->len = 0;
	return code ? write_failed(writer, code) : NULL;
}

static struct wick_error *write_records(struct writer *writer, struct text *records)
{
	size_t size = records->len;
	TRY(write_out(writer, records));
	writer->totals.written += size;
	return NULL;
}

static void put_file_header(const struct writer *writer, bool finished, struct text *out)
{
	uint64_t features[FEATURE_LIMIT / 64] = { 0 };
	for (unsigned i = 0; finished && i < FEATURE_LIMIT; i++)
		if (writer->header->features[i].bytes)
			features[i / 64] |= BIT(i % 64);
	put_u64(out, FILE_MAGIC);
	put_u64(out, FILE_HEADER_SIZE);
	put_u64(out, writer->attr_size + FILE_SECTION_SIZE);
	put_u64(out, writer->attrs_offset);
	put_u64(out, writer->attrs_size);
	put_u64(out, writer->data_offset);
	put_u64(out, writer->totals.written);
	put_u64(out, finished ? 0 : FILE_UNFINISHED);
	put_u64(out, 0);
	put_words(out, features, ARRAY_LEN(features));
}

static struct wick_error *update_file_header(struct writer *writer, bool finished)
{
	if (writer->file->is_stream)
		return NULL;
	put_file_header(writer, finished, &writer->out);
	TRY_ALLOC(!writer->out.failed);
	writer->out.len = 0;
	ssize_t written = pwrite(writer->file->fd, writer->out.data, FILE_HEADER_SIZE, 0);
	return written == FILE_HEADER_SIZE ? NULL : write_failed(writer, written < 0 ? errno : ENOSPC);
}

static void put_file_start(struct writer *writer)
{
	const struct header *header = writer->header;
	writer->attrs_offset = FILE_HEADER_SIZE;
	vec_each(event, &header->events)
		writer->attrs_offset += (*event)->ids.len * sizeof(uint64_t);
	writer->attrs_size = header->events.len * (writer->attr_size + FILE_SECTION_SIZE);
	AUTO(text_release) struct text foreword = { .swap = header->swap };
	foreword_put(&foreword, header);
	writer->data_offset = writer->attrs_offset + writer->attrs_size + foreword.len;
	put_file_header(writer, false, &writer->out);
	vec_each(event, &header->events)
		put_words(&writer->out, (*event)->ids.items, (*event)->ids.len);
	uint64_t ids_offset = FILE_HEADER_SIZE;
	vec_each(event, &header->events) {
		uint64_t ids_size = (*event)->ids.len * sizeof(uint64_t);
		attr_put(&writer->out, &(*event)->attr, writer->attr_size);
		put_u64(&writer->out, ids_offset);
		put_u64(&writer->out, ids_size);
		ids_offset += ids_size;
	}
	text_add(&writer->out, foreword.data, foreword.len);
	writer->out.failed |= foreword.failed;
}

static struct wick_error *describe_compression(struct writer *writer)
{
	if (!writer->zstd)
		return NULL;
	uint64_t written = MAX(writer->totals.written, 1);
	uint32_t ratio = (uint32_t)((writer->totals.given + written / 2) / written);
	uint32_t words[] = { 0, COMPRESSION_ZSTD, (uint32_t)writer->zstd_level, ratio, INFLATED_LIMIT };
	for (size_t i = 0; writer->header->swap && i < ARRAY_LEN(words); i++)
		words[i] = __builtin_bswap32(words[i]);
	return header_set_feature(writer->header, FEATURE_COMPRESSED, words, sizeof(words));
}

static struct wick_error *start_compressor(struct writer *writer)
{
	writer->zstd = ZSTD_createCCtx();
	TRY_ALLOC(writer->zstd);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, writer->zstd_level);
	return describe_compression(writer);
}

int writer_max_zstd_level(void)
{
	return ZSTD_maxCLevel();
}

struct wick_error *writer_open(const struct output_file *file, struct header *header, int zstd_level,
			       struct writer **out)
{
	AUTO(writer_drop) struct writer *writer = malloc(sizeof(*writer));
	TRY_ALLOC(writer);
	*writer = (struct writer){
		.file = file, .header = header, .zstd_level = zstd_level, .out.swap = header->swap
	};
	vec_each(event, &header->events)
		writer->attr_size = MAX(writer->attr_size, attr_size_needed(&(*event)->attr));
	if (zstd_level)
		TRY(start_compressor(writer));
	TRY(header_describe_events(header));
	if (file->is_stream)
		TRY(pipe_start_put(&writer->out, header, writer->attr_size));
	else
		put_file_start(writer);
	TRY(write_out(writer, &writer->out));
	*out = MOVE(writer);
	return NULL;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->zstd);
	text_release(&writer->waiting);
	text_release(&writer->out);
	vec_release(&writer->trace_offsets);
	free(writer);
}

/* Leaves nothing inside the compressor, so that a reader can inflate all that was written. */
static struct wick_error *compress(struct writer *writer, const char *bytes, size_t size)
{
	ZSTD_inBuffer in = { bytes, size, 0 };
	for (size_t more = 1; more;) {
		size_t start = record_begin(&writer->out, RECORD_COMPRESSED, 0);
		ZSTD_outBuffer payload = { text_room(&writer->out, PAYLOAD_LIMIT), PAYLOAD_LIMIT, 0 };
		TRY_ALLOC(payload.dst);
		more = ZSTD_compressStream2(writer->zstd, &payload, &in, ZSTD_e_flush);
		if (ZSTD_isError(more))
			return error_new("cannot compress %s: %s", writer->file->path,
					 ZSTD_getErrorName(more));
		writer->out.len += payload.pos;
		record_end(&writer->out, start);
	}
	return NULL;
}

static struct wick_error *flush(struct writer *writer)
{
	struct text *waiting = &writer->waiting;
	if (!writer->zstd)
		return write_records(writer, waiting);
	for (size_t done = 0; done < waiting->len; done += COMPRESS_STEP)
		TRY(compress(writer, waiting->data + done, MIN(COMPRESS_STEP, waiting->len - done)));
	waiting->len = 0;
	return write_records(writer, &writer->out);
}

struct wick_error *writer_add(struct writer *writer, const void *records, size_t size)
{
	if (writer->waiting.len + size > COMPRESS_STEP)
		TRY(flush(writer));
	text_add(&writer->waiting, records, size);
	TRY_ALLOC(!writer->waiting.failed);
	writer->totals.given += size;
	writer->round_has_records |= size > 0;
	return NULL;
}

/* Never compressed: readers go to a piece by its offset in the file. */
struct wick_error *writer_add_trace(struct writer *writer, const struct aux_piece *piece, struct cursor data)
{
	TRY(flush(writer));
	if (!writer->file->is_stream)
		TRY_ALLOC(vec_push(&writer->trace_offsets, writer->data_offset + writer->totals.written));
	size_t size = cursor_left(&data);
	struct aux_piece padded = *piece;
	padded.size = ALIGN_UP(size, 8);
	aux_piece_encode(&writer->out, &padded);
	TRY(write_out(writer, &writer->out));
	int code = write_all(writer->file->fd, data.pos, size);
	if (code)
		return write_failed(writer, code);
	text_add_repeated(&writer->out, 0, padded.size - size);
	TRY(write_out(writer, &writer->out));
	writer->totals.written += AUX_PIECE_RECORD_SIZE + padded.size;
	writer->totals.given += AUX_PIECE_RECORD_SIZE + padded.size;
	writer->round_has_records = true;
	return NULL;
}

struct wick_error *writer_end_round(struct writer *writer)
{
	if (!writer->round_has_records)
		return NULL;
	writer->round_has_records = false;
	TRY(flush(writer));
	record_end(&writer->out, record_begin(&writer->out, RECORD_FINISHED_ROUND, 0));
	writer->totals.given += writer->out.len;
	TRY(write_records(writer, &writer->out));
	return update_file_header(writer, false);
}

static struct wick_error *describe_trace(struct writer *writer)
{
	if (!writer->trace_offsets.len && !writer->header->features[FEATURE_AUXTRACE].bytes)
		return NULL;
	AUTO(text_release) struct text index = { .swap = writer->header->swap };
	put_u64(&index, writer->trace_offsets.len);
	vec_each(offset, &writer->trace_offsets)
		put_words(&index, (uint64_t[]){ *offset, AUX_PIECE_RECORD_SIZE }, 2);
	TRY_ALLOC(!index.failed);
	return header_set_feature(writer->header, FEATURE_AUXTRACE, index.data, index.len);
}

static void put_features(struct writer *writer)
{
	const struct feature_section *features = writer->header->features;
	uint64_t offset = writer->data_offset + writer->totals.written;
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		offset += features[i].bytes ? FILE_SECTION_SIZE : 0;
	for (unsigned i = 0; i < FEATURE_LIMIT; i++) {
		if (features[i].bytes) {
			put_u64(&writer->out, offset);
			put_u64(&writer->out, features[i].size);
			offset += features[i].size;
		}
	}
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		text_add(&writer->out, features[i].bytes, features[i].size);
}

void writer_withhold_end(struct writer *writer)
{
	writer->withholds_end = true;
}

struct wick_error *writer_finish(struct writer *writer)
{
	/* perf takes a file without any record for an unfinished one. */
	writer->round_has_records |= !writer->totals.written;
	TRY(writer_end_round(writer));
	if (writer->file->is_stream) {
		if (!writer->withholds_end)
			pipe_mark_put(&writer->out, PIPE_END);
	} else {
		TRY(describe_compression(writer));
		TRY(describe_trace(writer));
		put_features(writer);
	}
	TRY(write_out(writer, &writer->out));
	TRY(update_file_header(writer, true));
	int code = file_check_written(writer->file->fd);
	return code ? write_failed(writer, code) : NULL;
}

struct writer_totals writer_totals(const struct writer *writer)
{
	return writer->totals;
}
