#include "model/foresight.h"

#include "model/machine.h"
#include "perfdata/reader.h"

struct dated {
	uint64_t time;
	const void *bytes;
};

/* Copies of the records that matter. */
struct digest {
	VEC(struct dated) records;
	struct arena storage;
};

static void digest_release(struct digest *digest)
{
	vec_release(&digest->records);
	arena_release(&digest->storage);
}

static bool matters(const struct record *record)
{
	struct mmap_record map;
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return mmap_decode(record, &map) &&
		       (mapping_is_generated(&map) || jitdump_is_marker(map.path));
	return record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT;
}

/* tar and install make a new file. */
static bool starts_copier(const struct record *record)
{
	static const char *const copiers[] = { "cp", "scp", "rsync", "touch" };
	struct comm_record comm;
	if (record->type != PERF_RECORD_COMM || !comm_decode(record, &comm) || !comm.is_exec)
		return false;
	for (size_t i = 0; i < ARRAY_LEN(copiers); i++)
		if (!strcmp(comm.comm, copiers[i]))
			return true;
	return false;
}

/* Damage is for the main pass to tell. Returns false when memory runs out. */
static bool collect(struct reader *reader, struct digest *digest)
{
	for (struct record record; reader_next(reader, &record);) {
		if (record.type == RECORD_FINISHED_ROUND)
			reader_end_round(reader);
		const struct event *event =
			matters(&record) ? header_event_of(reader_header(reader), &record) : NULL;
		if (!event)
			continue;
		void *copy = arena_alloc(&digest->storage, record.size);
		if (!copy || !vec_push(&digest->records, (struct dated){ record_time(event, &record), copy }))
			return false;
		memcpy(copy, record.bytes, record.size);
	}
	return vec_sort_by_key(&digest->records);
}

static bool replay(struct foresight *foresight, struct reader *reader)
{
	AUTO(digest_release) struct digest digest = { 0 };
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	if (!catalog || !collect(reader, &digest) || !(foresight->end = machine_new(catalog)))
		return false;
	struct machine *end = foresight->end;
	end->catalog = MOVE(catalog);
	end->header = reader_header(reader);
	vec_each(dated, &digest.records) {
		struct record record = record_at(dated->bytes, end->header->swap);
		if (machine_apply(end, &record) && starts_copier(&record))
			foresight->last_copier = dated->time;
	}
	end->header = NULL;
	return !end->catalog->failed;
}

const struct foresight *machine_foresee(struct machine *machine)
{
	struct foresight *foresight = &machine->foresight;
	if (foresight->was_sought || !foresight->path)
		return foresight;
	foresight->was_sought = true;
	AUTO(reader_drop) struct reader *reader = NULL;
	error_free(reader_open(foresight->path, true, &reader));
	/* Another recording may have taken the path. */
	if (reader && reader_header(reader)->born == machine->header->born)
		machine->catalog->failed |= !replay(foresight, reader);
	return foresight;
}

void foresight_release(struct foresight *foresight)
{
	struct catalog *catalog = foresight->end ? foresight->end->catalog : NULL;
	machine_free(MOVE(foresight->end));
	catalog_free(catalog);
}
