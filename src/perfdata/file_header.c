#include "perfdata/file_header.h"

#include <inttypes.h>

#include "base/limits.h"
#include "perfdata/foreword.h"
#include "perfdata/lost_arch.h"
#include "perfdata/salvage.h"

#define OLD_FILE_MAGIC UINT64_C(0x454c494646524550) /* "PERFFILE", up to perf 3.3 */

enum {
	FILE_HEADER_SIZE_FIRST = 56,
	FILE_HEADER_SIZE_WITHOUT_FEATURES = 72,
	EVENT_TYPE_SIZE = 72,
	LONG_SECTION = 32,
};

bool file_header_has_magic(struct cursor start)
{
	uint64_t magic = cursor_u64(&start), other = __builtin_bswap64(magic);
	return magic == FILE_MAGIC || other == FILE_MAGIC || magic == OLD_FILE_MAGIC ||
	       other == OLD_FILE_MAGIC;
}

static struct wick_error *refuse_other_format(struct cursor start)
{
	static const char *const packers[][2] = { { "\x1f\x8b", "gzip" },
						  { "\x28\xb5\x2f\xfd", "zstd" },
						  { "\xfd"
						    "7zXZ",
						    "xz" },
						  { "BZh", "bzip2" } };
	for (size_t i = 0; i < ARRAY_LEN(packers); i++)
		if (cursor_left(&start) >= strlen(packers[i][0]) &&
		    !memcmp(start.pos, packers[i][0], strlen(packers[i][0])))
			return error_new(
				"it is not a perf.data recording, but was packed by %s; unpack it first",
				packers[i][1]);
	return error_new("it is not a perf.data recording");
}

struct wick_error *file_header_identify(struct cursor start, struct header *header)
{
	if (!cursor_left(&start))
		return error_new("it is empty");
	if (!file_header_has_magic(start))
		return refuse_other_format(start);
	uint64_t magic = cursor_u64(&start), size = cursor_u64(&start);
	/*
	 * The old magic reads the same in both byte orders, which leaves the header's size to tell them by.
	 */
	header->swap = magic != FILE_MAGIC && (__builtin_bswap64(magic) == FILE_MAGIC || size > UINT32_MAX);
	header->is_pipe = (header->swap ? __builtin_bswap64(size) : size) == PIPE_HEADER_SIZE;
	return start.failed ? error_new("it is incomplete: it ends inside its header") : NULL;
}

/* Reads an offset and a size, and returns that part of the file. */
static struct cursor take_section(struct cursor *c, struct cursor file)
{
	uint64_t offset = cursor_u64(c), size = cursor_u64(c);
	struct cursor section = cursor_slice(file, offset, size);
	section.failed |= c->failed;
	return section;
}

static struct wick_error *add_event(struct header *header, struct cursor attr_bytes, struct cursor ids)
{
	struct event_attr attr;
	struct event *event;
	attr_decode(attr_bytes, &attr);
	for (struct cursor more = cursor_at(attr_bytes, sizeof(attr)); cursor_left(&more);)
		header->has_newer_attrs |= cursor_u8(&more) != 0;
	TRY(header_add_event(header, &attr, NULL, &event));
	while (cursor_left(&ids) >= sizeof(uint64_t))
		TRY(header_add_id(header, event, cursor_u64(&ids)));
	return NULL;
}

static struct wick_error *read_events(struct cursor file, struct cursor entries, uint64_t entry_size,
				      struct header *header)
{
	if (entries.failed)
		return error_new(
			"it is incomplete, cut short or damaged: its list of events lies beyond its end");
	if (entry_size < PERF_ATTR_SIZE_VER0 + FILE_SECTION_SIZE || !cursor_left(&entries) ||
	    cursor_left(&entries) % entry_size)
		return error_new("its header is damaged: the list of events has an impossible size");
	/* Sections may overlap, so without a budget a small file could ask for any amount of memory. */
	size_t id_budget = cursor_left(&file);
	while (cursor_left(&entries)) {
		struct cursor attr = cursor_split(&entries, entry_size - FILE_SECTION_SIZE, 1);
		struct cursor ids = take_section(&entries, file);
		if (ids.failed || __builtin_sub_overflow(id_budget, cursor_left(&ids), &id_budget))
			return error_new(
				"it is incomplete, cut short or damaged: an event's ids lie beyond its end");
		TRY(add_event(header, attr, ids));
	}
	return NULL;
}

/* Up to 3.11, perf named tracepoints in a section or in records of their own: a number, then the name. */
static struct wick_error *apply_event_type(struct header *header, struct cursor entry)
{
	uint64_t number = cursor_u64(&entry);
	char name[EVENT_TYPE_SIZE] = "";
	memcpy(name, entry.pos, MIN(cursor_left(&entry), sizeof(name) - 1));
	return *name ? header_name_tracepoint(header, number, name) : NULL;
}

struct bitmap {
	uint64_t words[FEATURE_LIMIT / 64];
};

/*
 * It is made of the recorder's longs, so a big-endian machine of 32 bits has the halves of each word the
 * other way round. Nothing says so, except that nearly all features are in the first half.
 */
static struct bitmap take_bitmap(struct cursor c)
{
	struct bitmap bitmap;
	for (size_t i = 0; i < ARRAY_LEN(bitmap.words); i++)
		bitmap.words[i] = cursor_u64(&c);
	bool is_turned = c.swap != HOST_BIG_ENDIAN && __builtin_popcount((uint32_t)(bitmap.words[0] >> 32)) >
							      __builtin_popcount((uint32_t)bitmap.words[0]);
	for (size_t i = 0; is_turned && i < ARRAY_LEN(bitmap.words); i++)
		bitmap.words[i] = bitmap.words[i] << 32 | bitmap.words[i] >> 32;
	return bitmap;
}

/* Returns false if any is missing. */
static bool read_features(struct cursor file, struct bitmap bitmap, struct header *header)
{
	struct cursor table = cursor_at(file, header->data_offset + header->data_size);
	bool is_whole = true;
	for (unsigned base = 0; base < FEATURE_LIMIT; base += 64) {
		for (uint64_t bits = bitmap.words[base / 64]; bits; bits &= bits - 1) {
			struct cursor section = take_section(&table, file);
			is_whole &= !section.failed;
			header->features[base + (unsigned)__builtin_ctzll(bits)] =
				section.failed
					? (struct feature_section){ 0 }
					: (struct feature_section){ section.pos, cursor_left(&section) };
		}
	}
	return is_whole;
}

/* A short section may be all zeros. A long one never is, and neither is an offset in the table. */
static bool has_zeroed_feature(const struct header *header, struct cursor file, size_t before_zeros)
{
	for (const struct feature_section *section = header->features;
	     section < header->features + FEATURE_LIMIT; section++) {
		const uint8_t *start = section->bytes;
		if ((start == file.pos && before_zeros < cursor_left(&file)) ||
		    (start && start >= file.pos + before_zeros && section->size >= LONG_SECTION))
			return true;
	}
	return false;
}

/* No entry of the table of features looks like a record. */
static bool starts_with_record(struct cursor bytes)
{
	struct record record;
	return record_take(&bytes, &record) && record_type_name(record.type);
}

/* Narrows `records`, which reach to the end of the file. Returns what is wrong with it. */
static struct wick_error *read_finished(struct cursor file, struct bitmap bitmap, struct header *header,
					struct cursor *records)
{
	if (header->data_size > cursor_left(records))
		return error_new("it is incomplete, cut short: it holds %zu of %" PRIu64 " bytes of samples",
				 cursor_left(records), header->data_size);
	if (starts_with_record(cursor_at(*records, header->data_size)))
		return error_new(UNFINISHED_RECORDING);
	bool is_whole = read_features(file, bitmap, header);
	size_t before_zeros = salvage_size_before_zeros(file);
	bool is_zeroed = has_zeroed_feature(header, file, before_zeros);
	if (is_zeroed)
		read_features(cursor_slice(file, 0, before_zeros), bitmap, header);
	if (!is_zeroed || before_zeros >= header->data_offset + header->data_size)
		*records = cursor_split(records, header->data_size, 1);
	if (is_zeroed)
		return error_new(RECORDING_ENDS_IN_ZEROS);
	return is_whole
		       ? NULL
		       : error_new(
				 "it is incomplete, cut short or damaged: part of the description after its samples is missing");
}

/* These say all by being there, and perf sets their bits from the start. */
static void restore_empty_features(struct bitmap bitmap, struct header *header)
{
	static const unsigned empty[] = { FEATURE_BRANCH_STACK, FEATURE_STAT };
	for (size_t i = 0; i < ARRAY_LEN(empty); i++)
		if (bitmap.words[0] & BIT(empty[i]) && !header->features[empty[i]].bytes)
			header->features[empty[i]] = (struct feature_section){ "", 0 };
}

struct wick_error *file_header_read(struct cursor file, struct header *header, struct cursor *records,
				    struct wick_error **damage)
{
	struct cursor c = cursor_at(file, sizeof(uint64_t));
	uint64_t header_size = cursor_u64(&c), entry_size = cursor_u64(&c);
	struct cursor entries = take_section(&c, file);
	header->data_offset = cursor_u64(&c);
	header->data_size = cursor_u64(&c);
	struct cursor types_place =
		cursor_split(&c, header_size >= FILE_HEADER_SIZE_WITHOUT_FEATURES ? FILE_SECTION_SIZE : 0, 1);
	struct cursor types =
		take_section(&(struct cursor){ types_place.pos, types_place.end, c.swap }, file);
	uint64_t state = cursor_u64(&types_place);
	bool unfinished = state == FILE_UNFINISHED || !header->data_size;
	struct bitmap bitmap =
		take_bitmap(cursor_split(&c, header_size >= FILE_HEADER_SIZE ? FEATURE_LIMIT / 8 : 0, 1));
	if (c.failed)
		return error_new("it is incomplete: it ends inside its header");
	if (header_size < FILE_HEADER_SIZE_FIRST || header_size > header->data_offset)
		return error_new("its header is damaged: it states a size of %" PRIu64 " bytes", header_size);
	TRY(read_events(file, entries, entry_size, header));
	for (size_t i = 0; i < header->events.len && cursor_left(&types) >= EVENT_TYPE_SIZE; i++)
		TRY(apply_event_type(header, cursor_split(&types, EVENT_TYPE_SIZE, 1)));

	*records = cursor_at(file, header->data_offset);
	if (records->failed)
		return error_new("it is incomplete, cut short or damaged: its samples lie beyond its end");
	*damage = unfinished ? error_new(UNFINISHED_RECORDING) : read_finished(file, bitmap, header, records);
	if (*damage) {
		uint64_t foreword_at = (uint64_t)(entries.end - file.pos);
		foreword_apply(header, cursor_slice(file, foreword_at, header->data_offset - foreword_at));
		restore_empty_features(bitmap, header);
		TRY(header_restore_arch(header));
	} else if (state == FILE_PARTIAL) {
		*damage =
			error_new("it is incomplete: it is a copy of a recording that could not all be read");
	}
	return header_apply_event_names(header, 0);
}

static struct wick_error *apply_attr(struct header *header, struct cursor body)
{
	struct cursor size_field = cursor_at(body, offsetof(struct event_attr, size));
	uint32_t size = cursor_u32(&size_field);
	struct cursor attr = cursor_split(&body, size ? size : PERF_ATTR_SIZE_VER0, 1);
	if (body.failed || cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		return error_new("it is damaged: an event's description has an impossible size");
	TRY(add_event(header, attr, body));
	/* Old perfs send the names before the events, in one record. */
	bool may_have_name = header->features[FEATURE_EVENT_DESC].size <= UINT16_MAX;
	return may_have_name ? header_apply_event_names(header, header->events.len - 1) : NULL;
}

static struct wick_error *apply_feature(struct header *header, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);
	/* perf ends the features with an empty one, numbered after the last that it knows. */
	if (body.failed || feature >= FEATURE_LIMIT || (!cursor_left(&body) && feature > FEATURE_STAT))
		return NULL;
	TRY(header_set_feature(header, (unsigned)feature, body.pos, cursor_left(&body)));
	return feature == FEATURE_EVENT_DESC ? header_apply_event_names(header, 0) : NULL;
}

static struct wick_error *apply_piece(struct header *header, struct cursor body)
{
	struct cursor whole_body = body;
	if (cursor_u64(&body) != FEATURE_PIECE_MAGIC)
		return apply_event_type(header, whole_body);
	uint64_t feature = cursor_u64(&body), whole = cursor_u64(&body), size = cursor_u64(&body);
	const uint8_t *piece = cursor_take(&body, size, 1);
	if (!piece || feature >= FEATURE_LIMIT || header->pieces.len + size > whole)
		return error_new("it is damaged: a piece of its header has an impossible size or number");
	text_add(&header->pieces, piece, size);
	TRY_ALLOC(!header->pieces.failed);
	if (header->pieces.len < whole)
		return NULL;
	TRY(header_set_feature(header, (unsigned)feature, header->pieces.data, header->pieces.len));
	text_release(&header->pieces);
	return NULL;
}

static struct wick_error *apply_event_update(struct header *header, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct event *event = header_event_by_id(header, cursor_u64(&body));
	return event && kind == EVENT_UPDATE_NAME ? header_name_event(header, event, cursor_string(&body))
						  : NULL;
}

struct wick_error *file_header_apply(struct header *header, const struct record *record)
{
	bool describes = record->type == RECORD_ATTR || record->type == RECORD_FEATURE ||
			 record->type == RECORD_EVENT_TYPE || record->type == RECORD_EVENT_UPDATE;
	header->described += describes ? record->size : 0;
	if (header->described > LIMIT_DESCRIPTION)
		return error_new("its description of itself is longer than the limit of %zu MiB",
				 LIMIT_DESCRIPTION / MIB(1));
	switch (record->type) {
	case RECORD_ATTR:
		return apply_attr(header, record_body(record));
	case RECORD_FEATURE:
		return apply_feature(header, record_body(record));
	case RECORD_EVENT_TYPE:
		return apply_piece(header, record_body(record));
	case RECORD_EVENT_UPDATE:
		return apply_event_update(header, record_body(record));
	default:
		return NULL;
	}
}
