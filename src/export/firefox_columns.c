/* The shared tables of a Firefox profile as JSON, in which a table is an object of columns. */
#include "export/firefox_tables.h"
#include "export/json.h"

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
};

void firefox_add_categories(struct text *out)
{
	static const char *const categories[][2] = { [CATEGORY_OTHER] = { "Other", "grey" },
						     [CATEGORY_USER] = { "User", "yellow" },
						     [CATEGORY_KERNEL] = { "Kernel", "orange" },
						     [CATEGORY_JIT] = { "JIT", "green" } };
	for (size_t i = 0; i < ARRAY_LEN(categories); i++)
		text_format(out, "%c{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			    i ? ',' : '[', categories[i][0], categories[i][1]);
	text_add_char(out, ']');
}

static enum category category_at(const struct catalog *catalog, uint32_t frame)
{
	const struct module_key *key = &catalog_module(catalog, catalog_frame(catalog, frame)->module)->key;
	if (cpumode_is_kernel(key->cpumode))
		return CATEGORY_KERNEL;
	return key->kind == MODULE_FILE	 ? CATEGORY_USER
	       : key->kind == MODULE_JIT ? CATEGORY_JIT
					 : CATEGORY_OTHER;
}

static void add_constant(struct sink *sink, const char *name, size_t count, const char *value)
{
	JSON_COLUMN(sink, name, i, count, text_add_string(&sink->text, value));
}

/* The file counts rows from 0. */
static ALWAYS_INLINE void add_row(struct text *out, uint32_t row)
{
	if (row)
		text_add_decimal(out, row - 1, 0);
	else
		text_add_string(out, "null");
}

/* A column of rows of another table, which the structs of `rows` have in `member`. */
#define ROW_COLUMN(sink, name, rows, member)                                                                 \
	JSON_COLUMN(sink, name, i, (rows).len, add_row(&(sink)->text, (rows).items[i].member))

static void add_stacks(const struct firefox_tables *tables, struct sink *sink)
{
	json_add_number(&sink->text, "\"stackTable\":{\"length\":", tables->stacks.len);
	ROW_COLUMN(sink, "prefix", tables->stacks, parent);
	ROW_COLUMN(sink, "frame", tables->stacks, item);
}

static void add_frames(const struct firefox_tables *tables, struct sink *sink)
{
	const struct session *session = tables->routines.placer->session;
	const struct firefox_frame *frames = tables->frames.items;
	size_t count = tables->frames.len;
	struct text *out = &sink->text;
	json_add_number(out, "},\"frameTable\":{\"length\":", count);
	JSON_COLUMN(sink, "address", i, count,
		    text_add_signed(out, firefox_address(session, frames[i].frame), 0));
	JSON_COLUMN(sink, "inlineDepth", i, count, text_add_decimal(out, frames[i].inline_depth, 0));
	JSON_COLUMN(sink, "category", i, count,
		    text_add_decimal(out, category_at(session->catalog, frames[i].frame), 0));
	JSON_COLUMN(sink, "line", i, count,
		    json_add_optional(out, "", frames[i].line ? (int64_t)frames[i].line : -1));
	ROW_COLUMN(sink, "func", tables->frames, function);
	ROW_COLUMN(sink, "nativeSymbol", tables->frames, symbol);
	add_constant(sink, "subcategory", count, "0");
	add_constant(sink, "innerWindowID", count, "0");
	add_constant(sink, "column", count, "null");
}

static void add_functions(const struct firefox_tables *tables, struct sink *sink)
{
	size_t count = tables->functions.len;
	json_add_number(&sink->text, "},\"funcTable\":{\"length\":", count);
	ROW_COLUMN(sink, "name", tables->functions, name);
	ROW_COLUMN(sink, "resource", tables->functions, binary);
	ROW_COLUMN(sink, "source", tables->functions, source);
	add_constant(sink, "isJS", count, "false");
	add_constant(sink, "relevantForJS", count, "false");
	add_constant(sink, "lineNumber", count, "null");
	add_constant(sink, "columnNumber", count, "null");
}

static void add_symbols(const struct firefox_tables *tables, struct sink *sink)
{
	size_t count = tables->symbols.len;
	json_add_number(&sink->text, "},\"nativeSymbols\":{\"length\":", count);
	ROW_COLUMN(sink, "name", tables->symbols, name);
	ROW_COLUMN(sink, "libIndex", tables->symbols, binary);
	JSON_COLUMN(sink, "address", i, count,
		    text_add_decimal(&sink->text, tables->symbols.items[i].address, 0));
	add_constant(sink, "functionSize", count, "null");
}

/* Each binary is a resource of type 1, a library. */
static void add_files(const struct firefox_tables *tables, struct sink *sink)
{
	size_t count = tables->binaries.len;
	struct text *out = &sink->text;
	json_add_number(out, "},\"resourceTable\":{\"length\":", count);
	JSON_COLUMN(sink, "lib", i, count, text_add_decimal(out, i, 0));
	JSON_COLUMN(sink, "name", i, count, add_row(out, tables->binary_names.items[i]));
	add_constant(sink, "host", count, "null");
	add_constant(sink, "type", count, "1");
	json_add_number(out, "},\"sources\":{\"length\":", tables->sources.len);
	JSON_COLUMN(sink, "filename", i, tables->sources.len, add_row(out, tables->sources.items[i]));
	add_constant(sink, "uuid", tables->sources.len, "null");
}

/* Symbol servers know a binary by 16 bytes of its build ID, read as a GUID, and an age of 0. */
static void add_breakpad_id(const struct build_id *id, struct text *out)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	text_add_string(out, ",\"breakpadId\":\"");
	for (size_t i = 0; i < sizeof(order); i++)
		text_format(out, "%02X", id->bytes[order[i]]);
	text_add_string(out, "0\"");
}

static void add_library(const struct session *session, uint32_t id, struct text *out)
{
	const struct module *module = catalog_module(session->catalog, id);
	const struct build_id *build_id = &module->key.build_id;
	json_add_string(out, "{\"arch\":\"\",\"name\":", module->short_label);
	json_add_string(out, ",\"debugName\":", module->short_label);
	json_add_string(out, ",\"path\":", module->label);
	json_add_string(out, ",\"debugPath\":", module->label);
	json_add_string(out, ",\"codeId\":", build_id->size ? build_id_format(build_id).hex : NULL);
	add_breakpad_id(build_id, out);
	text_add_char(out, '}');
}

void firefox_tables_write(const struct firefox_tables *tables, struct sink *sink)
{
	struct text *out = &sink->text;
	JSON_COLUMN(sink, "libs", i, tables->binaries.len,
		    add_library(tables->routines.placer->session, tables->binaries.items[i], out));
	text_add_string(out, ",\"shared\":{");
	add_stacks(tables, sink);
	add_frames(tables, sink);
	add_functions(tables, sink);
	add_symbols(tables, sink);
	add_files(tables, sink);
	text_add_char(out, '}');
	JSON_COLUMN(sink, "stringArray", i, tables->strings.keys.len,
		    text_add_json(out, tables->strings.keys.items[i].bytes));
	text_add_char(out, '}');
}
