#include "model/witness.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "binary/store.h"
#include "model/layout.h"

/* How long perf may take from filling an entry of the store to making the link that leads to it. */
#define LINKING_TIME ((int64_t)NS_PER_SECOND / 50)

/* A file that may be the one that was mapped. */
struct exhibit {
	bool exists;
	struct file_facts facts;
	struct build_id build_id;	/* these three only if an ID is listed */
	struct fingerprint fingerprint; /* of a long ID */
	struct layout layout;
};

/* What has been found for one path and one listed ID. */
struct witness {
	struct build_id listed;
	struct exhibit at_path, stored;
	struct file_facts entry; /* the folder in the store */
	bool has_fitted; /* a loader has mapped it; the program may then protect its pages as it likes */
};

void witnesses_release(struct witnesses *witnesses)
{
	vec_each(witness, &witnesses->by_path)
		free(*witness);
	vec_release(&witnesses->by_path);
	interner_release(&witnesses->paths);
}

struct encounter encounter_of(const struct mmap_record *map)
{
	bool is_code = map->time && map->protection == (PROT_READ | PROT_EXEC) && !map->is_protection_assumed;
	return (struct encounter){ makedev(map->major, map->minor), map->inode, map->time,
				   (uint32_t)map->inode_generation, map->pid,	map->file_offset,
				   is_code ? map->size : 0 };
}

/* Overlay file systems may mark an inode's number in its upper half. They and Btrfs make up devices. */
bool encounter_is_of(const struct encounter *encounter, const struct file_facts *file)
{
	return (uint32_t)encounter->inode == (uint32_t)file->inode &&
	       (!encounter->generation || !file->generation || encounter->generation == file->generation) &&
	       (!encounter->device || !file->is_in_memory || encounter->device == file->device);
}

bool path_is_of_system(const char *path)
{
	static const char *const folders[] = { "/usr/", "/lib/",  "/lib32/",	"/lib64/",
					       "/bin/", "/sbin/", "/nix/store/" };
	for (size_t i = 0; i < ARRAY_LEN(folders); i++)
		if (starts_with(path, folders[i]))
			return !starts_with(path, "/usr/local/") && !starts_with(path, "/usr/src/");
	return false;
}

/* One build has an entry for each path that perf saw it under. Returns its folder's facts, or zeros. */
static struct file_facts find_stored(const char *store, const char *name, const struct build_id *id,
				     struct text *path)
{
	struct file_facts entry = { 0 };
	if (!store || !id->size)
		return entry;
	text_add_string(path, store);
	store_add_folder_of(name, path);
	text_format(path, "/%s/%s", build_id_format(id).hex, store_item_file(STORE_BINARY));
	if (access(text_string(path), F_OK) && !store_find(store, id, STORE_BINARY, path))
		return entry;
	AUTO(text_release) struct text folder = { 0 };
	const char *whole = text_string(path);
	text_add(&folder, whole, (size_t)(path_base(whole) - whole));
	return folder_facts_at(text_string(&folder), &entry) ? entry : (struct file_facts){ 0 };
}

/* By when perf had linked a file into an entry. Some file systems date the folder before the file. */
static int64_t linked_by(const char *store, const struct build_id *id, int64_t filled)
{
	AUTO(text_release) struct text link = { 0 };
	struct build_id_text text = build_id_format(id);
	text_format(&link, "%s/" STORE_LINKS "/%.2s/%s", store, text.hex, text.hex + 2);
	struct stat status;
	if (lstat(text_string(&link), &status) || status.st_ctim.tv_sec > UINT32_MAX)
		return filled;
	int64_t made = status.st_ctim.tv_sec * (int64_t)NS_PER_SECOND + status.st_ctim.tv_nsec;
	return made > filled && made <= filled + LINKING_TIME ? made : filled;
}

/* perf gives each sampled binary another name in the store, which counts as a change. */
static bool was_only_linked(const char *path, const struct file_facts *file, const char *store)
{
	AUTO(elf_file_drop) struct elf_file *binary = NULL;
	if (file->links < 2 || elf_file_open(path, &binary) || !binary)
		return false;
	AUTO(text_release) struct text entry = { 0 };
	int64_t made = find_stored(store, path, &binary->build_id, &entry).modified;
	struct file_facts stored;
	return made && file->changed <= linked_by(store, &binary->build_id, made) &&
	       file_facts_at(text_string(&entry), &stored) && stored.device == file->device &&
	       stored.inode == file->inode;
}

bool encounter_is_outdated(const struct encounter *encounter, const char *path, const struct file_facts *file,
			   struct chronology *chronology, const char *store)
{
	/* The time of a write may lie in the future, if it was set so. That of a change cannot. */
	if (!chronology_is_after(chronology, file->changed, encounter->time))
		return false;
	return chronology_is_after(chronology, MAX(file->modified, file->born), encounter->time) ||
	       !(path_is_of_system(path) || was_only_linked(path, file, store));
}

static struct exhibit examine(const char *path, bool reads_id)
{
	struct exhibit exhibit = { 0 };
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (!reads_id) {
		exhibit.exists = file_facts_at(path, &exhibit.facts);
	} else if (!elf_file_open(path, &file) && file) {
		exhibit.exists = file_facts_of(file->fd, &exhibit.facts);
		exhibit.build_id = file->build_id;
		exhibit.layout = layout_of(file);
		if (file->build_id.size)
			exhibit.fingerprint = elf_file_fingerprint(file);
	}
	return exhibit;
}

/* Files go on changing while a stream is read. NULL when memory runs out. */
static struct witness *summon(struct witnesses *witnesses, const char *path, const struct build_id *listed)
{
	uint32_t id = interner_add(&witnesses->paths, path, strlen(path));
	struct witness **slot =
		id && vec_cover(&witnesses->by_path, id) ? &witnesses->by_path.items[id] : NULL;
	if (slot && *slot && build_id_equal(&(*slot)->listed, listed) &&
	    witnesses->chronology.written != INT64_MAX)
		return *slot;
	if (!slot || (!*slot && !(*slot = malloc(sizeof(**slot)))))
		return NULL;
	AUTO(text_release) struct text rooted = { 0 }, entry = { 0 };
	text_format(&rooted, "%s%s", witnesses->search->symfs ?: "", path);
	**slot = (struct witness){ *listed, examine(text_string(&rooted), listed->size),
				   .entry = find_stored(witnesses->search->cache, path, listed, &entry) };
	if ((*slot)->entry.modified)
		(*slot)->stored = examine(text_string(&entry), true);
	return *slot;
}

static struct ruling judge_file(struct witnesses *witnesses, const char *path,
				const struct encounter *encounter, const struct exhibit *file)
{
	if (!file->exists || witnesses->search->symfs)
		return (struct ruling){ 0 };
	if ((encounter->inode && !encounter_is_of(encounter, &file->facts)) ||
	    encounter_is_outdated(encounter, path, &file->facts, &witnesses->chronology,
				  witnesses->search->cache))
		return (struct ruling){ .objection = BINARY_TOUCHED };
	return (struct ruling){ .stamp = file_facts_stamp(&file->facts) };
}

/* Whether it was after perf read the listed ID. An entry in the store may tell when that was. */
static bool is_after_reading(struct chronology *times, const struct witness *witness, int64_t day_time)
{
	return chronology_is_after_end(times, day_time) ||
	       (witness->entry.modified && day_time > witness->entry.modified &&
		chronology_is_after_samples(times, witness->entry.modified));
}

/* The file is the one that was mapped. Only a change before its ID was read matters. */
static bool was_overwritten(struct chronology *times, const struct witness *witness, const char *path,
			    const struct encounter *encounter, const struct file_facts *file)
{
	int64_t written = MIN(MAX(file->modified, file->born), file->changed);
	if (chronology_is_after(times, written, encounter->time))
		return !is_after_reading(times, witness, written);
	/* It may have been given an older time afterwards. But perf's link hides when it last changed. */
	return file->links == 1 && !path_is_of_system(path) && times->last &&
	       chronology_is_after(times, file->changed, encounter->time) &&
	       !chronology_is_after_samples(times, file->changed);
}

/* As `cp -p` leaves it. Archives and packages have whole seconds, and are unpacked into new files. */
static bool is_backdated(const struct file_facts *file)
{
	return file->modified < file->born && file->modified % (int64_t)NS_PER_SECOND;
}

/* Where a later change has wiped out the time of such a write, only the recording can give it away. */
static bool hides_overwriting(struct witnesses *witnesses, struct witness *witness, const char *path,
			      const struct encounter *encounter, const struct exhibit *mapped)
{
	if (path_is_of_system(path) ||
	    !chronology_is_after(&witnesses->chronology, mapped->facts.changed, encounter->time))
		return false;
	if (encounter->code_size && !witness->has_fitted) {
		witness->has_fitted =
			layout_allows(&mapped->layout, encounter->code_offset, encounter->code_size);
		if (!witness->has_fitted)
			return true;
	}
	return encounter->time && is_backdated(&mapped->facts) &&
	       machine_foresee(witnesses->machine)->last_copier > encounter->time;
}

/* Inode numbers mean nothing on another disk, such as that of a computer of the same name. */
static bool is_same_disk(struct witnesses *witnesses)
{
	return witnesses->knows_disk || chronology_is_original(&witnesses->chronology);
}

/* Neither exhibit is the file that was mapped. Whether perf can have read the ID from one of them. */
static bool was_other_file_read(struct witnesses *witnesses, const struct witness *witness,
				const struct encounter *encounter)
{
	struct chronology *times = &witnesses->chronology;
	const struct file_facts *file = &witness->at_path.facts, *stored = &witness->stored.facts;
	if (build_id_equal(&witness->at_path.build_id, &witness->listed) &&
	    !is_after_reading(times, witness, file->born ?: file->changed) &&
	    (is_same_disk(witnesses) || (chronology_is_after(times, file->changed, encounter->time) &&
					 !chronology_is_after_end(times, file->changed))))
		return true;
	/* An entry that is younger than its file is a link, here one that this recording has left. */
	return is_same_disk(witnesses) && stored->born && stored->born < witness->entry.born &&
	       chronology_is_after(times, witness->entry.modified, encounter->time) &&
	       !chronology_is_after_end(times, witness->entry.modified);
}

static bool was_mapped(const struct exhibit *exhibit, const struct encounter *encounter)
{
	return exhibit->exists && encounter_is_of(encounter, &exhibit->facts);
}

/* The exhibit is the file that was mapped, and has the listed ID. */
static struct ruling judge_mapped(struct witnesses *witnesses, const char *path,
				  const struct encounter *encounter, struct witness *witness,
				  const struct exhibit *mapped)
{
	struct chronology *times = &witnesses->chronology;
	const struct file_facts *file = &mapped->facts;
	if (was_overwritten(times, witness, path, encounter, file))
		return (struct ruling){ .objection = BINARY_REPLACED };
	if (hides_overwriting(witnesses, witness, path, encounter, mapped))
		return (struct ruling){ .objection = BINARY_MAY_BE_REPLACED };
	/* Builds may share the first 20 bytes of a longer ID, so those excuse no change at all. */
	if (fingerprint_is_known(&mapped->fingerprint) &&
	    (mapped == &witness->at_path
		     ? encounter_is_outdated(encounter, path, file, times, witnesses->search->cache)
		     : is_backdated(file) || chronology_is_after(times, file->modified, encounter->time)))
		return (struct ruling){ .objection = BINARY_TOUCHED_WITH_LONG_ID };
	return (struct ruling){ witness->listed, mapped->fingerprint };
}

static bool has_listed_id(const struct witness *witness, const struct exhibit *exhibit)
{
	return build_id_equal(&exhibit->build_id, &witness->listed);
}

/* A container may well have the same build as its host, and shows that while it runs. */
static struct ruling ask_process(struct witnesses *witnesses, const char *path,
				 const struct encounter *encounter, struct witness *witness)
{
	AUTO(text_release) struct text inside = { 0 };
	text_format(&inside, "/proc/%d/root%s", encounter->pid, path);
	struct exhibit file = examine(text_string(&inside), true);
	return was_mapped(&file, encounter) && has_listed_id(witness, &file)
		       ? judge_mapped(witnesses, path, encounter, witness, &file)
		       : (struct ruling){ .objection = BINARY_REPLACED };
}

static struct ruling judge_listing(struct witnesses *witnesses, const char *path,
				   const struct encounter *encounter, struct witness *witness)
{
	const struct ruling trusted = { witness->listed };
	struct chronology *times = &witnesses->chronology;
	const struct exhibit *file = &witness->at_path, *exhibits[] = { file, &witness->stored };
	if (!encounter->inode || !times->is_of_this_host)
		return trusted;
	/* The ID is that of another file of this path, such as the host's and not a container's. */
	if (was_mapped(file, encounter) && !has_listed_id(witness, file) &&
	    !chronology_is_after(times, file->facts.changed, encounter->time) && chronology_is_exact(times))
		return judge_file(witnesses, path, encounter, file);
	if (witnesses->search->symfs)
		return trusted;
	for (size_t i = 0; i < ARRAY_LEN(exhibits); i++)
		if (was_mapped(exhibits[i], encounter) && has_listed_id(witness, exhibits[i]))
			return judge_mapped(witnesses, path, encounter, witness, exhibits[i]);
	if (was_other_file_read(witnesses, witness, encounter))
		return ask_process(witnesses, path, encounter, witness);
	bool may_be_namesake = fingerprint_is_known(&file->fingerprint) && has_listed_id(witness, file);
	return may_be_namesake && is_same_disk(witnesses)
		       ? (struct ruling){ .objection = BINARY_TOUCHED_WITH_LONG_ID }
		       : trusted;
}

struct ruling witnesses_judge(struct witnesses *witnesses, const char *path,
			      const struct encounter *encounter, const struct build_id *listed)
{
	struct witness *witness = summon(witnesses, path, listed);
	witnesses->failed |= !witness;
	if (!witness)
		return (struct ruling){ *listed };
	witnesses->knows_disk |= encounter->generation && witness->at_path.facts.generation &&
				 was_mapped(&witness->at_path, encounter);
	return listed->size ? judge_listing(witnesses, path, encounter, witness)
			    : judge_file(witnesses, path, encounter, &witness->at_path);
}
