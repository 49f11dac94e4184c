#include "session/time_ranges.h"

#include <ctype.h>

#include "base/parse.h"

/* Reads "12" or "12.5" exactly, which a double could not. Leaves *time alone if there is no number. */
static bool take_seconds(const char **text, uint64_t *time)
{
	if (!isdigit((unsigned char)**text))
		return true;
	char *at;
	if (__builtin_mul_overflow(strtoull(*text, &at, 10), NS_PER_SECOND, time))
		return false;
	if (*at == '.') {
		at++;
		for (uint64_t unit = NS_PER_SECOND / 10; unit && isdigit((unsigned char)*at); unit /= 10)
			*time += unit * (uint64_t)(*at++ - '0');
	}
	*text = at;
	return true;
}

static bool parse_seconds(const char *text, struct time_range *range)
{
	*range = (struct time_range){ 0, UINT64_MAX };
	return take_seconds(&text, &range->first) && *text++ == ',' && take_seconds(&text, &range->last) &&
	       !*text && range->first <= range->last;
}

static bool take_percent(const char **text, double *share)
{
	char *end;
	*share = strtod(*text, &end) / 100;
	bool valid = end != *text && *end == '%';
	*text = valid ? end + 1 : end;
	return valid;
}

static bool parse_share(const char *text, struct time_range whole, struct time_range *range)
{
	double from = 0, to;
	uint64_t slice;
	if (!take_percent(&text, &to))
		return false;
	if (*text == '/' && parse_uint(text + 1, &slice) && slice) {
		from = to * (double)(slice - 1);
		to *= (double)slice;
	} else if (*text) {
		from = to;
		if (*text++ != '-' || !take_percent(&text, &to) || *text)
			return false;
	}
	if (!(from >= 0 && from <= to && to <= 1))
		return false;
	double span = (double)(whole.last - whole.first);
	*range = (struct time_range){ whole.first + (uint64_t)(from * span + 0.5),
				      whole.first + (uint64_t)(to * span + 0.5) };
	/* Neighbouring slices share no moment. */
	range->last -= range->last > range->first && range->last != whole.last;
	return true;
}

struct wick_error *time_ranges_parse(struct time_ranges *ranges, const char *text,
				     const struct header *header)
{
	bool in_shares = strchr(text, '%');
	struct cursor times = header_feature(header, FEATURE_SAMPLE_TIME);
	struct time_range whole = { .first = cursor_u64(&times) };
	whole.last = cursor_u64(&times);
	if (in_shares && (!whole.last || whole.last < whole.first || whole.last > INT64_MAX))
		return error_new(
			"--time cannot take percentages: the recording does not say when it began and ended");
	AUTO(string_list_release) struct string_list pieces = { 0 };
	TRY_ALLOC(string_list_split(&pieces, text, in_shares ? ", " : " "));
	vec_each(piece, &pieces.strings) {
		struct time_range range;
		if (in_shares ? !parse_share(*piece, whole, &range) : !parse_seconds(*piece, &range))
			return error_new("--time: '%s' is not a range such as 12.5,14 or 10%%/2 or 0%%-25%%",
					 *piece);
		TRY_ALLOC(vec_push(ranges, range));
	}
	return NULL;
}

/* The ranges may overlap, and are in no order. */
void time_ranges_clip(const struct time_ranges *ranges, uint64_t *end, uint64_t *length)
{
	uint64_t held = 0, last = 0;
	for (uint64_t at = *end - MIN(*end, *length); at < *end;) {
		struct time_range next = { *end, *end };
		vec_each(range, ranges)
			if (range->last > at && MAX(range->first, at) < next.first)
				next = (struct time_range){ MAX(range->first, at), MIN(range->last, *end) };
		held += next.last - next.first;
		last = next.last > next.first ? next.last : last;
		at = next.last;
	}
	*end = held ? last : *end;
	*length = held;
}
