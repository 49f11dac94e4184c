#include <zstd.h>

#include "embedded/format.h"
#include "embedded/row.h"
#include "embedded/section.h"

/* From the section's numbers, less 1, to the store's ids. */
struct ids {
	uint32_t *items;
	size_t len, cap;
};

struct listed_key {
	struct embedded_key key;
	uint64_t module;
};

struct decoder {
	struct embedded *store;
	uint32_t recording;
	struct ids strings, functions, calls, rows;
	VEC(struct listed_key) keys;
	struct ids modules; /* all 0 until the whole section has proved sound */
};

static void decoder_release(struct decoder *decoder)
{
	vec_release(&decoder->strings);
	vec_release(&decoder->functions);
	vec_release(&decoder->calls);
	vec_release(&decoder->rows);
	vec_release(&decoder->keys);
	vec_release(&decoder->modules);
}

static void keep(struct decoder *decoder, struct ids *ids, struct interner *table, const void *bytes,
		 size_t size)
{
	decoder->store->failed |= !vec_push(ids, embedded_intern(decoder->store, table, bytes, size));
}

/* Number 0 stands for none. One that has not been defined fails the cursor. */
static uint32_t id_of(const struct ids *ids, uint64_t number, struct cursor *c)
{
	if (number > ids->len)
		cursor_fail(c);
	return number && number <= ids->len ? ids->items[number - 1] : 0;
}

static uint32_t needed_id_of(const struct ids *ids, uint64_t number, struct cursor *c)
{
	return id_of(ids, number ? number : UINT64_MAX, c);
}

static uint64_t take_change(struct cursor *c, uint64_t *value)
{
	return *value += (uint64_t)cursor_sleb(c);
}

static void take_strings(struct decoder *decoder, struct cursor *c)
{
	while (cursor_left(c)) {
		const char *string = cursor_string(c);
		keep(decoder, &decoder->strings, &decoder->store->strings, string, strlen(string));
	}
}

static void take_functions(struct decoder *decoder, struct cursor *c)
{
	for (uint64_t start = 0, name = 0; cursor_left(c);) {
		struct embedded_function function = { take_change(c, &start) };
		function.name = needed_id_of(&decoder->strings, take_change(c, &name), c);
		function.is_stub = cursor_uleb(c) & 1;
		keep(decoder, &decoder->functions, &decoder->store->functions, &function, sizeof(function));
	}
}

static void take_calls(struct decoder *decoder, struct cursor *c)
{
	AUTO(vec_drop) struct ids depths = { 0 };
	while (cursor_left(c) && !decoder->store->failed) {
		uint64_t distance = cursor_uleb(c), outer = distance ? depths.len + 1 - distance : 0;
		uint32_t depth = id_of(&depths, outer, c) + 1;
		struct embedded_call call = { id_of(&decoder->calls, outer, c) };
		call.name = needed_id_of(&decoder->strings, cursor_uleb(c), c);
		call.file = id_of(&decoder->strings, cursor_uleb(c), c);
		call.line = (uint32_t)cursor_uleb(c);
		if (depth > EMBEDDED_MAX_NESTING)
			cursor_fail(c);
		decoder->store->failed |= !vec_push(&depths, depth);
		keep(decoder, &decoder->calls, &decoder->store->calls, &call, sizeof(call));
	}
}

static void take_rows(struct decoder *decoder, struct cursor *c)
{
	while (cursor_left(c)) {
		struct cursor bytes = cursor_split(c, cursor_uleb(c), 1);
		struct cfi_row row;
		if (row_unpack(bytes, &row))
			keep(decoder, &decoder->rows, &decoder->store->rows, bytes.pos, cursor_left(&bytes));
		else
			cursor_fail(c);
	}
}

/* Modules are numbered in the order in which the keys first mention them. */
static void take_keys(struct decoder *decoder, struct cursor *c)
{
	while (cursor_left(c) && !decoder->store->failed) {
		struct listed_key listed = { .module = cursor_uleb(c) };
		struct embedded_key *key = &listed.key;
		uint64_t kind = cursor_uleb(c);
		struct cursor id = cursor_split(c, cursor_uleb(c), 1);
		key->kind = (uint8_t)kind;
		key->is_path = !cursor_left(&id);
		key->recording = key->is_path ? decoder->recording : 0;
		memcpy(key->build_id, id.pos, MIN(cursor_left(&id), BUILD_ID_MAX));
		key->name = needed_id_of(&decoder->strings, cursor_uleb(c), c);
		key->mark = cursor_uleb(c);
		if (!listed.module || listed.module > decoder->modules.len + 1 || kind > UINT8_MAX)
			cursor_fail(c);
		else
			decoder->store->failed |= !vec_cover(&decoder->modules, listed.module - 1) ||
						  !vec_push(&decoder->keys, listed);
	}
}

static void take_module_places(struct decoder *decoder, uint32_t module, struct cursor *c)
{
	uint64_t offset = 0, bias = 0, function = 0, call = 0, file = 0, line = 0;
	for (uint64_t left = cursor_uleb(c); left && !c->failed; left--) {
		struct embedded_place place = { offset += cursor_uleb(c) };
		place.flags = (uint8_t)cursor_uleb(c);
		place.bias = take_change(c, &bias);
		place.function = id_of(&decoder->functions, take_change(c, &function), c);
		place.call = id_of(&decoder->calls, take_change(c, &call), c);
		place.file = id_of(&decoder->strings, take_change(c, &file), c);
		place.line = (uint32_t)take_change(c, &line);
		embedded_add_place(decoder->store, module, &place);
	}
}

static void take_places(struct decoder *decoder, struct cursor *c)
{
	for (uint64_t number = 1; cursor_left(c); number++)
		take_module_places(decoder, id_of(&decoder->modules, number, c), c);
}

static void take_rules(struct decoder *decoder, struct cursor *c)
{
	for (uint64_t number = 1; cursor_left(c); number++) {
		uint32_t module = id_of(&decoder->modules, number, c);
		uint64_t offset = 0, row = 0;
		for (uint64_t left = cursor_uleb(c); left && !c->failed; left--) {
			struct embedded_rule rule = { offset += cursor_uleb(c) };
			rule.row = needed_id_of(&decoder->rows, take_change(c, &row), c);
			embedded_add_rule(decoder->store, module, rule);
		}
	}
}

static void take_starts(struct decoder *decoder, struct cursor *c)
{
	for (uint64_t number = 1; cursor_left(c); number++) {
		uint32_t module = id_of(&decoder->modules, number, c);
		for (uint64_t left = cursor_uleb(c), offset = 0; left && !c->failed; left--) {
			offset += cursor_uleb(c);
			uint64_t distance = cursor_uleb(c);
			if (distance > offset || distance >= UINT32_MAX)
				cursor_fail(c);
			else
				embedded_delimit_place(decoder->store, module, offset,
						       (uint32_t)distance + 1);
		}
	}
}

/* A module joins the one that any of its keys leads to already. */
static void add_modules(struct decoder *decoder)
{
	uint32_t *modules = decoder->modules.items;
	vec_each(listed, &decoder->keys)
		if (!modules[listed->module - 1])
			modules[listed->module - 1] = embedded_module_by_key(decoder->store, &listed->key);
	vec_each(listed, &decoder->keys) {
		uint32_t *module = &modules[listed->module - 1],
			 known = embedded_add_key(decoder->store, &listed->key, *module);
		*module = *module ? *module : known;
	}
}

static struct wick_error *take_tables(struct decoder *decoder, struct cursor all)
{
	static const struct {
		const char *name;
		void (*take)(struct decoder *, struct cursor *);
	} readers[TABLE_LIMIT] = {
		[TABLE_STRINGS] = { "strings", take_strings },
		[TABLE_FUNCTIONS] = { "functions", take_functions },
		[TABLE_CALLS] = { "inlined calls", take_calls },
		[TABLE_ROWS] = { "unwind rows", take_rows },
		[TABLE_KEYS] = { "modules", take_keys },
		[TABLE_PLACES] = { "places", take_places },
		[TABLE_RULES] = { "unwind rules", take_rules },
		[TABLE_STARTS] = { "function starts", take_starts },
	};
	struct cursor tables[TABLE_LIMIT];
	for (unsigned tag = 0; tag < TABLE_LIMIT; tag++)
		tables[tag] = cursor_over(NULL, 0, false);
	while (cursor_left(&all)) {
		uint64_t tag = cursor_uleb(&all);
		struct cursor table = cursor_split(&all, cursor_uleb(&all), 1);
		if (table.failed)
			return error_new("a table is cut short");
		if (tag < TABLE_LIMIT)
			tables[tag] = table;
	}
	for (unsigned tag = TABLE_STRINGS; tag < TABLE_LIMIT; tag++) {
		struct cursor table = tables[tag];
		readers[tag].take(decoder, &table);
		TRY_ALLOC(!decoder->store->failed);
		if (table.failed)
			return error_new("the table of %s is damaged", readers[tag].name);
	}
	/* These have only been checked so far, since there was no module to add to. */
	add_modules(decoder);
	take_places(decoder, &tables[TABLE_PLACES]);
	take_rules(decoder, &tables[TABLE_RULES]);
	take_starts(decoder, &tables[TABLE_STARTS]);
	TRY_ALLOC(!decoder->store->failed);
	return NULL;
}

/* Whatever follows the frame is padding. */
static struct wick_error *inflate(struct cursor c, struct text *out)
{
	size_t size = ZSTD_findFrameCompressedSize(c.pos, cursor_left(&c));
	if (ZSTD_isError(size))
		return error_new("the section is cut short or damaged");
	uint64_t inflated = ZSTD_getFrameContentSize(c.pos, size);
	if (!embedded_may_inflate(size, inflated))
		return error_new("the section is damaged: it states an impossible size");
	char *room = text_room(out, (size_t)inflated);
	TRY_ALLOC(room);
	size_t got = ZSTD_decompress(room, (size_t)inflated, c.pos, size);
	if (ZSTD_isError(got))
		return error_new("the section is damaged: %s", ZSTD_getErrorName(got));
	out->len = got;
	return NULL;
}

/* 0 if the section does not start as ours do. */
static uint64_t take_version(struct cursor *c)
{
	const uint8_t *magic = cursor_take(c, EMBEDDED_MAGIC_SIZE, 1);
	return magic && !memcmp(magic, EMBEDDED_MAGIC, EMBEDDED_MAGIC_SIZE) ? cursor_uleb(c) : 0;
}

bool embedded_is_newer(struct cursor section)
{
	return take_version(&section) > EMBEDDED_VERSION;
}

struct wick_error *embedded_decode(struct embedded *store, struct cursor section, uint32_t recording)
{
	if (embedded_is_newer(section))
		return error_new("a newer perfwick wrote them");
	if (!take_version(&section))
		return error_new("the section is damaged: it does not start with %s and a version",
				 EMBEDDED_MAGIC);
	AUTO(text_release) struct text tables = { 0 };
	TRY(inflate(section, &tables));
	AUTO(decoder_release) struct decoder decoder = { store, recording };
	return take_tables(&decoder, cursor_over(tables.data, tables.len, false));
}
