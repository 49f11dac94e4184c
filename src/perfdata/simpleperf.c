#include "perfdata/simpleperf.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/interner.h"
#include "base/parse.h"
#include "perfdata/device_files.h"
#include "perfdata/sideband.h"

/* What early versions say of a file in records, where later ones have a section. */
struct told_file {
	uint32_t kind;
	uint64_t first_address;
	struct text path, symbols;
};

struct survey {
	struct header *header;
	struct text joined; /* the pieces of a record that is too long for perf's header */
	VEC(struct told_file) files;
	struct idmap file_by_number; /* to index + 1 */
	struct interner paths;	     /* of the code that was mapped */
	VEC(uint64_t) first_offsets; /* by the path's id: the lowest that was mapped, + 1 */
};

static void survey_release(struct survey *survey)
{
	text_release(&survey->joined);
	vec_each(file, &survey->files) {
		text_release(&file->path);
		text_release(&file->symbols);
	}
	vec_release(&survey->files);
	idmap_release(&survey->file_by_number);
	interner_release(&survey->paths);
	vec_release(&survey->first_offsets);
}

static struct wick_error *add_file(struct survey *survey, uint32_t kind, uint64_t first_address,
				   const char *path)
{
	struct told_file file = { kind, first_address, .symbols.swap = survey->header->swap };
	TRY_ALLOC(vec_push(&survey->files, file));
	text_add_string(&vec_last(&survey->files)->path, path);
	return NULL;
}

static struct wick_error *take_file(struct survey *survey, struct cursor body)
{
	uint64_t kind = cursor_u64(&body), number = cursor_u64(&body), first_address = cursor_u64(&body);
	TRY(add_file(survey, (uint32_t)kind, first_address, cursor_string(&body)));
	TRY_ALLOC(idmap_put(&survey->file_by_number, number, (uint32_t)survey->files.len));
	return NULL;
}

static void take_symbol(struct survey *survey, struct cursor body)
{
	struct device_symbol symbol = { cursor_u64(&body) };
	symbol.size = cursor_u64(&body);
	uint32_t file = idmap_get(&survey->file_by_number, cursor_u64(&body));
	const char *name = cursor_string(&body);
	symbol.name = cursor_over(name, strlen(name), false);
	if (file && !body.failed)
		device_symbol_put(&survey->files.items[file - 1].symbols, &symbol);
}

/* A symbol that is not of code keeps its address, since it ends the one before it. */
static struct wick_error *take_kallsyms(struct survey *survey, struct cursor list)
{
	AUTO(text_release) struct text copy = { 0 };
	text_add(&copy, list.pos, cursor_left(&list));
	text_string(&copy);
	TRY_ALLOC(!copy.failed);
	TRY(add_file(survey, DEVICE_KERNEL, 0, KERNEL_NAME));
	for (char *rest = copy.data, *line, *kind; (line = next_line(&rest));) {
		struct device_symbol symbol = { strtoull(line, &kind, 16) };
		if (!symbol.address || kind[0] != ' ' || !kind[1] || kind[2] != ' ')
			continue;
		symbol.name =
			cursor_over(kind + 3, strchr("tTwW", kind[1]) ? strcspn(kind + 3, " \t") : 0, false);
		device_symbol_put(&vec_last(&survey->files)->symbols, &symbol);
	}
	return NULL;
}

/* An event is opened anew when a CPU comes online. */
static struct wick_error *take_ids(struct header *header, struct cursor body)
{
	for (uint64_t count = cursor_u64(&body); count && cursor_left(&body); count--) {
		uint64_t index = cursor_u64(&body), id = cursor_u64(&body);
		if (!body.failed && index < header->events.len && !header_event_by_id(header, id))
			TRY(header_add_id(header, header->events.items[index], id));
	}
	return NULL;
}

static struct wick_error *take_body(struct survey *survey, uint32_t type, struct cursor body)
{
	if (type == RECORD_DEVICE_FILE)
		return take_file(survey, body);
	if (type == RECORD_DEVICE_EVENT_IDS)
		return take_ids(survey->header, body);
	if (type == RECORD_DEVICE_SYMBOL)
		take_symbol(survey, body);
	uint32_t size = cursor_u32(&body);
	struct cursor bytes = cursor_split(&body, size, 1);
	if (bytes.failed || !size)
		return NULL;
	if (type == RECORD_TRACING_DATA || type == RECORD_DEVICE_TRACING_DATA)
		return header_set_feature(survey->header, FEATURE_TRACING_DATA, bytes.pos, size);
	return type == RECORD_DEVICE_KALLSYMS ? take_kallsyms(survey, bytes) : NULL;
}

static struct wick_error *take_joined(struct survey *survey)
{
	TRY_ALLOC(!survey->joined.failed);
	struct cursor whole = cursor_over(survey->joined.data, survey->joined.len, survey->header->swap);
	uint32_t type = cursor_u32(&whole);
	survey->joined.len = 0;
	return take_body(survey, type, cursor_at(whole, sizeof(uint32_t)));
}

static struct wick_error *take_mapping(struct survey *survey, const struct record *record)
{
	struct mmap_record map;
	if (!mmap_decode(record, &map) || !(map.protection & (PROT_EXEC | PROT_DEVICE_JIT)))
		return NULL;
	uint32_t path = interner_add(&survey->paths, map.path, strlen(map.path));
	TRY_ALLOC(path && vec_cover(&survey->first_offsets, path));
	uint64_t *lowest = &survey->first_offsets.items[path];
	*lowest = MIN(*lowest - 1, map.protection & PROT_DEVICE_JIT ? 0 : map.file_offset) + 1;
	return NULL;
}

static struct wick_error *take(struct survey *survey, struct record_stream *stream,
			       const struct record *record)
{
	struct cursor body = record_body(record);
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return take_mapping(survey, record);
	if (record->type == RECORD_DEVICE_SPLIT_END)
		return take_joined(survey);
	if (record->type == RECORD_COMPRESSED) {
		record_stream_inflate(stream, record);
	} else if (record->type == RECORD_DEVICE_SPLIT) {
		text_add(&survey->joined, body.pos, cursor_left(&body));
	} else if (simpleperf_excess(record)) {
		text_add(&survey->joined, record->bytes, record->size);
		record_stream_take_payload(stream, simpleperf_excess(record), &survey->joined);
		return take_joined(survey);
	} else if (record->type >= RECORD_FIRST_FROM_TOOL) {
		TRY(take_body(survey, record->type, body));
		record_stream_take_payload(stream, record_trailing_size(record), NULL);
	}
	return NULL;
}

/* The copy shares only the map. No record is kept, so each may end a round. */
static struct wick_error *take_records(struct survey *survey, const struct record_stream *original)
{
	struct record_stream stream = { .input = original->input, .sequel = original->sequel };
	struct wick_error *error = NULL;
	for (struct record record; !error && record_stream_next(&stream, &record);) {
		error = take(survey, &stream, &record);
		if (!stream.inflater.has_more)
			record_stream_end_round(&stream);
	}
	error_free(record_stream_finish(&stream));
	return error;
}

/* Early versions count addresses from the start of a file's first mapping of code, and do not say so. */
static void put_placed(const struct survey *survey, struct device_file file, struct text *out)
{
	uint32_t path = interner_find(&survey->paths, file.path.pos, cursor_left(&file.path));
	if (file.kind == DEVICE_ELF && file.first_offset == NO_FILE_OFFSET && path &&
	    path < survey->first_offsets.len)
		file.first_offset = survey->first_offsets.items[path] - 1;
	if (cursor_left(&file.symbols))
		device_file_put(out, file);
}

/* A section has all the symbols that were hit, so with one the records add nothing. */
static struct wick_error *describe_files(const struct survey *survey)
{
	struct header *header = survey->header;
	AUTO(text_release) struct text out = { .swap = header->swap };
	struct cursor section = header_feature(header, FEATURE_DEVICE_FILES);
	bool has_section = !section.failed, lacks_offsets = false;
	for (struct device_file file; device_file_next(&section, FEATURE_DEVICE_FILES, &file);) {
		lacks_offsets |= file.kind == DEVICE_ELF && file.first_offset == NO_FILE_OFFSET;
		put_placed(survey, file, &out);
	}
	if (has_section ? section.failed || !lacks_offsets : !!header->features[FEATURE_DEVICE_FILES2].bytes)
		return NULL;
	vec_each(told, &survey->files) {
		struct device_file file = {
			cursor_over(told->path.data, told->path.len, false), told->kind, told->first_address,
			NO_FILE_OFFSET, cursor_over(told->symbols.data, told->symbols.len, header->swap)
		};
		out.failed |= told->path.failed || told->symbols.failed;
		if (!has_section)
			put_placed(survey, file, &out);
	}
	TRY_ALLOC(!out.failed);
	return out.len ? header_set_feature(header, FEATURE_DEVICE_FILES, out.data, out.len) : NULL;
}

/* The line is "name,type,config". The generic events keep the names that perf gives them. */
static struct wick_error *name_events_by(struct header *header, const char *line)
{
	AUTO(string_list_release) struct string_list words = { 0 };
	TRY_ALLOC(string_list_split(&words, line, ","));
	uint64_t type, config;
	if (words.strings.len < 3 || !parse_uint(words.strings.items[1], &type) ||
	    !parse_uint(words.strings.items[2], &config) || type == PERF_TYPE_HARDWARE ||
	    type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_HW_CACHE)
		return NULL;
	vec_each(event, &header->events) {
		const struct event_attr *attr = &(*event)->attr;
		if (attr->type != type || attr->config != config)
			continue;
		uint64_t excluded = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
		AUTO(text_release) struct text name = { 0 };
		text_format(&name, "%s%s", words.strings.items[0],
			    excluded == ATTR_EXCLUDE_USER     ? ":k"
			    : excluded == ATTR_EXCLUDE_KERNEL ? ":u"
							      : "");
		TRY(header_name_event(header, *event, text_string(&name)));
	}
	return NULL;
}

static struct wick_error *name_events(struct header *header)
{
	AUTO(string_list_release) struct string_list lines = { 0 };
	for (struct cursor facts = header_feature(header, FEATURE_DEVICE_FACTS); cursor_left(&facts);) {
		bool is_list = !strcmp(cursor_string(&facts), "event_type_info");
		const char *value = cursor_string(&facts);
		TRY_ALLOC(!is_list || string_list_split(&lines, value, "\n"));
	}
	vec_each(line, &lines.strings)
		TRY(name_events_by(header, *line));
	return NULL;
}

struct wick_error *simpleperf_complete_header(struct header *header, const struct record_stream *stream)
{
	AUTO(survey_release) struct survey survey = { header };
	if (!header->features[FEATURE_EVENT_DESC].bytes)
		TRY(name_events(header));
	TRY(take_records(&survey, stream));
	return describe_files(&survey);
}
