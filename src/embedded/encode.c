#include <zstd.h>

#include "embedded/format.h"
#include "embedded/section.h"

enum {
	COMPRESSION_LEVEL = 3
};

/* Neighbouring places have much in common, so that most differences are 0. */
static void put_change(struct text *out, uint64_t value, uint64_t previous)
{
	put_sleb(out, (int64_t)(value - previous));
}

static void put_strings(const struct embedded *store, struct text *out)
{
	vec_each(string, &store->strings.keys)
		text_add(out, string->bytes, string->size + 1);
}

static void put_functions(const struct embedded *store, struct text *out)
{
	struct embedded_function previous = { 0 };
	vec_each(entry, &store->functions.keys) {
		const struct embedded_function *function = entry->bytes;
		put_change(out, function->start, previous.start);
		put_change(out, function->name, previous.name);
		put_uleb(out, function->is_stub);
		previous = *function;
	}
}

static void put_calls(const struct embedded *store, struct text *out)
{
	for (uint32_t id = 1; id <= store->calls.keys.len; id++) {
		const struct embedded_call *call = interner_key(&store->calls, id);
		put_uleb(out, call->outer ? id - call->outer : 0);
		put_uleb(out, call->name);
		put_uleb(out, call->file);
		put_uleb(out, call->line);
	}
}

static void put_rows(const struct embedded *store, struct text *out)
{
	vec_each(row, &store->rows.keys)
		put_block(out, row->bytes, row->size);
}

static void put_keys(const struct embedded *store, struct text *out)
{
	for (uint32_t id = 1; id <= store->keys.keys.len; id++) {
		const struct embedded_key *key = interner_key(&store->keys, id);
		put_uleb(out, store->module_by_key.items[id]);
		put_uleb(out, key->kind);
		put_block(out, key->build_id, key->is_path ? 0 : BUILD_ID_MAX);
		put_uleb(out, key->name);
		put_uleb(out, key->mark);
	}
}

/* A copy of items that start with their offsets, in the order of those. Failure sticks in `out`. */
static void *sorted_copy(const void *items, size_t count, size_t width, struct text *out)
{
	AUTO(heap_drop) void *copy = calloc(count + 1, width);
	if (copy && count)
		memcpy(copy, items, count * width);
	out->failed |= !copy || !sort_by_key(copy, count, width);
	return out->failed ? NULL : MOVE(copy);
}

static void put_places(const struct embedded *store, struct text *out)
{
	vec_each(module, &store->modules) {
		size_t count = module->places.len;
		AUTO(heap_drop)
		struct embedded_place *places =
			sorted_copy(module->places.items, count, sizeof(*places), out);
		struct embedded_place previous = { 0 };
		put_uleb(out, count);
		for (size_t i = 0; places && i < count; previous = places[i++]) {
			put_uleb(out, places[i].offset - previous.offset);
			put_uleb(out, places[i].flags);
			put_change(out, places[i].bias, previous.bias);
			put_change(out, places[i].function, previous.function);
			put_change(out, places[i].call, previous.call);
			put_change(out, places[i].file, previous.file);
			put_change(out, places[i].line, previous.line);
		}
	}
}

/* It stays empty unless there is something in it. */
static void put_starts(const struct embedded *store, struct text *out)
{
	bool has_any = false;
	vec_each(module, &store->modules) {
		AUTO(vec_drop) VEC(struct embedded_place) places = { 0 };
		vec_each(place, &module->places)
			out->failed |= place->depth && !vec_push(&places, *place);
		out->failed |= !vec_sort_by_key(&places);
		has_any |= places.len;
		put_uleb(out, places.len);
		uint64_t previous = 0;
		vec_each(place, &places) {
			put_uleb(out, place->offset - previous);
			put_uleb(out, place->depth - 1);
			previous = place->offset;
		}
	}
	out->len = has_any ? out->len : 0;
}

static void put_rules(const struct embedded *store, struct text *out)
{
	vec_each(module, &store->modules) {
		size_t count = module->rules.len;
		AUTO(heap_drop)
		struct embedded_rule *rules = sorted_copy(module->rules.items, count, sizeof(*rules), out);
		struct embedded_rule previous = { 0 };
		put_uleb(out, count);
		for (size_t i = 0; rules && i < count; previous = rules[i++]) {
			put_uleb(out, rules[i].offset - previous.offset);
			put_change(out, rules[i].row, previous.row);
		}
	}
}

static void put_tables(const struct embedded *store, struct text *out)
{
	static void (*const writers[TABLE_LIMIT])(const struct embedded *, struct text *) = {
		[TABLE_STRINGS] = put_strings, [TABLE_FUNCTIONS] = put_functions, [TABLE_CALLS] = put_calls,
		[TABLE_ROWS] = put_rows,       [TABLE_KEYS] = put_keys,		  [TABLE_PLACES] = put_places,
		[TABLE_RULES] = put_rules,     [TABLE_STARTS] = put_starts,
	};
	AUTO(text_release) struct text table = { 0 };
	for (unsigned tag = TABLE_STRINGS; tag < TABLE_LIMIT; tag++) {
		table.len = 0;
		writers[tag](store, &table);
		if (tag > TABLE_RULES && !table.len)
			continue; /* so that a section without the later tables stays as it is */
		put_uleb(out, tag);
		put_block(out, table.data, table.len);
	}
	out->failed |= table.failed;
}

static struct wick_error *compress(const struct text *tables, struct text *out)
{
	size_t bound = ZSTD_compressBound(tables->len);
	char *room = text_room(out, bound);
	ZSTD_CCtx *zstd = room ? ZSTD_createCCtx() : NULL;
	TRY_ALLOC(zstd);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	size_t size = ZSTD_compress2(zstd, room, bound, tables->data, tables->len);
	ZSTD_freeCCtx(zstd);
	if (ZSTD_isError(size))
		return error_new("compression failed: %s", ZSTD_getErrorName(size));
	if (!embedded_may_inflate(size, tables->len))
		return error_new("they take %zu bytes, which is more than a reader would accept",
				 tables->len);
	out->len += size;
	return NULL;
}

struct wick_error *embedded_encode(const struct embedded *store, struct text *out)
{
	TRY_ALLOC(!store->failed);
	AUTO(text_release) struct text tables = { 0 };
	put_tables(store, &tables);
	text_add_string(out, EMBEDDED_MAGIC);
	put_uleb(out, EMBEDDED_VERSION);
	TRY_ALLOC(!tables.failed && !out->failed);
	return compress(&tables, out);
}
