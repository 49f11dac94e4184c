#include "kernel/ring.h"

#include "perfdata/encode.h"

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_map(struct ring *ring, const struct kernel *kernel, int fd, size_t size)
{
	void *address;
	int result = kernel->map(kernel, fd, page_size() + size, &address);
	if (!result)
		*ring = (struct ring){ address, (char *)address + page_size(), size };
	return -result;
}

void ring_unmap(struct ring *ring, const struct kernel *kernel)
{
	if (ring->page)
		kernel->unmap(kernel, ring->page, page_size() + ring->size);
	*ring = (struct ring){ 0 };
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

/*
 * The record ends with the room for the stack, its bytes and the filled size. The kernel shrinks the
 * room when the record would be too long; then the first of these is not where it is expected.
 */
static void copy_trimmed(const struct ring *ring, uint64_t at, const struct record *record, uint32_t room,
			 struct text *out)
{
	size_t field = room + 2 * sizeof(uint64_t);
	bool trims = record->type == PERF_RECORD_SAMPLE && record->size > field + RECORD_HEADER_SIZE &&
		     read_word(ring, at + record->size - field) == room;
	uint64_t filled = trims ? read_word(ring, at + record->size - sizeof(uint64_t)) : 0;
	if (!filled || filled >= room) {
		copy_out(ring, at, record->size, out);
		return;
	}
	size_t start = out->len, before = record->size - field;
	copy_out(ring, at, before, out);
	put_u64(out, ALIGN_UP(filled, 8));
	copy_out(ring, at + before + sizeof(uint64_t), ALIGN_UP(filled, 8), out);
	put_u64(out, filled);
	record_end(out, start);
}

void ring_drain(struct ring *ring, uint32_t stack_size, struct text *out)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE),
		 tail = ring->page->data_tail;
	while (stack_size && tail != head) {
		struct record record = record_at(word_at(ring, tail).pos, false);
		if (record.size < RECORD_HEADER_SIZE || record.size > head - tail)
			break;
		copy_trimmed(ring, tail, &record, stack_size, out);
		tail += record.size;
	}
	copy_out(ring, tail, MIN(head - tail, ring->size), out);
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}
