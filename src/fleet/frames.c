#include "fleet/frames.h"

/* These numbers are stored. */
enum frame_flags {
	FRAME_IS_LINKED = 1,
	FRAME_IS_STRIPPED = 2,
	FRAME_IS_STUB = 4,
	FRAME_IS_DELIMITED = 8,
};

/* In the offsets that are hashes of names, so that they meet no real one. */
#define BY_NAME BIT(63)

void frame_names_find(struct frame_names *names, struct sources *sources, const struct frame *frame)
{
	const struct binary_search *search = &sources->options.search;
	const struct module *module = catalog_module(sources->catalog, frame->module);
	bool is_kernel = module->key.kind == MODULE_KERNEL || module->key.kind == MODULE_KERNEL_MODULE;
	const char *list = module_machine_pid(module) ? search->guests.kallsyms ?: search->guests.vmlinux
						      : search->kallsyms;
	names->trust = is_kernel && list ? TRUST_VOUCHED : TRUST_PUSHED;
	names->finding = sources_find_name(sources, frame);
	names->line = sources_find_lines(sources, frame, true, &names->calls);
}

void frame_names_release(struct frame_names *names)
{
	vec_release(&names->calls);
}

unsigned frame_names_merit(const struct frame_names *names)
{
	const struct finding *finding = &names->finding;
	bool has_lines = names->line.file || names->calls.len;
	if (!finding->name && !finding->is_delimited && !finding->is_linked && !has_lines)
		return 0;
	unsigned detail = 1 + 4 * (unsigned)name_merit(finding->name, finding->is_stripped) + 2 * has_lines +
			  finding->is_delimited;
	return detail * TRUST_LEVELS + names->trust;
}

static void put_names(struct text *row, const struct frame_names *names)
{
	const struct finding *finding = &names->finding;
	put_u8(row, (finding->is_linked ? FRAME_IS_LINKED : 0) |
			    (finding->is_stripped ? FRAME_IS_STRIPPED : 0) |
			    (finding->is_stub ? FRAME_IS_STUB : 0) |
			    (finding->is_delimited ? FRAME_IS_DELIMITED : 0));
	put_string(row, finding->name);
	put_u64(row, finding->start);
	put_u64(row, finding->bias);
	put_string(row, names->line.file);
	put_u32(row, names->line.number);
	put_uleb(row, names->calls.len);
	vec_each(call, &names->calls)
		put_string(row, call->name);
	put_uleb(row, names->calls.len);
	vec_each(call, &names->calls)
		put_string(row, call->caller.file);
	put_uleb(row, names->calls.len);
	vec_each(call, &names->calls)
		put_u32(row, call->caller.number);
}

uint64_t frame_names_make_portable(struct frame_names *names, const struct module *module,
				   const struct frame *frame)
{
	struct finding found = names->finding;
	names->finding = (struct finding){ .name = found.name, .is_stub = found.is_stub };
	if (found.name) {
		AUTO(text_release) struct text all = EMPTY_ROWS;
		put_names(&all, names);
		return hash_text(&all) | BY_NAME;
	}
	names->line = (struct source_line){ 0 };
	names->calls.len = 0;
	names->finding.is_delimited = found.is_delimited;
	names->finding.start = found.is_delimited ? found.start : 0;
	return found.is_delimited ? found.start : module->key.kind == MODULE_FILE ? frame->offset : 0;
}

void frame_row_put(struct text *row, const struct fleet_frame *frame, const struct frame_names *names)
{
	put_u64(row, frame->binary);
	put_u64(row, frame->offset);
	put_u8(row, (unsigned)frame->is_return);
	put_u8(row, frame_names_merit(names));
	put_names(row, names);
}

struct fleet_frame frame_row_take_key(struct cursor *row)
{
	struct fleet_frame frame = { .binary = cursor_u64(row) };
	frame.offset = cursor_u64(row);
	frame.is_return = cursor_u8(row) != 0;
	return frame;
}

static uint32_t keep_string(struct cursor *row, struct embedded *store)
{
	struct cursor string = take_array(row, 1);
	return cursor_left(&string)
		       ? embedded_intern(store, &store->strings, string.pos, cursor_left(&string))
		       : 0;
}

/* Steps over an array of strings, and returns a cursor at the first. */
static struct cursor take_strings(struct cursor *row, size_t *count)
{
	*count = take_length(row);
	struct cursor first = *row;
	for (size_t i = 0; i < *count; i++)
		take_array(row, 1);
	return first;
}

/* Returns the innermost. */
static uint32_t keep_calls(struct cursor *row, struct embedded *store)
{
	size_t count, file_count;
	struct cursor names = take_strings(row, &count), files = take_strings(row, &file_count);
	struct cursor lines = take_array(row, sizeof(uint32_t));
	if (file_count != count || cursor_left(&lines) != count * sizeof(uint32_t))
		cursor_fail(row);
	uint32_t id = 0;
	for (size_t i = 0; i < count && !row->failed; i++) {
		struct embedded_call call = { id, keep_string(&names, store) };
		call.file = keep_string(&files, store);
		call.line = cursor_u32(&lines);
		id = call.name ? embedded_intern(store, &store->calls, &call, sizeof(call)) : id;
	}
	return id;
}

uint32_t frame_row_take(struct cursor *row, const struct fleet_frame *frame, struct module *module,
			struct catalog *catalog, struct embedded *store)
{
	unsigned merit = cursor_u8(row), flags = cursor_u8(row);
	struct embedded_function function = { .name = keep_string(row, store),
					      .is_stub = !!(flags & FRAME_IS_STUB) };
	function.start = cursor_u64(row);
	struct embedded_place place = { .bias = cursor_u64(row) };
	place.file = keep_string(row, store);
	place.line = cursor_u32(row);
	place.call = keep_calls(row, store);
	bool has_start = function.name || flags & FRAME_IS_DELIMITED;
	/* What a chain took for a return address was found to be a pointer to a function. */
	bool is_return = frame->is_return && !(has_start && function.start == frame->offset);
	place.offset = frame->offset - is_return;
	if (function.name)
		place.function = embedded_intern(store, &store->functions, &function, sizeof(function));
	else if (has_start && place.offset - function.start < UINT32_MAX)
		place.depth = (uint32_t)(place.offset - function.start) + 1;
	place.flags = (uint8_t)((flags & FRAME_IS_LINKED ? PLACE_IS_LINKED : 0) |
				(flags & FRAME_IS_STRIPPED ? PLACE_IS_STRIPPED : 0) |
				(place.file || place.call ? PLACE_HAS_DWARF : 0));
	if (merit)
		embedded_add_place(store, embedded_add_module(store, module, NULL), &place);
	return catalog_add_frame(catalog, module, frame->offset, is_return);
}
