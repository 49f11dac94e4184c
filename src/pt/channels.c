#include "pt/channels.h"

static uint64_t key_of(int32_t cpu, int32_t tid)
{
	return cpu < 0 ? BIT(32) | (uint32_t)tid : (uint32_t)cpu;
}

struct channel *channels_find(const struct channels *channels, int32_t cpu, int32_t tid)
{
	uint32_t found = idmap_get(&channels->by_key, key_of(cpu, tid));
	return found ? channels->all.items[found - 1] : NULL;
}

struct channel *channels_add(struct channels *channels, const struct aux_piece *piece)
{
	struct channel *found = channels_find(channels, piece->cpu, piece->tid);
	if (found)
		return found;
	AUTO(heap_drop) struct channel *channel = calloc(1, sizeof(*channel));
	if (!channel || !vec_reserve(&channels->due, channels->all.len + 1) ||
	    !vec_reserve(&channels->all, channels->all.len + 1) ||
	    !idmap_put(&channels->by_key, key_of(piece->cpu, piece->tid), (uint32_t)channels->all.len + 1))
		return NULL;
	channel->stream = (struct stream){ piece->buffer, MAX(piece->cpu, -1), piece->tid };
	return channels->all.items[channels->all.len++] = MOVE(channel);
}

void channels_release(struct channels *channels)
{
	vec_each(channel, &channels->all) {
		feed_release(&(*channel)->sampler.feed);
		stream_release(&(*channel)->stream);
		free((*channel)->sampler.pebs_owners);
		free(*channel);
	}
	vec_release(&channels->all);
	vec_release(&channels->due);
	idmap_release(&channels->by_key);
}

static bool is_earlier(const struct channel *a, const struct channel *b)
{
	return a->sampler.ticks < b->sampler.ticks;
}

void channels_schedule(struct channels *channels, struct channel *channel)
{
	struct channel **heap = channels->due.items;
	size_t at = channels->due.len++;
	for (; at && is_earlier(channel, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = channel;
}

static struct channel *take_earliest(struct channels *channels)
{
	struct channel **heap = channels->due.items, *earliest = heap[0], *moved = heap[--channels->due.len];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < channels->due.len; at = child) {
		child += child + 1 < channels->due.len && !is_earlier(heap[child], heap[child + 1]);
		if (is_earlier(moved, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
	return earliest;
}

/* A stream keeps its turn while it is no later than any other. */
void channels_run_until(struct channels *channels, uint64_t ticks)
{
	while (channels->due.len && channels->due.items[0]->sampler.ticks < ticks) {
		struct channel *channel = take_earliest(channels);
		if (*channel->sampler.sampling->outlet.is_closed)
			continue;
		uint64_t others = channels->due.len ? channels->due.items[0]->sampler.ticks : ticks;
		if (sampler_run(&channel->sampler, others < ticks ? others + 1 : ticks))
			channels_schedule(channels, channel);
	}
}
