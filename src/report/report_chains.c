#include "report/report_chains.h"

#include "base/escape.h"

#define DEFAULT_THRESHOLD 0.5
#define MARGIN "            "
#define LEVEL "|          "

/* The walks keep their own stack: a chain may be deeper than the C stack allows. */
struct fork {
	struct chain_branch parent;
	size_t first, next, end;      /* its children, among the walk's branches */
	size_t margin;		      /* where its bar is */
	uint32_t depth;		      /* places up to and including the parent's */
	struct weight whole, unshown; /* what its shares are of, and what no printed child holds */
};

struct walk {
	struct chain_branches branches;
	VEC(struct fork) forks;
};

static void walk_release(struct walk *walk)
{
	vec_release(&walk->branches);
	vec_release(&walk->forks);
}

void chain_printer_release(struct chain_printer *printer)
{
	chain_tree_release(&printer->tree);
	text_release(&printer->margin);
	vec_release(&printer->ends);
}

uint64_t chain_threshold(const struct chain_options *options, uint64_t whole)
{
	double percent = options->has_threshold ? options->threshold : DEFAULT_THRESHOLD;
	double least = (double)whole * (percent / 100);
	if (least >= (double)UINT64_MAX)
		return UINT64_MAX;
	return (uint64_t)least + (options->style == CHAIN_FRACTAL && (double)(uint64_t)least < least);
}

static struct weight weight_less(struct weight whole, struct weight part)
{
	return (struct weight){ whole.period - part.period, whole.count - part.count };
}

static struct fork *enter(struct chain_printer *printer, struct walk *walk, struct chain_branch parent,
			  uint32_t depth)
{
	bool is_relative = printer->options->style == CHAIN_FRACTAL;
	struct weight below = weight_less(parent.all, parent.own);
	struct fork fork = { parent,
			     walk->branches.len,
			     walk->branches.len,
			     .margin = printer->margin.len,
			     .depth = depth + parent.length,
			     .whole = is_relative ? below : (struct weight){ printer->total },
			     .unshown = below };
	chain_tree_split(&printer->tree, &parent, chain_threshold(printer->options, fork.whole.period),
			 &walk->branches);
	fork.end = walk->branches.len;
	if (vec_push(&walk->forks, fork))
		return vec_last(&walk->forks);
	printer->tree.failed = true;
	return NULL;
}

static void leave(struct walk *walk)
{
	walk->branches.len = vec_last(&walk->forks)->first;
	walk->forks.len--;
}

static void add_value(const struct chain_printer *printer, struct weight weight, uint64_t whole)
{
	struct text *out = &printer->sink->text;
	if (printer->options->value == VALUE_PERCENT)
		text_add_percent(out, percent_of(weight.period, whole), 0);
	else
		text_add_decimal(out, printer->options->value == VALUE_PERIOD ? weight.period : weight.count,
				 0);
}

static void add_line(struct chain_printer *printer, size_t margin, const struct chain_branch *branch,
		     uint32_t index)
{
	text_add(&printer->sink->text, printer->margin.data, margin);
	chain_tree_add_name(&printer->tree, *chain_tree_step(&printer->tree, branch->first, index),
			    &printer->sink->text);
	text_add_char(&printer->sink->text, '\n');
	sink_relieve(printer->sink);
}

/* Makes the margin that of a fork's children, and starts a child's line. */
static void add_stem(struct chain_printer *printer, const struct fork *fork, struct weight weight,
		     bool is_last, bool spaced)
{
	struct text *margin = &printer->margin, *out = &printer->sink->text;
	margin->len = MIN(margin->len, fork->margin);
	text_add_string(margin, LEVEL);
	if (margin->failed)
		return;
	if (spaced) {
		text_add(out, margin->data, margin->len);
		text_add_char(out, '\n');
	}
	margin->data[fork->margin] = is_last ? ' ' : '|';
	text_add(out, margin->data, fork->margin + 1);
	text_add_string(out, "--");
	add_value(printer, weight, fork->whole.period);
	text_add_string(out, "--");
}

static void add_branches(struct chain_printer *printer, struct walk *walk)
{
	const struct chain_options *options = printer->options;
	while (walk->forks.len && !printer->margin.failed) {
		struct fork *fork = vec_last(&walk->forks);
		bool shows_rest = options->style == CHAIN_FRACTAL;
		if (fork->next == fork->end ||
		    (options->print_limit && fork->next - fork->first == options->print_limit)) {
			if (shows_rest && fork->unshown.period && fork->next > fork->first) {
				add_stem(printer, fork, fork->unshown, true, false);
				text_add_string(&printer->sink->text, "[...]\n");
			}
			leave(walk);
			continue;
		}
		struct chain_branch branch = walk->branches.items[fork->next++];
		fork->unshown = weight_less(fork->unshown, branch.all);
		add_stem(printer, fork, branch.all,
			 fork->next == fork->end && !(shows_rest && fork->unshown.period), true);
		for (uint32_t i = 0; i < branch.length; i++)
			add_line(printer, i ? printer->margin.len : 0, &branch, i);
		enter(printer, walk, branch, 0);
	}
}

/* A lone branch that holds all of the row needs no share. Returns whether it had anything to show. */
static bool add_trunk(struct chain_printer *printer, const struct chain_branch *trunk)
{
	uint32_t first = printer->skips_first;
	uint64_t limit = printer->options->print_limit;
	if (first == trunk->length)
		return false;
	text_add_string(&printer->sink->text, MARGIN "|\n" MARGIN "---");
	text_add_string(&printer->margin, "   ");
	for (uint32_t i = first; i < trunk->length && (!limit || i - first < limit); i++)
		add_line(printer, i > first ? printer->margin.len : 0, trunk, i);
	return true;
}

static void print_tree(struct chain_printer *printer, struct walk *walk, struct chain_branch root,
		       uint64_t row_period)
{
	printer->margin.len = 0;
	text_add_string(&printer->margin, MARGIN);
	struct fork *fork = enter(printer, walk, root, 0);
	bool printed = false;
	if (fork && fork->end == 1 && walk->branches.items->all.period == row_period) {
		struct chain_branch trunk = *walk->branches.items;
		leave(walk);
		printed = add_trunk(printer, &trunk);
		fork = enter(printer, walk, trunk, 0);
	}
	if (!fork)
		return;
	if (printer->options->style == CHAIN_FRACTAL)
		fork->whole.period = fork->unshown.period = row_period;
	printed |= fork->end;
	add_branches(printer, walk);
	text_add_string(&printer->sink->text, printed ? "\n" : "");
}

/* Collects the chains that end with enough weight, those of children before their parent's. */
static void find_ends(struct chain_printer *printer, struct walk *walk, struct chain_branch root)
{
	uint64_t least = MAX(chain_threshold(printer->options, printer->total), 1);
	printer->ends.len = 0;
	for (enter(printer, walk, root, 0); walk->forks.len;) {
		struct fork *fork = vec_last(&walk->forks);
		if (fork->next < fork->end) {
			enter(printer, walk, walk->branches.items[fork->next++], fork->depth);
			continue;
		}
		struct chain_branch end = fork->parent;
		if (end.own.period >= least) {
			end.first = chain_tree_step(&printer->tree, end.first,
						    (ptrdiff_t)end.length - fork->depth);
			end.length = fork->depth;
			end.rank = printer->ends.len;
			printer->tree.failed |= !vec_push(&printer->ends, end);
		}
		leave(walk);
	}
}

static int heaviest_end_first(const void *left, const void *right)
{
	const struct chain_branch *a = left, *b = right;
	return a->own.period != b->own.period ? COMPARE(b->own.period, a->own.period)
					      : COMPARE(a->rank, b->rank);
}

static void print_list(struct chain_printer *printer, struct walk *walk, struct chain_branch root)
{
	struct text *out = &printer->sink->text;
	bool is_folded = printer->options->style == CHAIN_FOLDED;
	const char *separator = printer->separator ? printer->separator : ";";
	find_ends(printer, walk, root);
	vec_sort(&printer->ends, heaviest_end_first);
	if (printer->options->print_limit)
		printer->ends.len = MIN(printer->ends.len, printer->options->print_limit);
	vec_each(end, &printer->ends) {
		text_add_string(out, is_folded ? "" : "           ");
		add_value(printer, is_folded ? end->own : end->all, printer->total);
		for (uint32_t i = 0; i < end->length; i++) {
			text_add_string(out, !is_folded ? "\n                " : i ? separator : " ");
			size_t start = out->len;
			chain_tree_add_name(&printer->tree, *chain_tree_step(&printer->tree, end->first, i),
					    out);
			if (is_folded)
				text_mask(out, start, *separator, *separator == ';' ? ':' : '.');
		}
		text_add_string(out, is_folded ? "\n" : "\n\n");
		sink_relieve(printer->sink);
	}
}

void chain_printer_print(struct chain_printer *printer, const struct row *row, uint64_t total)
{
	AUTO(walk_release) struct walk walk = { 0 };
	struct chain_branch root = chain_tree_plant(&printer->tree, row);
	printer->total = total;
	if (printer->options->style == CHAIN_FLAT || printer->options->style == CHAIN_FOLDED)
		print_list(printer, &walk, root);
	else
		print_tree(printer, &walk, root, row_period(printer->tree.rows, row));
	printer->sink->text.failed |= printer->tree.failed || printer->margin.failed;
}
