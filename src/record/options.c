#include "record/options.h"

#include <ctype.h>

#include "perfdata/writer.h"
#include "unwind/unwinder.h"

#define MAX_RING_SIZE MIB(1024)

void record_options_release(struct record_options *options)
{
	target_options_release(&options->target);
	event_specs_release(&options->events);
}

static struct wick_error *parse_part(struct call_graph *call_graph, const char *text)
{
	bool is_copy = call_graph_copies_stack(call_graph);
	if (!strcmp(text, "defer")) {
		call_graph->defers = true;
		return is_copy ? error_new("only fp can be deferred") : NULL;
	}
	uint64_t size;
	if (!parse_uint(text, &size) || !size || size > MAX_STACK_COPY)
		return error_new("'%s' is not a number of %s from 1 to %d", text,
				 is_copy ? "bytes" : "frames", MAX_STACK_COPY);
	if (call_graph->size)
		return error_new("'%s' is a second size", text);
	call_graph->size = (uint32_t)(is_copy ? ALIGN_UP(size, 8) : size);
	return NULL;
}

struct wick_error *call_graph_parse(struct call_graph *call_graph, const char *text)
{
	static const char *const names[] = { [CALL_GRAPH_NONE] = "no",
					     [CALL_GRAPH_FP] = "fp",
					     [CALL_GRAPH_DWARF] = "dwarf",
					     [CALL_GRAPH_LIVE] = "live" };
	size_t length = strcspn(text, ","), method = 0;
	while (method < ARRAY_LEN(names) &&
	       (strncmp(text, names[method], length) != 0 || names[method][length]))
		method++;
	if (method == ARRAY_LEN(names) || (method == CALL_GRAPH_NONE && text[length]))
		return error_new("'%s' is not one of fp, dwarf, live and no", text);
	*call_graph = (struct call_graph){ (enum call_graph_method)method };
	AUTO(string_list_release) struct string_list parts = { 0 };
	TRY_ALLOC(string_list_split(&parts, text + length, ","));
	if (text[length] && !parts.strings.len)
		return parse_part(call_graph, "");
	vec_each(part, &parts.strings)
		TRY(parse_part(call_graph, *part));
	return NULL;
}

struct wick_error *ring_size_parse(size_t *size, const char *text)
{
	static const char units[] = "BKMG";
	size_t page = (size_t)sysconf(_SC_PAGESIZE), digits = strspn(text, "0123456789");
	const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
	uint64_t count = strtoull(text, NULL, 10), scale = unit ? BIT(10 * (unit - units)) : page;
	if (!count || text[digits + (unit != NULL)] || count > MAX_RING_SIZE / scale)
		return error_new("'%s' is not a number of pages, or a size such as 512K or 8M, up to 1G",
				 text);
	*size = page;
	while (*size < count * scale)
		*size *= 2;
	return NULL;
}

struct wick_error *frequency_parse(uint64_t *frequency, const char *text)
{
	if (!strcasecmp(text, "max"))
		*frequency = HIGHEST_FREQUENCY;
	else if (!parse_uint(text, frequency) || !*frequency)
		return error_new("'%s' is not a number of samples a second, or max", text);
	return NULL;
}

struct wick_error *zstd_level_parse(int *level, const char *text)
{
	uint64_t number = 1;
	if (text && (!parse_uint(text, &number) || number > (uint64_t)writer_max_zstd_level()))
		return error_new("'%s' is not a level from 0 to %d", text, writer_max_zstd_level());
	*level = (int)number;
	return NULL;
}
