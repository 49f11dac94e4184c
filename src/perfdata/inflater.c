#include "perfdata/inflater.h"

#include "base/limits.h"

struct wick_error *inflater_feed(struct inflater *inflater, const struct record *record, bool is_cut)
{
	struct cursor payload = record_body(record);
	if (record->type == RECORD_COMPRESSED2) {
		uint64_t size = cursor_u64(&payload);
		payload = cursor_split(&payload, is_cut ? MIN(size, cursor_left(&payload)) : size, 1);
	}
	if (payload.failed || inflater->has_more)
		return error_new("it is damaged: a compressed record has an impossible size or place");
	if (!inflater->zstd)
		inflater->zstd = ZSTD_createDCtx();
	TRY_ALLOC(inflater->zstd);
	inflater->compressed = (ZSTD_inBuffer){ payload.pos, cursor_left(&payload), 0 };
	inflater->spool.unread.swap = record->swap;
	inflater->has_more = true;
	return NULL;
}

struct wick_error *inflater_step(struct inflater *inflater)
{
	if (inflater->unpacked > LIMIT_ROUND + LIMIT_ROUND_RATIO * inflater->packed)
		return error_new(
			"one round of its records unpacks to more than the limit, which is %zu MiB and %d times its packed size",
			LIMIT_ROUND / MIB(1), LIMIT_ROUND_RATIO);
	size_t used = inflater->compressed.pos;
	ZSTD_outBuffer out = { 0 };
	out.dst = spool_room(&inflater->spool, &out.size);
	TRY_ALLOC(out.dst);
	size_t result = ZSTD_decompressStream(inflater->zstd, &out, &inflater->compressed);
	if (ZSTD_isError(result))
		return error_new("its compressed data is damaged (%s)", ZSTD_getErrorName(result));
	inflater->spool.unread.end += out.pos;
	inflater->packed += inflater->compressed.pos - used;
	inflater->unpacked += out.pos;
	inflater->has_more = inflater->compressed.pos < inflater->compressed.size || out.pos == out.size;
	return NULL;
}

void inflater_end_round(struct inflater *inflater)
{
	spool_end_round(&inflater->spool);
	inflater->packed = inflater->unpacked = 0;
}

void inflater_release(struct inflater *inflater)
{
	ZSTD_freeDCtx(inflater->zstd);
	spool_release(&inflater->spool);
	*inflater = (struct inflater){ 0 };
}
