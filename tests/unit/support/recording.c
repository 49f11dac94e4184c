#include "support/recording.h"

#include <err.h>
#include <zstd.h>

size_t build_record_begin(struct bytes *out, uint32_t type, uint16_t misc)
{
	bytes_uint(out, type, 4);
	BYTES_WORDS(out, 2, misc, 0);
	return out->text.len - 8;
}

void build_record_end(struct bytes *out, size_t start)
{
	bytes_patch(out, start + 6, out->text.len - start, 2);
}

static void add_read(struct bytes *out, uint64_t format, uint64_t id)
{
	bool is_group = format & PERF_FORMAT_GROUP;
	bytes_uint(out, is_group ? BUILT_COUNTERS : 100, 8);
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		bytes_uint(out, 7777, 8);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		bytes_uint(out, 6666, 8);
	for (unsigned n = 0; n < (is_group ? BUILT_COUNTERS : 1); n++) {
		if (is_group)
			bytes_uint(out, 100 + n, 8);
		if (format & PERF_FORMAT_ID)
			bytes_uint(out, id + n, 8);
		if (format & PERF_FORMAT_LOST)
			bytes_uint(out, 300 + n, 8);
	}
}

static void add_branches(struct bytes *out, uint64_t type)
{
	bytes_uint(out, BUILT_BRANCHES, 8);
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		bytes_uint(out, 31, 8);
	for (unsigned n = 0; n < BUILT_BRANCHES; n++)
		BYTES_WORDS(out, 8, 0x1000 + n, 0x2000 + n, 0);
	for (unsigned n = 0; type & BIT(19) && n < BUILT_BRANCHES; n++)
		bytes_uint(out, 50 + n, 8);
}

static void add_registers(struct bytes *out, uint64_t mask, const struct sample_values *values)
{
	if (!values->registers) {
		bytes_uint(out, PERF_SAMPLE_REGS_ABI_NONE, 8);
		return;
	}
	bytes_uint(out, PERF_SAMPLE_REGS_ABI_64 | (values->has_simd ? 4 : 0), 8);
	for (unsigned number = 0; number < 64; number++)
		if (mask & BIT(number))
			bytes_uint(out, values->registers[number], 8);
	if (values->has_simd) {
		BYTES_WORDS(out, 8, 2, 3, 1, 1); /* two vectors of three words, and a predicate of one */
		BYTES_WORDS(out, 8, 1, 2, 3, 4, 5, 6, 7);
	}
}

static void add_stack(struct bytes *out, uint32_t room, const struct sample_values *values)
{
	bytes_uint(out, values->registers ? room : 0, 8);
	if (!values->registers || !room)
		return;
	size_t end = out->text.len + room;
	bytes_add(out, values->stack.data, values->stack.size);
	bytes_pad(out, end);
	bytes_uint(out, values->stack.size, 8);
}

static void add_field(struct bytes *out, uint64_t field, const struct event_attr *attr,
		      const struct sample_values *values)
{
	switch (field) {
	case PERF_SAMPLE_IDENTIFIER:
	case PERF_SAMPLE_ID:
		bytes_uint(out, values->id, 8);
		break;
	case PERF_SAMPLE_IP:
		bytes_uint(out, values->ip, 8);
		break;
	case PERF_SAMPLE_TID:
		BYTES_WORDS(out, 4, values->pid, values->tid);
		break;
	case PERF_SAMPLE_TIME:
		bytes_uint(out, values->time, 8);
		break;
	case PERF_SAMPLE_CPU:
		BYTES_WORDS(out, 4, 3, 0);
		break;
	case PERF_SAMPLE_READ:
		add_read(out, attr->read_format, values->id);
		break;
	case PERF_SAMPLE_CALLCHAIN:
		bytes_uint(out, values->depth, 8);
		bytes_words(out, 8, values->chain, values->depth);
		break;
	case PERF_SAMPLE_RAW:
		bytes_uint(out, BUILT_RAW_SIZE, 4);
		bytes_string(out, "raw", BUILT_RAW_SIZE);
		break;
	case PERF_SAMPLE_BRANCH_STACK:
		add_branches(out, attr->branch_sample_type);
		break;
	case PERF_SAMPLE_REGS_USER:
		add_registers(out, attr->sample_regs_user, values);
		break;
	case PERF_SAMPLE_REGS_INTR:
		add_registers(out, attr->sample_regs_intr, values);
		break;
	case PERF_SAMPLE_STACK_USER:
		add_stack(out, attr->sample_stack_user, values);
		break;
	case PERF_SAMPLE_AUX:
		bytes_uint(out, BUILT_AUX_SIZE, 8);
		bytes_string(out, "aux", BUILT_AUX_SIZE);
		break;
	default:
		bytes_uint(out, field_mark(field), 8);
		break;
	}
}

void build_sample(struct bytes *out, const struct event_attr *attr, const struct sample_values *values)
{
	static const uint64_t order[] = { PERF_SAMPLE_IDENTIFIER,
					  PERF_SAMPLE_IP,
					  PERF_SAMPLE_TID,
					  PERF_SAMPLE_TIME,
					  PERF_SAMPLE_ADDR,
					  PERF_SAMPLE_ID,
					  PERF_SAMPLE_STREAM_ID,
					  PERF_SAMPLE_CPU,
					  PERF_SAMPLE_PERIOD,
					  PERF_SAMPLE_READ,
					  PERF_SAMPLE_CALLCHAIN,
					  PERF_SAMPLE_RAW,
					  PERF_SAMPLE_BRANCH_STACK,
					  PERF_SAMPLE_REGS_USER,
					  PERF_SAMPLE_STACK_USER,
					  PERF_SAMPLE_WEIGHT,
					  PERF_SAMPLE_WEIGHT_STRUCT,
					  PERF_SAMPLE_DATA_SRC,
					  PERF_SAMPLE_TRANSACTION,
					  PERF_SAMPLE_REGS_INTR,
					  PERF_SAMPLE_PHYS_ADDR,
					  PERF_SAMPLE_CGROUP,
					  PERF_SAMPLE_DATA_PAGE_SIZE,
					  PERF_SAMPLE_CODE_PAGE_SIZE,
					  PERF_SAMPLE_AUX };
	size_t start = build_record_begin(out, PERF_RECORD_SAMPLE, values->misc);
	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		if (attr->sample_type & order[i])
			add_field(out, order[i], attr, values);
	build_record_end(out, start);
}

void build_trailer(struct bytes *out, size_t start, const struct event_attr *attr,
		   const struct sample_values *values)
{
	static const uint64_t order[] = { PERF_SAMPLE_TID,	 PERF_SAMPLE_TIME, PERF_SAMPLE_ID,
					  PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,  PERF_SAMPLE_IDENTIFIER };
	for (size_t i = 0; attr->flags & ATTR_SAMPLE_ID_ALL && i < ARRAY_LEN(order); i++)
		if (attr->sample_type & order[i])
			add_field(out, order[i], attr, values);
	build_record_end(out, start);
}

/* A big-endian compiler gives the first bit-field the top bit. The precision is one field of two bits. */
static uint64_t big_endian_flags(const struct event_attr *attr)
{
	uint64_t flags = (uint64_t)attr_precision(attr) << (63 - 16);
	for (unsigned bit = 0; bit < 64; bit++)
		if (attr->flags & ~ATTR_PRECISE & BIT(bit))
			flags |= BIT(63 - bit);
	return flags;
}

void build_attr(struct bytes *out, const struct event_attr *attr)
{
	size_t end = out->text.len + attr->size;
	BYTES_WORDS(out, 4, attr->type, attr->size);
	BYTES_WORDS(out, 8, attr->config, attr->period, attr->sample_type, attr->read_format,
		    out->big_endian ? big_endian_flags(attr) : attr->flags);
	BYTES_WORDS(out, 4, attr->wakeup, attr->bp_type);
	BYTES_WORDS(out, 8, attr->config1, attr->config2, attr->branch_sample_type, attr->sample_regs_user);
	BYTES_WORDS(out, 4, attr->sample_stack_user, (uint32_t)attr->clockid);
	bytes_uint(out, attr->sample_regs_intr, 8);
	bytes_uint(out, attr->aux_watermark, 4);
	BYTES_WORDS(out, 2, attr->sample_max_stack, attr->reserved);
	BYTES_WORDS(out, 4, attr->aux_sample_size, attr->aux_action);
	BYTES_WORDS(out, 8, attr->sig_data, attr->config3, attr->config4);
	out->text.len = MIN(out->text.len, end);
	bytes_pad(out, end);
}

static void add_magic(struct bytes *out)
{
	bytes_add(out, out->big_endian ? "2ELIFREP" : "PERFILE2", 8);
}

void build_pipe_start(struct bytes *out, const struct event_attr *attrs, size_t count)
{
	add_magic(out);
	bytes_uint(out, 16, 8);
	for (size_t i = 0; i < count; i++) {
		size_t start = build_record_begin(out, RECORD_ATTR, 0);
		build_attr(out, &attrs[i]);
		bytes_uint(out, i + 1, 8);
		build_record_end(out, start);
	}
}

void build_file(struct bytes *out, const struct event_attr *attrs, size_t count, const struct bytes *records,
		const struct bytes *features)
{
	uint64_t entry_size = attrs->size + 16, attrs_at = 104 + 8 * count;
	uint64_t data_at = attrs_at + count * entry_size, present = 0;
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		present |= features[i].text.len ? BIT(i) : 0;
	add_magic(out);
	BYTES_WORDS(out, 8, 104, entry_size, attrs_at, count * entry_size, data_at, records->text.len, 0, 0);
	BYTES_WORDS(out, 8, present, 0, 0, 0);
	for (size_t i = 0; i < count; i++)
		bytes_uint(out, i + 1, 8);
	for (size_t i = 0; i < count; i++) {
		build_attr(out, &attrs[i]);
		BYTES_WORDS(out, 8, 104 + 8 * i, 8);
	}
	bytes_add(out, records->text.data, records->text.len);
	uint64_t at = out->text.len + 16 * (uint64_t)__builtin_popcountll(present);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; at += features[i++].text.len)
		if (present & BIT(i))
			BYTES_WORDS(out, 8, at, features[i].text.len);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		bytes_add(out, features[i].text.data, features[i].text.len);
}

void build_compressed(struct bytes *out, uint32_t type, const struct bytes *records, size_t piece)
{
	size_t room = ZSTD_compressBound(records->text.len);
	AUTO(heap_drop) char *stream = malloc(room);
	size_t size = ZSTD_compress(stream, room, records->text.data, records->text.len, 1);
	if (ZSTD_isError(size))
		errx(2, "cannot compress: %s", ZSTD_getErrorName(size));
	for (size_t done = 0; done < size; done += piece) {
		size_t start = build_record_begin(out, type, 0), length = MIN(piece, size - done);
		if (type == RECORD_COMPRESSED2)
			bytes_uint(out, length, 8);
		bytes_add(out, stream + done, length);
		if (type == RECORD_COMPRESSED2)
			bytes_pad(out, start + 16 + ALIGN_UP(length, 8));
		build_record_end(out, start);
	}
}
