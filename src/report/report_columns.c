#include <strings.h>

#include "report/column_spec.h"

_Static_assert((int)COLUMNS <= (int)TRAIT_LIMIT, "a column is its trait's id");
_Static_assert((int)COLUMN_FAMILY == (int)TRACE_KEY_LIMIT, "the fields of tracepoints are one family");

const struct column_spec *column_spec(enum column column)
{
	static const struct column_spec *const families[] = { code_columns, sample_columns, branch_columns,
							      memory_columns, figure_columns };
	return column >= COLUMNS_OF_FIELDS ? &field_column
					   : &families[column / COLUMN_FAMILY][column % COLUMN_FAMILY];
}

/* As in perf, any beginning of a name will do, and the first that fits is meant. */
enum column column_find(const char *name, enum column first, enum column end)
{
	for (enum column column = first; column < end; column++)
		if (column_spec(column)->name && !strncasecmp(name, column_spec(column)->name, strlen(name)))
			return column;
	return COLUMNS;
}

const char *column_heading(enum column column)
{
	return column_spec(column)->heading;
}

struct trait column_trait(enum column column)
{
	struct trait trait = column_spec(column)->trait;
	if (column >= COLUMNS_OF_FIELDS)
		trait.argument = column - COLUMNS_OF_FIELDS;
	return trait;
}

const char *column_sole_value(enum column column, const struct filter_options *filter)
{
	const struct string_list *list = column == COLUMN_COMM	   ? &filter->comms
					 : column == COLUMN_DSO	   ? &filter->dsos
					 : column == COLUMN_SYMBOL ? &filter->symbols
								   : NULL;
	return list && list->strings.len == 1 ? list->strings.items[0] : NULL;
}

bool column_list_has(const struct column_list *list, enum column column)
{
	for (size_t i = 0; i < list->len; i++)
		if (list->items[i] == column)
			return true;
	return false;
}

void column_list_add(struct column_list *list, enum column column)
{
	if (!column_list_has(list, column))
		list->items[list->len++] = column;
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
		enum column column = column_find(*name, 0, COLUMNS_OF_SAMPLES);
		if (column == COLUMNS)
			return error_new(
				"the key '%s' is not supported; these are: comm pid tgid cpu dso symbol srcfile srcline machine_pid vcpu",
				*name);
		column_list_add(list, column);
	}
	return NULL;
}

unsigned column_list_parts(const struct column_list *list)
{
	unsigned parts = 0;
	for (size_t i = 0; i < list->len; i++)
		parts |= column_spec(list->items[i])->needs;
	return parts;
}

struct tally_options column_list_needs(const struct column_list *list)
{
	unsigned parts = column_list_parts(list);
	return (struct tally_options){
		.by_comm = parts & NEEDS_COMM,
		.by_pid = parts & NEEDS_PID,
		.by_tid = parts & NEEDS_TID,
		.by_cpu = parts & NEEDS_CPU,
		.by_machine = parts & NEEDS_MACHINE,
		.by_vcpu = parts & NEEDS_VCPU,
		.names = parts & (NEEDS_FUNCTION | NEEDS_FILE | NEEDS_LINE),
		.lines = parts & (NEEDS_FILE | NEEDS_LINE),
	};
}

struct wick_error *column_list_check(const struct column_list *list, const struct session *session)
{
	for (size_t i = 0; !session_has_task_numbers(session) && i < list->len; i++) {
		const struct column_spec *spec = column_spec(list->items[i]);
		if (spec->needs & (NEEDS_PID | NEEDS_TID | NEEDS_CPU | NEEDS_VCPU))
			return error_new("cannot sort by %s: %s has only sums by command and stack",
					 spec->name, session->name);
	}
	return NULL;
}

struct row_key column_list_key(const struct column_list *list, const struct tally *tally,
			       const struct origin *origin, const struct place *place)
{
	struct row_key key = { *origin };
	unsigned parts = column_list_parts(list);
	if (parts & NEEDS_DSO)
		key.dso = place_module(tally, place)->short_label;
	if (parts & NEEDS_FUNCTION || (parts & NEEDS_LINE && !place->line))
		key.place = (struct place){ NULL, NULL, place->offset, place->function, place->module };
	key.place.file = parts & NEEDS_FILE ? place->file : NULL;
	key.place.line = parts & NEEDS_LINE ? place->line : NULL;
	return key;
}

struct cell column_cell(enum column column, const struct tally *tally, const struct row_key *key)
{
	if (column < COLUMNS_OF_SAMPLES)
		return (struct cell){ tally, key };
	return (struct cell){ tally, key, column_trait(column).argument,
			      traits_value(tally->traits, key->origin.traits, column) };
}

int column_compare(enum column column, const struct tally *tally, const struct row_key *a,
		   const struct row_key *b)
{
	const struct column_spec *spec = column_spec(column);
	struct cell left = column_cell(column, tally, a), right = column_cell(column, tally, b);
	int order = spec->kind.compare ? spec->kind.compare(&left, &right) : COMPARE(left.value, right.value);
	return spec->is_descending ? COMPARE(0, order) : order;
}

int column_list_compare(const struct column_list *list, const struct tally *tally, const struct row_key *a,
			const struct row_key *b)
{
	int order = 0;
	for (size_t i = 0; i < list->len && !order; i++)
		order = column_compare(list->items[i], tally, a, b);
	return order ? order : COMPARE(a->place.offset, b->place.offset);
}

void column_add_cell(enum column column, const struct tally *tally, const struct row_key *key,
		     struct text *out)
{
	struct cell cell = column_cell(column, tally, key);
	column_spec(column)->kind.add(&cell, out);
}

size_t column_cell_width(enum column column, const struct column_list *list, const struct tally *tally,
			 const struct row_key *key, struct text *scratch)
{
	const struct cell_kind *kind = &column_spec(column)->kind;
	struct cell cell = column_cell(column, tally, key);
	scratch->len = 0;
	if (!kind->measure)
		kind->add(&cell, scratch);
	size_t width = kind->measure ? kind->measure(&cell) : scratch->len;
	bool needs_room = column == COLUMN_DSO && width < UNNAMED_DSO_WIDTH && !key->place.function &&
			  column_list_has(list, COLUMN_SYMBOL);
	return needs_room ? UNNAMED_DSO_WIDTH : width;
}
