#include "annotate/annotation_text.h"

#include <inttypes.h>

#include "script/script_instruction.h"

/* Percentages from which perf uses colours. The lesser is also the least that -l tells of. */
#define WARM 0.5
#define HOT 5.0

enum {
	BYTES_WIDTH = 24
};

static const struct event *event_of(const struct annotation_text *text, uint32_t column)
{
	return text->tally->session->header->events.items[text->events.first + column];
}

static double share_of(const struct annotation_text *text, struct weight weight, uint32_t column)
{
	struct weight all = tally_total(text->tally, event_of(text, column));
	struct weight whole = text->options->is_global ? all : text->listing->totals.items[column];
	return text->options->counts_hits ? percent_of(weight.count, whole.count)
					  : percent_of(weight.period, whole.period);
}

static double greatest_share(const struct annotation_text *text, size_t row)
{
	double most = 0;
	for (uint32_t column = 0; column < text->events.count; column++) {
		double share = share_of(text, listing_weight(text->listing, row, column), column);
		most = MAX(most, share);
	}
	return most;
}

static void start_colour(const struct annotation_text *text, double share)
{
	if (text->options->has_colours && share > WARM)
		text_add_string(text->out, share >= HOT ? "\033[31m" : "\033[32m");
}

static void end_colour(const struct annotation_text *text, double share)
{
	if (text->options->has_colours && share > WARM)
		text_add_string(text->out, "\033[m");
}

static void add_share(const struct annotation_text *text, double share)
{
	text_add_percent(text->out, share, 8);
	text->out->len -= !text->out->failed; /* the sign */
}

static size_t figures_width(const struct annotation_text *text)
{
	return (size_t)text->events.count * (text->options->shows_periods ? 12 : 8);
}

static bool has_full_paths(const struct annotation_text *text)
{
	return text->tally->session->options->symbols.full_paths;
}

static void add_place(const struct annotation_text *text, const struct listing_row *row)
{
	if (row->file)
		text_format(text->out, "%s:%u",
			    has_full_paths(text) ? row->file->path : path_base(row->file->path), row->line);
	else
		text_format(text->out, "%s[%" PRIx64 "]", text->listing->module->short_label, row->address);
}

static bool is_same_line(const struct listing_row *a, const struct listing_row *b)
{
	return a->file && a->file == b->file && a->line == b->line;
}

/* The sampled instructions of one line. */
struct line_sum {
	const struct listing_row *row;
	double share;	     /* in the first column */
	size_t first, count; /* among all that are sampled, by line */
};

static int compare_lines(const void *a, const void *b)
{
	const struct listing_row *x = *(const struct listing_row *const *)a,
				 *y = *(const struct listing_row *const *)b;
	return strcmp(x->file ? x->file->path : "", y->file ? y->file->path : "")
		       ?: COMPARE(x->line, y->line)
		       ?: COMPARE(x, y);
}

static int compare_sums(const void *a, const void *b)
{
	const struct line_sum *x = a, *y = b;
	return COMPARE(y->share, x->share) ?: COMPARE(x->first, y->first);
}

static double line_share(const struct annotation_text *text, const struct listing_row *const *rows,
			 const struct line_sum *line, uint32_t column)
{
	struct weight sum = { 0 };
	for (size_t i = line->first; i < line->first + line->count; i++)
		weight_add(&sum, listing_weight(text->listing, (size_t)(rows[i] - text->listing->rows.items),
						column));
	return share_of(text, sum, column);
}

/* Returns whether the line is warm enough to be told of. */
static bool add_line_sum(const struct annotation_text *text, const struct listing_row *const *rows,
			 const struct line_sum *line)
{
	size_t start = text->out->len;
	bool is_warm = false;
	for (uint32_t column = 0; column < text->events.count; column++) {
		double share = line_share(text, rows, line, column);
		is_warm |= share > WARM;
		start_colour(text, share);
		add_share(text, share);
		end_colour(text, share);
	}
	text_add_char(text->out, ' ');
	add_place(text, line->row);
	text_add_char(text->out, '\n');
	text->out->len = is_warm ? text->out->len : start;
	return is_warm;
}

static bool add_summary(const struct annotation_text *text)
{
	const struct listing *listing = text->listing;
	AUTO(vec_drop) VEC(const struct listing_row *) rows = { 0 };
	AUTO(vec_drop) VEC(struct line_sum) lines = { 0 };
	for (size_t i = 0; i < listing->rows.len; i++)
		if (greatest_share(text, i) > 0 && !vec_push(&rows, &listing->rows.items[i]))
			return false;
	vec_sort(&rows, compare_lines);
	for (size_t i = 0; i < rows.len; i++) {
		if (!(i && is_same_line(rows.items[i - 1], rows.items[i])) &&
		    !vec_push(&lines, (struct line_sum){ rows.items[i], .first = i }))
			return false;
		vec_last(&lines)->count++;
	}
	vec_each(line, &lines)
		line->share = line_share(text, rows.items, line, 0);
	vec_sort(&lines, compare_sums);
	text_format(text->out, "\nSorted summary for file %s\n", listing->module->label);
	text_add_repeated(text->out, '-', 46);
	text_add_string(text->out, "\n\n");
	bool has_any = false;
	vec_each(line, &lines)
		has_any |= add_line_sum(text, rows.items, line);
	if (!has_any)
		text_format(text->out, " Nothing higher than %.1f%%\n", WARM);
	return true;
}

static void add_heading(const struct annotation_text *text)
{
	const struct annotation_options *options = text->options;
	const struct module *module = text->listing->module;
	struct text *out = text->out;
	size_t start = out->len;
	text_format(out, " %-*s|\tSource code & Disassembly of %s for ", (int)figures_width(text),
		    options->shows_periods  ? "Period"
		    : options->shows_counts ? "Samples"
					    : "Percent",
		    has_full_paths(text) ? module->label : module->short_label);
	if (text->events.count > 1) {
		text_add_printable(out, *text->events.name ? text->events.name : "anon group");
		text_add_string(out, " { ");
	}
	for (uint32_t column = 0; column < text->events.count; column++)
		text_format(out, "%s%s", column ? ", " : "", event_of(text, column)->name);
	text_format(out, "%s (%" PRIu64 " samples%s, percent: %s %s)\n", text->events.count > 1 ? " }" : "",
		    text->listing->totals.items[0].count, options->children ? " with callees" : "",
		    options->is_global ? "global" : "local", options->counts_hits ? "hits" : "period");
	text_add_repeated(out, '-', out->len - start + 4);
	text_add_char(out, '\n');
}

static void add_figures(const struct annotation_text *text, size_t row)
{
	for (uint32_t column = 0; column < text->events.count; column++) {
		struct weight weight = listing_weight(text->listing, row, column);
		double share = share_of(text, weight, column);
		start_colour(text, share);
		if (text->options->shows_periods)
			text_format(text->out, " %11" PRIu64, weight.period);
		else if (text->options->shows_counts)
			text_format(text->out, " %7" PRIu64, weight.count);
		else
			add_share(text, share);
		end_colour(text, share);
	}
}

static void add_instruction(const struct annotation_text *text, size_t index, unsigned address_width)
{
	const struct listing_row *row = &text->listing->rows.items[index];
	struct text *out = text->out;
	add_figures(text, index);
	text_add_string(out, " :   ");
	text_add_hex(out, row->address, address_width);
	text_add_string(out, ":   ");
	if (text->options->shows_bytes) {
		size_t start = out->len;
		add_code_bytes(cursor_over(row->bytes, row->size, false), out);
		text_add_repeated(out, ' ', BYTES_WIDTH - MIN(out->len - start, BYTES_WIDTH - 1));
	}
	text_add_string(out, row->text);
}

/* What is not an instruction has no figures, and a line has its number where that has its address. */
static void add_margin(const struct annotation_text *text, uint32_t line, unsigned address_width)
{
	text_add_repeated(text->out, ' ', figures_width(text) + 1);
	text_format(text->out, ": %-*.0u ", (int)address_width, line);
}

static void add_rows(const struct annotation_text *text)
{
	const struct listing *listing = text->listing;
	const struct listing_row *last = vec_last(&listing->rows), *placed = NULL;
	unsigned address_width = (unsigned)(67 - __builtin_clzll(last->address | 1)) / 4;
	add_margin(text, 0, address_width);
	text_format(text->out, "%016" PRIx64 " <%s>:\n", last->address - last->offset,
		    listing->function->name);
	for (size_t i = 0; i < listing->rows.len; i++) {
		const struct listing_row *row = &listing->rows.items[i];
		if (row->kind == LISTING_INSTRUCTION) {
			add_instruction(text, i, address_width);
		} else {
			add_margin(text, row->line, address_width);
			text_add_string(text->out, row->text);
		}
		if (text->options->shows_lines && greatest_share(text, i) > WARM &&
		    !(placed && is_same_line(placed, row))) {
			text_add_string(text->out, " // ");
			add_place(text, placed = row);
		}
		text_add_char(text->out, '\n');
	}
}

void annotation_text_add(const struct annotation_text *text)
{
	if (text->options->shows_lines && !add_summary(text))
		text->out->failed = true;
	add_heading(text);
	add_rows(text);
}
