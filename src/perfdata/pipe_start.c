#include "perfdata/pipe_start.h"

#include "perfdata/encode.h"

#define PIECE_SIZE KIB(60)
/* An EVENT_TYPE record holds this word and the mark. perf neither reads it nor passes it on. */
#define PIPE_MARK_MAGIC UINT64_C(0x314b524d4b434957) /* "WICKMRK1" */

void pipe_mark_put(struct text *out, enum pipe_mark mark)
{
	size_t start = record_begin(out, RECORD_EVENT_TYPE, 0);
	put_words(out, (uint64_t[]){ PIPE_MARK_MAGIC, mark }, 2);
	record_end(out, start);
}

bool record_is_pipe_mark(const struct record *record, enum pipe_mark mark)
{
	struct cursor body = record_body(record);
	return record->type == RECORD_EVENT_TYPE && cursor_u64(&body) == PIPE_MARK_MAGIC &&
	       cursor_u64(&body) == mark;
}

static void put_aligned(struct text *out, const void *bytes, size_t size)
{
	text_add(out, bytes, size);
	text_add_repeated(out, 0, ALIGN_UP(size, 8) - size);
}

/* Returns false if the section is too long for a record. */
static bool put_feature_record(struct text *out, unsigned feature, const struct feature_section *section)
{
	size_t start = record_begin(out, RECORD_FEATURE, 0);
	put_u64(out, feature);
	put_aligned(out, section->bytes, section->size);
	return record_end(out, start);
}

static void put_name_records(struct text *out, const struct header *header)
{
	vec_each(event, &header->events) {
		if (!(*event)->ids.len)
			continue;
		size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
		put_u64(out, EVENT_UPDATE_NAME);
		put_u64(out, (*event)->ids.items[0]);
		put_padded(out, (*event)->name);
		record_end(out, start);
	}
}

static void put_pieces(struct text *out, unsigned feature, const struct feature_section *section)
{
	for (size_t done = 0; done < section->size; done += PIECE_SIZE) {
		size_t size = MIN(PIECE_SIZE, section->size - done),
		       start = record_begin(out, RECORD_EVENT_TYPE, 0);
		put_words(out, (uint64_t[]){ FEATURE_PIECE_MAGIC, feature, section->size, size }, 4);
		put_aligned(out, (const char *)section->bytes + done, size);
		record_end(out, start);
	}
}

static void put_tracing_data(struct text *out, const struct feature_section *section)
{
	size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
	put_u32(out, (uint32_t)ALIGN_UP(section->size, 8));
	put_u32(out, 0);
	record_end(out, start);
	put_aligned(out, section->bytes, section->size);
}

static void put_feature(struct text *out, const struct header *header, unsigned feature)
{
	const struct feature_section *section = &header->features[feature];
	if (feature == FEATURE_TRACING_DATA || feature == FEATURE_BUILD_ID || feature == FEATURE_AUXTRACE ||
	    !section->bytes || (feature <= FEATURE_PMU_CAPS && put_feature_record(out, feature, section)))
		return;
	if (feature == FEATURE_EVENT_DESC)
		put_name_records(out, header);
	else
		put_pieces(out, feature, section);
}

struct wick_error *pipe_start_put(struct text *out, const struct header *header, uint32_t attr_size)
{
	put_u64(out, FILE_MAGIC);
	put_u64(out, PIPE_HEADER_SIZE);
	vec_each(event, &header->events) {
		size_t start = record_begin(out, RECORD_ATTR, 0);
		attr_put(out, &(*event)->attr, attr_size);
		/* With one event, no reader needs the ids. */
		size_t ids = header->events.len == 1 ? MIN((*event)->ids.len, 4096) : (*event)->ids.len;
		put_words(out, (*event)->ids.items, ids);
		if (!record_end(out, start) && !out->failed)
			return error_new(
				"a pipe cannot describe an event on %zu threads and CPUs; write to a file",
				ids);
	}
	for (unsigned i = 0; i < FEATURE_LIMIT; i++)
		put_feature(out, header, i);
	pipe_mark_put(out, PIPE_WILL_END);
	if (header->features[FEATURE_TRACING_DATA].bytes)
		put_tracing_data(out, &header->features[FEATURE_TRACING_DATA]);
	/* A pipe carries build IDs as records, and the section is just such records. */
	text_add(out, header->features[FEATURE_BUILD_ID].bytes, header->features[FEATURE_BUILD_ID].size);
	return NULL;
}
