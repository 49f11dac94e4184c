/* The parsers of values that many options share. */
#include "cli/options.h"

#include "base/file.h"
#include "base/parse.h"

struct wick_error *string_option(void *field, const char *text)
{
	*(const char **)field = text;
	return *text ? NULL : error_new("the value is empty");
}

struct wick_error *column_separator_option(void *field, const char *text)
{
	return strcmp(text, ".")
		       ? string_option(field, text)
		       : error_new("'.' cannot separate fields: it stands for the separator inside a name");
}

struct wick_error *yes_option(void *field, const char *text)
{
	(void)text;
	*(enum choice *)field = CHOICE_YES;
	return NULL;
}

struct wick_error *no_option(void *field, const char *text)
{
	(void)text;
	*(enum choice *)field = CHOICE_NO;
	return NULL;
}

struct wick_error *more_option(void *field, const char *text)
{
	(void)text;
	++*(unsigned *)field;
	return NULL;
}

struct wick_error *count_option(void *field, const char *text)
{
	uint64_t *count = field;
	return parse_uint(text, count) && *count ? NULL : error_new("'%s' is not a number above 0", text);
}

struct wick_error *percent_option(void *field, const char *text)
{
	double *percent = field;
	return parse_real(text, percent) && *percent <= 100
		       ? NULL
		       : error_new("'%s' is not a number from 0 to 100", text);
}

static struct wick_error *add_lines(struct string_list *list, const char *path)
{
	AUTO(text_release) struct text contents = { 0 };
	int code = file_read(path, SIZE_MAX, &contents);
	if (code)
		return error_from_errno(code, "cannot read %s", path);
	const char *lines = text_string(&contents);
	if (strlen(lines) != contents.len)
		return error_new("%s is not UTF-8 text", path);
	for (char *rest = contents.data, *line; (line = next_line(&rest));) {
		for (size_t length = strlen(line); length && strchr(" \t", line[length - 1]);)
			line[--length] = '\0';
		TRY_ALLOC(string_list_split(list, line, "\r"));
	}
	return NULL;
}

/* An entry of the form file://PATH stands for that file's lines. */
struct wick_error *strings_option(void *field, const char *text)
{
	struct string_list *list = field;
	AUTO(string_list_release) struct string_list entries = { 0 };
	size_t before = list->strings.len;
	TRY_ALLOC(string_list_split(&entries, text, ","));
	vec_each(entry, &entries.strings) {
		if (starts_with(*entry, "file://"))
			TRY(add_lines(list, *entry + strlen("file://")));
		else
			TRY_ALLOC(string_list_split(list, *entry, ""));
	}
	return list->strings.len > before ? NULL : error_new("'%s' lists no names", text);
}

struct wick_error *ids_option(void *field, const char *text)
{
	return number_list_parse_ids(field, text);
}

struct wick_error *cpus_option(void *field, const char *text)
{
	return number_list_parse_cpus(field, text);
}
