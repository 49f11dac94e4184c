#include "fleet/complaint.h"

#include "fleet/clickhouse.h"

#define CODE_WORD "Code: "
#define EXCEPTION_WORD "Exception: "
#define WHO_ARE_YOU                                                                                          \
	"give a user and password with --credentials, or in CLICKHOUSE_USER and CLICKHOUSE_PASSWORD"
#define SHARD_IS_AWAY "a shard cannot be reached"

enum {
	LONGEST_CAUSE = 400
};

static const struct known_code {
	int code;
	bool may_pass;
	const char *meaning, *remedy;
} known_codes[] = {
	{ 3, true },  /* the request or an answer ended early, */
	{ 32, true }, /* as these two say too */
	{ 33, true },
	{ 159, .remedy = "--timeout allows more" },
	{ CLICKHOUSE_READ_ONLY,
	  .remedy = "a user who only reads needs readonly=2, and not 1, so that settings can be given" },
	{ 192, .remedy = WHO_ARE_YOU },
	{ 193, .remedy = WHO_ARE_YOU },
	{ 194, .remedy = WHO_ARE_YOU },
	{ 202, true }, /* too many queries at once */
	{ 209, true, SHARD_IS_AWAY },
	{ 210, true, SHARD_IS_AWAY },
	{ 241, .remedy = "choose fewer samples with --where, --since and --until" },
	{ 242, true }, /* a replica has lost ZooKeeper */
	{ 252, true }, /* merging lags behind the inserts */
	{ 279, true, SHARD_IS_AWAY },
	{ 319, true }, /* it is not known whether an insert was stored */
	{ 369, true, "every replica of a shard lags behind" },
	{ 394, true }, /* cancelled, as when the server stops */
	{ 516, .remedy = WHO_ARE_YOU },
	{ 519, true, SHARD_IS_AWAY },
	{ 999, true },	/* ZooKeeper's */
	{ 1000, true }, /* the network library's */
};

const char *complaint_find_among(const char *bytes, size_t size)
{
	const char *end = bytes + size;
	for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), CODE_WORD, strlen(CODE_WORD)));
	     at++) {
		const char *after = at + strlen(CODE_WORD);
		size_t digits = strspn(after, "0123456789");
		if (digits && after[digits] && strchr(",.", after[digits]) && strstr(after, EXCEPTION_WORD))
			return at;
	}
	return NULL;
}

const char *complaint_find(const char *text)
{
	return complaint_find_among(text, strlen(text));
}

/* Old servers wrap the cause in C++, and a line may end in the whole query. */
static void add_cause(const char *text, const char *password, struct text *out)
{
	for (bool was_blank = true; *text && out->len < LONGEST_CAUSE && !starts_with(text, ", e.what()") &&
				    !starts_with(text, " (version ") &&
				    !starts_with(text, ". Stack trace");) {
		bool is_secret = password && *password && starts_with(text, password);
		bool is_blank = (unsigned char)*text <= ' ';
		if (is_secret)
			text_add_string(out, "***");
		else if (!is_blank || !was_blank)
			text_add_char(out, (char)(is_blank ? ' ' : *text));
		text += is_secret ? strlen(password) : 1;
		was_blank = is_blank;
	}
	while (out->len && strchr(" .", out->data[out->len - 1]))
		out->len--;
}

static struct complaint read_other(const char *text, long status, const char *password)
{
	AUTO(text_release) struct text cause = { 0 };
	add_cause(*text == '<' ? "" : text, password, &cause);
	const char *remedy = status == 401 || status == 403 ? WHO_ARE_YOU
			     : status < 500 ? "is that ClickHouse's HTTP port, which is usually 8123?"
					    : NULL;
	struct wick_error *error = error_new(
		"%s (HTTP status %ld)%s%s%s%s", status == 200 ? "the answer makes no sense" : "refused",
		status, cause.len ? ": " : "", text_string(&cause), remedy ? "; " : "", remedy ? remedy : "");
	return (struct complaint){ error, .may_pass = status == 429 || (status >= 502 && status <= 504) };
}

struct complaint complaint_read(const char *text, long status, const char *password)
{
	const char *start = complaint_find(text);
	if (!start)
		return read_other(text, status, password);
	struct known_code known = { (int)strtol(start + strlen(CODE_WORD), NULL, 10) };
	for (size_t i = 0; i < ARRAY_LEN(known_codes); i++)
		if (known_codes[i].code == known.code)
			known = known_codes[i];
	AUTO(text_release) struct text line = { 0 }, cause = { 0 };
	add_cause(strstr(start, EXCEPTION_WORD) + strlen(EXCEPTION_WORD), password, &cause);
	if (known.meaning)
		text_format(&line, "%s: ", known.meaning);
	text_format(&line, "%s (ClickHouse error %d)", text_string(&cause), known.code);
	if (known.remedy)
		text_format(&line, "; %s", known.remedy);
	return (struct complaint){ error_new("%s", text_string(&line)), known.code, known.may_pass };
}
