#include "fleet/moments.h"

#include <string.h>
#include <time.h>

#include "base/parse.h"

#define DIGITS "0123456789"

static bool read_duration(const char *text, uint64_t *seconds)
{
	static const char units[] = "smhdw";
	static const uint64_t sizes[] = { 1, 60, 3600, 86400, 604800 };
	size_t digits = strspn(text, DIGITS);
	const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
	if (!digits || digits > 9 || !unit || text[digits + 1])
		return false;
	*seconds = strtoull(text, NULL, 10) * sizes[unit - units];
	return true;
}

struct wick_error *duration_parse(uint64_t *seconds, const char *text)
{
	if (read_duration(text, seconds) && *seconds)
		return NULL;
	return error_new("'%s' is not a duration such as 90s or 30d; the units are s, m, h, d and w", text);
}

/* Takes up what strptime read, if it did. */
static bool read_part(const char **rest, const char *format, struct tm *parts)
{
	struct tm more = *parts;
	const char *end = strptime(*rest, format, &more);
	if (end) {
		*parts = more;
		*rest = end;
	}
	return end;
}

static bool read_date(const char *text, int64_t *moment)
{
	struct tm parts = { .tm_isdst = -1 };
	if (strspn(text, DIGITS) != 4 || !read_part(&text, "%Y-%m-%d", &parts))
		return false;
	if (read_part(&text, *text == 'T' ? "T%H:%M" : " %H:%M", &parts))
		read_part(&text, ":%S", &parts);
	bool has_zone = *text && read_part(&text, "%z", &parts);
	long offset = parts.tm_gmtoff;
	int day = parts.tm_mday;
	*moment = has_zone ? timegm(&parts) - offset : mktime(&parts);
	return !*text && parts.tm_mday == day; /* 30 February has become a day in March */
}

struct wick_error *moment_parse(uint32_t *moment, const char *text, uint32_t now)
{
	uint64_t number;
	int64_t found;
	if (!strcmp(text, "now"))
		found = now;
	else if (read_duration(text, &number))
		found = (int64_t)now - (int64_t)number;
	else if (*text == '@' && parse_uint(text + 1, &number))
		found = (int64_t)MIN(number, INT64_MAX);
	else if (!read_date(text, &found))
		return error_new(
			"'%s' is not a time such as 2h for two hours ago, 2026-03-01, '2026-03-01 14:30' or 2026-03-01T14:30Z",
			text);
	if (found < 60 || found > UINT32_MAX)
		return error_new("'%s' is not between 1970 and 2106", text);
	*moment = (uint32_t)found;
	return NULL;
}

struct moment_text moment_format(uint32_t moment)
{
	struct moment_text out;
	struct tm parts;
	strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%MZ", gmtime_r(&(time_t){ moment }, &parts));
	return out;
}
