#include "annotate/wanted.h"

#include "annotate/annotation.h"
#include "base/spelling.h"
#include "binary/v8_names.h"
#include "tally/flame_name.h"

static bool is_whole_or_brief(const char *symbol, const char *name)
{
	AUTO(text_release) struct text brief = { 0 };
	flame_add_brief_generated_name(&brief, name);
	return !strcmp(symbol, name) || !strcmp(symbol, text_string(&brief));
}

/* As "parse" is of "JS:parse /app/a.js:1:2" and of "py::parse:/app/a.py". */
static bool is_bare_name_of(const char *symbol, const char *name, const char *prefix, char end)
{
	return *symbol && starts_with(name, prefix) && starts_with(name + strlen(prefix), symbol) &&
	       name[strlen(prefix) + strlen(symbol)] == end;
}

/* As in its source, or in any of the ways in which profile's summary shows generated code. */
static bool is_shown_as(const char *symbol, const char *name)
{
	AUTO(text_release) struct text plain = { 0 };
	if (is_whole_or_brief(symbol, name) || is_bare_name_of(symbol, name, "py::", ':'))
		return true;
	return v8_add_name_without_tier(&plain, name) &&
	       (is_whole_or_brief(symbol, text_string(&plain)) ||
		is_bare_name_of(symbol, text_string(&plain), "JS:", ' '));
}

bool annotation_is_meant(const char *symbol, const char *name)
{
	size_t size = strlen(symbol);
	AUTO(text_release) struct text brief = { 0 };
	flame_add_brief_name(&brief, name);
	if (!strcmp(symbol, text_string(&brief)) || is_shown_as(symbol, name) ||
	    (starts_with(name, symbol) && name[size] == '@' && !ends_with(name, "@plt")))
		return true;
	for (const char *word = name; *word; word += strcspn(word, " (") + 1) {
		if (starts_with(word, symbol) && (word[size] == '(' || (word == name && !word[size])))
			return true;
		if (word[strcspn(word, " (")] != ' ')
			break;
	}
	return false;
}

struct inlining {
	const char *name, *host;
};

static bool is_part_of(const char *symbol, const char *name)
{
	return strstr(name, symbol);
}

/* As a method's name is in that with its class. */
static bool is_word_of(const char *symbol, const char *name)
{
	for (const char *at = name; *symbol && (at = strstr(at, symbol)); at++)
		if ((at == name || !flame_is_word_letter(at[-1])) &&
		    !flame_is_word_letter(at[strlen(symbol)]))
			return true;
	return false;
}

/* Where an inlined function whose name fits has most samples. Both are NULL if there is none. */
static struct inlining find_inlined(const struct tally *tally, const char *symbol,
				    bool (*fits)(const char *symbol, const char *name))
{
	struct symbolizer *symbolizer = tally->session->symbolizer;
	struct inlining busiest = { 0 };
	uint64_t most = 0;
	for (uint32_t id = 1; id <= tally_stack_count(tally); id++) {
		if (!tally_path_of(tally, id) || tally->stacks.weights.items[id].count <= most)
			continue;
		const struct path *stack = tally_stack(tally, id);
		for (uint32_t step = 0; step <= stack->depth; step++) {
			const struct description *found = symbolizer_describe(
				symbolizer, annotation_hit(tally, id, step, 0).frame, DESCRIBE_INLINES);
			vec_each(location, found) {
				const struct function *function =
					symbolizer_function(symbolizer, location->function);
				if (function->host && fits(symbol, function->name)) {
					busiest.name = function->name;
					busiest.host = symbolizer_function(symbolizer, function->host)->name;
					most = tally->stacks.weights.items[id].count;
				}
			}
		}
	}
	return busiest;
}

/* The busiest function whose name fits the user's without being meant; or NULL. */
static const char *find_longer(const struct tally *tally, const char *symbol,
			       bool (*fits)(const char *symbol, const char *name))
{
	const char *longer = NULL;
	uint64_t most = 0;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const char *name =
			place_function(tally, tally_place(tally, tally_path(tally, id)->leaf))->name;
		uint64_t count = tally_weight(tally, id).count;
		if (count > most && name && fits(symbol, name) && !annotation_is_meant(symbol, name)) {
			longer = name;
			most = count;
		}
	}
	return longer;
}

struct wick_error *annotation_blame_symbol(const struct tally *tally, const char *symbol)
{
	struct inlining inlined = find_inlined(tally, symbol, annotation_is_meant);
	bool (*const ways[])(const char *, const char *) = { is_word_of, is_part_of };
	const char *longer = NULL;
	for (size_t i = 0; i < ARRAY_LEN(ways) && !inlined.host && !longer; i++)
		if (!(longer = find_longer(tally, symbol, ways[i])))
			inlined = find_inlined(tally, symbol, ways[i]);
	if (inlined.host)
		return error_new("%s has samples only where it was inlined, as in %s; annotate that",
				 inlined.name, inlined.host);
	struct speller speller = { symbol };
	for (uint32_t id = 1; id <= placer_place_count(&tally->placer); id++) {
		const char *name = place_function(tally, tally_place(tally, id))->name;
		if (name && !annotation_is_meant(symbol, name)) {
			speller_offer(&speller, name);
			longer = !longer && strstr(name, symbol) ? name : longer;
		}
	}
	const char *hint = !tally->options.chains && header_has_chains(tally->session->header)
				   ? " (--children counts those in what it calls)"
				   : "";
	struct wick_error *error =
		error_new("%s has no samples in a function called %s%s", tally->session->name, symbol, hint);
	AUTO(text_release) struct text brief = { 0 };
	if (longer) {
		flame_add_brief_name(&brief, longer);
		speller_insist(&speller, strstr(text_string(&brief), symbol) ? text_string(&brief) : longer);
	}
	return speller_advise(&speller, error, "report --no-children lists those that have some");
}
