#include "base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>

enum {
	MAX_CPU = 65535
};

bool parse_uint(const char *string, uint64_t *out)
{
	if (!isdigit((unsigned char)*string))
		return false;
	char *end;
	errno = 0;
	*out = strtoull(string, &end, starts_with(string, "0x") ? 16 : 10);
	return !*end && !errno;
}

bool parse_real(const char *string, double *out)
{
	char *end;
	*out = strtod(string, &end);
	return end != string && !*end && isfinite(*out) && *out >= 0;
}

struct wick_error *parse_descriptor(const char *string, int *fd)
{
	uint64_t number;
	if (!parse_uint(string, &number) || number > INT_MAX || fcntl((int)number, F_GETFD) < 0)
		return error_new("'%s' is not the number of an open descriptor", string);
	*fd = (int)number;
	return NULL;
}

bool string_list_split(struct string_list *list, const char *string, const char *separators)
{
	while (*(string += strspn(string, separators))) {
		size_t size = strcspn(string, separators);
		const char *piece = arena_copy(&list->copies, string, size);
		if (!piece || !vec_push(&list->strings, piece))
			return false;
		string += size;
	}
	return true;
}

bool string_list_has(const struct string_list *list, const char *string)
{
	vec_each(item, &list->strings)
		if (!strcmp(*item, string))
			return true;
	return false;
}

void string_list_release(struct string_list *list)
{
	vec_release(&list->strings);
	arena_release(&list->copies);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

void number_list_sort(struct number_list *list)
{
	vec_sort(list, compare_numbers);
	size_t kept = 0;
	vec_each(number, list)
		if (!kept || list->items[kept - 1] != *number)
			list->items[kept++] = *number;
	list->len = kept;
}

static struct wick_error *parse_numbers(struct number_list *list, const char *string, bool cpus)
{
	AUTO(string_list_release) struct string_list pieces = { 0 };
	TRY_ALLOC(string_list_split(&pieces, string, ", \n"));
	if (!pieces.strings.len)
		return error_new("the list is empty");
	vec_each(piece, &pieces.strings) {
		char *end;
		uint64_t first = strtoull(*piece, &end, 10), last = first;
		bool valid = isdigit((unsigned char)**piece) &&
			     (!*end || (cpus && *end == '-' && parse_uint(end + 1, &last)));
		if (!valid || first > last || last > (cpus ? MAX_CPU : INT32_MAX))
			return error_new("'%s' is not a %s", *piece,
					 cpus ? "CPU number or range" : "process or thread id");
		for (uint64_t number = first; number <= last; number++)
			TRY_ALLOC(vec_push(list, (int32_t)number));
	}
	number_list_sort(list);
	return NULL;
}

struct wick_error *number_list_parse_ids(struct number_list *list, const char *string)
{
	return parse_numbers(list, string, false);
}

struct wick_error *number_list_parse_cpus(struct number_list *list, const char *string)
{
	return parse_numbers(list, string, true);
}

const int32_t *number_list_find(const struct number_list *list, int32_t number)
{
	return list->len ? bsearch(&number, list->items, list->len, sizeof(number), compare_numbers) : NULL;
}

bool number_list_has(const struct number_list *list, int32_t number)
{
	return number_list_find(list, number);
}

void number_list_format(const struct number_list *list, bool has_ranges, struct text *out)
{
	for (size_t first = 0, last; first < list->len; first = last + 1) {
		for (last = first;
		     has_ranges && last + 1 < list->len && list->items[last + 1] == list->items[last] + 1;)
			last++;
		text_format(out, "%s%d", first ? "," : "", list->items[first]);
		if (last > first)
			text_format(out, "-%d", list->items[last]);
	}
}
