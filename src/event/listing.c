#include "event/listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/escape.h"
#include "kernel/pmu.h"
#include "kernel/tracefs.h"
#include "trace/layout.h"

enum {
	TYPE_COLUMN = 53,
	INDENT = 8,
	EVENTS_ON_PMUS = KNOWN_HARDWARE | KNOWN_CACHE | KNOWN_PMU,
	NAMED_EVENTS = EVENTS_ON_PMUS | KNOWN_SOFTWARE | KNOWN_TRACEPOINT | KNOWN_VENDOR,
};

/* What one operand asks for. */
struct request {
	unsigned kinds;
	const char *glob; /* or NULL */
	bool is_unanchored;
};

struct listing {
	const struct listing_options *options;
	struct text *out;
	struct tracefs tracefs; /* opened for the first tracepoint whose details are shown */
	const char *topic;	/* of the last event */
	size_t count;
};

static struct wick_error *read_request(const char *word, struct request *request)
{
	static const struct {
		const char *words;
		unsigned kinds;
	} names[] = {
		{ "hw hardware", KNOWN_HARDWARE }, { "cache hwcache", KNOWN_CACHE },
		{ "sw software", KNOWN_SOFTWARE }, { "tracepoint", KNOWN_TRACEPOINT },
		{ "pmu", EVENTS_ON_PMUS },	   { "pfm", KNOWN_VENDOR | KNOWN_VENDOR_GENERIC },
	};
	if (has_word("metric metrics metricgroup metricgroups", word))
		return error_new("perfwick has no metrics to list");
	if (!strcmp(word, "sdt"))
		return error_new("perfwick has no SDT events to list; uprobe:FUNCTION probes a function");
	if (strstr(word, "::"))
		*request = (struct request){ KNOWN_VENDOR, word };
	else if (strchr(word, ':'))
		*request = (struct request){ KNOWN_TRACEPOINT, word };
	else
		*request = (struct request){ NAMED_EVENTS, word, true };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (has_word(names[i].words, word))
			*request = (struct request){ names[i].kinds };
	return NULL;
}

static bool is_chosen(const struct listing_options *options, const struct known_event *event,
		      const char *glob)
{
	if ((options->pmu && (!event->pmu || fnmatch(options->pmu, event->pmu, 0))) ||
	    (options->core && (!event->is_core || !core_is_called(event->pmu, options->core))))
		return false;
	/* Vendors' names are in capitals, and may be typed without. */
	int flags = event->kind & (KNOWN_VENDOR | KNOWN_VENDOR_GENERIC) ? FNM_CASEFOLD : 0;
	return !glob || !fnmatch(glob, event->name, flags) ||
	       (event->alias && !fnmatch(glob, event->alias, 0)) ||
	       (event->topic && !fnmatch(glob, event->topic, FNM_CASEFOLD));
}

/* Breaks lines at blanks and after commas. The text starts in the column of the indent. */
static void add_wrapped(struct text *out, const char *text, size_t width)
{
	size_t column = INDENT;
	for (bool has_blank = false; *text;) {
		size_t length = strcspn(text, " ,\t\n");
		length += text[length] == ',';
		if (column + length >= width && column > INDENT) {
			text_format(out, "\n%*s", INDENT, "");
			column = INDENT;
		}
		has_blank &= column > INDENT;
		text_format(out, "%s%.*s", has_blank ? " " : "", (int)length, text);
		column += has_blank + length;
		size_t blanks = strspn(text + length, " \t\n");
		has_blank = blanks;
		text += length + blanks;
	}
}

static void add_description(const struct listing *listing, const struct known_event *event)
{
	AUTO(text_release) struct text text = { 0 };
	text_add_printable(&text, event->description);
	if (event->pmu && strcmp(event->pmu, "default_core") != 0) {
		text_add_string(&text, ends_with(event->description, ".") ? " Unit: " : ". Unit: ");
		text_add_printable(&text, event->pmu);
	}
	text_format(listing->out, "%*s", INDENT, "[");
	add_wrapped(listing->out, text_string(&text), listing->options->width);
	text_add_string(listing->out, "]\n");
}

static void add_text(struct listing *listing, const struct known_event *event)
{
	const struct listing_options *options = listing->options;
	struct text *out = listing->out;
	if (event->topic && (!listing->topic || strcmp(event->topic, listing->topic) != 0))
		text_format(out, "\n%s:\n", event->topic);
	listing->topic = event->topic;
	size_t start = out->len;
	text_add_string(out, "  ");
	text_add_printable(out, event->name);
	if (event->alias) {
		text_add_string(out, " OR ");
		text_add_printable(out, event->alias);
	}
	if (!event->topic) {
		text_add_repeated(out, ' ', TYPE_COLUMN - MIN(out->len - start, TYPE_COLUMN));
		text_format(out, "[%s]", event->type);
	}
	text_add_char(out, '\n');
	if (event->description && (options->is_verbose || !options->omits_descriptions))
		add_description(listing, event);
	if (event->encoding && options->shows_encodings) {
		text_add_repeated(out, ' ', INDENT);
		add_wrapped(out, event->encoding, options->width);
		text_add_char(out, '\n');
	}
}

/* A tracepoint's format is its long description. Its lines are kept, so that fields stay apart. */
static void add_format(struct text *out, const char *format)
{
	struct cursor lines = cursor_over(format, strlen(format), false), declaration, name;
	while (trace_next_own_field(&lines, &declaration, &name))
		text_format(out, "%*sfield:%.*s\n", INDENT, "", (int)cursor_left(&declaration),
			    declaration.pos);
}

static void add_json(const struct listing *listing, const struct known_event *event, const char *format)
{
	const char *const members[][2] = {
		{ "Unit", event->pmu },
		{ "Topic", event->topic },
		{ "EventName", event->name },
		{ "EventAlias", event->alias },
		{ "ScaleUnit", event->scale },
		{ "EventType", event->type },
		{ "BriefDescription", event->description },
		{ "PublicDescription", format },
		{ "Encoding", event->encoding },
	};
	text_add_string(listing->out, listing->count ? ",\n{" : "{");
	const char *separator = "";
	for (size_t i = 0; i < ARRAY_LEN(members); i++) {
		if (!members[i][1])
			continue;
		text_format(listing->out, "%s\n\t\"%s\": ", separator, members[i][0]);
		text_add_json(listing->out, members[i][1]);
		separator = ",";
	}
	text_add_string(listing->out, "\n}");
}

/* There are thousands of tracepoints, so their files are read only for those that are shown. */
static struct wick_error *read_tracepoint(struct listing *listing, const char *name, struct text *encoding,
					  struct text *format)
{
	const struct listing_options *options = listing->options;
	if (!listing->tracefs.folder)
		TRY(tracefs_open(&listing->tracefs, options->kernel));
	if (options->as_json || options->shows_encodings) {
		uint64_t id;
		TRY(tracefs_id(&listing->tracefs, name, &id));
		text_format(encoding, "tracepoint/config=%#" PRIx64 "/", id);
	}
	return options->as_json || options->is_verbose
		       ? tracefs_read(&listing->tracefs, name, "format", format)
		       : NULL;
}

static struct wick_error *add_event(struct listing *listing, struct known_event event)
{
	AUTO(text_release) struct text encoding = { 0 }, format = { 0 };
	if (listing->options->names_only) {
		text_add_printable(listing->out, event.alias ? event.alias : event.name);
		text_add_char(listing->out, ' ');
		return NULL;
	}
	if (event.kind == KNOWN_TRACEPOINT) {
		struct wick_error *error = read_tracepoint(listing, event.name, &encoding, &format);
		/* Probes come and go. */
		if (error && error_code(error) != ENOENT && error_code(error) != ENODEV)
			return error;
		error_free(error);
		event.encoding = encoding.len ? text_string(&encoding) : NULL;
	}
	if (listing->options->as_json) {
		add_json(listing, &event, format.len ? format.data : NULL);
	} else {
		add_text(listing, &event);
		add_format(listing->out, text_string(&format));
	}
	return NULL;
}

static struct wick_error *add_request(struct listing *listing, struct request request, const char *word)
{
	const struct listing_options *options = listing->options;
	AUTO(known_events_release)
	struct known_events known = { options->kernel, !options->is_verbose && !options->as_json,
				      options->shows_unsupported, options->notifier };
	AUTO(text_release) struct text glob = { 0 };
	if (request.glob)
		text_format(&glob, request.is_unanchored ? "*%s*" : "%s", request.glob);
	TRY(known_events_collect(&known, request.kinds, word && !request.is_unanchored ? request.kinds : 0));
	size_t before = listing->count;
	listing->topic = NULL;
	vec_each(event, &known.events) {
		if (!is_chosen(options, event, request.glob ? text_string(&glob) : NULL))
			continue;
		TRY(add_event(listing, *event));
		listing->count++;
	}
	if (listing->count == before && !options->names_only && !options->as_json)
		notify(&options->notifier, "this machine has no events that match%s%s", word ? " " : "",
		       word ? word : "");
	return NULL;
}

static struct wick_error *add_requests(struct listing *listing)
{
	char *const *wanted = listing->options->wanted;
	if (!*wanted)
		return add_request(listing, (struct request){ NAMED_EVENTS | KNOWN_FORM }, NULL);
	for (; *wanted; wanted++) {
		struct request request;
		TRY(read_request(*wanted, &request));
		TRY(add_request(listing, request, *wanted));
	}
	return NULL;
}

struct wick_error *listing_add(const struct listing_options *options, struct text *out)
{
	struct listing listing = { options, out };
	text_add_string(out, options->as_json ? "[\n" : "");
	struct wick_error *error = add_requests(&listing);
	text_add_string(out, options->as_json ? "\n]\n" : "");
	tracefs_release(&listing.tracefs);
	return error;
}
