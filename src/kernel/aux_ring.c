#include "kernel/aux_ring.h"

int aux_ring_map(struct aux_ring *aux, const struct kernel *kernel, int fd, const struct ring *ring,
		 size_t size, bool overwrites)
{
	size_t offset = (size_t)(ring->data - (const char *)ring->page) + ring->size;
	ring->page->aux_offset = offset;
	ring->page->aux_size = size;
	void *address;
	int result = kernel->map_trace(kernel, fd, offset, size, overwrites, &address);
	if (!result)
		*aux = (struct aux_ring){ ring->page, address, size };
	return -result;
}

void aux_ring_unmap(struct aux_ring *aux, const struct kernel *kernel)
{
	if (aux->page)
		kernel->unmap(kernel, (void *)aux->data, aux->size);
	text_release(&aux->ending);
	*aux = (struct aux_ring){ 0 };
}

/* Appends the `size` bytes before the position. */
static void copy_last(const struct aux_ring *aux, size_t size, struct text *out)
{
	size_t start = (aux->position - size) & (aux->size - 1), before_wrap = MIN(size, aux->size - start);
	text_add(out, aux->data + start, before_wrap);
	text_add(out, aux->data, size - before_wrap);
}

static uint64_t read_head(const struct aux_ring *aux)
{
	return __atomic_load_n(&aux->page->aux_head, __ATOMIC_ACQUIRE);
}

void aux_ring_drain(struct aux_ring *aux, struct text *out)
{
	uint64_t tail = aux->position;
	aux->position = read_head(aux);
	copy_last(aux, MIN(aux->position - tail, aux->size), out);
	__atomic_store_n(&aux->page->aux_tail, aux->position, __ATOMIC_RELEASE);
}

/*
 * The head is only an offset here, so a whole lap shows in nothing but changed bytes. A buffer starts out as
 * zeros. A wrong answer makes the copy longer or shorter than it need be, but never wrong.
 */
static bool has_lapped(const struct aux_ring *aux, size_t compared, size_t advance)
{
	size_t reached = advance - MIN(advance, aux->size - compared);
	for (size_t i = reached; i < compared; i++) {
		char now = aux->data[(aux->position - compared + i) & (aux->size - 1)];
		if (now != (i < aux->ending.len ? aux->ending.data[i] : 0))
			return true;
	}
	return false;
}

void aux_ring_copy_newest(struct aux_ring *aux, size_t most, size_t overlap, struct text *out)
{
	overlap = MIN(overlap, aux->size / 2);
	uint64_t fresh = (read_head(aux) - aux->position) & (aux->size - 1);
	if (has_lapped(aux, overlap, fresh))
		fresh += aux->size;
	if (!fresh)
		return;
	aux->position += fresh;
	copy_last(aux, MIN(MIN(fresh + overlap, aux->position), MIN(most, aux->size)), out);
	aux->ending.len = 0;
	copy_last(aux, overlap, &aux->ending);
	out->failed |= aux->ending.failed;
}
