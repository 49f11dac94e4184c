#include "flame/page_lines.h"

#include "base/escape.h"
#include "flame/page_column.h"

enum {
	MOST_HOT_LINES = 200,
	CONTEXT = 3 /* lines, on either side */
};

/* Of places, as in struct page_line. */
struct quotations {
	uint64_t *items;
	size_t len, cap;
};

/* Returns 0 when memory runs out. */
static uint32_t add_source(struct page_lines *lines, uint32_t frame, struct source_line line)
{
	uint32_t module = catalog_frame(lines->session->catalog, frame)->module;
	lines->scratch.len = 0;
	text_add(&lines->scratch, &module, sizeof(module));
	text_add_string(&lines->scratch, line.file);
	uint32_t id = interner_add(&lines->source_keys, lines->scratch.data, lines->scratch.len);
	if (!id || !vec_cover(&lines->sources, id - 1))
		return 0;
	struct page_source *source = &lines->sources.items[id - 1];
	if (line.number > source->last.number)
		*source = (struct page_source){ line, frame };
	return id;
}

static uint32_t add_line(struct page_lines *lines, uint32_t frame, struct source_line line)
{
	if (!line.file || !line.number)
		return 0;
	uint64_t source = add_source(lines, frame, line), place = source << 32 | line.number;
	uint32_t id = idmap_get(&lines->ids, place);
	if (id)
		return id;
	lines->failed |= !source || !vec_push(&lines->lines, (struct page_line){ place }) ||
			 !idmap_put(&lines->ids, place, (uint32_t)lines->lines.len);
	return lines->failed ? 0 : (uint32_t)lines->lines.len;
}

static uint32_t charge(struct page_lines *lines, uint32_t id, uint64_t period)
{
	if (id)
		lines->lines.items[id - 1].period += period;
	return id;
}

uint32_t page_lines_count(struct page_lines *lines, uint32_t frame, uint64_t period)
{
	if (!vec_cover(&lines->by_frame, frame)) {
		lines->failed = true;
		return 0;
	}
	const struct session *session = lines->session;
	if (!lines->by_frame.items[frame])
		lines->by_frame.items[frame] =
			1 + add_line(lines, frame,
				     sources_find_lines(symbolizer_sources(session->symbolizer),
							catalog_frame(session->catalog, frame), true, NULL));
	return charge(lines, lines->by_frame.items[frame] - 1, period);
}

uint32_t page_lines_count_call(struct page_lines *lines, uint32_t frame, struct source_line line,
			       uint64_t period)
{
	return charge(lines, add_line(lines, frame, line), period);
}

/* NULL if it is not to be quoted. Asking for the last line shows up a file that has become too short. */
static const struct source_file *file_at(struct page_lines *lines, uint64_t place)
{
	struct page_source *source = &lines->sources.items[(place >> 32) - 1];
	if (source->is_judged)
		return source->file;
	source->is_judged = true;
	const struct frame *frame = catalog_frame(lines->session->catalog, source->last_frame);
	source->problem = page_lines_objection(lines, frame, source->last.file);
	const struct source_file *file =
		source->problem ? NULL : source_files_find(lines->finder, frame, source->last);
	if (file) {
		source->problem = file->problem;
		source->file = file->status == SOURCE_FOUND || file->status == SOURCE_NEWER ? file : NULL;
	}
	return source->file;
}

static int hottest_first(const void *left, const void *right)
{
	const struct page_line *a = left, *b = right;
	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->place, b->place);
}

/* Leaves the lines in another order. A line may be chosen more than once. */
static bool choose_quotations(struct page_lines *lines, struct quotations *chosen)
{
	if (!(lines->finder = source_files_new(lines->session->symbolizer, &lines->options->paths)))
		return false;
	vec_sort(&lines->lines, hottest_first);
	for (size_t i = 0, hot = 0; i < lines->lines.len && hot < MOST_HOT_LINES; i++) {
		uint64_t middle = lines->lines.items[i].place;
		const struct source_file *file = file_at(lines, middle);
		uint32_t number = (uint32_t)middle;
		if (!file || !source_file_line(file, number))
			continue;
		hot++;
		uint64_t last = middle + MIN(CONTEXT, file->line_count - number);
		for (uint64_t place = middle - MIN(CONTEXT, number - 1); place <= last; place++)
			if (!vec_push(chosen, place))
				return false;
	}
	return vec_sort_by_key(chosen) && !source_files_failed(lines->finder);
}

static void add_files(struct page_lines *lines, struct text *out)
{
	vec_each(source, &lines->sources) {
		lines->scratch.len = 0;
		text_add_printable(&lines->scratch, source->last.file);
		text_add_string(out, source != lines->sources.items ? ",[" : "[");
		text_add_json(out, text_string(&lines->scratch));
		text_add_char(out, ',');
		text_add_json(out, source->problem ? source->problem : "");
		text_add_char(out, ']');
	}
}

static void add_quotations(struct page_lines *lines, const struct quotations *chosen, struct text *out)
{
	vec_each(place, chosen) {
		if (place != chosen->items && place[-1] == *place)
			continue;
		text_format(out, "%s[%u,%u,", place != chosen->items ? "," : "", (uint32_t)(*place >> 32) - 1,
			    (uint32_t)*place);
		text_add_json(out, source_file_line(file_at(lines, *place), (uint32_t)*place));
		text_add_char(out, ']');
	}
}

void page_lines_write(struct page_lines *lines, struct sink *sink)
{
	struct page_column column = { 0 };
	vec_each(line, &lines->lines) {
		page_column_add(&column, (line->place >> 32) - 1);
		page_column_add(&column, (uint32_t)line->place);
	}
	page_column_write(&column, "lines", sink);

	AUTO(vec_drop) struct quotations chosen = { 0 };
	bool quotes = !lines->options->omits_source;
	if (lines->failed || (quotes && !choose_quotations(lines, &chosen))) {
		sink->text.failed = true;
		return;
	}
	struct text *out = &column.bytes;
	text_format(out, "{\"isQuoted\":%s,\"files\":[", quotes ? "true" : "false");
	add_files(lines, out);
	text_add_string(out, "],\"quotations\":[");
	add_quotations(lines, &chosen, out);
	text_add_string(out, "]}");
	out->failed |= lines->scratch.failed;
	page_column_write(&column, "sources", sink);
}

void page_lines_release(struct page_lines *lines)
{
	vec_release(&lines->lines);
	vec_release(&lines->sources);
	interner_release(&lines->source_keys);
	idmap_release(&lines->ids);
	vec_release(&lines->by_frame);
	source_files_free(lines->finder);
	text_release(&lines->scratch);
}
