#include "session/order.h"

#include <string.h>

static void merge(struct timed_record *to, const struct timed_record *left, const struct timed_record *middle,
		  const struct timed_record *end)
{
	const struct timed_record *right = middle;
	while (left < middle && right < end) {
		/* Which side is next is as good as random, so this is written without a branch. */
		bool from_right = right->time < left->time;
		*to++ = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	memcpy(to, left, (size_t)(middle - left) * sizeof(*to));
	memcpy(to + (middle - left), right, (size_t)(end - right) * sizeof(*to));
}

/* Merges each pair of runs, leaving out the released records. */
static void merge_pairs(struct order *order)
{
	const struct timed_record *from = order->queue.items;
	size_t *starts = order->run_starts.items, count = order->run_starts.len, kept = 0;
	for (size_t i = 0, start = order->released; start < order->queue.len; i += 2) {
		size_t middle = i < count ? starts[i] : order->queue.len;
		size_t end = i + 1 < count ? starts[i + 1] : order->queue.len;
		merge(order->spare.items + start - order->released, from + start, from + middle, from + end);
		if (end < order->queue.len)
			starts[kept++] = end - order->released;
		start = end;
	}
	struct timed_records merged = order->spare;
	merged.len = order->queue.len - order->released;
	order->spare = order->queue;
	order->queue = merged;
	order->run_starts.len = kept;
	order->released = 0;
}

bool order_end_round(struct order *order, bool is_last, struct timed_records *ready)
{
	*ready = (struct timed_records){ 0 };
	if (!vec_reserve(&order->spare, order->queue.len - order->released))
		return false;
	while (order->run_starts.len || order->released)
		merge_pairs(order);
	order->released = vec_count_up_to(&order->queue, is_last ? UINT64_MAX : order->settled);
	if (order->queue.len)
		order->settled = MAX(order->settled, vec_last(&order->queue)->time);
	*ready = (struct timed_records){ order->queue.items, order->released };
	return true;
}

void order_release(struct order *order)
{
	vec_release(&order->queue);
	vec_release(&order->spare);
	vec_release(&order->run_starts);
}
