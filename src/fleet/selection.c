#include "fleet/selection.h"

#include "fleet/moments.h"
#include "fleet/tables.h"

/* In hex digits a label cannot be taken for anything else. */
void label_add_test(const char *label, struct text *sql)
{
	text_add_string(sql, "has(labels, unhex('");
	for (; *label; label++)
		text_format(sql, "%02x", (unsigned char)*label);
	text_add_string(sql, "'))");
}

void selection_add_conditions(const struct fleet_selection *selection, struct text *sql)
{
	/* They are sorted, so those with one key are together. */
	vec_each(label, &selection->labels.strings) {
		bool opens = labels_find_key(&selection->labels, *label) == *label;
		bool closes = label == vec_last(&selection->labels.strings) ||
			      strncmp(label[0], label[1], label_key_size(*label)) != 0;
		text_add_string(sql, opens ? " AND (" : " OR ");
		label_add_test(*label, sql);
		text_add_repeated(sql, ')', closes);
	}
	if (selection->since)
		text_format(sql, " AND date >= '%s' AND end_ms >= %u000",
			    date_format((uint16_t)(selection->since / DAY_SECONDS)).digits, selection->since);
	if (selection->until)
		text_format(sql, " AND begin_ms < %u000", selection->until);
}

void selection_add_window(const struct fleet_selection *selection, const char *column, struct text *sql)
{
	text_format(sql, "%s >= toDateTime(toUInt32(%u))", column, selection->since);
	if (selection->until)
		text_format(sql, " AND %s < toDateTime(toUInt32(%u))", column, selection->until);
}

void selection_add_name(const struct fleet_selection *selection, struct text *out)
{
	text_add_string(out, "the fleet");
	if (!selection->labels.strings.len && !selection->since && !selection->until)
		return;
	text_add_string(out, " (");
	size_t start = out->len;
	labels_add_text(&selection->labels, out);
	if (selection->since)
		text_format(out, "%ssince %s", out->len > start ? " " : "",
			    moment_format(selection->since).text);
	if (selection->until)
		text_format(out, "%suntil %s", out->len > start ? " " : "",
			    moment_format(selection->until).text);
	text_add_char(out, ')');
}
