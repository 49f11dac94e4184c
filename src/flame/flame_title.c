#include "flame/flame_title.h"

/* The letters of record's options that name a target, that need a value, and that may have one attached. */
#define TARGET_LETTERS "CGaptu"
#define VALUE_LETTERS "CDFGcejkmoprtu"
#define ATTACHED_LETTERS "ISz"

enum {
	COMM_LENGTH = 15
};

enum expectation {
	EXPECTS_SUBCOMMAND,
	EXPECTS_OPTION,
	EXPECTS_VALUE,
	MAY_EXPECT_VALUE, /* after a long option, of which there are too many to know */
};

static bool names_a_target(const char *word)
{
	static const char *const names[] = { "--pid", "--tid", "--all-cpus", "--cpu", "--cgroup", "--uid" };
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		if (starts_with(word, names[i]))
			return true;
	if (word[0] != '-' || word[1] == '-')
		return false;
	size_t flags = strcspn(word, VALUE_LETTERS ATTACHED_LETTERS);
	return strcspn(word, TARGET_LETTERS) <= flags && strpbrk(word, TARGET_LETTERS);
}

static enum expectation after_option(const char *word)
{
	if (word[1] == '-')
		return strchr(word, '=') ? EXPECTS_OPTION : MAY_EXPECT_VALUE;
	const char *letter = strpbrk(word, VALUE_LETTERS ATTACHED_LETTERS);
	return letter && !letter[1] && strchr(VALUE_LETTERS, *letter) ? EXPECTS_VALUE : EXPECTS_OPTION;
}

static bool has_run(const struct catalog *catalog, const char *program)
{
	for (uint32_t id = 0; id < catalog->tasks.count; id++)
		if (!strncmp(catalog_task(catalog, id)->comm, path_base(program), COMM_LENGTH))
			return true;
	return false;
}

static bool is_followed_by_dashes(struct cursor rest)
{
	while (cursor_left(&rest))
		if (!strcmp(cursor_counted_string(&rest), "--"))
			return true;
	return false;
}

/* Steps over the recorder's own words. If a target comes next, returns its subcommand, or else NULL. */
static const char *skip_options(struct cursor *words, const struct catalog *catalog)
{
	const char *subcommand = NULL;
	for (enum expectation expected = EXPECTS_SUBCOMMAND; cursor_left(words);) {
		struct cursor rest = *words;
		const char *word = cursor_counted_string(&rest);
		bool is_value = expected == EXPECTS_VALUE;
		if (!is_value && !strcmp(word, "--")) {
			*words = rest;
			return NULL;
		}
		if (expected == EXPECTS_SUBCOMMAND) {
			subcommand = word;
			expected = has_word("record profile", word) ? EXPECTS_OPTION : expected;
		} else if (!is_value && *word == '-') {
			if (names_a_target(word))
				return subcommand;
			expected = after_option(word);
		} else {
			if (expected == EXPECTS_OPTION ||
			    (!is_value && has_run(catalog, word) && !is_followed_by_dashes(rest)))
				return NULL;
			expected = EXPECTS_OPTION;
		}
		*words = rest;
	}
	return NULL;
}

/* The words start with an option that names a target. NULL unless that is a task of the recording. */
static const char *name_of_target(struct cursor words, const struct catalog *catalog)
{
	const char *option = cursor_counted_string(&words), *digits = strpbrk(option, "0123456789");
	bool is_long = option[1] == '-';
	if (is_long ? !starts_with(option, "--pid") && !starts_with(option, "--tid")
		    : !strchr("pt", option[strcspn(option, TARGET_LETTERS)]))
		return NULL;
	long tid = strtol(digits ?: cursor_counted_string(&words), NULL, 10);
	for (uint32_t id = catalog->tasks.count; id--;)
		if (tid && catalog_task(catalog, id)->tid == tid)
			return catalog_task(catalog, id)->comm;
	return NULL;
}

void flame_add_subject(const struct header *header, const struct catalog *catalog, struct text *out)
{
	struct cursor words = cursor_at(header_feature(header, FEATURE_CMDLINE), sizeof(uint32_t));
	size_t start = out->len;
	const char *subcommand = skip_options(&words, catalog);
	const char *target = subcommand ? name_of_target(words, catalog) : NULL;
	text_format(out, "%s%s%s", target ?: "", target ? ": " : "", subcommand ?: "");
	while (cursor_left(&words)) {
		const char *word = cursor_counted_string(&words);
		text_add_repeated(out, ' ', out->len > start && !words.failed);
		text_add_printable(out, word);
	}
}
