#include "event/modifiers.h"

#include <ctype.h>

static struct wick_error *check_letter(const char *letters, size_t at, bool is_for_group)
{
	char letter = letters[at];
	char other =
		(char)(isupper((unsigned char)letter) ? tolower(letter) : toupper((unsigned char)letter));
	int length = (int)MAX(utf8_length(letters + at), 1);
	if (letter == 'b')
		return error_new("the modifier b is not supported, as perfwick does not count through BPF");
	if (letter == 'R')
		return error_new(
			"the modifier R is not supported, as perfwick does not measure retire latency");
	if (letter == 'W' && !is_for_group)
		return error_new("the modifier W is for a group, as in {cycles,instructions}:W");
	if (!strchr(EVENT_MODIFIERS, letter) && strchr("ukIGSDWe", other))
		return error_new("unknown modifier '%c'; did you mean '%c'?", letter, other);
	if (!strchr(EVENT_MODIFIERS, letter))
		return error_new("unknown modifier '%.*s'; these are known: u k h I G H p P S D W e X",
				 length, letters + at);
	if (letter != 'p' && memchr(letters, letter, at))
		return error_new("the modifier %c is given twice", letter);
	return NULL;
}

/* Naming any member of a family excludes those that neither the event nor its group names. */
static void keep_only(struct event_attr *attr, const char *letters, const char *family, const uint64_t *flags)
{
	uint64_t all = 0, named = 0;
	for (size_t i = 0; family[i]; i++) {
		all |= flags[i];
		named |= strchr(letters, family[i]) ? flags[i] : 0;
	}
	if (named)
		attr->flags = (attr->flags | (attr->flags & all ? 0 : all)) & ~named;
}

static bool add_precision(struct event_spec *spec, const char *letters)
{
	uint64_t precision = spec->most_precise ? 0 : attr_precision(&spec->attr);
	for (; *letters; letters++) {
		precision += *letters == 'p';
		spec->most_precise |= *letters == 'P';
	}
	spec->attr.flags &= ~ATTR_PRECISE;
	spec->attr.flags |= spec->most_precise ? ATTR_PRECISE : precision % 4 * ATTR_PRECISE_ONE;
	return precision <= 3;
}

static void apply_letters(struct draft *draft, const char *letters, bool leads)
{
	struct event_spec *spec = &draft->spec;
	keep_only(&spec->attr, letters, "ukh",
		  (uint64_t[]){ ATTR_EXCLUDE_USER, ATTR_EXCLUDE_KERNEL, ATTR_EXCLUDE_HV });
	keep_only(&spec->attr, letters, "GH", (uint64_t[]){ ATTR_EXCLUDE_GUEST, ATTR_EXCLUDE_HOST });
	spec->attr.flags |= strchr(letters, 'I') ? ATTR_EXCLUDE_IDLE : 0;
	spec->attr.flags |= leads && strchr(letters, 'D') ? ATTR_PINNED : 0;
	spec->attr.flags |= leads && strchr(letters, 'e') ? ATTR_EXCLUSIVE : 0;
	spec->states_levels |= !!strpbrk(letters, "ukh");
	spec->reads_group |= !!strchr(letters, 'S');
	spec->is_weak |= !!strchr(letters, 'W');
	draft->stays |= !!strchr(letters, 'X');
}

struct wick_error *modifiers_apply(struct lookup *lookup, struct word letters, size_t first,
				   bool are_for_group)
{
	if (!letters.text)
		return NULL;
	for (size_t at = 0; at < letters.length; at++) {
		struct wick_error *error = check_letter(letters.text, at, are_for_group);
		if (error)
			return lookup_blame(lookup, ((struct word){ .at = letters.at + at }), error);
	}
	for (size_t i = first; i < lookup->drafts.len; i++) {
		struct draft *draft = &lookup->drafts.items[i];
		if (!add_precision(&draft->spec, letters.text))
			return lookup_mistake(lookup, letters, "the highest precision is ppp");
		apply_letters(draft, letters.text, !are_for_group || i == first);
	}
	return NULL;
}
