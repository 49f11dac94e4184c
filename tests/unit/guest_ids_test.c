/* The sample ids by which decoded samples keep their guest and vCPU. */
#include "inject/guest_ids.h"

#include "perfdata/encode.h"
#include "perfdata/sample.h"
#include "perfdata/sideband.h"
#include "support/check.h"

enum {
	GUEST_ID = 5,
	MADE_ID = 9,
};

static struct event *add_event(struct header *header, uint64_t flags, uint64_t id)
{
	struct event_attr attr = { .sample_type = PERF_SAMPLE_IDENTIFIER, .flags = flags };
	struct event *event;
	require(!header_add_event(header, &attr, NULL, &event) && !header_add_id(header, event, id));
	return event;
}

static struct record first_record(const struct text *bytes)
{
	struct cursor c = cursor_over(bytes->data, bytes->len, false);
	struct record record;
	require(record_take(&c, &record));
	return record;
}

/* The guest under which a reader would find a sample of `machine_pid` by its id, or 0. */
static int32_t indexed_guest(struct spare_ids *spare, const struct event *event, int32_t machine_pid)
{
	AUTO(text_release) struct text bytes = { 0 };
	size_t start = record_begin(&bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_GUEST_USER);
	put_u64(&bytes, MADE_ID);
	require(record_end(&bytes, start));
	struct record record = first_record(&bytes);
	struct cursor records;
	require(!spare_ids_apply(spare, event, &record, machine_pid, 0, &records));
	struct id_index index;
	struct record_place place = { 0 };
	uint64_t id = MADE_ID;
	while (record_take(&records, &record) && record.type == RECORD_ID_INDEX)
		require(id_index_decode(&record, &index) && id_index_next(&index, &id, &place));
	assert_int_equal(record_sample_id(event, &record), id);
	return place.machine_pid;
}

TEST(a_guest_that_was_not_inserted_leaves_the_ids_to_one_that_was)
{
	AUTO(header_release) struct header header = { 0 };
	add_event(&header, ATTR_EXCLUDE_HOST, GUEST_ID);
	struct event *made = add_event(&header, 0, MADE_ID);
	made->is_synthesized = true;
	AUTO(spare_ids_release) struct spare_ids spare = { 0 };
	require(!spare_ids_reserve(&spare, &header, &header, "joined"));
	AUTO(text_release) struct text index = { 0 };
	guest_ids_encode(&index, &(struct guest_id){ GUEST_ID, 7000, 0, 7001 }, 1);
	struct record record = first_record(&index);
	require(!spare_ids_note_index(&spare, &record));
	assert_int_equal(indexed_guest(&spare, made, 8000), 0);
	assert_int_equal(indexed_guest(&spare, made, 7000), 7000);
}

RUN_TESTS(CASE(a_guest_that_was_not_inserted_leaves_the_ids_to_one_that_was))
