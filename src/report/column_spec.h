/* How a column of `report` is described. Each family of columns is one table, in a file of its own. */
#pragma once

#include "report/report_columns.h"
#include "tally/traits.h"

enum {
	ADDRESS_CELL_WIDTH = 22, /* perf's room for "[k] 0xffffffff81000000" */
	UNNAMED_DSO_WIDTH = 16,
};

/* What a column needs of a row's key, and of the session. */
enum column_need {
	NEEDS_COMM = 1 << 0,
	NEEDS_PID = 1 << 1,
	NEEDS_TID = 1 << 2,
	NEEDS_CPU = 1 << 3,
	NEEDS_DSO = 1 << 4,
	NEEDS_FUNCTION = 1 << 5,
	NEEDS_FILE = 1 << 6,
	NEEDS_LINE = 1 << 7,
	NEEDS_MACHINE = 1 << 8,
	NEEDS_VCPU = 1 << 9,
	/* For traits, which are read while the recording is. */
	READS_NAMES = 1 << 10,
	READS_LINES = 1 << 11,
	READS_TRACE = 1 << 12,
};

enum alignment {
	ALIGN_LEFT,
	ALIGN_RAGGED, /* left, and not padded at the end of a line */
	ALIGN_RIGHT,
};

/* What is added up for a row. */
enum row_sum {
	SUM_SELF,
	SUM_CHILDREN,
	SUM_SAMPLES,
	/* Rows have room for the rest only if a column shows one. */
	SUM_FIRST_RARE,
	SUM_KERNEL = SUM_FIRST_RARE,
	SUM_USER,
	SUM_GUEST_KERNEL,
	SUM_GUEST_USER,
	SUM_LATENCY,
	SUM_CHILDREN_LATENCY,
	SUM_WEIGHT,
	SUM_WEIGHT2,
	SUM_WEIGHT3,
	SUMS
};

enum figure_form {
	FIGURE_NONE, /* the column is a key */
	FIGURE_SHARE,
	FIGURE_NUMBER,
	FIGURE_AVERAGE,
};

struct cell {
	const struct tally *tally;
	const struct row_key *key;
	unsigned argument; /* the column's */
	uint64_t value;	   /* of its trait */
	uint64_t samples;  /* in the row */
};

typedef void cell_printer(const struct cell *cell, struct text *out);
typedef int cell_order(const struct cell *a, const struct cell *b);

/* How a kind of value is shown and ordered. */
struct cell_kind {
	cell_printer *add;
	cell_order *compare;			    /* NULL to go by the value */
	size_t (*measure)(const struct cell *cell); /* perf's room for it; NULL for its length */
};

struct column_spec {
	const char *name, *heading;
	struct cell_kind kind;
	struct trait trait; /* zero unless the column shows one */
	unsigned needs;
	uint8_t width; /* at least */
	enum alignment alignment;
	bool is_descending;
	enum figure_form form;
	enum row_sum sum;
};

/* Each ends with zeroed entries. */
extern const struct column_spec code_columns[COLUMN_FAMILY], sample_columns[COLUMN_FAMILY],
	branch_columns[COLUMN_FAMILY], memory_columns[COLUMN_FAMILY], figure_columns[COLUMN_FAMILY];
/* For all the fields of tracepoints; the argument is the key's number. */
extern const struct column_spec field_column;

const struct column_spec *column_spec(enum column column);
/* The first column from `first` to before `end` whose name begins with `name`, or COLUMNS. */
enum column column_find(const char *name, enum column first, enum column end);
struct trait column_trait(enum column column);
struct cell column_cell(enum column column, const struct tally *tally, const struct row_key *key);
int column_compare(enum column column, const struct tally *tally, const struct row_key *a,
		   const struct row_key *b);
/* The union of its columns' needs. */
unsigned column_list_parts(const struct column_list *list);

/* Shared by the families. A text's value is a pointer, where 0 is shown as "N/A". */
cell_printer cell_add_number, cell_add_text, cell_add_spot, cell_add_page_size;
cell_order cell_compare_texts, cell_compare_spots;
size_t cell_measure_spot(const struct cell *cell);
/* What is missing comes last. */
int cell_compare_strings(const char *a, const char *b);
/* "[k] " */
void cell_add_level(struct text *out, char level);
void cell_add_padded_address(struct text *out, uint64_t address);
/* A function, or with `is_exact` an address in it. */
struct spot spot_at(const struct traits *traits, uint32_t frame, bool is_exact);

static inline char level_of(unsigned cpumode)
{
	return "?k.Hgu??"[cpumode & PERF_RECORD_MISC_CPUMODE_MASK];
}

static inline const char *cell_text(const struct cell *cell)
{
	return (const char *)(uintptr_t)cell->value; /* NOLINT(performance-no-int-to-ptr): it was one */
}

static inline const struct spot *cell_spot(const struct cell *cell)
{
	return &cell->tally->traits->spots.items[cell->value];
}

static inline const struct module *traits_module(const struct traits *traits, uint32_t frame)
{
	const struct catalog *catalog = traits->session->catalog;
	return catalog_module(catalog, catalog_frame(catalog, frame)->module);
}
