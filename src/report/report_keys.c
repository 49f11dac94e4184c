/* From -s and -F to the columns of a report. */
#include <elf.h>

#include "report/report_plan.h"

#define MEMORY_KEYS                                                                                          \
	"local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_p_stage_cyc"

void column_list_remove(struct column_list *list, enum column column)
{
	size_t kept = 0;
	for (size_t i = 0; i < list->len; i++)
		if (list->items[i] != column)
			list->items[kept++] = list->items[i];
	list->len = kept;
}

/* As in perf, a pipe's events do not count here. */
static bool has_only_tracepoints(const struct session *session)
{
	vec_each(event, &session->header->events)
		if ((*event)->attr.type != PERF_TYPE_TRACEPOINT)
			return false;
	return !session->header->is_pipe;
}

static const char *usual_keys(const struct report_plan *plan)
{
	if (plan->mode == MODE_BRANCHES)
		return "comm,dso_from,symbol_from,symbol_to,cycles";
	if (plan->mode == MODE_MEMORY)
		return MEMORY_KEYS;
	if (has_only_tracepoints(plan->session))
		return plan->options->raw_trace ? "trace_fields" : "trace";
	return plan->options->omits_comm ? "dso,symbol" : "comm,dso,symbol";
}

static bool is_in_family(enum column column, enum column family)
{
	return column / COLUMN_FAMILY == family / COLUMN_FAMILY;
}

static struct wick_error *refuse_key(const struct report_plan *plan, const char *name)
{
	AUTO(text_release) struct text known = { 0 };
	for (enum column column = 0; column < COLUMNS_OF_FIELDS; column++)
		if (column_spec(column)->name && !has_word(text_string(&known), column_spec(column)->name) &&
		    (plan->mode == MODE_BRANCHES || !is_in_family(column, COLUMNS_OF_BRANCHES)) &&
		    (plan->mode == MODE_MEMORY || !is_in_family(column, COLUMNS_OF_MEMORY)))
			text_format(&known, "%s%s", known.len ? " " : "", column_spec(column)->name);
	return error_new("the key '%s' is not supported; these are: %s%s", name, text_string(&known),
			 plan->session->recordings.len > 1 ? "" : ", and the fields of tracepoints");
}

/* In -F and --mem-mode these are perf's tables of shares, and not the keys that have such names too. */
static bool names_breakdown(const char *name)
{
	static const char *const names[] = { "op", "cache", "memory", "snoop", "dtlb" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (starts_with(names[i], name))
			return true;
	return false;
}

static bool has_third_weight(const struct session *session)
{
	uint16_t machine = header_machine(session->recordings.items->header);
	return machine == EM_X86_64 || machine == EM_386;
}

/* Appends what one name stands for. A name that is a key and a figure is the figure only in -F. */
static struct wick_error *add_named(struct report_plan *plan, const char *name, bool is_field,
				    struct column_list *list)
{
	enum column column = is_field ? column_find(name, COLUMNS_OF_FIGURES, COLUMNS_OF_FIELDS) : COLUMNS;
	if (column == COLUMNS && is_field && plan->mode == MODE_MEMORY && names_breakdown(name))
		return error_new("the field '%s' is not supported; -s has mem, snoop and tlb as keys", name);
	if (column == COLUMNS)
		column = column_find(name, 0, COLUMNS_OF_FIELDS);
	if (is_in_family(column, COLUMNS_OF_BRANCHES) && plan->mode != MODE_BRANCHES)
		return error_new("the key '%s' needs -b, and a recording with branch stacks", name);
	if (is_in_family(column, COLUMNS_OF_MEMORY) && plan->mode != MODE_MEMORY)
		return error_new("the key '%s' needs --mem-mode", name);
	if (column != COLUMNS) {
		if ((column != COLUMN_WEIGHT3 && column != COLUMN_WEIGHT3_SUM) ||
		    has_third_weight(plan->session))
			column_list_add(list, column);
		return NULL;
	}
	size_t first = plan->trace_keys.count;
	TRY(trace_keys_add(&plan->trace_keys, plan->session, name, plan->options->raw_trace));
	for (size_t number = first; number < plan->trace_keys.count; number++)
		column_list_add(list, (enum column)(COLUMNS_OF_FIELDS + number));
	return first == plan->trace_keys.count ? refuse_key(plan, name) : NULL;
}

/* Each name makes a level of the hierarchy, but those between braces make one together. */
static struct wick_error *parse_keys(struct report_plan *plan, const char *text, bool is_field,
				     struct column_list *list)
{
	bool is_braced = false, shares_level = false, has_names = false;
	for (size_t length; *text; text += length + !!text[length]) {
		length = strcspn(text, "{}, ");
		AUTO(heap_drop) char *name = strndup(text, length);
		TRY_ALLOC(name);
		size_t first = list->len;
		if (length)
			TRY(add_named(plan, name, is_field, list));
		for (size_t i = first; i < list->len; i++) {
			if (column_is_figure(list->items[i]) || column_list_has(&plan->keys, list->items[i]))
				continue;
			plan->level_count += !shares_level;
			plan->levels[list->items[i]] = (uint8_t)(plan->level_count - 1);
			column_list_add(&plan->keys, list->items[i]);
			shares_level = true;
		}
		has_names |= length;
		is_braced = text[length] == '{' || (is_braced && text[length] != '}');
		shares_level &= is_braced && text[length] != '{';
	}
	return has_names ? NULL : error_new("the list of keys is empty");
}

static bool has_switches(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.flags & ATTR_CONTEXT_SWITCH)
			return true;
	return false;
}

static bool has_any(const struct column_list *list, enum column first, enum column last)
{
	for (enum column column = first; column <= last; column++)
		if (column_list_has(list, column))
			return true;
	return false;
}

static bool is_about_latency(const struct column_list *list)
{
	return column_list_has(list, COLUMN_LATENCY) || column_list_has(list, COLUMN_CHILDREN_LATENCY);
}

/* The shares that start a row, unless the user has named some. Those that are named come in this order. */
static void add_shares(struct report_plan *plan, const struct column_list *sorted)
{
	bool prefers = plan->options->prefers_latency;
	bool are_implied = prefers || !has_any(sorted, COLUMN_OVERHEAD, COLUMN_CHILDREN_LATENCY);
	const enum column usual[] = { COLUMN_CHILDREN, COLUMN_CHILDREN_LATENCY, COLUMN_OVERHEAD,
				      COLUMN_LATENCY };
	for (size_t i = plan->children ? 0 : 2; i < ARRAY_LEN(usual); i++) {
		enum column column = usual[i ^ prefers];
		bool is_latency = column == COLUMN_LATENCY || column == COLUMN_CHILDREN_LATENCY;
		if (column_list_has(sorted, column)) {
			column_list_add(&plan->shown, column);
		} else if (are_implied && (!is_latency || has_switches(plan->session->header))) {
			column_list_add(&plan->order, column);
			column_list_add(&plan->shown, column);
		}
	}
	plan->may_drop_latency = !prefers && !is_about_latency(sorted);
}

static void add_chosen_figures(struct report_plan *plan)
{
	if (plan->options->shows_modes) {
		column_list_add(&plan->shown, COLUMN_KERNEL);
		column_list_add(&plan->shown, COLUMN_USER);
	}
	if (plan->options->shows_counts)
		column_list_add(&plan->shown, COLUMN_SAMPLES);
	if (plan->options->shows_periods)
		column_list_add(&plan->shown, COLUMN_PERIOD);
}

static void add_all(struct column_list *list, const struct column_list *more)
{
	for (size_t i = 0; i < more->len; i++)
		column_list_add(list, more->items[i]);
}

static struct wick_error *check_latency(const struct report_plan *plan)
{
	const struct report_options *options = plan->options;
	bool is_needed = options->prefers_latency || options->traits.parallelism.len ||
			 is_about_latency(&plan->shown) || column_list_has(&plan->keys, COLUMN_PARALLELISM);
	if (!is_needed || has_switches(plan->session->header))
		return NULL;
	return error_new("%s does not say when threads ran, which latency and parallelism need; record with "
			 "--switch-events",
			 plan->session->name);
}

static struct wick_error *parse_sort(struct report_plan *plan, struct column_list *sorted)
{
	const char *sort = plan->options->sort;
	if (sort && !sort[strspn(sort, "+{}, ")])
		return error_new("the list of keys is empty");
	if (sort ? *sort == '+' : !plan->replaces_columns)
		text_format(&plan->sort, "%s%s", usual_keys(plan), sort ? "," : "");
	text_add_string(&plan->sort, sort ? sort + (*sort == '+') : "");
	TRY_ALLOC(!plan->sort.failed);
	if (plan->sort.len)
		TRY(parse_keys(plan, text_string(&plan->sort), false, sorted));
	bool has_parent = plan->options->traits.parent_pattern || plan->options->traits.needs_parent;
	return has_parent ? parse_keys(plan, "parent", false, sorted) : NULL;
}

struct wick_error *report_plan_choose_columns(struct report_plan *plan)
{
	const char *fields = plan->options->fields;
	struct column_list sorted = { 0 }, listed = { 0 };
	plan->replaces_columns = fields && *fields != '+';
	TRY(parse_sort(plan, &sorted));
	if (fields)
		TRY(parse_keys(plan, fields + !plan->replaces_columns, true, &listed));
	if (plan->replaces_columns)
		add_all(&plan->shown, &listed);
	else
		add_shares(plan, &sorted);
	plan->may_drop_latency &= !is_about_latency(&listed);
	add_chosen_figures(plan);
	add_all(&plan->shown, &listed);
	add_all(&plan->shown, &sorted);
	add_all(&plan->order, &sorted);
	add_all(&plan->order, &plan->shown);
	return check_latency(plan);
}
