#include "fleet/runs.h"

enum {
	ENOUGH_HOSTS = 5
};

struct keys {
	uint64_t *items;
	size_t len, cap;
};

void fleet_runs_release(struct fleet_runs *runs)
{
	vec_release(&runs->by_part);
}

/* The keys are hashes, so their order is as good as a random one, and always the same. */
static bool make_distinct(struct keys *keys)
{
	if (!vec_sort_by_key(keys))
		return false;
	size_t kept = 0;
	vec_each(key, keys)
		if (!kept || *key != keys->items[kept - 1])
			keys->items[kept++] = *key;
	keys->len = kept;
	return true;
}

bool fleet_runs_deal(struct fleet_runs *runs, const struct roll *roll, size_t most)
{
	AUTO(vec_drop) struct keys hosts = { 0 }, pushes = { 0 };
	vec_each(part, &roll->parts)
		if (!vec_push(&hosts, part->host) || !vec_push(&pushes, part->recording))
			return false;
	if (!make_distinct(&hosts) || !make_distinct(&pushes))
		return false;
	runs->hosts = hosts.len;
	runs->pushes = pushes.len;
	runs->are_of_hosts = hosts.len >= ENOUGH_HOSTS || hosts.len == pushes.len;
	runs->count = MAX(MIN(most, runs->are_of_hosts ? hosts.len : pushes.len), 1);
	vec_each(part, &roll->parts) {
		size_t push = vec_count_up_to(&pushes, part->recording) - 1;
		size_t run =
			(runs->are_of_hosts ? vec_count_up_to(&hosts, part->host) - 1 : push) % runs->count;
		if (!vec_push(&runs->by_part, (uint8_t)run))
			return false;
	}
	return true;
}
