#include "perfdata/salvage.h"

#include "perfdata/stray_text.h"

enum {
	/*
	 * So many records in a row are taken for proof that the records go on. Random bytes pass for one
	 * about once in 2^29 places.
	 */
	CONVINCING_RUN = 16,
};

size_t salvage_size_before_zeros(struct cursor bytes)
{
	size_t size = cursor_left(&bytes);
	while (size && !bytes.pos[size - 1])
		size--;
	/* The zeros begin with a block, so those in the same word as something else were written. */
	return MIN(size + -(uintptr_t)(bytes.pos + size) % 8, cursor_left(&bytes));
}

/* simpleperf has had tracing data inside the record. */
uint64_t record_trailing_size(const struct record *record)
{
	struct cursor body = record_body(record);
	if (record->type == RECORD_TRACING_DATA && cursor_left(&body) <= sizeof(uint64_t))
		return cursor_u32(&body);
	return record->type == RECORD_AUXTRACE ? cursor_u64(&body) : 0;
}

/* Steps over a whole record, and over the data after it. */
static bool step(struct cursor *records, struct record *record)
{
	struct cursor ahead = *records;
	if (!record_take(&ahead, record))
		return false;
	cursor_take(&ahead, record_trailing_size(record), 1);
	if (!ahead.failed)
		*records = ahead;
	return !ahead.failed;
}

bool salvage_trim_zeros(struct cursor *records)
{
	const uint8_t *zeros = records->pos + salvage_size_before_zeros(*records);
	if (records->end - zeros < RECORD_HEADER_SIZE)
		return false;
	struct cursor ahead = *records;
	struct record record;
	do
		stray_text_skip(&ahead);
	while (step(&ahead, &record));
	if (cursor_left(&ahead) < RECORD_HEADER_SIZE)
		return false;
	records->end = zeros;
	return true;
}

static bool is_convincing(const struct record *record)
{
	return record_type_name(record->type) && !(record->size % 8);
}

/* A wrong size may lead to the start of a later record by chance. It then covers the end of another. */
static bool covers_record(const struct record *record)
{
	for (struct cursor body = record_body(record); cursor_left(&body) >= RECORD_HEADER_SIZE; body.pos++) {
		struct record inner = record_at(body.pos, body.swap);
		if (inner.size == cursor_left(&body) && record_type_name(inner.type))
			return true;
	}
	return false;
}

bool salvage_trusts(const struct record *record, struct cursor after, bool *wants_more)
{
	if (record->size % 8 || covers_record(record))
		return false;
	if (stray_text_or_record_starts(after, wants_more))
		return true;
	struct record next = record_at(after.pos, after.swap);
	return next.type == record->type && next.size && !(next.size % 8);
}

/* The same as `step`, but past any text before the record. */
static bool step_past_text(const struct salvage *salvage, struct cursor *records, struct record *record)
{
	if (salvage->may_hold_text)
		stray_text_skip(records);
	return step(records, record);
}

static bool starts_run(const struct salvage *salvage)
{
	struct cursor records = salvage->rest;
	struct record record;
	if (!step(&records, &record) || !is_convincing(&record))
		return false;
	for (unsigned count = 1; count < CONVINCING_RUN; count++)
		if (!step_past_text(salvage, &records, &record) || !is_convincing(&record))
			return false;
	return true;
}

static bool find_run(struct salvage *salvage)
{
	while (cursor_take(&salvage->rest, 1, 1))
		if (starts_run(salvage))
			return true;
	return false;
}

/*
 * Damage to a size alone leads to the middle of a later record, so the search starts inside the doubtful one.
 */
struct cursor salvage_next_run(struct salvage *salvage)
{
	struct cursor run = salvage->rest, ahead = run, doubtful = run;
	bool is_compressed = false;
	for (struct record record;; salvage->taken++) {
		struct cursor before = ahead;
		if (!step_past_text(salvage, &ahead, &record))
			break;
		if (!record_has_usual_type(&record) && !salvage_trusts(&record, ahead, &(bool){ false })) {
			ahead = before;
			break;
		}
		is_compressed |= record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
		doubtful = record_has_usual_type(&record) ? before : doubtful;
	}
	salvage->taken_bytes += (uint64_t)(ahead.pos - run.pos);
	salvage->rest = doubtful;
	/* A zstd stream cannot be taken up again. */
	if (is_compressed || !cursor_left(&ahead) || !find_run(salvage)) {
		salvage->rest.pos = salvage->rest.end;
		return run;
	}
	run.end = doubtful.pos;
	salvage->first_gap = salvage->gaps++ ? salvage->first_gap : run.end;
	salvage->skipped += (uint64_t)(salvage->rest.pos - run.end);
	return run;
}
