#include "perfdata/sample.h"

#include "perfdata/encode.h"
#include "perfdata/header.h"

static size_t words_of(uint64_t format, uint64_t fields)
{
	return (size_t)__builtin_popcountll(format & fields);
}

struct cursor sample_split_read(struct cursor *c, uint64_t read_format)
{
	struct cursor field = *c;
	uint64_t counters = read_format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;
	cursor_take(c, words_of(read_format, READ_TIMES), 8);
	cursor_take(c, counters, 8 + 8 * words_of(read_format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
	field.end = c->pos;
	return field;
}

struct counter_reader counter_reader_over(struct cursor read, uint64_t read_format)
{
	struct counter_reader reader = { .c = read, .format = read_format, .left = 1 };
	if (read_format & PERF_FORMAT_GROUP) {
		reader.left = cursor_u64(&reader.c);
		cursor_take(&reader.c, words_of(read_format, READ_TIMES), 8);
	}
	return reader;
}

bool counter_next(struct counter_reader *reader, struct counter *counter)
{
	if (!reader->left)
		return false;
	reader->left--;
	counter->value = cursor_u64(&reader->c);
	if (!(reader->format & PERF_FORMAT_GROUP))
		cursor_take(&reader->c, words_of(reader->format, READ_TIMES), 8);
	counter->id = reader->format & PERF_FORMAT_ID ? cursor_u64(&reader->c) : 0;
	counter->lost = reader->format & PERF_FORMAT_LOST ? cursor_u64(&reader->c) : 0;
	return !reader->c.failed;
}

static void decode_branches(struct cursor *c, uint64_t branch_sample_type, struct sample_tail *tail)
{
	uint64_t count = cursor_u64(c);
	if (branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		tail->branch_hw_index = cursor_u64(c);
	tail->branches = cursor_split(c, count, sizeof(struct perf_branch_entry));
	if (branch_sample_type & BRANCH_COUNTERS)
		tail->branch_counters = cursor_split(c, count, 8);
}

static void skip_simd_registers(struct cursor *c)
{
	uint64_t vectors = cursor_u64(c), vector_words = cursor_u64(c);
	uint64_t predicates = cursor_u64(c), predicate_words = cursor_u64(c);
	if ((vector_words | predicate_words) > UINT16_MAX)
		cursor_fail(c);
	cursor_take(c, vectors, (uint16_t)vector_words * sizeof(uint64_t));
	cursor_take(c, predicates, (uint16_t)predicate_words * sizeof(uint64_t));
}

static void decode_regs(struct cursor *c, uint64_t mask, struct sample_regs *regs)
{
	uint64_t abi = cursor_u64(c);
	if (!abi)
		return;
	regs->abi = abi & ~REGS_ABI_SIMD;
	regs->mask = mask;
	regs->values = cursor_split(c, words_of(mask, UINT64_MAX), 8);
	if (abi & REGS_ABI_SIMD)
		skip_simd_registers(c);
}

static void decode_stack(struct cursor *c, struct sample_tail *tail)
{
	uint64_t size = cursor_u64(c);
	struct cursor space = cursor_split(c, size, 1);
	uint64_t filled = size ? cursor_u64(c) : 0;
	tail->stack = cursor_split(&space, filled, 1);
	if (space.failed)
		cursor_fail(c);
}

static void decode_weight(uint64_t word, uint64_t sample_type, struct sample_tail *tail)
{
	tail->weight = word;
	if (sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		tail->weight = (uint32_t)word;
		tail->weight2 = (uint16_t)(word >> 32);
		tail->weight3 = (uint16_t)(word >> 48);
	}
}

bool sample_decode_tail(const struct event_attr *attr, struct cursor rest, struct sample_tail *tail)
{
	struct cursor *c = &rest;
	uint64_t type = attr->sample_type;
	*tail = (struct sample_tail){ 0 };
	if (type & PERF_SAMPLE_RAW) {
		uint32_t size = cursor_u32(c);
		tail->raw = cursor_split(c, size, 1);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(c, attr->branch_sample_type, tail);
	tail->user_state = *c;
	if (type & PERF_SAMPLE_REGS_USER)
		decode_regs(c, attr->sample_regs_user, &tail->user_regs);
	if (type & PERF_SAMPLE_STACK_USER)
		decode_stack(c, tail);
	tail->user_state.end = c->pos;
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		decode_weight(cursor_u64(c), type, tail);
	tail->data_src = type & PERF_SAMPLE_DATA_SRC ? cursor_u64(c) : 0;
	tail->transaction = type & PERF_SAMPLE_TRANSACTION ? cursor_u64(c) : 0;
	if (type & PERF_SAMPLE_REGS_INTR)
		decode_regs(c, attr->sample_regs_intr, &tail->intr_regs);
	tail->phys_addr = type & PERF_SAMPLE_PHYS_ADDR ? cursor_u64(c) : 0;
	tail->cgroup = type & PERF_SAMPLE_CGROUP ? cursor_u64(c) : 0;
	tail->data_page_size = type & PERF_SAMPLE_DATA_PAGE_SIZE ? cursor_u64(c) : 0;
	tail->code_page_size = type & PERF_SAMPLE_CODE_PAGE_SIZE ? cursor_u64(c) : 0;
	if (type & PERF_SAMPLE_AUX && !(type & SAMPLE_BUILD_ID_FIELDS)) {
		uint64_t size = cursor_u64(c);
		tail->aux = cursor_split(c, size, 1);
	}
	tail->rest = *c;
	return !c->failed;
}

bool sample_decode_trailer(const struct event *event, const struct record *record, struct sample_head *head)
{
	uint64_t type = event->trailer_size ? event->attr.sample_type : 0;
	struct cursor c = record_body(record);
	cursor_take(&c, cursor_left(&c) - event->trailer_size, 1);
	*head = (struct sample_head){ .pid = -1, .tid = -1, .cpu = -1 };
	if (type & PERF_SAMPLE_TID) {
		head->pid = (int32_t)cursor_u32(&c);
		head->tid = (int32_t)cursor_u32(&c);
	}
	head->time = type & PERF_SAMPLE_TIME ? cursor_u64(&c) : 0;
	head->id = type & PERF_SAMPLE_ID ? cursor_u64(&c) : 0;
	head->stream_id = type & PERF_SAMPLE_STREAM_ID ? cursor_u64(&c) : 0;
	if (type & PERF_SAMPLE_CPU) {
		head->cpu = (int32_t)cursor_u32(&c);
		cursor_u32(&c);
	}
	head->id = type & PERF_SAMPLE_IDENTIFIER ? cursor_u64(&c) : head->id;
	return !c.failed;
}

void sample_encode_head(struct text *out, uint64_t sample_type, const struct sample_head *head)
{
	if (sample_type & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, head->id);
	if (sample_type & PERF_SAMPLE_IP)
		put_u64(out, head->ip);
	if (sample_type & PERF_SAMPLE_TID) {
		put_u32(out, (uint32_t)head->pid);
		put_u32(out, (uint32_t)head->tid);
	}
	if (sample_type & PERF_SAMPLE_TIME)
		put_u64(out, head->time);
	if (sample_type & PERF_SAMPLE_ADDR)
		put_u64(out, head->addr);
	if (sample_type & PERF_SAMPLE_ID)
		put_u64(out, head->id);
	if (sample_type & PERF_SAMPLE_STREAM_ID)
		put_u64(out, head->stream_id);
	if (sample_type & PERF_SAMPLE_CPU) {
		put_u32(out, (uint32_t)head->cpu);
		put_u32(out, 0);
	}
	if (sample_type & PERF_SAMPLE_PERIOD)
		put_u64(out, head->period);
	if (sample_type & PERF_SAMPLE_READ)
		for (struct cursor read = head->read; cursor_left(&read);)
			put_u64(out, cursor_u64(&read));
}

void sample_encode_trailer(struct text *out, const struct event_attr *attr, const struct sample_head *head)
{
	if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
		return;
	/* The same fields in the same order, except that the identifier goes last. */
	sample_encode_head(out, attr->sample_type & TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_IDENTIFIER, head);
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		put_u64(out, head->id);
}
