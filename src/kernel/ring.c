#include "kernel/ring.h"

#include "base/clock.h"
#include "kernel/stack_tops.h"
#include "perfdata/aux.h"
#include "perfdata/encode.h"
#include "perfdata/header.h"

#define MOST_PAGE_READS 1000000
#define ALL_STACK_RINGS MIB(128)
#define CACHE_LINE ((size_t)64)
#define MOST_FILLINGS_A_SECOND 32

size_t ring_size_for_stacks(size_t rings)
{
	size_t size = AMPLE_STACK_RING;
	while (size > DECENT_STACK_RING && size * rings > ALL_STACK_RINGS)
		size /= 2;
	return size;
}

/* A ring that takes longer to fill lets its reader be later, and wakes it less often. */
size_t ring_size_for_flow(size_t rings, uint64_t bytes_a_second)
{
	size_t size = ring_size_for_stacks(rings);
	while (size < bytes_a_second / MOST_FILLINGS_A_SECOND && 2 * size * MAX(rings, 1) <= ALL_STACK_RINGS)
		size *= 2;
	return size;
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int map(struct ring *ring, const struct kernel *kernel, int fd, size_t size, bool overwrites)
{
	void *address;
	int result =
		(overwrites ? kernel->map_read_only : kernel->map)(kernel, fd, page_size() + size, &address);
	if (!result)
		*ring = (struct ring){ address, (char *)address + page_size(), size, overwrites };
	return -result;
}

int ring_map(struct ring *ring, const struct kernel *kernel, int fd, size_t size)
{
	return map(ring, kernel, fd, size, false);
}

int ring_map_overwriting(struct ring *ring, const struct kernel *kernel, int fd, size_t size)
{
	return map(ring, kernel, fd, size, true);
}

void ring_unmap(struct ring *ring, const struct kernel *kernel)
{
	if (ring->page)
		kernel->unmap(kernel, ring->page, page_size() + ring->size);
	*ring = (struct ring){ 0 };
}

bool ring_read_time_scale(const struct ring *ring, struct tsc_scale *out)
{
	const volatile struct perf_event_mmap_page *page = ring->page;
	bool is_valid = false;
	/* Every event of the ring counts `lock` up, not atomically, so it can be left odd for good. */
	for (unsigned tries = 0; tries < MOST_PAGE_READS; tries++) {
		uint32_t version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		*out = (struct tsc_scale){ page->time_shift, page->time_mult, page->time_zero };
		is_valid = page->cap_user_time_zero && !page->cap_user_time_short && out->multiplier;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (version % 2 == 0 && version == page->lock)
			break;
	}
	return is_valid;
}

static void copy_out(const struct ring *ring, uint64_t from, size_t size, struct text *out)
{
	size_t start = from & (ring->size - 1), before_wrap = MIN(size, ring->size - start);
	text_add(out, ring->data + start, before_wrap);
	text_add(out, ring->data, size - before_wrap);
}

/* Records are aligned to 8 bytes, so no such word wraps around. */
static struct cursor word_at(const struct ring *ring, uint64_t position)
{
	return cursor_over(ring->data + (position & (ring->size - 8)), 8, false);
}

static uint64_t read_word(const struct ring *ring, uint64_t position)
{
	struct cursor word = word_at(ring, position);
	return cursor_u64(&word);
}

/* NULL for anything but a sample whose event is known. */
static const struct event_attr *attr_of(const struct ring *ring, uint64_t at, const struct record *record,
					const struct header *header)
{
	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	const struct event *event = header->events.items[0];
	if (header->events.len > 1)
		event = header_event_by_id(header,
					   read_word(ring, at + RECORD_HEADER_SIZE + (uint64_t)event->id_at));
	return event ? &event->attr : NULL;
}

static size_t size_of_words(uint64_t mask)
{
	return sizeof(uint64_t) * (size_t)__builtin_popcountll(mask);
}

/* The size of the fields that follow the copy of the stack. */
static size_t size_after_stack(const struct event_attr *attr)
{
	const uint64_t words = PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |
			       PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
			       PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;
	return size_of_words(attr->sample_type & words) + size_of_words(attr->sample_regs_intr);
}

/* How many of the filled bytes can hold frames. `field` is the position of the room for the stack. */
static uint64_t size_below_top(const struct ring *ring, const struct event_attr *attr, uint64_t sample,
			       uint64_t field, uint64_t filled)
{
	const uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
	uint64_t type = attr->sample_type, from_sp = attr->sample_regs_user >> ring->tops->stack_pointer;
	/* The copies that are stored are those without the kernel's own chain. */
	if ((type & needed) != needed || !(from_sp & 1) || attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER)
		return filled;
	size_t before_ids = size_of_words(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	struct cursor ids =
		cursor_at(word_at(ring, sample + RECORD_HEADER_SIZE + before_ids), sizeof(uint32_t));
	struct stack_top top = stack_tops_find(ring->tops, (int32_t)cursor_u32(&ids));
	uint64_t offset = top.address - read_word(ring, field - size_of_words(from_sp));
	bool is_there = top.address && offset < filled && offset % sizeof(uint64_t) == 0 &&
			read_word(ring, field + sizeof(uint64_t) + offset) == top.word;
	return is_there ? MIN(filled, offset + KEPT_FROM_TOP) : filled;
}

/*
 * The field is the room for the stack, its bytes and the filled size. The kernel shrinks the room when the
 * record would be too long; then the first of these is not where it is expected.
 */
static void copy_trimmed(const struct ring *ring, uint64_t at, const struct record *record,
			 const struct header *header, struct text *out)
{
	const struct event_attr *attr = header ? attr_of(ring, at, record, header) : NULL;
	size_t room = attr ? attr->sample_stack_user : 0, after = room ? size_after_stack(attr) : 0;
	size_t field = room + 2 * sizeof(uint64_t), before = record->size - field - after;
	bool trims = room && record->size > field + after + RECORD_HEADER_SIZE &&
		     read_word(ring, at + before) == room;
	uint64_t filled = trims ? read_word(ring, at + before + field - sizeof(uint64_t)) : 0;
	if (filled && filled <= room && ring->tops)
		filled = size_below_top(ring, attr, at, at + before, filled);
	if (!filled || filled >= room) {
		copy_out(ring, at, record->size, out);
		return;
	}
	size_t start = out->len;
	copy_out(ring, at, before, out);
	put_u64(out, ALIGN_UP(filled, 8));
	copy_out(ring, at + before + sizeof(uint64_t), ALIGN_UP(filled, 8), out);
	put_u64(out, filled);
	copy_out(ring, at + before + field, after, out);
	record_end(out, start);
}

/* Returns false unless a whole record lies in the `size` bytes from `at`. */
static bool find_record(const struct ring *ring, uint64_t at, uint64_t size, struct record *record)
{
	*record = record_at(word_at(ring, at).pos, false);
	return record->size >= RECORD_HEADER_SIZE && record->size <= size;
}

static uint64_t read_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* The parts of a record that are read first lie pages apart. Its size is a guess. */
static void prefetch_record(const struct ring *ring, uint64_t at, size_t size)
{
	for (size_t offset = 0; offset < MIN(size, KIB(3)); offset += CACHE_LINE)
		__builtin_prefetch(word_at(ring, at + offset).pos);
	for (uint64_t end = at + size - 2 * CACHE_LINE; end != at + size + 3 * CACHE_LINE; end += CACHE_LINE)
		__builtin_prefetch(word_at(ring, end).pos);
}

void ring_drain(struct ring *ring, const struct header *header, struct text *out)
{
	uint64_t head = read_head(ring), tail = ring->page->data_tail, first = tail;
	for (struct record record; header && tail != head && find_record(ring, tail, head - tail, &record);
	     tail += record.size) {
		if (head - tail >= 2 * (uint64_t)record.size)
			prefetch_record(ring, tail + record.size, record.size);
		copy_trimmed(ring, tail, &record, header, out);
	}
	copy_out(ring, tail, MIN(head - tail, ring->size), out);
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	if (ring->headroom && head != first && read_head(ring) - first > ring->size - ring->headroom) {
		size_t start = record_begin(out, RECORD_RING_WAS_FULL, 0);
		put_u64(out, clock_now());
		record_end(out, start);
	}
}

/* The head moves down, and the oldest record that is in reach may have lost its end to the newest. */
static void copy_backward(const struct ring *ring, uint64_t head, const struct header *header,
			  struct text *out)
{
	AUTO(vec_drop) VEC(uint64_t) starts = { 0 };
	uint64_t at = head, end = head + MIN(ring->copied - head, ring->size);
	for (struct record record; at != end && find_record(ring, at, end - at, &record); at += record.size)
		out->failed |= !vec_push(&starts, at);
	for (struct record record; starts.len--;)
		if (find_record(ring, starts.items[starts.len], ring->size, &record))
			copy_trimmed(ring, starts.items[starts.len], &record, header, out);
}

void ring_copy_newest(struct ring *ring, const struct header *header, struct text *out)
{
	/* A record that was begun before the pause is still completed, over the oldest ones. */
	size_t start = out->len;
	uint64_t head;
	do {
		head = read_head(ring);
		out->len = start;
		copy_backward(ring, head, header, out);
	} while (head != read_head(ring));
	ring->copied = head;
}
