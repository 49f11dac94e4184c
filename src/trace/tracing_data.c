#include "trace/tracing_data.h"

#include "trace/scan.h"

#define MAGIC "\x17\x08\x44tracing"

void tracing_data_release(struct tracing_data *data)
{
	vec_release(&data->formats);
	vec_release(&data->strings);
}

static struct cursor take_file(struct cursor *c, size_t size_width)
{
	uint64_t size = cursor_uint(c, size_width);
	return cursor_split(c, size, 1);
}

static struct cursor take_named_file(struct cursor *c, const char *name)
{
	if (strcmp(cursor_string(c), name) != 0)
		cursor_fail(c);
	return take_file(c, 8);
}

/* The section states the recorder's word size, and a 32-bit program may run on a 64-bit kernel. */
static uint8_t kernel_long_size(struct cursor header_page, uint8_t stated)
{
	scan_until(&header_page, " commit;");
	scan_until(&header_page, "size:");
	uint64_t size = scan_digits(&header_page, 10);
	return size == 4 || size == 8 ? (uint8_t)size : stated;
}

/* Returns false when memory runs out. */
static bool take_formats(struct tracing_data *data, struct cursor *c, const char *system)
{
	for (uint32_t count = cursor_u32(c); count && !c->failed; count--) {
		struct cursor file = take_file(c, 8), rest = file;
		scan_until(&rest, "\nID: ");
		uint64_t id = scan_digits(&rest, 10);
		if (rest.failed)
			cursor_fail(c);
		else if (!vec_push(&data->formats, (struct keyed_text){ id, file, system }))
			return false;
	}
	return true;
}

/* Lines of: 0xADDRESS : "TEXT" */
static bool take_strings(struct tracing_data *data, struct cursor file)
{
	while (cursor_left(&file)) {
		struct cursor line = scan_until(&file, "\n");
		uint64_t address = scan_skip(&line, "0x") ? scan_digits(&line, 16) : 0;
		if (!scan_skip(&line, " : \"") || !cursor_left(&line))
			continue;
		struct cursor text = cursor_split(&line, cursor_left(&line) - 1, 1);
		if (scan_equals(cursor_at(text, cursor_left(&text) - 2), "\\n"))
			text.end -= 2;
		if (!vec_push(&data->strings, (struct keyed_text){ address, text }))
			return false;
	}
	return true;
}

struct wick_error *tracing_data_read(struct tracing_data *data, struct cursor section)
{
	struct cursor *c = &section;
	if (!scan_skip(c, MAGIC))
		cursor_fail(c);
	cursor_string(c); /* later versions have only added to the end */
	c->swap = data->swap = !!cursor_u8(c) != HOST_BIG_ENDIAN;
	uint8_t stated = cursor_u8(c);
	cursor_u32(c); /* the size of a page */
	data->long_size = kernel_long_size(take_named_file(c, "header_page"), stated == 4 ? 4 : 8);
	take_named_file(c, "header_event");
	bool fits = take_formats(data, c, "ftrace");
	for (uint32_t systems = cursor_u32(c); systems && fits && !c->failed; systems--)
		fits = take_formats(data, c, cursor_string(c));
	take_file(c, 4); /* kallsyms, in very old recordings */
	if (!fits || !take_strings(data, take_file(c, 4)) || !vec_sort_by_key(&data->formats) ||
	    !vec_sort_by_key(&data->strings)) {
		tracing_data_release(data);
		return error_no_memory();
	}
	return c->failed ? error_new("they are damaged") : NULL;
}

static struct cursor find(const struct keyed_texts *texts, uint64_t key)
{
	size_t count = vec_count_up_to(texts, key);
	if (count && texts->items[count - 1].key == key)
		return texts->items[count - 1].text;
	struct cursor none = cursor_over(NULL, 0, false);
	cursor_fail(&none);
	return none;
}

struct cursor tracing_data_format(const struct tracing_data *data, uint64_t id)
{
	return find(&data->formats, id);
}

bool tracing_data_add_name(const struct tracing_data *data, uint64_t id, struct text *out)
{
	struct cursor format = find(&data->formats, id);
	if (format.failed || !scan_skip(&format, "name: "))
		return false;
	struct cursor name = scan_until(&format, "\n");
	text_format(out, "%s:", data->formats.items[vec_count_up_to(&data->formats, id) - 1].system);
	text_add(out, name.pos, cursor_left(&name));
	return true;
}

struct cursor tracing_data_string(const struct tracing_data *data, uint64_t address)
{
	return find(&data->strings, address);
}
