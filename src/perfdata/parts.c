#include "perfdata/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/parse.h"

#define PART_PREFIX FOLDER_RECORDS "."
/* Large enough for the little disorder that is inside one ring. */
#define ROUND_SIZE KIB(512)
/* There is a file for each CPU, so each gives its pages back in small steps. */
#define RELEASE_STEP KIB(256)

struct part {
	struct record_stream stream;
	int32_t number;
};

/* A stream and its next record. One without a time keeps its place behind the one before. */
struct head {
	uint64_t time;
	size_t rank;
	struct record_stream *stream;
	struct record record;
	uint64_t stored_size;
};

struct parts {
	const struct header *header;
	VEC(struct part) files;
	VEC(struct head) heads;
	VEC(struct head *) heap; /* the earliest first */
	bool is_started, is_top_taken, makes_rounds;
	uint64_t position, in_round;
	uint8_t round[RECORD_HEADER_SIZE];
	struct wick_error *absence;
};

static struct wick_error *list_numbers(int folder, struct number_list *numbers)
{
	AUTO(heap_drop) struct dirent **entries = NULL;
	int count = scandirat(folder, ".", &entries, NULL, NULL);
	if (count < 0)
		return error_from_errno(errno, "cannot list its files");
	bool fits = true;
	for (int i = 0; i < count; free(entries[i++])) {
		const char *name = entries[i]->d_name;
		const char *digits = starts_with(name, PART_PREFIX) ? name + strlen(PART_PREFIX) : "";
		uint64_t number;
		if ((*digits != '0' || !digits[1]) && parse_uint(digits, &number) && number < INT32_MAX)
			fits = fits && vec_push(numbers, (int32_t)number);
	}
	TRY_ALLOC(fits);
	number_list_sort(numbers);
	return NULL;
}

static struct wick_error *open_part(int folder, bool force, bool swap, struct part *part)
{
	struct input *input = &part->stream.input;
	char name[32];
	struct stat status;
	snprintf(name, sizeof(name), PART_PREFIX "%d", part->number);
	input->fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_from_errno(errno, "cannot open %s", name);
	if (!S_ISREG(status.st_mode))
		return error_new("%s is not an ordinary file", name);
	TRY(input_start(input, &status, name, force));
	input->release_step = RELEASE_STEP;
	input->spool.unread.swap = swap;
	/* An idle CPU leaves an empty file, and there may be more CPUs than descriptors. */
	fd_close(&input->fd);
	part->stream.stopped = !input->map;
	return NULL;
}

static struct wick_error *open_files(struct parts *parts, int folder, bool force)
{
	AUTO(vec_drop) struct number_list numbers = { 0 };
	TRY(list_numbers(folder, &numbers));
	vec_each(number, &numbers) {
		if ((size_t)*number != parts->files.len && !parts->absence)
			parts->absence = error_new("it is incomplete: " PART_PREFIX "%zu is missing",
						   parts->files.len);
		TRY_ALLOC(vec_push(&parts->files, (struct part){ RECORD_STREAM_INIT, *number }));
		TRY(open_part(folder, force, parts->header->swap, vec_last(&parts->files)));
	}
	return NULL;
}

struct wick_error *parts_open(int folder, bool force, const struct header *header,
			      struct record_stream *first, struct parts **out)
{
	AUTO(parts_drop) struct parts *parts = calloc(1, sizeof(*parts));
	TRY_ALLOC(parts);
	parts->header = header;
	TRY(open_files(parts, folder, force));
	TRY_ALLOC(vec_reserve(&parts->heap, parts->files.len + 1) &&
		  vec_push(&parts->heads, (struct head){ .stream = first }));
	vec_each(part, &parts->files) {
		if (first->damage)
			record_stream_trim_zeros(&part->stream);
		TRY_ALLOC(vec_push(&parts->heads, (struct head){ 0, parts->heads.len, &part->stream }));
	}
	/* A ring that is written backwards is stored with its newest record first. */
	parts->makes_rounds = true;
	vec_each(event, &header->events)
		parts->makes_rounds &= !((*event)->attr.flags & ATTR_WRITE_BACKWARD);
	struct perf_event_header round = { RECORD_FINISHED_ROUND, MISC_MADE_UP_ROUND, RECORD_HEADER_SIZE };
	if (header->swap)
		round = (struct perf_event_header){ __builtin_bswap32(round.type),
						    __builtin_bswap16(round.misc),
						    __builtin_bswap16(round.size) };
	memcpy(parts->round, &round, sizeof(round));
	*out = parts->files.len ? MOVE(parts) : NULL;
	return NULL;
}

void parts_free(struct parts *parts)
{
	if (!parts)
		return;
	vec_each(part, &parts->files)
		record_stream_close(&part->stream);
	vec_release(&parts->files);
	vec_release(&parts->heads);
	vec_release(&parts->heap);
	error_free(parts->absence);
	free(parts);
}

/* A round of one file says nothing of the others. */
static bool advance(const struct header *header, struct head *head)
{
	uint64_t before = input_position(&head->stream->input);
	struct record *record = &head->record;
	do {
		if (!record_stream_next(head->stream, record))
			return false;
	} while (record->type == RECORD_FINISHED_ROUND);
	head->stored_size = input_position(&head->stream->input) - before;
	const struct event *event = header_event_of_any(header, record);
	head->time = (event ? record_time(event, record) : 0) ?: head->time;
	return true;
}

static bool precedes(const struct head *a, const struct head *b)
{
	return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

static void sift_down(struct parts *parts, size_t at)
{
	struct head **heap = parts->heap.items, *moved = heap[at];
	for (size_t child; (child = 2 * at + 1) < parts->heap.len; at = child) {
		child += child + 1 < parts->heap.len && precedes(heap[child + 1], heap[child]);
		if (!precedes(heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static void start(struct parts *parts)
{
	vec_each(head, &parts->heads)
		if (advance(parts->header, head))
			parts->heap.items[parts->heap.len++] = head;
	for (size_t at = parts->heap.len / 2; at--;)
		sift_down(parts, at);
	parts->is_started = true;
}

static void replace_top(struct parts *parts)
{
	if (!advance(parts->header, parts->heap.items[0]))
		parts->heap.items[0] = parts->heap.items[--parts->heap.len];
	sift_down(parts, 0);
	parts->is_top_taken = false;
}

struct record_stream *parts_next(struct parts *parts, struct record *record)
{
	if (UNLIKELY(!parts->is_started))
		start(parts);
	if (parts->is_top_taken)
		replace_top(parts);
	if (!parts->heap.len)
		return NULL;
	const struct head *top = parts->heap.items[0];
	if (UNLIKELY(parts->in_round >= ROUND_SIZE && parts->makes_rounds)) {
		parts->in_round = 0;
		*record = record_at(parts->round, parts->header->swap);
		return top->stream;
	}
	*record = top->record;
	parts->position += top->stored_size;
	parts->in_round += record->size;
	parts->is_top_taken = true;
	return top->stream;
}

uint64_t parts_position(const struct parts *parts)
{
	return parts->position;
}

struct record_stream *parts_stream(struct parts *parts, size_t index)
{
	return parts && index < parts->files.len ? &parts->files.items[index].stream : NULL;
}

struct wick_error *parts_finish(struct parts *parts)
{
	struct wick_error *first = MOVE(parts->absence);
	vec_each(part, &parts->files) {
		struct wick_error *damage = record_stream_finish(&part->stream);
		first = error_first(first,
				    damage ? error_wrap(damage, PART_PREFIX "%d", part->number) : NULL);
	}
	parts->heap.len = 0;
	parts->is_started = true;
	parts->is_top_taken = false;
	return first;
}
