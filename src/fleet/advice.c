#include "fleet/advice.h"

#include "base/spelling.h"
#include "fleet/moments.h"

enum {
	MOST_LISTED = 8,
	MOST_OF_A_KEY = 20000
};

static bool take_label(void *labels, struct cursor *row)
{
	AUTO(text_release) struct text label = { 0 };
	return string_list_split(labels, take_string(row, &label), "") && !label.failed;
}

/* The values that the key of `wanted` has, or if there are none, the keys. */
static void add_choices(const struct string_list *known, const char *wanted, struct text *out)
{
	bool has_key = labels_find_key(known, wanted);
	size_t count = 0;
	text_add_string(out, has_key ? "its values are" : "the keys are");
	vec_each(label, &known->strings) {
		size_t key_size = label_key_size(*label);
		bool is_choice =
			has_key ? !strncmp(*label, wanted, key_size)
				: label == known->strings.items || strncmp(label[-1], *label, key_size) != 0;
		if (is_choice && count++ < MOST_LISTED)
			text_format(out, "%s %.*s", count > 1 ? "," : "",
				    has_key ? LONGEST_LABEL : (int)key_size - 1,
				    *label + (has_key ? key_size : 0));
	}
	if (count > MOST_LISTED)
		text_format(out, " and %zu more", count - MOST_LISTED);
}

static struct wick_error *check_labels(struct clickhouse *server, const char *oldest,
				       const struct string_list *wanted)
{
	AUTO(string_list_release) struct string_list known = { 0 };
	TRY(clickhouse_query(
		server, &(struct query){ .take_row = take_label, &known },
		"SELECT " ROW_MARK
		", label FROM (SELECT arrayJoin(labels) AS label FROM pushes_v1 WHERE date >= '%s' "
		"GROUP BY label) ORDER BY label LIMIT %d BY splitByChar('=', label)[1]",
		oldest, MOST_OF_A_KEY));
	vec_each(label, &wanted->strings) {
		if (!known.strings.len || string_list_has(&known, *label))
			continue;
		struct speller speller = { *label };
		AUTO(text_release) struct text choices = { 0 };
		if (!labels_find_key(&known, *label))
			speller_offer_all(&speller, &known);
		add_choices(&known, *label, &choices);
		return speller_advise(&speller, error_new("the fleet has no samples with %s", *label),
				      text_string(&choices));
	}
	return NULL;
}

struct wick_error *advise_on_nothing(struct clickhouse *server, const struct fleet_settings *settings,
				     const struct fleet_selection *selection)
{
	struct date_text oldest = date_format(fleet_oldest_date(settings));
	AUTO(text_release) struct text conditions = { 0 }, name = { 0 };
	selection_add_conditions(&(struct fleet_selection){ selection->labels }, &conditions);
	selection_add_name(selection, &name);
	uint64_t found[3];
	TRY(clickhouse_ask(server, found, ARRAY_LEN(found),
			   "SELECT " ROW_MARK
			   ", count(), min(begin_ms), max(end_ms) FROM `%s`.pushes_v1 WHERE date >= '%s'%s",
			   server->options.address.database, oldest.digits, text_string(&conditions)));
	if (found[0])
		return error_new("%s has no samples; there are some from %s to %s", text_string(&name),
				 moment_format((uint32_t)(found[1] / 1000)).text,
				 moment_format((uint32_t)(found[2] / 1000)).text);
	if (selection->labels.strings.len)
		TRY(check_labels(server, oldest.digits, &selection->labels));
	return error_new("%s has no samples%s", text_string(&name),
			 selection->labels.strings.len > 1 ? " with all those labels at once"
							   : "; 'fleet push' and 'fleet agent' send them");
}

struct wick_error *advise_on_alternatives(struct clickhouse *server, const struct fleet_settings *settings,
					  const struct fleet_selection *selection)
{
	const struct string_list *labels = &selection->labels;
	AUTO(text_release) struct text columns = { 0 }, conditions = { 0 };
	bool has_alternatives = false;
	vec_each(label, &labels->strings) {
		has_alternatives |= labels_find_key(labels, *label) != *label;
		text_add_string(&columns, ", countIf(");
		label_add_test(*label, &columns);
		text_add_char(&columns, ')');
	}
	if (!has_alternatives)
		return NULL;
	selection_add_conditions(selection, &conditions);
	TRY_ALLOC(!columns.failed && !conditions.failed);
	uint64_t counts[MOST_LABELS];
	TRY(clickhouse_ask(server, counts, labels->strings.len,
			   "SELECT " ROW_MARK "%s FROM `%s`.pushes_v1 WHERE date >= '%s'%s",
			   text_string(&columns), server->options.address.database,
			   date_format(fleet_oldest_date(settings)).digits, text_string(&conditions)));
	for (size_t i = 0; i < labels->strings.len; i++)
		if (!counts[i])
			notify(&server->options.notifier,
			       "--where %s adds nothing: no such push is among these",
			       labels->strings.items[i]);
	return NULL;
}
