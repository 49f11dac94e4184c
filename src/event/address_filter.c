#include "event/address_filter.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/spelling.h"
#include "event/code_symbols.h"
#include "event/phrase.h"
#include "kernel/host.h"
#include "kernel/pmu.h"

#define FORM "filter|start|stop|tracestop START [/ SIZE] [@FILE]"

static const struct action {
	const char *name, *for_kernel;
	bool needs_size;
} actions[] = {
	{ "filter", "filter", true },
	{ "start", "start" },
	{ "stop", "stop" },
	{ "tracestop", "stop", true },
};

/* A number, or a symbol. */
struct bound {
	struct word word;
	bool is_symbol;
	int rank;
	uint64_t number;
};

/* One filter, as it was typed. The size and the file may be absent. */
struct rule {
	const struct action *action;
	struct bound start, size;
	struct word whole, file;
};

struct parser {
	struct sentence sentence;
	size_t at;
};

static void parser_release(struct parser *parser)
{
	sentence_release(&parser->sentence);
}

static struct wick_error *blame(const struct parser *parser, struct word word, struct wick_error *error)
{
	return error ? sentence_blame(&parser->sentence, word, error) : NULL;
}

/* Passes over any of `blanks`, and returns what follows them. */
static const char *skip(struct parser *parser, const char *blanks)
{
	parser->at += strspn(parser->sentence.text + parser->at, blanks);
	return parser->sentence.text + parser->at;
}

static bool take_sign(struct parser *parser, char sign)
{
	bool is_there = *skip(parser, " ") == sign;
	parser->at += is_there;
	return is_there;
}

static struct wick_error *take_word(struct parser *parser, const char *ends, const char *what,
				    struct word *word)
{
	const char *start = skip(parser, " ");
	*word = (struct word){ start, parser->at, strcspn(start, ends) };
	const char *copy = arena_copy(&parser->sentence.copies, start, word->length);
	TRY_ALLOC(copy);
	word->text = copy;
	parser->at += word->length;
	return word->length ? NULL
			    : blame(parser, *word, error_new("%s is missing; the form is " FORM, what));
}

/* As in C, so 010 is 8. */
static struct wick_error *take_number(struct parser *parser, uint64_t maximum, struct word *word,
				      uint64_t *number)
{
	TRY(take_word(parser, " ,/@", "a number", word));
	char *end;
	errno = 0;
	*number = strtoull(word->text, &end, 0);
	if (*end || !isdigit((unsigned char)*word->text))
		return blame(parser, *word,
			     error_new("'%s' is not a number; hex digits need 0x", word->text));
	return errno || *number > maximum ? blame(parser, *word, error_new("this number is too large"))
					  : NULL;
}

static struct wick_error *take_rank(struct parser *parser, int *rank)
{
	*rank = RANK_ONLY;
	if (!take_sign(parser, '#'))
		return NULL;
	uint64_t number = RANK_GLOBAL;
	if (!take_sign(parser, 'g') && !take_sign(parser, 'G'))
		TRY(take_number(parser, INT_MAX, &(struct word){ 0 }, &number));
	*rank = (int)number;
	return NULL;
}

/* Only a blank ends a symbol, which may hold any other sign: puts@plt, operator/. */
static struct wick_error *take_bound(struct parser *parser, const char *what, struct bound *bound)
{
	bound->is_symbol = !isdigit((unsigned char)*skip(parser, " "));
	if (!bound->is_symbol)
		return take_number(parser, UINT64_MAX, &bound->word, &bound->number);
	TRY(take_word(parser, " ", what, &bound->word));
	return take_rank(parser, &bound->rank);
}

static struct wick_error *take_action(struct parser *parser, struct rule *rule)
{
	TRY(take_word(parser, " ", "the action", &rule->whole));
	struct speller speller = { rule->whole.text };
	for (rule->action = actions; rule->action < actions + ARRAY_LEN(actions); rule->action++) {
		if (!strcmp(rule->action->name, speller.typed))
			return NULL;
		speller_offer(&speller, rule->action->name);
	}
	return blame(parser, rule->whole,
		     speller_advise(&speller, error_new("unknown action '%s'", speller.typed),
				    "an address filter is " FORM));
}

static struct wick_error *take_rule(struct parser *parser, struct rule *rule)
{
	TRY(take_action(parser, rule));
	TRY(take_bound(parser, "the start", &rule->start));
	if (take_sign(parser, '/'))
		TRY(take_bound(parser, "the size", &rule->size));
	if (take_sign(parser, '@'))
		TRY(take_word(parser, " ,", "the file", &rule->file));
	rule->whole.length = parser->at - rule->whole.at;
	while (parser->sentence.text[rule->whole.at + rule->whole.length - 1] == ' ')
		rule->whole.length--;
	return NULL;
}

static struct wick_error *find_symbol(const struct parser *parser, const struct code_symbols *symbols,
				      const struct bound *bound, struct code_range *range)
{
	return blame(parser, bound->word, code_symbols_find(symbols, bound->word.text, bound->rank, range));
}

static struct wick_error *find_range(const struct parser *parser, const struct code_symbols *symbols,
				     const struct rule *rule, struct code_range *range)
{
	if (!strcmp(rule->start.word.text, "*")) {
		*range = code_symbols_whole(symbols);
		return rule->size.word.text || rule->start.rank != RANK_ONLY
			       ? blame(parser, rule->whole,
				       error_new("* is all the code, so it takes no size or #"))
			       : NULL;
	}
	if (rule->start.is_symbol)
		TRY(find_symbol(parser, symbols, &rule->start, range));
	range->size = rule->size.number ? rule->size.number : range->size;
	if (!rule->size.is_symbol)
		return NULL;
	struct code_range last;
	TRY(find_symbol(parser, symbols, &rule->size, &last));
	if (!last.size)
		return blame(parser, rule->size.word, error_new("nothing says where this ends; give a size"));
	if (last.start + last.size <= range->start)
		return blame(parser, rule->size.word,
			     error_new("this is at %#" PRIx64 ", before the start at %#" PRIx64, last.start,
				       range->start));
	range->size = last.start + last.size - range->start;
	return NULL;
}

/* `path` is NULL for the kernel. */
static struct wick_error *resolve(const struct parser *parser, const struct event_scope *scope,
				  const struct rule *rule, const char *path, struct code_range *range)
{
	AUTO(code_symbols_release) struct code_symbols symbols = { 0 };
	const struct bound *named = rule->start.is_symbol ? &rule->start : &rule->size;
	if (named->is_symbol && path)
		TRY(blame(parser, rule->file, code_symbols_load_binary(&symbols, scope, path)));
	else if (named->is_symbol)
		TRY(blame(parser, named->word, code_symbols_load_kernel(&symbols, scope->kernel)));
	*range = (struct code_range){ rule->start.number };
	TRY(find_range(parser, &symbols, rule, range));
	if (!range->size && rule->action->needs_size)
		return blame(parser, rule->whole,
			     error_new("%s needs a size here, as in '%s %s / 0x100'", rule->action->name,
				       rule->action->name, rule->start.word.text));
	if (range->size && range->start + (range->size - 1) < range->start)
		return blame(parser, rule->whole, error_new("this range ends beyond the highest address"));
	return NULL;
}

/* An address where the offset belongs is the usual mistake, and would give an empty trace. */
static struct wick_error *check_file(const char *path, uint64_t offset)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return error_new("%s is not an ordinary file", path);
	if (strpbrk(path, " ,\n"))
		return error_new(
			"the kernel takes no blank or comma in the path %s; make a hard link elsewhere",
			path);
	if (offset >= (uint64_t)status.st_size)
		return error_new("%#" PRIx64
				 " is beyond the end of %s; give an offset in the file, not an address",
				 offset, path);
	return NULL;
}

static struct wick_error *add_rule(const struct parser *parser, const struct event_scope *scope,
				   const struct rule *rule, struct text *out)
{
	AUTO(heap_drop) char *path = rule->file.text ? realpath(rule->file.text, NULL) : NULL;
	if (rule->file.text && !path)
		return blame(parser, rule->file, error_from_errno(errno, "cannot find %s", rule->file.text));
	struct code_range range = { 0 };
	TRY(resolve(parser, scope, rule, path, &range));
	if (path)
		TRY(blame(parser, rule->whole, check_file(path, range.start)));
	text_format(out, "%s%s 0x%" PRIx64, out->len ? "," : "", rule->action->for_kernel, range.start);
	if (rule->action->needs_size || rule->size.word.text)
		text_format(out, "/0x%" PRIx64, range.size);
	if (path)
		text_format(out, "@%s", path);
	return NULL;
}

/* What sysfs does not tell is left to the kernel. */
static struct wick_error *check_count(const struct kernel *kernel, const char *resolved)
{
	AUTO(text_release) struct text folder = { 0 }, line = { 0 };
	text_format(&folder, "%s/" PMU_DEVICES "/" INTEL_PT_PMU, kernel->sys);
	uint64_t count = 1, limit;
	for (const char *comma = resolved; (comma = strchr(comma, ',')); comma++)
		count++;
	if (!host_read_line(&line, text_string(&folder), "nr_addr_filters") || !parse_uint(line.data, &limit))
		limit = UINT64_MAX;
	limit = MIN(limit, pmu_read_capability(text_string(&folder), "num_address_ranges", UINT64_MAX));
	if (!limit || !pmu_read_capability(text_string(&folder), "ip_filtering", 1))
		return error_new(
			"this CPU cannot filter a trace by address; the modifiers u and k still narrow it");
	return count <= limit
		       ? NULL
		       : error_new("this is address filter %" PRIu64 ", and the CPU has room for %" PRIu64
				   "; one can span several functions, as in 'filter first / last'",
				   count, limit);
}

struct wick_error *address_filter_add(struct event_spec *spec, const struct event_scope *scope,
				      const char *text)
{
	AUTO(parser_release) struct parser parser = { { text } };
	AUTO(text_release) struct text resolved = { 0 };
	text_add_string(&resolved, spec->filter ? spec->filter : "");
	do {
		struct rule rule = { 0 };
		TRY(take_rule(&parser, &rule));
		TRY(add_rule(&parser, scope, &rule, &resolved));
		TRY(blame(&parser, rule.whole, check_count(scope->kernel, text_string(&resolved))));
		if (!rule.file.text && spec->attr.flags & ATTR_EXCLUDE_KERNEL)
			notify(&scope->notifier,
			       "an address filter without @FILE is for the kernel, which %s does not trace",
			       spec->name);
	} while (*skip(&parser, " ,"));
	TRY_ALLOC(!resolved.failed);
	return event_spec_set(&spec->filter, text_string(&resolved));
}
