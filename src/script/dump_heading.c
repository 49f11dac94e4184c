/* What every record of a dump starts with: its place, its bytes, its moment and its type. */
#include "script/dump_parts.h"

static void add_bytes(const struct record *record, struct text *out)
{
	enum {
		HEX_AT = 10,
		TEXT_AT = 59,
		WIDTH = 76
	};
	static const char digits[] = "0123456789abcdef";
	for (unsigned at = 0; at < record->size; at += 16) {
		char *line = text_room(out, WIDTH);
		if (!line)
			return;
		memset(line, ' ', WIDTH);
		line[0] = '.';
		for (unsigned i = 0; i < 4; i++)
			line[3 + i] = digits[at >> (12 - 4 * i) & 15];
		line[7] = ':';
		for (unsigned i = 0, count = MIN(16, record->size - at); i < count; i++) {
			uint8_t byte = record->bytes[at + i];
			line[HEX_AT + 3 * i] = digits[byte >> 4];
			line[HEX_AT + 3 * i + 1] = digits[byte & 15];
			line[TEXT_AT + i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
		}
		line[WIDTH - 1] = '\n';
		out->len += WIDTH;
	}
}

/* What an event's records do not say is shown as all ones, and what a tool's records do not as zero. */
static void add_moment(const struct dumped_recording *recording, const struct event *event,
		       const struct record *record, struct text *out)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	if (!is_sample && !recording->has_trailers) {
		text_add_string(out, "-1 -1 ");
		return;
	}
	struct sample_head head = { 0 };
	if (event && !(is_sample ? sample_decode_head(&event->attr, record, &head)
				 : sample_decode_trailer(event, record, &head)))
		head = (struct sample_head){ .cpu = -1 };
	if (recording->sample_type & PERF_SAMPLE_CPU) {
		text_add_decimal(out, (uint32_t)head.cpu, 0);
		text_add_char(out, ' ');
	}
	if (recording->sample_type & PERF_SAMPLE_TIME) {
		text_add_decimal(
			out, !event || event->attr.sample_type & PERF_SAMPLE_TIME ? head.time : UINT64_MAX,
			0);
		text_add_char(out, ' ');
	}
}

void dump_heading(const struct dumped_recording *recording, const struct batch_record *kept,
		  const struct record *record, struct text *out)
{
	uint64_t position = kept->position - recording->start;
	add_number(out, "\n", position);
	text_add_char(out, '@');
	text_add_string(out, recording->name);
	add_number(out, " [", record->size);
	text_add_string(out, "]: event: ");
	text_add_decimal(out, record->type, 0);
	text_add_string(out, "\n.\n. ... raw event: size ");
	text_add_decimal(out, record->size, 0);
	text_add_string(out, " bytes\n");
	add_bytes(record, out);
	text_add_char(out, '\n');
	add_moment(recording, kept->event, record, out);
	add_number(out, "", position);
	add_number(out, " [", record->size);
	const char *name = record_type_name(record->type);
	text_add_string(out, "]: PERF_RECORD_");
	text_add_string(out, name ? name : "UNKNOWN");
}
