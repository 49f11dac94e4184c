#include "base/spill.h"

#include <fcntl.h>
#include <sys/mman.h>

#define WINDOW_SIZE MIB(64)

static bool add_window(struct spill *spill, size_t least)
{
	const struct spill_window *last = spill->windows.len ? vec_last(&spill->windows) : NULL;
	struct spill_window window = { .size = ALIGN_UP(least + 1, WINDOW_SIZE),
				       .offset = last ? last->offset + (off_t)last->size : 0 };
	if (!last && (spill->fd = open(spill->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)) < 0)
		return false;
	window.bytes = vec_reserve(&spill->windows, spill->windows.len + 1)
			       ? mmap(NULL, window.size, PROT_READ, MAP_SHARED, spill->fd, window.offset)
			       : MAP_FAILED;
	if (window.bytes == MAP_FAILED) {
		if (!spill->windows.len)
			close(spill->fd);
		return false;
	}
	spill->windows.items[spill->windows.len++] = window;
	return true;
}

/* Writing through the mapping would turn a full disk into a signal. */
static const void *keep_in_file(struct spill *spill, const void *bytes, size_t size)
{
	bool fits = spill->windows.len &&
		    size <= vec_last(&spill->windows)->size - vec_last(&spill->windows)->used;
	if (!fits && !add_window(spill, size))
		return NULL;
	struct spill_window *window = vec_last(&spill->windows);
	if (pwrite(spill->fd, bytes, size, window->offset + (off_t)window->used) != (ssize_t)size)
		return NULL;
	window->used += size;
	return window->bytes + window->used - size;
}

const void *spill_keep(struct spill *spill, const void *bytes, size_t size)
{
	const void *copy = spill->folder && !spill->uses_memory ? keep_in_file(spill, bytes, size) : NULL;
	spill->uses_memory = !copy;
	return copy ? copy : arena_copy(&spill->memory, bytes, size);
}

void spill_release(struct spill *spill)
{
	vec_each(window, &spill->windows)
		munmap(window->bytes, window->size);
	if (spill->windows.len)
		close(spill->fd);
	vec_release(&spill->windows);
	arena_release(&spill->memory);
}
