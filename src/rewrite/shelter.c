#include "rewrite/shelter.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "base/file.h"
#include "rewrite/identifier.h"
#include "rewrite/mapped_file.h"

enum {
	PLACES = 64
};
#define LARGEST_COPY MIB(16)
#define ALL_COPIES MIB(64)
/* Two events report one mapping at slightly different times. */
#define SAME_MOMENT (NS_PER_SECOND / 1000)

struct inmate {
	int fd, debug_fd; /* -1 if there is none */
	size_t copied;	  /* bytes */
	struct build_id build_id;
	struct fingerprint fingerprint;
	/* For one whose mappings have no ID: the first of those, and the time of the last. */
	struct encounter encounter;
	uint64_t last_time;
};

struct shelter {
	pthread_mutex_t lock;
	const char *proc;
	struct identifier identifier;
	struct interner safe; /* the IDs of this computer's own system binaries */
	struct inmate inmates[PLACES];
	size_t oldest, next; /* both only grow */
	size_t copied;
};

struct shelter *shelter_new(const struct header *header, const struct kernel *kernel, const char *store)
{
	struct shelter *shelter = malloc(sizeof(*shelter));
	if (!shelter)
		return NULL;
	*shelter = (struct shelter){ PTHREAD_MUTEX_INITIALIZER, kernel->proc };
	identifier_start(&shelter->identifier, header, kernel, store);
	return shelter;
}

static void inmate_release(struct inmate *inmate)
{
	fd_close(&inmate->fd);
	fd_close(&inmate->debug_fd);
}

static void let_oldest_go(struct shelter *shelter)
{
	struct inmate *oldest = &shelter->inmates[shelter->oldest++ % PLACES];
	shelter->copied -= oldest->copied;
	inmate_release(oldest);
}

void shelter_free(struct shelter *shelter)
{
	if (!shelter)
		return;
	while (shelter->oldest < shelter->next)
		let_oldest_go(shelter);
	identifier_release(&shelter->identifier);
	interner_release(&shelter->safe);
	free(shelter);
}

static struct inmate *find_build(struct shelter *shelter, const struct build_id *id,
				 const struct fingerprint *fingerprint)
{
	for (size_t i = shelter->next; i-- > shelter->oldest;) {
		struct inmate *inmate = &shelter->inmates[i % PLACES];
		if (build_id_equal(&inmate->build_id, id) &&
		    fingerprint_equal(&inmate->fingerprint, fingerprint))
			return inmate;
	}
	return NULL;
}

/* The latest that was in the mapping's inode by the time of the mapping. */
static struct inmate *find_inode(struct shelter *shelter, const struct mmap_record *map)
{
	struct encounter wanted = encounter_of(map);
	for (size_t i = shelter->next; i-- > shelter->oldest;) {
		const struct encounter *known = &shelter->inmates[i % PLACES].encounter;
		if (known->time && known->time <= wanted.time + SAME_MOMENT &&
		    known->device == wanted.device && known->inode == wanted.inode &&
		    known->generation == wanted.generation)
			return &shelter->inmates[i % PLACES];
	}
	return NULL;
}

/* A copy outlasts a write to the file, and does not keep its file system from being unmounted. */
static int keep(const struct elf_file *file, size_t *copied)
{
	size_t size = cursor_left(&file->image);
	int copy = size <= LARGEST_COPY ? memfd_create("binary", MFD_CLOEXEC) : -1;
	if (copy >= 0 && sendfile(copy, file->fd, &(off_t){ 0 }, size) == (ssize_t)size) {
		*copied += size;
		return copy;
	}
	fd_close(&copy);
	return fcntl(file->fd, F_DUPFD_CLOEXEC, 3);
}

static void admit(struct shelter *shelter, const struct elf_file *file, const struct mmap_record *map,
		  struct encounter encounter)
{
	struct inmate inmate = { .debug_fd = -1,
				 .build_id = map->build_id,
				 .fingerprint = map->fingerprint,
				 .encounter = encounter,
				 .last_time = map->time };
	AUTO(elf_file_drop) struct elf_file *debug_file = mapped_file_open_debug(shelter->proc, map, file);
	inmate.fd = keep(file, &inmate.copied);
	if (debug_file)
		inmate.debug_fd = keep(debug_file, &inmate.copied);
	while (shelter->next - shelter->oldest == PLACES || shelter->copied + inmate.copied > ALL_COPIES)
		let_oldest_go(shelter);
	shelter->copied += inmate.copied;
	shelter->inmates[shelter->next++ % PLACES] = inmate;
}

static bool is_safe(struct shelter *shelter, const struct mmap_record *map)
{
	const struct build_id *id = &map->build_id;
	if (interner_find(&shelter->safe, id->bytes, sizeof(id->bytes)))
		return true;
	AUTO(elf_file_drop) struct elf_file *own =
		path_is_of_system(map->path) ? elf_file_open_build(map->path, id) : NULL;
	return own && interner_add(&shelter->safe, id->bytes, sizeof(id->bytes));
}

static void take_in_by_id(struct shelter *shelter, const struct mmap_record *map)
{
	if (find_build(shelter, &map->build_id, &map->fingerprint) || is_safe(shelter, map))
		return;
	AUTO(elf_file_drop) struct elf_file *file = mapped_file_open_running(shelter->proc, map);
	if (file)
		admit(shelter, file, map, (struct encounter){ 0 });
}

static void take_in_by_inode(struct shelter *shelter, const struct mmap_record *map)
{
	AUTO(elf_file_drop) struct elf_file *file = mapped_file_open_running(shelter->proc, map);
	struct mmap_record found = *map;
	if (!file || (path_is_of_system(map->path) && files_are_one(file->path, map->path)) ||
	    !identifier_identify(&shelter->identifier, file, &found))
		return;
	struct inmate *known = find_inode(shelter, map);
	if (known && build_id_equal(&known->build_id, &found.build_id) &&
	    fingerprint_equal(&known->fingerprint, &found.fingerprint))
		known->last_time = MAX(known->last_time, map->time);
	else
		admit(shelter, file, &found, encounter_of(map));
}

void shelter_take_in(struct shelter *shelter, const struct mmap_record *map)
{
	pthread_mutex_lock(&shelter->lock);
	(map->build_id.size ? take_in_by_id : take_in_by_inode)(shelter, map);
	pthread_mutex_unlock(&shelter->lock);
}

bool shelter_identify(struct shelter *shelter, struct mmap_record *map)
{
	if (!shelter)
		return false;
	pthread_mutex_lock(&shelter->lock);
	const struct inmate *inmate = find_inode(shelter, map);
	bool was_seen = inmate && map->time <= inmate->last_time + SAME_MOMENT;
	if (was_seen) {
		map->build_id = inmate->build_id;
		map->fingerprint = inmate->fingerprint;
	}
	pthread_mutex_unlock(&shelter->lock);
	return was_seen;
}

struct elf_file *shelter_open(struct shelter *shelter, const struct module_key *key, bool wants_debug_file)
{
	if (!shelter)
		return NULL;
	pthread_mutex_lock(&shelter->lock);
	const struct inmate *inmate = find_build(shelter, &key->build_id, &key->fingerprint);
	struct elf_file *file =
		inmate ? mapped_file_reopen(wants_debug_file ? inmate->debug_fd : inmate->fd, key) : NULL;
	pthread_mutex_unlock(&shelter->lock);
	return file;
}
