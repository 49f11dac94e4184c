#include "view/report_columns.h"

#include <inttypes.h>
#include <strings.h>

enum {
	ADDRESS_CELL_WIDTH = 22,
	UNNAMED_DSO_WIDTH = 16
};

static const struct {
	const char *name, *heading;
} columns[COLUMNS] = {
	[COLUMN_COMM] = { "comm", "Command" },		 [COLUMN_PID] = { "pid", "    Pid:Command" },
	[COLUMN_TGID] = { "tgid", "   Tgid:Command" },	 [COLUMN_CPU] = { "cpu", "CPU" },
	[COLUMN_DSO] = { "dso", "Shared Object" },	 [COLUMN_SYMBOL] = { "symbol", "Symbol" },
	[COLUMN_SRCFILE] = { "srcfile", "Source File" }, [COLUMN_SRCLINE] = { "srcline", "Source:Line" },
};

const char *column_name(enum column column)
{
	return columns[column].name;
}

const char *column_heading(enum column column)
{
	return columns[column].heading;
}

const char *column_sole_value(enum column column, const struct filter_options *filter)
{
	const struct string_list *list = column == COLUMN_COMM	   ? &filter->comms
					 : column == COLUMN_DSO	   ? &filter->dsos
					 : column == COLUMN_SYMBOL ? &filter->symbols
								   : NULL;
	return list && list->strings.len == 1 ? list->strings.items[0] : NULL;
}

struct column_list column_list_or_default(const struct column_list *list)
{
	return list->len ? *list : (struct column_list){ { COLUMN_COMM, COLUMN_DSO, COLUMN_SYMBOL }, 3 };
}

bool column_list_has(const struct column_list *list, enum column column)
{
	for (size_t i = 0; i < list->len; i++)
		if (list->items[i] == column)
			return true;
	return false;
}

/* As in perf, any beginning of a name will do, and the first that fits is meant. */
static enum column find_column(const char *name)
{
	static const enum column order[] = { COLUMN_PID,    COLUMN_TGID, COLUMN_COMM,	 COLUMN_DSO,
					     COLUMN_SYMBOL, COLUMN_CPU,	 COLUMN_SRCLINE, COLUMN_SRCFILE };
	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		if (!strncasecmp(name, columns[order[i]].name, strlen(name)))
			return order[i];
	return COLUMNS;
}

struct wick_error *column_list_parse(struct column_list *list, const char *text)
{
	return column_list_parse_beside(list, text, column_list_or_default(&(struct column_list){ 0 }));
}

struct wick_error *column_list_parse_beside(struct column_list *list, const char *text,
					    struct column_list usual)
{
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY_ALLOC(string_list_split(&names, text + (*text == '+'), ", "));
	if (!names.strings.len)
		return error_new("the list of keys is empty");
	*list = *text == '+' ? usual : (struct column_list){ 0 };
	vec_each(name, &names.strings) {
		enum column column = find_column(*name);
		if (column == COLUMNS)
			return error_new(
				"the key '%s' is not supported; these are: comm pid tgid cpu dso symbol srcfile srcline",
				*name);
		if (!column_list_has(list, column))
			list->items[list->len++] = column;
	}
	return NULL;
}

struct tally_options column_list_needs(const struct column_list *list)
{
	bool lines = column_list_has(list, COLUMN_SRCFILE) || column_list_has(list, COLUMN_SRCLINE);
	return (struct tally_options){
		.by_comm = column_list_has(list, COLUMN_COMM),
		.by_pid = column_list_has(list, COLUMN_TGID),
		.by_tid = column_list_has(list, COLUMN_PID),
		.by_cpu = column_list_has(list, COLUMN_CPU),
		.names = lines || column_list_has(list, COLUMN_SYMBOL),
		.lines = lines,
	};
}

struct row_key column_list_key(const struct column_list *list, const struct tally *tally,
			       const struct origin *origin, const struct place *place)
{
	struct row_key key = { *origin };
	bool has_lines = column_list_has(list, COLUMN_SRCLINE);
	if (column_list_has(list, COLUMN_DSO))
		key.dso = place_module(tally, place)->short_label;
	if (column_list_has(list, COLUMN_SYMBOL) || (has_lines && !place->line))
		key.place = (struct place){ NULL, NULL, place->offset, place->function, place->module };
	key.place.file = column_list_has(list, COLUMN_SRCFILE) ? place->file : NULL;
	key.place.line = has_lines ? place->line : NULL;
	return key;
}

/* What is missing comes last. */
static int compare_strings(const char *a, const char *b)
{
	return a == b ? 0 : a && b ? strcmp(a, b) : !a - !b;
}

static int compare_cells(enum column column, const struct tally *tally, const struct row_key *a,
			 const struct row_key *b)
{
	switch (column) {
	case COLUMN_COMM:
		return compare_strings(a->origin.comm, b->origin.comm);
	case COLUMN_PID:
		return COMPARE(a->origin.tid, b->origin.tid);
	case COLUMN_TGID:
		return COMPARE(a->origin.pid, b->origin.pid);
	case COLUMN_CPU:
		return COMPARE(a->origin.cpu, b->origin.cpu);
	case COLUMN_DSO:
		return compare_strings(a->dso, b->dso);
	case COLUMN_SYMBOL:
		return compare_strings(place_function(tally, &a->place)->name,
				       place_function(tally, &b->place)->name);
	case COLUMN_SRCFILE:
		return compare_strings(a->place.file, b->place.file);
	default:
		return compare_strings(a->place.line, b->place.line);
	}
}

int column_list_compare(const struct column_list *list, const struct tally *tally, const struct row_key *a,
			const struct row_key *b)
{
	int order = 0;
	for (size_t i = 0; i < list->len && !order; i++)
		order = compare_cells(list->items[i], tally, a, b);
	return order ? order : COMPARE(a->place.offset, b->place.offset);
}

static void add_symbol(const struct tally *tally, const struct place *place, struct text *out)
{
	const struct module *module = place_module(tally, place);
	const struct function *function = place_function(tally, place);
	text_add(out,
		 (char[]){ '[', "?k.Hgu??"[module->key.cpumode & PERF_RECORD_MISC_CPUMODE_MASK], ']', ' ' },
		 4);
	if (function->name) {
		text_add_string(out, function->name);
		text_add_string(out, function->host ? " (inlined)" : "");
		return;
	}
	uint64_t offset = module_shown_offset(module, place->offset);
	text_add_string(out, offset ? "0x" : "");
	size_t start = out->len;
	text_add_hex(out, offset, 16);
	for (size_t i = start; i < out->len && out->data[i] == ' '; i++)
		out->data[i] = '0';
}

/* Code without line information is shown by its function, or else by its address. */
static void add_source_line(const struct tally *tally, const struct place *place, struct text *out)
{
	const struct module *module = place_module(tally, place);
	const char *name = place->line ? place->line : place_function(tally, place)->name;
	if (name)
		text_add_string(out, name);
	else
		text_format(out, "%s[%" PRIx64 "]", module->short_label,
			    module_shown_offset(module, place->offset));
}

void column_add_cell(enum column column, const struct tally *tally, const struct row_key *key,
		     struct text *out)
{
	const struct origin *origin = &key->origin;
	switch (column) {
	case COLUMN_COMM:
		text_add_string(out, origin->comm);
		break;
	case COLUMN_PID:
	case COLUMN_TGID: {
		int32_t id = column == COLUMN_PID ? origin->tid : origin->pid;
		text_format(out, "%7d:%s", id, tally_thread_name(tally, id));
		break;
	}
	case COLUMN_CPU:
		text_format(out, "%.3d", origin->cpu);
		break;
	case COLUMN_DSO:
		text_add_string(out, key->dso);
		break;
	case COLUMN_SYMBOL:
		add_symbol(tally, &key->place, out);
		break;
	case COLUMN_SRCFILE:
		text_add_string(out, key->place.file ? key->place.file : "");
		break;
	default:
		add_source_line(tally, &key->place, out);
	}
}

size_t column_cell_width(enum column column, const struct column_list *list, const struct tally *tally,
			 const struct row_key *key, struct text *scratch)
{
	const struct function *function = place_function(tally, &key->place);
	if (column == COLUMN_SYMBOL)
		return function->name ? strlen(function->name) + strlen("[.] ") : ADDRESS_CELL_WIDTH;
	scratch->len = 0;
	column_add_cell(column, tally, key, scratch);
	bool is_unnamed = column == COLUMN_DSO && !function->name && column_list_has(list, COLUMN_SYMBOL);
	return MAX(scratch->len, is_unnamed ? UNNAMED_DSO_WIDTH : 0);
}
