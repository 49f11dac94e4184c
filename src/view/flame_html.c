#include <inttypes.h>

#include "base/escape.h"
#include "view/flame.h"
#include "view/page_files.h"

static void add_labels(const struct flame_tree *tree, struct sink *sink)
{
	struct text *out = &sink->text;
	AUTO(text_release) struct text brief = { 0 };
	for (uint32_t id = 1; id <= tree->labels.keys.len && sink_relieve(sink); id++) {
		const struct label *label = flame_label(tree, id);
		text_add_string(out, id > 1 ? ",\n[" : "[");
		text_add_json(out, label->name);
		text_add_char(out, ',');
		text_add_json(out, label->binary);
		text_format(out, ",\"%s\",\"#%06x\"", label_kind_name((enum label_kind)label->kind),
			    label_colour(label));
		brief.len = 0;
		label_add_brief_name(label, &brief);
		if (strcmp(text_string(&brief), label->name) != 0) {
			text_add_char(out, ',');
			text_add_json(out, text_string(&brief));
		}
		text_add_char(out, ']');
	}
	out->failed |= brief.failed;
}

static uint64_t common_divisor(const struct flame_tree *tree)
{
	uint64_t divisor = 0;
	vec_each(box, &tree->boxes) {
		for (uint64_t other = box->own.period, rest; other; other = rest) {
			rest = divisor % other;
			divisor = other;
		}
	}
	return MAX(divisor, 1);
}

/* The layout is described in page.js. */
static void add_data(const struct flame_tree *tree, struct sink *sink)
{
	struct text *out = &sink->text;
	uint64_t unit = common_divisor(tree);
	text_format(out, "{\"isClock\":%s,\"unit\":%" PRIu64 ",\"labels\":[",
		    attr_is_clock(&tree->event->attr) ? "true" : "false", unit);
	add_labels(tree, sink);
	text_format(out, "],\n\"count\":%zu,\"boxes\":[", tree->boxes.len);
	vec_each(box, &tree->boxes) {
		uint64_t numbers[] = { box->label - 1, box->depth, box->own.count, box->own.period / unit };
		for (size_t i = 0; i < ARRAY_LEN(numbers) - !box->own.count; i++) {
			if (i || box->depth)
				text_add_char(out, ',');
			text_add_decimal(out, numbers[i], 0);
		}
		sink_relieve(sink);
	}
	text_add_string(out, "]}");
}

/* The template has slots such as {{title}}. */
void flame_add_html(const struct flame_tree *tree, const char *title, const char *subtitle, struct sink *sink)
{
	const char *rest = page_html;
	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		text_add(&sink->text, rest, (size_t)(slot - rest));
		if (starts_with(slot, "{{title}}"))
			text_add_xml(&sink->text, title);
		else if (starts_with(slot, "{{subtitle}}"))
			text_add_xml(&sink->text, subtitle);
		else if (starts_with(slot, "{{data}}"))
			add_data(tree, sink);
		else
			text_add_string(&sink->text, starts_with(slot, "{{style}}") ? page_css : page_js);
	}
	text_add_string(&sink->text, rest);
}
