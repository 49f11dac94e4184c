#include "export/json.h"

void json_add_fixed(struct text *out, uint64_t value, unsigned decimals)
{
	uint64_t unit = 1;
	for (unsigned i = 0; i < decimals; i++)
		unit *= 10;
	text_add_decimal(out, value / unit, 0);
	uint64_t fraction = value % unit;
	if (!fraction)
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	text_add_char(out, '.');
	text_add_digits(out, fraction, decimals);
}

void json_add_optional(struct text *out, const char *key, int64_t value)
{
	text_add_string(out, key);
	if (value < 0)
		text_add_string(out, "null");
	else
		text_add_decimal(out, (uint64_t)value, 0);
}

void json_add_string(struct text *out, const char *key, const char *value)
{
	text_add_string(out, key);
	if (value)
		text_add_json(out, value);
	else
		text_add_string(out, "null");
}

void json_open_column(struct text *out, const char *name)
{
	text_add_string(out, ",\"");
	text_add_string(out, name);
	text_add_string(out, "\":[");
}

void snippets_release(struct snippets *snippets)
{
	text_release(&snippets->text);
	vec_release(&snippets->by_id);
}

void snippets_keep(struct snippets *snippets, uint32_t id)
{
	if (vec_cover(&snippets->by_id, id))
		snippets->by_id.items[id] =
			(struct snippet){ snippets->kept, snippets->text.len - snippets->kept };
	else
		snippets->text.failed = true;
	snippets->kept = snippets->text.len;
}
