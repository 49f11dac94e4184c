/* Numbers and lists that users type. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

/* A flag that the user may also leave open. */
enum choice {
	CHOICE_OPEN,
	CHOICE_YES,
	CHOICE_NO,
};

/* A whole string of decimal digits, or of hex digits after "0x". */
MUST_CHECK bool parse_uint(const char *string, uint64_t *out);
/* A whole string that is a finite number and not negative. */
MUST_CHECK bool parse_real(const char *string, double *out);
/* The number of a descriptor that is open. */
MUST_CHECK struct wick_error *parse_descriptor(const char *string, int *fd);

struct string_list {
	VEC(const char *) strings;
	struct arena copies;
};

/* Adds the pieces of `string` between any of the `separators`, leaving out empty ones. */
MUST_CHECK bool string_list_split(struct string_list *list, const char *string, const char *separators);
bool string_list_has(const struct string_list *list, const char *string);
void string_list_release(struct string_list *list);

/* Process, thread or CPU numbers. */
struct number_list {
	int32_t *items;
	size_t len, cap;
};

/* Adds "1,5,9", leaving the list sorted and distinct. CPU lists may also hold ranges: "0-3,8". */
MUST_CHECK struct wick_error *number_list_parse_ids(struct number_list *list, const char *string);
MUST_CHECK struct wick_error *number_list_parse_cpus(struct number_list *list, const char *string);
/* For these two the list must be sorted. The first returns NULL if the number is absent. */
const int32_t *number_list_find(const struct number_list *list, int32_t number);
bool number_list_has(const struct number_list *list, int32_t number);
void number_list_sort(struct number_list *list);
/* Appends "0,1,2,3,8", or with ranges "0-3,8". */
void number_list_format(const struct number_list *list, bool has_ranges, struct text *out);
