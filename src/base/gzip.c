#include "base/gzip.h"

#define PIECE KIB(64)

enum {
	WITH_GZIP_FRAME = MAX_WBITS + 16,
	USUAL_MEMORY = 8,
};

bool gzip_start(struct gzip *gzip)
{
	return deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, WITH_GZIP_FRAME, USUAL_MEMORY,
			    Z_DEFAULT_STRATEGY) == Z_OK;
}

void gzip_release(struct gzip *gzip)
{
	deflateEnd(&gzip->stream);
	text_release(&gzip->text);
}

static bool pass_on(struct gzip *gzip, int flush)
{
	struct text *out = &gzip->sink->text;
	z_stream *stream = &gzip->stream;
	out->failed |= gzip->text.failed || gzip->text.len > UINT32_MAX;
	stream->next_in = (Bytef *)gzip->text.data;
	stream->avail_in = (uInt)gzip->text.len;
	gzip->text.len = 0;
	do {
		if (!(stream->next_out = (Bytef *)text_room(out, PIECE)))
			return false;
		stream->avail_out = PIECE;
		deflate(stream, flush);
		out->len += PIECE - stream->avail_out;
	} while (!stream->avail_out);
	return sink_relieve(gzip->sink);
}

bool gzip_relieve(struct gzip *gzip)
{
	return gzip->text.len < PIECE || pass_on(gzip, Z_NO_FLUSH);
}

void gzip_finish(struct gzip *gzip)
{
	pass_on(gzip, Z_FINISH);
}
