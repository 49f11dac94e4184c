#include <limits.h>
#include <perfwick/writer.h>

#include "base/interner.h"
#include "libperfwick/additions.h"
#include "libperfwick/arguments.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "perfdata/writer.h"
#include "target/computer.h"

/* A reader holds two rounds at a time. */
#define ROUND_SIZE KIB(256)
enum {
	MOST_CPUS_OF_PERF = 4096
};

struct wick_writer {
	pid_t owner;
	int zstd_level;
	const char *path; /* in the header's storage */
	struct output_file file;
	struct header header;
	struct writer *writer; /* from the first record on */
	struct text round;
	uint64_t time; /* of the latest sample */
	struct interner listed_paths;
	struct text listing; /* of the build IDs */
	bool has_failed, is_finished;
};

DEFINE_DROP(wick_writer)

void wick_writer_free(struct wick_writer *writer)
{
	/* A forked child must not remove its parent's file. */
	if (!writer || writer->owner != getpid())
		return;
	writer_free(writer->writer);
	output_file_close(&writer->file);
	header_release(&writer->header);
	text_release(&writer->round);
	interner_release(&writer->listed_paths);
	text_release(&writer->listing);
	free(writer);
}

struct wick_error *wick_writer_open(const char *path, const struct wick_writer_opts *opts,
				    struct wick_writer **out)
{
	CLEAR_OUT(out);
	REQUIRE(path);
	TAKE_SIZED(wick_writer_opts, zstd_level, own, opts);
	TRY(zstd_level_check(own.zstd_level));
	AUTO(wick_writer_drop) struct wick_writer *writer = malloc(sizeof(*writer));
	TRY_ALLOC(writer);
	*writer = (struct wick_writer){ getpid(), (int)own.zstd_level, .file = OUTPUT_FILE_INIT };
	TRY(path_keep(&writer->header.storage, path, &writer->path));
	TRY(output_file_open(&writer->file, writer->path, 0600));
	TRY(computer_describe(&writer->header, &running_kernel, NULL));
	*out = MOVE(writer);
	return NULL;
}

static struct wick_error *check_usable(const struct wick_writer *writer)
{
	if (writer->has_failed)
		return error_new("cannot write %s: an earlier call has failed", writer->path);
	return writer->is_finished ? misuse("%s is finished already", writer->path) : NULL;
}

static struct wick_error *note_failure(struct wick_writer *writer, struct wick_error *error)
{
	writer->has_failed |= error != NULL;
	return error;
}

static uint64_t id_of(uint32_t index)
{
	return (uint64_t)index + 1;
}

struct wick_error *wick_writer_add_event(struct wick_writer *writer, const struct wick_new_event *event,
					 uint32_t *index)
{
	REQUIRE(writer);
	REQUIRE(event);
	TRY(check_usable(writer));
	TAKE_SIZED(wick_new_event, kind, own, event);
	TRY(flags_check(own.flags, WICK_EVENT_DATA_ADDRESS, "wick_new_event"));
	if (writer->writer)
		return misuse("events come before the threads, mappings and samples");
	const char *name = own.name ? own.name : own.kind;
	if (!name || !*name || strlen(name) >= PATH_MAX)
		return misuse("an event needs a kind, or a name of fewer than %d bytes", PATH_MAX);
	struct event_attr attr;
	TRY(new_event_describe(&own, &attr));
	struct event *added;
	TRY(header_add_event(&writer->header, &attr, name, &added));
	TRY(note_failure(writer, header_add_id(&writer->header, added, id_of(added->index))));
	if (index)
		*index = added->index;
	return NULL;
}

/*
 * The samples may be of a larger machine, and perf shows a CPU beyond the header's count as CPU 0. Without a
 * count it accepts any CPU in a file, but only those of its own machine in a pipe.
 */
static struct wick_error *admit_any_cpu(struct wick_writer *writer)
{
	static const uint32_t counts[] = { MOST_CPUS_OF_PERF, MOST_CPUS_OF_PERF };
	struct header *header = &writer->header;
	if (!(header_sample_types(header) & PERF_SAMPLE_CPU))
		return NULL;
	header->features[FEATURE_NRCPUS] = header->features[FEATURE_CPU_TOPOLOGY] =
		(struct feature_section){ 0 };
	return writer->file.is_stream ? header_set_feature(header, FEATURE_NRCPUS, counts, sizeof(counts))
				      : NULL;
}

/* Call it before a record is added to the round, and end_record after. */
static struct wick_error *begin_record(struct wick_writer *writer)
{
	TRY(check_usable(writer));
	if (LIKELY(writer->writer))
		return NULL;
	if (!writer->header.events.len)
		return misuse("a recording needs an event first");
	TRY(admit_any_cpu(writer));
	return note_failure(writer,
			    writer_open(&writer->file, &writer->header, writer->zstd_level, &writer->writer));
}

static struct wick_error *write_round(struct wick_writer *writer)
{
	TRY_ALLOC(!writer->round.failed);
	TRY(writer_add(writer->writer, writer->round.data, writer->round.len));
	writer->round.len = 0;
	return writer_end_round(writer->writer);
}

static struct wick_error *end_record(struct wick_writer *writer)
{
	bool is_due = writer->round.len >= ROUND_SIZE || writer->round.failed;
	return is_due ? note_failure(writer, write_round(writer)) : NULL;
}

/* Readers keep records of one time in their order, so this puts a record right after the latest sample. */
static struct sample_head moment_of(const struct wick_writer *writer, int32_t pid, int32_t tid)
{
	return (struct sample_head){ .time = writer->time, .id = id_of(0), .pid = pid, .tid = tid };
}

static const struct event_attr *tracker_of(const struct wick_writer *writer)
{
	return &writer->header.events.items[0]->attr;
}

struct wick_error *wick_writer_name_thread(struct wick_writer *writer, int32_t pid, int32_t tid,
					   const char *comm)
{
	REQUIRE(writer);
	REQUIRE(comm);
	if (pid < 0 || tid < 0 || strlen(comm) >= PATH_MAX)
		return misuse("a thread needs a pid, a tid and a name of fewer than %d bytes", PATH_MAX);
	TRY(begin_record(writer));
	size_t start = record_begin(&writer->round, PERF_RECORD_COMM, 0);
	put_u32(&writer->round, (uint32_t)pid);
	put_u32(&writer->round, (uint32_t)tid);
	put_padded(&writer->round, comm);
	struct sample_head moment = moment_of(writer, pid, tid);
	sample_encode_trailer(&writer->round, tracker_of(writer), &moment);
	record_end(&writer->round, start);
	return end_record(writer);
}

/* For `buildid-list` and `archive`. perf can hold one ID for each path. */
static void list_binary(struct wick_writer *writer, const struct mmap_record *map)
{
	size_t before = writer->listed_paths.keys.len;
	writer->round.failed |= !interner_add(&writer->listed_paths, map->path, strlen(map->path));
	if (writer->listed_paths.keys.len > before)
		build_id_encode(&writer->listing,
				&(struct build_id_record){ map->build_id, map->cpumode, map->path,
							   .is_name_only = true });
}

struct wick_error *wick_writer_add_mapping(struct wick_writer *writer, const struct wick_new_mapping *mapping)
{
	REQUIRE(writer);
	REQUIRE(mapping);
	TAKE_SIZED(wick_new_mapping, build_id, own, mapping);
	TRY(flags_check(own.flags, WICK_MAPPING_READ_BUILD_ID, "wick_new_mapping"));
	struct mmap_record map;
	TRY(new_mapping_describe(&own, &map));
	TRY(begin_record(writer));
	struct sample_head moment = moment_of(writer, map.pid, map.tid);
	mmap_encode_at(&writer->round, tracker_of(writer), &map, &moment);
	if (map.build_id.size)
		list_binary(writer, &map);
	return end_record(writer);
}

struct wick_error *wick_writer_add_sample(struct wick_writer *writer, const struct wick_new_sample *sample)
{
	REQUIRE(writer);
	REQUIRE(sample);
	TAKE_SIZED(wick_new_sample, data_address, own, sample);
	TRY(new_sample_check(&own, &writer->header, writer->time));
	TRY(begin_record(writer));
	uint64_t fields = writer->header.events.items[own.event]->attr.sample_type;
	size_t start = record_begin(&writer->round, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	sample_encode_head(&writer->round, fields,
			   &(struct sample_head){ .ip = own.stack[0],
						  .time = own.time,
						  .addr = own.data_address,
						  .id = id_of(own.event),
						  .period = MAX(own.period, 1),
						  .pid = own.pid,
						  .tid = own.tid,
						  .cpu = own.cpu });
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		put_u64(&writer->round, own.depth + 1);
		put_u64(&writer->round, PERF_CONTEXT_USER);
		text_add(&writer->round, own.stack, own.depth * sizeof(*own.stack));
	}
	record_end(&writer->round, start);
	writer->time = own.time;
	return end_record(writer);
}

static struct wick_error *complete(struct wick_writer *writer)
{
	TRY(write_round(writer));
	TRY_ALLOC(!writer->listing.failed);
	if (writer->listing.len)
		TRY(header_set_feature(&writer->header, FEATURE_BUILD_ID, writer->listing.data,
				       writer->listing.len));
	TRY(writer_finish(writer->writer));
	TRY(output_file_publish(&writer->file));
	/* A pipe's reader waits for this. */
	writer_free(MOVE(writer->writer));
	output_file_close(&writer->file);
	return NULL;
}

struct wick_error *wick_writer_finish(struct wick_writer *writer)
{
	REQUIRE(writer);
	TRY(begin_record(writer));
	TRY(note_failure(writer, complete(writer)));
	writer->is_finished = true;
	return NULL;
}
