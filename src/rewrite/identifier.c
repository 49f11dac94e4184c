#include "rewrite/identifier.h"

void identifier_start(struct identifier *identifier, const struct header *header, const struct kernel *kernel,
		      const char *store)
{
	*identifier = (struct identifier){ true, store, chronology_of(header, kernel) };
}

void identifier_release(struct identifier *identifier)
{
	interner_release(&identifier->files);
	vec_release(&identifier->by_file);
}

/* Deleting a file changes it too, but nothing can write to it afterwards by its name. */
bool identifier_is_current(struct identifier *identifier, const struct elf_file *file, const char *path,
			   uint64_t time)
{
	struct file_facts facts;
	struct encounter encounter = { .time = time };
	if (!file->path)
		return true; /* the vDSO */
	if (!file_facts_of(file->fd, &facts))
		return false;
	if (!facts.links)
		return !chronology_is_after(&identifier->chronology, MIN(facts.modified, facts.changed),
					    time);
	return !encounter_is_outdated(&encounter, path, &facts, &identifier->chronology, identifier->store);
}

static struct fingerprint fingerprint_of(struct identifier *identifier, const struct elf_file *file)
{
	struct file_facts facts;
	if (file->build_id.size || !file_facts_of(file->fd, &facts))
		return elf_file_fingerprint(file);
	uint64_t key[] = { facts.device, facts.inode, (uint64_t)facts.changed, file_facts_stamp(&facts) };
	uint32_t id = interner_add(&identifier->files, key, sizeof(key));
	if (!id || !vec_cover(&identifier->by_file, id))
		return elf_file_fingerprint(file);
	if (!fingerprint_is_known(&identifier->by_file.items[id]))
		identifier->by_file.items[id] = elf_file_fingerprint(file);
	return identifier->by_file.items[id];
}

bool identifier_identify(struct identifier *identifier, const struct elf_file *file, struct mmap_record *map)
{
	/* In this order, a write during the reading is noticed too. */
	struct fingerprint fingerprint = fingerprint_of(identifier, file);
	if (!identifier_is_current(identifier, file, map->path, map->time))
		return false;
	map->build_id = file->build_id;
	map->fingerprint = fingerprint;
	return map->build_id.size || fingerprint_is_known(&fingerprint);
}
