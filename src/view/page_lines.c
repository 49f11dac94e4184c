/* Source lines. A page is passed on, so it quotes only the hottest, and only from files that are to be
 * trusted. */
#include "base/escape.h"
#include "view/page_parts.h"

enum {
	MOST_HOT_LINES = 200,
	CONTEXT = 3 /* lines, on either side */
};

/* Of places, as in struct page_line. */
struct quotations {
	uint64_t *items;
	size_t len, cap;
};

static uint32_t add_line(struct page_lines *lines, const struct frame *frame)
{
	uint32_t number = 0;
	const struct source_file *file = source_files_at(lines->files, frame, &number);
	if (!file || !number)
		return 0;
	uint32_t file_id = interner_add(&lines->file_ids, &(uintptr_t){ (uintptr_t)file }, sizeof(uintptr_t));
	uint64_t key = (uint64_t)file_id << 32 | number;
	uint32_t id = idmap_get(&lines->ids, key);
	if (id)
		return id;
	lines->failed |= !file_id || !vec_push(&lines->lines, (struct page_line){ key }) ||
			 !idmap_put(&lines->ids, key, (uint32_t)lines->lines.len);
	return lines->failed ? 0 : (uint32_t)lines->lines.len;
}

uint32_t page_lines_count(struct page_lines *lines, const struct catalog *catalog, uint32_t frame,
			  uint64_t period)
{
	if (!vec_cover(&lines->by_frame, frame)) {
		lines->failed = true;
		return 0;
	}
	if (!lines->by_frame.items[frame])
		lines->by_frame.items[frame] = 1 + add_line(lines, catalog_frame(catalog, frame));
	uint32_t id = lines->by_frame.items[frame] - 1;
	if (id)
		lines->lines.items[id - 1].period += period;
	return id;
}

static const struct source_file *file_of(const struct page_lines *lines, uint64_t id)
{
	return *(const struct source_file *const *)interner_key(&lines->file_ids, (uint32_t)id);
}

static int hottest_first(const void *left, const void *right)
{
	const struct page_line *a = left, *b = right;
	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->place, b->place);
}

/* Leaves the lines in another order. A line may be chosen more than once. */
static bool choose_quotations(struct page_lines *lines, struct quotations *chosen)
{
	vec_sort(&lines->lines, hottest_first);
	size_t hot = 0;
	vec_each(line, &lines->lines) {
		const struct source_file *file = file_of(lines, line->place >> 32);
		uint32_t number = (uint32_t)line->place;
		if (file->status > SOURCE_NEWER || !source_file_line(file, number))
			continue;
		if (hot++ == MOST_HOT_LINES)
			break;
		uint64_t last = line->place + MIN(CONTEXT, file->line_count - number);
		for (uint64_t place = line->place - MIN(CONTEXT, number - 1); place <= last; place++)
			if (!vec_push(chosen, place))
				return false;
	}
	return vec_sort_by_key(chosen);
}

static void add_files(const struct page_lines *lines, bool quotes, struct text *out)
{
	for (uint32_t id = 1; id <= lines->file_ids.keys.len; id++) {
		const struct source_file *file = file_of(lines, id);
		text_add_string(out, id > 1 ? ",[" : "[");
		text_add_json(out, file->path);
		text_add_char(out, ',');
		text_add_json(out, quotes && file->problem ? file->problem : "");
		text_add_char(out, ']');
	}
}

static void add_quotations(const struct page_lines *lines, const struct quotations *chosen, struct text *out)
{
	vec_each(place, chosen) {
		if (place != chosen->items && place[-1] == *place)
			continue;
		text_format(out, "%s[%u,%u,", place != chosen->items ? "," : "", (uint32_t)(*place >> 32) - 1,
			    (uint32_t)*place);
		text_add_json(out, source_file_line(file_of(lines, *place >> 32), (uint32_t)*place));
		text_add_char(out, ']');
	}
}

void page_lines_write(struct page_lines *lines, bool quotes, struct sink *sink)
{
	struct page_column column = { 0 };
	vec_each(line, &lines->lines) {
		page_column_add(&column, (line->place >> 32) - 1);
		page_column_add(&column, (uint32_t)line->place);
	}
	page_column_write(&column, "lines", sink);

	AUTO(vec_drop) struct quotations chosen = { 0 };
	struct text *out = &column.bytes;
	out->failed = lines->failed || source_files_failed(lines->files) ||
		      (quotes && !choose_quotations(lines, &chosen));
	text_format(out, "{\"isQuoted\":%s,\"files\":[", quotes ? "true" : "false");
	add_files(lines, quotes, out);
	text_add_string(out, "],\"quotations\":[");
	add_quotations(lines, &chosen, out);
	text_add_string(out, "]}");
	page_column_write(&column, "sources", sink);
}

void page_lines_release(struct page_lines *lines)
{
	source_files_free(lines->files);
	vec_release(&lines->lines);
	interner_release(&lines->file_ids);
	idmap_release(&lines->ids);
	vec_release(&lines->by_frame);
}
