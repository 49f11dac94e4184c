/* Who wrote a recording, where, and in what form. */
#include "doctor/chart.h"

#include <inttypes.h>

static void add_shell_word(struct text *out, const char *word)
{
	const char *quote = *word && !strpbrk(word, " \t\n'\"\\$`|&;<>()*?[]{}#~!") ? "" : "'";
	text_add_string(out, quote);
	for (; *word; word++)
		text_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? strlen("'\\''") : 1);
	text_add_string(out, quote);
}

static void add_writer(struct account *account, const struct header *header)
{
	const char *version = header_feature_string(header, FEATURE_VERSION);
	if (version)
		account_row(account, VERDICT_NONE, "Written by", "%s%s",
			    *version >= '0' && *version <= '9' ? "perf " : "", version);
	else
		account_row(account, VERDICT_NONE, "Written by", "a program that does not name itself");
	AUTO(text_release) struct text words = { 0 };
	struct cursor c = header_feature(header, FEATURE_CMDLINE);
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		text_add_string(&words, words.len ? " " : "");
		add_shell_word(&words, cursor_counted_string(&c));
	}
	if (words.len)
		account_row(account, VERDICT_NONE, "Command", "%s", text_string(&words));
}

static void add_computer(struct account *account, const struct header *header)
{
	static const struct {
		unsigned feature;
		const char *lead;
	} parts[] = { { FEATURE_HOSTNAME, "" },
		      { FEATURE_OSRELEASE, "Linux " },
		      { FEATURE_ARCH, "" },
		      { FEATURE_CPUDESC, "" } };
	AUTO(text_release) struct text words = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		const char *part = header_feature_string(header, parts[i].feature);
		if (part)
			text_format(&words, "%s%s%s", words.len ? ", " : "", parts[i].lead, part);
	}
	if (words.len)
		account_row(account, VERDICT_NONE, "Machine", "%s", text_string(&words));
}

static void add_form(struct account *account, const struct header *header)
{
	account_row(account, VERDICT_NONE, "Form", "%s%s%s%s",
		    header->is_pipe  ? "a stream, as for a pipe"
		    : header->folder ? "a folder"
				     : "a file",
		    header->features[FEATURE_COMPRESSED].bytes ? ", compressed" : "",
		    header->swap ? ", in the other byte order" : "",
		    header->features[FEATURE_EMBEDDED_SYMBOLS].bytes ? ", with its own symbols" : "");
}

static void add_records(const struct chart *chart)
{
	const struct record_counts *records = &chart->session->totals.records;
	bool may_hide_cut = false;
	vec_each(recording, &chart->session->recordings)
		may_hide_cut |= recording->header->may_hide_cut;
	account_row(chart->account, VERDICT_NONE, "Records", "%" PRIu64 "; %s", records->total,
		    chart->workup->damage ? "some could not be read, as the findings say"
		    : may_hide_cut ? "none is damaged, but in this form a cut between two would not show"
				   : "nothing is damaged or cut off");
}

void chart_origin(const struct chart *chart)
{
	const struct session *session = chart->session;
	for (size_t i = 0; i < MIN(session->recordings.len, chart->longest_list); i++) {
		const struct recording *recording = &session->recordings.items[i];
		account_heading(chart->account, "Recording %s",
				strcmp(recording->path, "-") ? recording->path : "on standard input");
		add_writer(chart->account, recording->header);
		add_computer(chart->account, recording->header);
		add_form(chart->account, recording->header);
	}
	chart_abridge(chart, session->recordings.len, "recordings");
	if (session->recordings.len > 1)
		account_heading(chart->account, "All %zu together", session->recordings.len);
	add_records(chart);
}
