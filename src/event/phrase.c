#include "event/phrase.h"

#include <ctype.h>

#include "kernel/event_spec.h"

#define BLANKS " \t\n"
#define ENDS_EVENT ",{}" BLANKS

struct scan {
	struct sentence *sentence;
	const char *next;
};

struct wick_error *sentence_blame(const struct sentence *sentence, struct word word, struct wick_error *error)
{
	return error_point_at(error, sentence->text, word.at, word.length);
}

static struct wick_error *make_word(struct sentence *sentence, const char *start, size_t length,
				    struct word *word)
{
	*word = (struct word){ arena_copy(&sentence->copies, start, length), (size_t)(start - sentence->text),
			       length };
	return word->text ? NULL : error_no_memory();
}

struct wick_error *sentence_split(struct sentence *sentence, struct word word, struct word *before,
				  struct word *after)
{
	size_t length = strcspn(word.text, ":");
	*after = word.text[length] ? (struct word){ word.text + length + 1, word.at + length + 1,
						    word.length - length - 1 }
				   : (struct word){ 0 };
	return make_word(sentence, sentence->text + word.at, length, before);
}

static struct wick_error *expected(const struct scan *scan, const char *what)
{
	const char *text = scan->sentence->text;
	return error_point_at(error_new("expected %s", what), text, (size_t)(scan->next - text), 0);
}

static bool skip(struct scan *scan, const char *token)
{
	bool is_there = starts_with(scan->next, token);
	scan->next += is_there ? strlen(token) : 0;
	return is_there;
}

static void skip_blanks(struct scan *scan)
{
	scan->next += strspn(scan->next, BLANKS);
}

static struct wick_error *take(struct scan *scan, size_t length, const char *what, struct word *word)
{
	if (!length)
		return expected(scan, what);
	scan->next += length;
	return make_word(scan->sentence, scan->next - length, length, word);
}

/* `length` is that of the word if it has no quotes. */
static struct wick_error *take_quotable(struct scan *scan, size_t length, const char *what, struct word *word)
{
	if (!skip(scan, "'"))
		return take(scan, length, what, word);
	TRY(take(scan, strcspn(scan->next, "'"), what, word));
	return skip(scan, "'") ? NULL : expected(scan, "a closing quote");
}

static struct wick_error *take_terms(struct scan *scan, struct event_settings *terms)
{
	do {
		struct event_setting term = { 0 };
		skip_blanks(scan);
		TRY(take(scan, strcspn(scan->next, "=/" ENDS_EVENT), "a term", &term.name));
		skip_blanks(scan);
		if (skip(scan, "=")) {
			skip_blanks(scan);
			TRY(take_quotable(scan, strcspn(scan->next, "/" ENDS_EVENT), "a value", &term.value));
			skip_blanks(scan);
		}
		TRY_ALLOC(vec_push(terms, term));
	} while (skip(scan, ","));
	return NULL;
}

static struct wick_error *take_modifiers(struct scan *scan, struct word *modifiers)
{
	size_t length = strcspn(scan->next, ENDS_EVENT);
	return length ? take(scan, length, "modifiers", modifiers) : NULL;
}

/* What every kind of event may end with. */
static struct wick_error *take_ending(struct scan *scan, struct phrase *phrase)
{
	phrase->has_terms = skip(scan, "/");
	if (phrase->has_terms && !skip(scan, "/")) {
		TRY(take_terms(scan, &phrase->terms));
		if (!skip(scan, "/"))
			return expected(scan, "a '/' to close the terms");
	}
	return skip(scan, ":") || phrase->has_terms ? take_modifiers(scan, &phrase->modifiers) : NULL;
}

/* Whether the event ends after nothing but modifiers. */
static bool is_only_modifiers(const char *text)
{
	return strchr(ENDS_EVENT, text[strspn(text, EVENT_MODIFIERS)]);
}

static struct wick_error *take_name(struct scan *scan, struct phrase *phrase)
{
	size_t length = strcspn(scan->next, "/" ENDS_EVENT);
	const char *colon = memrchr(scan->next, ':', length);
	if (colon && is_only_modifiers(colon + 1))
		length = (size_t)(colon - scan->next);
	return take_quotable(scan, length, "an event", &phrase->head);
}

static struct wick_error *take_breakpoint(struct scan *scan, struct phrase *phrase)
{
	static const char ends[] = ":/" ENDS_EVENT;
	phrase->kind = PHRASE_BREAKPOINT;
	TRY(take(scan, strcspn(scan->next, ends), "an address", &phrase->head));
	if (*scan->next == '/' && isdigit((unsigned char)scan->next[1]) && skip(scan, "/"))
		TRY(take(scan, strcspn(scan->next, ends), "a length", &phrase->detail));
	if (*scan->next == ':' && strspn(scan->next + 1, "rwx") && skip(scan, ":"))
		TRY(take(scan, strspn(scan->next, "rwx"), "r, w or x", &phrase->access));
	/* Modifiers may follow the access without a colon. */
	if (phrase->access.text && !strchr(ends, *scan->next))
		return take_modifiers(scan, &phrase->modifiers);
	return take_ending(scan, phrase);
}

/* Up to a lone colon or one of the `ends`, neither of which counts within a C++ name's brackets. */
static size_t probe_part_length(const char *text, const char *ends)
{
	const char *next = text;
	for (int depth = 0; *next; next++) {
		if (starts_with(next, "::"))
			next++;
		else if (strchr("(<[", *next))
			depth++;
		else if (depth && strchr(")>]", *next))
			depth--;
		else if (!depth && (*next == ':' || strchr(ends, *next)))
			break;
	}
	return (size_t)(next - text);
}

static bool starts_with_file(const char *text)
{
	const char *quote = *text == '\'' ? strchr(text + 1, '\'') : NULL;
	const char *end = quote ? quote + 1 : text + probe_part_length(text, "=" ENDS_EVENT);
	if (*end != ':' || (end > text && end[-1] == '/'))
		return false;
	return memchr(text, '/', (size_t)(end - text)) || !is_only_modifiers(end + 1);
}

static struct wick_error *take_probe(struct scan *scan, enum phrase_kind kind, struct phrase *phrase)
{
	phrase->kind = kind;
	if (starts_with_file(scan->next)) {
		TRY(take_quotable(scan, probe_part_length(scan->next, ENDS_EVENT), "a file",
				  &phrase->detail));
		skip(scan, ":");
	}
	TRY(take_quotable(scan, probe_part_length(scan->next, "/" ENDS_EVENT), "a function", &phrase->head));
	return take_ending(scan, phrase);
}

static struct wick_error *take_phrase(struct scan *scan, struct clause *clause)
{
	TRY_ALLOC(vec_push(&clause->phrases, (struct phrase){ 0 }));
	struct phrase *phrase = vec_last(&clause->phrases);
	skip_blanks(scan);
	const char *start = scan->next;
	if (skip(scan, "mem:")) {
		TRY(take_breakpoint(scan, phrase));
	} else if (skip(scan, "uprobe:")) {
		TRY(take_probe(scan, PHRASE_PROBE, phrase));
	} else if (skip(scan, "uretprobe:")) {
		TRY(take_probe(scan, PHRASE_RETURN_PROBE, phrase));
	} else {
		TRY(take_name(scan, phrase));
		TRY(take_ending(scan, phrase));
	}
	TRY(make_word(scan->sentence, start, (size_t)(scan->next - start), &phrase->whole));
	skip_blanks(scan);
	return NULL;
}

static struct wick_error *take_clause(struct scan *scan, struct clause *clause)
{
	skip_blanks(scan);
	size_t length = strcspn(scan->next, ":/" ENDS_EVENT);
	clause->is_group = scan->next[length] == '{';
	if (!clause->is_group)
		return take_phrase(scan, clause);
	if (length)
		TRY(take(scan, length, "a name", &clause->name));
	skip(scan, "{");
	do
		TRY(take_phrase(scan, clause));
	while (skip(scan, ","));
	if (!skip(scan, "}"))
		return expected(scan, *scan->next == '{' ? "an event, for groups do not nest"
							 : "a comma, or a '}' to close the group");
	if (skip(scan, ":"))
		TRY(take_modifiers(scan, &clause->modifiers));
	else if (*scan->next && is_only_modifiers(scan->next) && !strchr(ENDS_EVENT, *scan->next))
		return expected(scan, "a colon before the group's modifiers");
	skip_blanks(scan);
	return NULL;
}

struct wick_error *sentence_parse(struct sentence *sentence)
{
	struct scan scan = { sentence, sentence->text };
	do {
		TRY_ALLOC(vec_push(&sentence->clauses, (struct clause){ 0 }));
		TRY(take_clause(&scan, vec_last(&sentence->clauses)));
	} while (skip(&scan, ","));
	return *scan.next ? expected(&scan, "a comma between events") : NULL;
}

struct wick_error *sentence_parse_terms(struct sentence *sentence, struct event_settings *terms)
{
	struct scan scan = { sentence, sentence->text };
	TRY(take_terms(&scan, terms));
	return *scan.next ? expected(&scan, "a comma between terms") : NULL;
}

void sentence_release(struct sentence *sentence)
{
	vec_each(clause, &sentence->clauses) {
		vec_each(phrase, &clause->phrases)
			vec_release(&phrase->terms);
		vec_release(&clause->phrases);
	}
	vec_release(&sentence->clauses);
	arena_release(&sentence->copies);
}
