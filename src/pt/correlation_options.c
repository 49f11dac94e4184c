#include <ctype.h>
#include <errno.h>

#include "pt/correlation.h"

#define DRY_RUN "dry-run"

struct words {
	const char *text, *next;
};

static struct wick_error *at(const struct words *words, const char *place, struct wick_error *error)
{
	return error_point_at(error, words->text, (size_t)(place - words->text), 1);
}

static char peek(struct words *words)
{
	while (isspace((unsigned char)*words->next))
		words->next++;
	return *words->next;
}

/* As in C. A negative one wraps around, as the counter does. */
static struct wick_error *take_number(struct words *words, const char *what, uint64_t *number)
{
	peek(words);
	char *end;
	errno = 0;
	*number = strtoull(words->next, &end, 0);
	if (errno)
		return at(words, words->next, error_new("the number is too large"));
	if (end == words->next || isalnum((unsigned char)*end))
		return at(words, words->next, error_new("%s is expected here, as a number", what));
	words->next = end;
	return NULL;
}

static struct wick_error *take_vmcs(struct words *words, uint64_t offset, struct correlation_options *options)
{
	peek(words);
	const char *start = words->next;
	uint64_t vmcs;
	TRY(take_number(words, "a VMCS", &vmcs));
	if (!vmcs || vmcs >> 40)
		return at(words, start, error_new("a VMCS is a page number from 1 to 0xffffffffff"));
	vec_each(known, &options->offsets)
		if (known->vmcs == vmcs && known->offset != offset)
			return at(words, start, error_new("this VMCS has another offset already"));
	TRY_ALLOC(vec_push(&options->offsets, (struct tsc_offset){ vmcs, offset }));
	return NULL;
}

static struct wick_error *take_offset(struct words *words, struct correlation_options *options)
{
	const char *start = words->next;
	uint64_t offset;
	TRY(take_number(words, "a TSC offset", &offset));
	if (peek(words) != ':') {
		if (options->usual_offset && options->usual_offset != offset)
			return at(words, start, error_new("only one offset can go without a VMCS"));
		options->usual_offset = offset;
		return NULL;
	}
	do {
		words->next++;
		TRY(take_vmcs(words, offset, options));
	} while (peek(words) == ',');
	return NULL;
}

struct wick_error *correlation_options_parse(struct correlation_options *options, const char *text)
{
	correlation_options_release(options);
	*options = (struct correlation_options){ .is_given = true };
	struct words words = { text, text ? text : "" };
	peek(&words);
	options->is_dry_run = text && starts_with(words.next, DRY_RUN);
	words.next += options->is_dry_run ? strlen(DRY_RUN) : 0;
	while (peek(&words))
		TRY(take_offset(&words, options));
	return NULL;
}

void correlation_options_release(struct correlation_options *options)
{
	vec_release(&options->offsets);
}
