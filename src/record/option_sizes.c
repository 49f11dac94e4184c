/* The parsers of options.h that take a size or a time. */
#include "record/options.h"

#include <ctype.h>

#define MAX_RING_SIZE MIB(1024)

/* Digits and one of the `units`, whose sizes are the `scales`. 0 for anything else. */
static uint64_t parse_quantity(const char *text, const char *units, const uint64_t *scales)
{
	size_t digits = strspn(text, "0123456789");
	const char *unit = text[digits] && !text[digits + 1] ? strchr(units, text[digits]) : NULL;
	uint64_t product;
	bool fits = unit && !__builtin_mul_overflow(strtoull(text, NULL, 10), scales[unit - units], &product);
	return fits && product <= INT64_MAX ? product : 0;
}

static uint64_t parse_size(const char *text)
{
	return parse_quantity(text, "BKMG", (uint64_t[]){ 1, BIT(10), BIT(20), BIT(30) });
}

size_t ring_size_for(size_t bytes)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	while (size < bytes)
		size *= 2;
	return size;
}

static struct wick_error *parse_ring_size(size_t *size, const char *text)
{
	static const char units[] = "BKMG";
	size_t page = (size_t)sysconf(_SC_PAGESIZE), digits = strspn(text, "0123456789");
	const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
	uint64_t count = strtoull(text, NULL, 10), scale = unit ? BIT(10 * (unit - units)) : page;
	if (!count || text[digits + (unit != NULL)] || count > MAX_RING_SIZE / scale)
		return error_new("'%s' is not a number of pages, or a size such as 512K or 8M, up to 1G",
				 text);
	*size = ring_size_for(count * scale);
	return NULL;
}

struct wick_error *ring_sizes_parse(struct ring_sizes *sizes, const char *text)
{
	const char *comma = strchrnul(text, ',');
	AUTO(heap_drop) char *first = strndup(text, (size_t)(comma - text));
	TRY_ALLOC(first);
	if (*first || !*comma)
		TRY(parse_ring_size(&sizes->records, first));
	return *comma ? parse_ring_size(&sizes->trace, comma + 1) : NULL;
}

struct wick_error *snapshots_parse(struct snapshots *snapshots, const char *text)
{
	*snapshots = (struct snapshots){ true, text && *text == 'e' };
	const char *amount = text ? text + snapshots->takes_last : "";
	uint64_t size = 0;
	if (*amount && !parse_uint(amount, &size))
		size = parse_size(amount);
	if (*amount && (!size || size > MAX_RING_SIZE))
		return error_new("'%s' is not e, a size such as 65536 or 64K up to 1G, or both as in e64K",
				 text);
	snapshots->size = size;
	return NULL;
}

struct wick_error *byte_count_parse(uint64_t *bytes, const char *text)
{
	*bytes = parse_size(text);
	return *bytes ? NULL : error_new("'%s' is not a size that ends in B, K, M or G", text);
}

struct wick_error *switching_parse(struct switching *switching, const char *text)
{
	*switching = (struct switching){ true };
	if (!text || !strcmp(text, "signal"))
		return NULL;
	switching->bytes = parse_size(text);
	switching->seconds = parse_quantity(text, "smhd", (uint64_t[]){ 1, 60, 3600, 86400 });
	return switching->bytes || (switching->seconds && switching->seconds <= INT32_MAX)
		       ? NULL
		       : error_new("'%s' is not signal, a size in B, K, M or G, or a time in s, m, h or d",
				   text);
}
