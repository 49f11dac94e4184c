#include "perfdata/aux.h"

#include "perfdata/encode.h"

enum {
	INFO_WORDS = offsetof(struct pt_info, filter) / sizeof(uint64_t),
	OLDEST_INFO_WORDS = offsetof(struct pt_info, mtc_mask) / sizeof(uint64_t),
	ERROR_OF_INSTRUCTION_TRACE = 1,
	ERROR_MESSAGE_SIZE = 64,
};

uint32_t aux_info_kind(const struct record *record)
{
	struct cursor c = record_body(record);
	return cursor_u32(&c);
}

uint64_t aux_flags_of(const struct record *record, uint64_t *end)
{
	struct cursor body = record_body(record);
	*end = cursor_u64(&body);
	*end += cursor_u64(&body);
	return record->type == PERF_RECORD_AUX ? cursor_u64(&body) : 0;
}

bool pt_info_decode(const struct record *record, struct pt_info *out)
{
	struct cursor c = cursor_at(record_body(record), sizeof(uint64_t));
	uint64_t words[INFO_WORDS] = { 0 };
	for (size_t i = 0; i < INFO_WORDS && (i < OLDEST_INFO_WORDS || cursor_left(&c)); i++)
		words[i] = cursor_u64(&c);
	*out = (struct pt_info){ 0 };
	memcpy(out, words, sizeof(words));
	uint64_t length = cursor_left(&c) ? cursor_u64(&c) : 0;
	struct cursor filter = cursor_split(&c, length ? length / 8 + 1 : 0, 8);
	out->filter = length ? cursor_string(&filter) : NULL;
	out->has_event_trace = cursor_left(&c) ? cursor_u64(&c) : 0;
	return !c.failed && !filter.failed && out->scale.shift < 64;
}

bool aux_piece_decode(const struct record *record, struct aux_piece *out)
{
	struct cursor c = record_body(record);
	out->size = cursor_u64(&c);
	out->offset = cursor_u64(&c);
	out->reference = cursor_u64(&c);
	out->buffer = cursor_u32(&c);
	out->tid = (int32_t)cursor_u32(&c);
	out->cpu = (int32_t)cursor_u32(&c);
	return !c.failed;
}

void pt_info_encode(struct text *out, const struct pt_info *info)
{
	size_t start = record_begin(out, RECORD_AUXTRACE_INFO, 0);
	put_u32(out, AUX_KIND_INTEL_PT);
	put_u32(out, 0);
	uint64_t words[INFO_WORDS];
	memcpy(words, info, sizeof(words));
	for (size_t i = 0; i < INFO_WORDS; i++)
		put_u64(out, words[i]);
	size_t length = info->filter ? strlen(info->filter) : 0;
	put_u64(out, length);
	text_add(out, info->filter, length);
	text_add_repeated(out, 0, length ? 8 - length % 8 : 0);
	put_u64(out, info->has_event_trace);
	record_end(out, start);
}

void aux_piece_encode(struct text *out, const struct aux_piece *piece)
{
	size_t start = record_begin(out, RECORD_AUXTRACE, 0);
	put_u64(out, piece->size);
	put_u64(out, piece->offset);
	put_u64(out, piece->reference);
	put_u32(out, piece->buffer);
	put_u32(out, (uint32_t)piece->tid);
	put_u32(out, (uint32_t)piece->cpu);
	put_u32(out, 0);
	record_end(out, start);
}

void aux_error_encode(struct text *out, const struct aux_error *error)
{
	size_t start = record_begin(out, RECORD_AUXTRACE_ERROR, 0);
	put_u32(out, ERROR_OF_INSTRUCTION_TRACE);
	put_u32(out, error->code);
	put_u32(out, (uint32_t)error->cpu);
	put_u32(out, (uint32_t)error->pid);
	put_u32(out, (uint32_t)error->tid);
	put_u32(out, error->machine_pid ? 2 : 1); /* the version; the second adds the guest */
	put_u64(out, error->address);
	put_u64(out, error->time);
	size_t length = strnlen(error->message, ERROR_MESSAGE_SIZE - 1);
	text_add(out, error->message, length);
	text_add_repeated(out, 0, ERROR_MESSAGE_SIZE - length);
	put_u32(out, (uint32_t)error->machine_pid);
	put_u32(out, (uint32_t)error->vcpu);
	record_end(out, start);
}

struct tsc_scale tsc_scale_decode(const struct record *record)
{
	struct cursor c = record_body(record);
	struct tsc_scale scale;
	scale.shift = cursor_u64(&c);
	scale.multiplier = cursor_u64(&c);
	scale.zero = cursor_u64(&c);
	/* The first form of the record ends here, and was written only if it held. */
	bool holds = !cursor_left(&c) || (cursor_take(&c, 2, sizeof(uint64_t)) && cursor_u8(&c));
	return holds && !c.failed && scale.shift < 64 ? scale : (struct tsc_scale){ 0 };
}

void tsc_scale_encode(struct text *out, const struct tsc_scale *scale)
{
	size_t start = record_begin(out, RECORD_TIME_CONV, 0);
	/* The two zeros, and the second truth, are for counters of fewer than 64 bits. */
	put_words(out, (uint64_t[]){ scale->shift, scale->multiplier, scale->zero, 0, 0 }, 5);
	text_add(out, (uint8_t[8]){ true, false }, 8);
	record_end(out, start);
}
