#include "model/listings.h"

void listings_release(struct listings *listings)
{
	interner_release(&listings->paths);
	vec_release(&listings->by_path);
	vec_release(&listings->waiting);
	idmap_release(&listings->by_inode);
}

static struct listing_entry *find_entry(const struct listings *listings, const char *path)
{
	uint32_t id = interner_find(&listings->paths, path, strlen(path));
	return id && id < listings->by_path.len ? &listings->by_path.items[id] : NULL;
}

static struct listing_entry *add_entry(struct listings *listings, const char *path)
{
	uint32_t id = interner_add(&listings->paths, path, strlen(path));
	return id && vec_cover(&listings->by_path, id) ? &listings->by_path.items[id] : NULL;
}

struct build_id listings_find(const struct listings *listings, const char *path)
{
	const struct listing_entry *entry = find_entry(listings, path);
	return entry ? entry->build_id : (struct build_id){ 0 };
}

bool listings_add(struct listings *listings, const char *path, const struct build_id *id)
{
	struct listing_entry *entry = add_entry(listings, path);
	if (entry)
		entry->build_id = *id;
	return entry;
}

bool listings_copy_ids(struct listings *listings, const struct listings *from)
{
	for (uint32_t id = 1; id < from->by_path.len; id++)
		if (!listings_add(listings, interner_key(&from->paths, id),
				  &from->by_path.items[id].build_id))
			return false;
	return true;
}

bool listings_add_waiting(struct listings *listings, const char *path, struct module *module,
			  const struct encounter *encounter)
{
	struct listing_entry *entry = add_entry(listings, path);
	if (!entry ||
	    !vec_push(&listings->waiting, (struct waiting_module){ module, *encounter, entry->waiting }))
		return false;
	entry->waiting = (uint32_t)listings->waiting.len;
	uint64_t key = hash_word(encounter->inode) ^ (uint64_t)(entry - listings->by_path.items);
	uint32_t first = idmap_get(&listings->by_inode, key);
	if (first && module->key.kind == MODULE_FILE)
		module->has_namesake = listings->waiting.items[first - 1].module->has_namesake = true;
	return first || idmap_put(&listings->by_inode, key, entry->waiting);
}

const struct waiting_module *listings_take_waiting(struct listings *listings, const char *path)
{
	struct listing_entry *entry = find_entry(listings, path);
	if (!entry || !entry->waiting)
		return NULL;
	const struct waiting_module *waiting = &listings->waiting.items[entry->waiting - 1];
	entry->waiting = waiting->earlier;
	return waiting;
}
