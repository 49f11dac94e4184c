#include "perfdata/input.h"

#include <errno.h>
#include <sys/mman.h>

struct wick_error *input_start(struct input *input, const struct stat *status, const char *name, bool force)
{
	if (isatty(input->fd))
		return error_new("cannot read %s: it is a terminal", name);
	if (!S_ISREG(status->st_mode) || !status->st_size)
		return NULL;
	if (!force && status->st_uid && status->st_uid != geteuid())
		return error_new("cannot read %s: it belongs to neither you nor root (-f reads it anyway)",
				 name);
	void *map = mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, input->fd, 0);
	if (map == MAP_FAILED)
		return error_from_errno(errno, "cannot map %s", name);
	fd_close(&input->fd);
	input->map = map;
	input->map_size = (size_t)status->st_size;
	input->spool.unread = cursor_over(map, input->map_size, false);
	return NULL;
}

struct wick_error *input_refill(struct input *input, bool *got)
{
	*got = false;
	if (input->map)
		return NULL;
	size_t size;
	uint8_t *room = spool_room(&input->spool, &size);
	TRY_ALLOC(room);
	ssize_t count;
	do
		count = read(input->fd, room, size);
	while (count < 0 && errno == EINTR);
	if (count < 0)
		return error_from_errno(errno, "reading failed");
	input->spool.unread.end += count;
	input->streamed += (uint64_t)count;
	*got = count > 0;
	return NULL;
}

uint64_t input_position(const struct input *input)
{
	const struct cursor *unread = &input->spool.unread;
	return input->map ? (uint64_t)(unread->pos - input->map) : input->streamed - cursor_left(unread);
}

uint64_t input_offset_of(const struct input *input, const uint8_t *bytes)
{
	uintptr_t offset = (uintptr_t)bytes - (uintptr_t)input->map;
	return input->map && offset < input->map_size ? offset : 0;
}

void input_end_round(struct input *input)
{
	spool_end_round(&input->spool);
	if (!input->map)
		return;
	size_t done = input->round_start / input->release_step * input->release_step;
	if (done > input->released) {
		/* A fault may have brought back the pages around it, up to a huge one. */
		size_t from = input->released - MIN(input->released, MIB(2));
		madvise(input->map + from, done - from, MADV_DONTNEED);
		input->released = done;
	}
	input->round_start = (size_t)(input->spool.unread.pos - input->map);
}

void input_release_buffers(struct input *input)
{
	spool_release(&input->spool);
	if (input->map)
		madvise(input->map, input->map_size, MADV_DONTNEED);
}

void input_close(struct input *input)
{
	spool_release(&input->spool);
	if (input->map)
		munmap(input->map, input->map_size);
	fd_close(&input->fd);
	*input = INPUT_INIT;
}
