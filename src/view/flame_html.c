#include <inttypes.h>
#include <math.h>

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

static uint64_t common_divisor(const struct flame_boxes *boxes)
{
	uint64_t divisor = 0;
	vec_each(box, boxes) {
		for (uint64_t other = box->own.period, rest; other; other = rest) {
			rest = divisor % other;
			divisor = other;
		}
	}
	return MAX(divisor, 1);
}

static void add_graph(const struct flame_boxes *boxes, struct sink *sink)
{
	struct text *out = &sink->text;
	uint64_t unit = common_divisor(boxes);
	text_format(out, "{\"unit\":%" PRIu64 ",\"count\":%zu,\"boxes\":[", unit, boxes->len);
	vec_each(box, boxes) {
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

static void add_diff(const struct flame_diff *diff, struct sink *sink)
{
	struct text *out = &sink->text;
	text_format(out, "{\"runs\":[%u,%u],\"isJudged\":%s,\"same\":%d,\"shades\":[", diff->runs[BEFORE],
		    diff->runs[AFTER], diff->is_judged ? "true" : "false", SHADE_SAME);
	for (enum shade shade = 0; shade < SHADES; shade++)
		text_format(out, "%s[\"%s\",\"#%06x\"]", shade ? "," : "", shade_name(diff, shade),
			    shade_colour(shade));
	text_add_string(out, "],\n\"before\":");
	add_graph(&diff->boxes[BEFORE], sink);
	text_add_string(out, ",\n\"changes\":[");
	vec_each(change, &diff->changes) {
		text_add_repeated(out, ',', change != diff->changes.items);
		text_add_decimal(out, change->shade, 0);
		const float fractions[] = { change->net, change->spreads[BEFORE], change->spreads[AFTER] };
		for (size_t i = 0; i < ARRAY_LEN(fractions); i++) {
			text_add_char(out, ',');
			text_add_signed(out, isfinite(fractions[i]) ? llround(1000.0 * fractions[i]) : 0, 0);
		}
		sink_relieve(sink);
	}
	text_add_string(out, "]}");
}

/* The layout is described in page.js. */
static void add_data(const struct flame_picture *picture, struct sink *sink)
{
	struct text *out = &sink->text;
	text_format(out, "{\"isClock\":%s,\"labels\":[",
		    attr_is_clock(&picture->tree->event->attr) ? "true" : "false");
	add_labels(picture->tree, sink);
	text_add_string(out, "],\n\"graph\":");
	add_graph(picture->diff ? &picture->diff->boxes[AFTER] : &picture->tree->boxes, sink);
	if (picture->diff) {
		text_add_string(out, ",\n\"diff\":");
		add_diff(picture->diff, sink);
	}
	text_add_char(out, '}');
}

/* The template has slots such as {{title}}. */
void flame_add_html(const struct flame_picture *picture, struct sink *sink)
{
	const char *rest = page_html;
	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		text_add(&sink->text, rest, (size_t)(slot - rest));
		if (starts_with(slot, "{{title}}"))
			text_add_xml(&sink->text, picture->title);
		else if (starts_with(slot, "{{subtitle}}"))
			text_add_xml(&sink->text, picture->subtitle);
		else if (starts_with(slot, "{{data}}"))
			add_data(picture, sink);
		else
			text_add_string(&sink->text, starts_with(slot, "{{style}}") ? page_css : page_js);
	}
	text_add_string(&sink->text, rest);
}
