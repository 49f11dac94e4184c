#include "perfdata/spool.h"

struct spool_buffer {
	struct spool_buffer *next;
	uint8_t bytes[KIB(512)];
};

uint8_t *spool_room(struct spool *spool, size_t *size)
{
	struct spool_buffer *buffer = spool->current;
	size_t used = buffer ? (size_t)(spool->unread.end - buffer->bytes) : 0;
	if (!buffer || used == sizeof(buffer->bytes)) {
		buffer = spool->spare ? spool->spare : malloc(sizeof(*buffer));
		if (!buffer)
			return NULL;
		if (spool->spare)
			spool->spare = buffer->next;
		buffer->next = NULL;
		used = cursor_left(&spool->unread);
		if (spool->current) {
			memcpy(buffer->bytes, spool->unread.pos, used);
			spool->current->next = spool->retired;
			spool->retired = spool->current;
		}
		spool->current = buffer;
		spool->unread = cursor_over(buffer->bytes, used, spool->unread.swap);
	}
	*size = sizeof(buffer->bytes) - used;
	return buffer->bytes + used;
}

void spool_discard(struct spool *spool, size_t size)
{
	size_t left = cursor_left(&spool->unread);
	if (!spool->current || left > 8 * size)
		return;
	uint8_t *start = spool->current->bytes + (spool->unread.pos - spool->current->bytes) - size;
	memmove(start, spool->unread.pos, left);
	spool->unread = cursor_over(start, left, spool->unread.swap);
}

void spool_end_round(struct spool *spool)
{
	while (spool->expiring) {
		struct spool_buffer *buffer = spool->expiring;
		spool->expiring = buffer->next;
		buffer->next = spool->spare;
		spool->spare = buffer;
	}
	spool->expiring = MOVE(spool->retired);
}

void spool_release(struct spool *spool)
{
	spool_end_round(spool);
	spool_end_round(spool);
	while (spool->spare) {
		struct spool_buffer *buffer = spool->spare;
		spool->spare = buffer->next;
		free(buffer);
	}
	free(spool->current);
	*spool = (struct spool){ 0 };
}
