#include "cli/options.h"

#include "base/spelling.h"
#include "base/text.h"

struct parser {
	const struct syntax *syntax;
	char *const *next;
	char *arguments;
	bool *wants_help;
};

struct match {
	const struct option_spec *spec; /* NULL when there is none */
	void *field;
	bool is_negated;
};

static bool is_flag(const struct option_spec *spec)
{
	return spec->kind == OPTION_FLAG || spec->kind == OPTION_NOT;
}

/* "x" is negated by "no-x", and the other way round. */
static bool negates(const char *word, const char *name)
{
	return (starts_with(word, "no-") && !strcmp(word + 3, name)) ||
	       (starts_with(name, "no-") && !strcmp(name + 3, word));
}

bool option_is_offered(const struct option_group *group, const struct option_spec *spec)
{
	return !group->omitted || !spec->name || !has_word(group->omitted, spec->name);
}

/* By name, or by letter if there is no name. */
static struct match find(const struct parser *parser, const char *name, char letter)
{
	for (const struct option_group *group = parser->syntax->groups; group->specs; group++) {
		for (const struct option_spec *spec = group->specs; spec->help; spec++) {
			if (!option_is_offered(group, spec))
				continue;
			bool is_negated = name && spec->name && is_flag(spec) && negates(name, spec->name);
			if (is_negated ||
			    (name ? spec->name && !strcmp(name, spec->name) : letter == spec->letter))
				return (struct match){ spec, parser->arguments + group->offset + spec->offset,
						       is_negated };
		}
	}
	return (struct match){ 0 };
}

/* Appends " --NAME" for each of perf's flags that `word` is the start of, or for the one that it is. */
static size_t expand(const char *names, const char *word, const char *prefix, struct text *found)
{
	size_t count = 0, typed = strlen(word);
	if (has_word(names, word)) {
		text_format(found, " --%s%s", prefix, word);
		return 1;
	}
	for (size_t length; typed && (length = strcspn(names, " "));
	     names += length + (names[length] == ' ')) {
		if (length > typed && starts_with(names, word)) {
			text_format(found, " --%s%.*s", prefix, (int)length, names);
			count++;
		}
	}
	return count;
}

static struct wick_error *refuse_unknown(const struct syntax *syntax, const char *shown)
{
	for (const struct option_hint *hint = syntax->hints; hint && hint->option; hint++)
		if (!strcmp(hint->option, shown))
			return error_new("unknown option %s; %s", shown, hint->advice);
	if (!strcmp(shown, "--url"))
		return error_new("unknown option --url; a fleet is read by report, flame, diff and export");
	struct speller speller = { shown + strspn(shown, "-") };
	for (const struct option_group *group = syntax->groups; group->specs; group++)
		for (const struct option_spec *spec = group->specs; spec->help; spec++)
			if (spec->name && option_is_offered(group, spec))
				speller_offer(&speller, spec->name);
	return *speller.nearest ? error_new("unknown option %s; did you mean --%s?", shown, speller.nearest)
				: error_new("unknown option %s; --help lists them", shown);
}

static struct wick_error *find_long(const struct parser *parser, const char *shown, struct match *match)
{
	const char *word = shown + strlen("--");
	*match = find(parser, word, 0);
	if (match->spec)
		return NULL;
	const char *names = parser->syntax->perf ? parser->syntax->perf->names : "";
	AUTO(text_release) struct text found = { 0 };
	size_t count = expand(names, word, "", &found);
	if (!has_word(names, word) && starts_with(word, "no-"))
		count += expand(names, word + 3, "no-", &found);
	const char *list = text_string(&found);
	TRY_ALLOC(!found.failed);
	if (!count)
		return refuse_unknown(parser->syntax, shown);
	if (count > 1)
		return error_new("--%s could be any of%s", word, list);
	*match = find(parser, list + strlen(" --"), 0);
	return match->spec ? NULL : error_new("perf's option%s is not supported", list);
}

/* `shown` is the option as the user typed it, and `value` what was attached to it. */
static struct wick_error *apply(struct parser *parser, struct match match, const char *shown,
				const char *value)
{
	const struct option_spec *spec = match.spec;
	if (value && (is_flag(spec) || spec->kind == OPTION_ACTION))
		return error_new("%s takes no value", shown);
	if (is_flag(spec)) {
		*(bool *)match.field = (spec->kind == OPTION_FLAG) != match.is_negated;
		return NULL;
	}
	const char *next = *parser->next;
	if (!value && next && (spec->kind == OPTION_VALUE || (spec->kind == OPTION_OPTIONAL && *next != '-')))
		value = *parser->next++;
	if (!value && spec->kind == OPTION_VALUE)
		return error_new("%s needs a value: %s", shown, spec->value_name);
	struct wick_error *error = spec->parse(match.field, value);
	return error ? error_wrap(error, "%s", shown) : NULL;
}

static struct wick_error *parse_long(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	AUTO(heap_drop) char *shown = strndup(word, (size_t)(equals - word));
	TRY_ALLOC(shown);
	*parser->wants_help = !strcmp(word, "--help");
	if (*parser->wants_help)
		return NULL;
	struct match match;
	struct wick_error *unknown = find_long(parser, shown, &match);
	return match.spec ? apply(parser, match, shown, *equals ? equals + 1 : NULL) : unknown;
}

static struct wick_error *parse_letters(struct parser *parser, const char *word)
{
	const struct perf_flags *perf = parser->syntax->perf;
	if (word[2] && find(parser, word + 1, 0).spec)
		return error_new("%s needs two dashes: -%s", word, word);
	for (const char *letter = word + 1; *letter; letter++) {
		char shown[] = { '-', *letter, '\0' };
		struct match match = find(parser, NULL, *letter);
		*parser->wants_help = !match.spec && *letter == 'h';
		if (*parser->wants_help)
			return NULL;
		if (!match.spec && perf && strchr(perf->letters, *letter))
			return error_new("perf's option %s is not supported", shown);
		if (!match.spec)
			return refuse_unknown(parser->syntax, shown);
		if (!is_flag(match.spec) && match.spec->kind != OPTION_ACTION)
			return apply(parser, match, shown, letter[1] ? letter + 1 : NULL);
		TRY(apply(parser, match, shown, NULL));
	}
	return NULL;
}

struct wick_error *options_parse(const struct syntax *syntax, char *const **words, void *arguments,
				 bool *wants_help)
{
	struct parser parser = { syntax, *words, arguments, wants_help };
	*wants_help = false;
	bool options_ended = false;
	for (const char *word; !*wants_help && (word = *parser.next);) {
		bool is_operand = options_ended || word[0] != '-' || !word[1];
		if (is_operand && !syntax->operand)
			break;
		parser.next++;
		if (is_operand)
			TRY(syntax->operand(arguments, word));
		else if (!strcmp(word, "--"))
			options_ended = true;
		else
			TRY(word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word));
	}
	*words = parser.next;
	return NULL;
}
