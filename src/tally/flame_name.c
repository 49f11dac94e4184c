#include "tally/flame_name.h"

#include <ctype.h>

bool flame_is_word_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static size_t length_of_word(const char *text, const char *word)
{
	return starts_with(text, word) && !flame_is_word_letter(text[strlen(word)]) ? strlen(word) : 0;
}

/* An operator's name may hold brackets and spaces. Returns 0 for any other word. */
static size_t length_of_operator(const char *text)
{
	size_t length = length_of_word(text, "operator");
	const char *sign = text + length;
	if (!length || starts_with(sign, "()"))
		return length ? length + 2 : 0;
	if (*sign == ' ')
		return length + strcspn(sign, "(<");
	return length + strspn(sign, *sign == '<' ? "<=>" : ">=!+-*/%^&|~[],");
}

/* Of what may follow a function's name or its parameters, with the space before it. */
static size_t length_of_qualifier(const char *text)
{
	size_t word = length_of_word(text, " const") + length_of_word(text, " volatile");
	return word || strspn(text + 1, "&[<") ? MAX(word, 1 + strspn(text + 1, "&")) : 0;
}

/* Returns what follows the bracket that closes the one before `text`, or NULL. */
static const char *skip_brackets(const char *text)
{
	for (size_t depth = 1; *text; text++) {
		depth += strchr("<([", *text) != NULL;
		depth -= strchr(">)]", *text) && !(*text == '>' && text[-1] == '-');
		if (!depth)
			return text + 1;
	}
	return NULL;
}

/* Adds what is worth keeping of the next piece of a name that began at `start`, and returns the rest. */
static const char *add_piece(struct text *out, size_t start, const char *text)
{
	/* Java's "Type.<init>" */
	if (starts_with(text, ".<") && strchr(text, '>')) {
		size_t length = strcspn(text, ">") + 1;
		text_add(out, text, length);
		return text + length;
	}
	/* Rust names a trait's method "<Type as Trait>::method". */
	if (*text == '>' || (*text == '<' && out->len == start))
		return text + 1;
	if (strchr("<([", *text) || starts_with(text, " as "))
		return skip_brackets(text + 1);
	if (*text == ' ') {
		size_t qualifier = length_of_qualifier(text);
		out->len = qualifier ? out->len : start; /* that was the return type */
		return text + MAX(qualifier, 1);
	}
	/* The scope before or after it may have been all brackets. */
	if (starts_with(text, "::") && (out->len == start || text[2] == '<' || text[2] == '('))
		return text + 2;
	size_t length = *text == '{' ? strcspn(text, "(}") : length_of_operator(text);
	if (!length)
		while (flame_is_word_letter(text[length]))
			length++;
	text_add(out, text, MAX(length, 1));
	return text + MAX(length, 1);
}

void flame_add_brief_name(struct text *out, const char *name)
{
	size_t start = out->len;
	/* Go's "main.(*Type).method" and Python's "py::<module>:a.py" have brackets that matter. */
	bool is_python = starts_with(name, "py::<");
	const char *rest = strpbrk(name, "<(") && !strstr(name, ".(") && !is_python ? name : NULL;
	while (rest && *rest)
		rest = add_piece(out, start, rest);
	if (rest && out->len > start)
		return;
	out->len = start;
	text_add_string(out, name);
}

bool flame_is_java_method(const char *name)
{
	return ends_with(name, ")") && !strchr(name, ':') && memchr(name, '.', strcspn(name, "("));
}

void flame_add_brief_generated_name(struct text *out, const char *name)
{
	const char *folder = strstr(name, " file:///") ?: strstr(name, " /") ?: strstr(name, ":/");
	if (folder && (starts_with(name, "py::") || starts_with(name, "JS:"))) {
		text_add(out, name, (size_t)(folder + 1 - name));
		text_add_string(out, strrchr(name, '/') + 1);
	} else if (flame_is_java_method(name)) {
		flame_add_brief_name(out, name);
	} else {
		text_add_string(out, name);
	}
}

const char *flame_find_copy_mark(const char *name)
{
	static const char *const marks[] = { ".isra.", ".constprop.", ".lto_priv.",
					     ".llvm.", ".part.",      ".cold" };
	const char *first = name + strlen(name);
	for (size_t i = 0; i < ARRAY_LEN(marks); i++)
		first = MIN(first, strstr(name, marks[i]) ?: first);
	return first;
}
