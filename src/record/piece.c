#include "record/piece.h"

#include <sys/stat.h>

struct wick_error *piece_publish(struct piece *piece, struct output_folder *folder)
{
	return folder->temporary ? output_folder_publish(folder, &piece->file)
				 : recording_file_publish(&piece->file);
}

struct wick_error *piece_open(struct piece *piece, const struct record_options *options,
			      const struct rewrite_options *rewriting, const struct header *sampled)
{
	TRY(rewrite_header(rewriting, sampled, &piece->stored));
	TRY(writer_open(&piece->file, &piece->stored, options->zstd_level, &piece->writer));
	return rewriter_new(rewriting, sampled, &piece->stored, piece->writer, &piece->rewriter);
}

struct wick_error *piece_finish(struct piece *piece, struct record_totals *totals, uint64_t *malformed)
{
	struct rewrite_totals own;
	TRY(rewriter_finish(piece->rewriter, &own));
	uint64_t times[] = { own.first_time, own.last_time };
	TRY(header_set_feature(&piece->stored, FEATURE_SAMPLE_TIME, times, sizeof(times)));
	TRY(writer_finish(piece->writer));
	struct stat status;
	if (!fstat(piece->file.fd, &status)) {
		totals->device = status.st_dev;
		totals->inode = status.st_ino;
	}
	health_add(&totals->health, &own.health);
	totals->bytes.written += writer_totals(piece->writer).written;
	totals->bytes.given += writer_totals(piece->writer).given;
	*malformed += own.malformed;
	return NULL;
}

void piece_close(struct piece *piece)
{
	rewriter_free(piece->rewriter);
	writer_free(piece->writer);
	header_release(&piece->stored);
	output_file_close(&piece->file);
	*piece = PIECE_INIT;
}
