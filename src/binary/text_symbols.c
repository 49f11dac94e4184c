#include "binary/text_symbols.h"

#include <elf.h>

#include "base/file.h"

enum {
	PAGE = 4096,
	SHORT_LINE = 40 /* of kallsyms, on average */
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *skip_blanks(char *at)
{
	while (is_blank(*at))
		at++;
	return at;
}

/* A branch on the kind of each digit would be mispredicted several times a line. */
/* clang-format off */
static const uint8_t digit_plus_one[256] = {
	['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	['A'] = 11, 12, 13, 14, 15, 16,
	['a'] = 11, 12, 13, 14, 15, 16,
};
/* clang-format on */

/* Reads a hex number and the blanks around it. There must be some after it. */
static bool take_hex(char **line, uint64_t *out)
{
	char *at = *line;
	if (UNLIKELY(*at == *BYTE_ORDER_MARK) && starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	at = skip_blanks(at);
	if (at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	const char *start = at;
	uint64_t value = 0;
	for (unsigned digit; (digit = digit_plus_one[(uint8_t)*at]); at++)
		value = value << 4 | (digit - 1);
	if (at == start || at - start > 16 || !is_blank(*at))
		return false;
	*line = skip_blanks(at);
	*out = value;
	return true;
}

/* The start of the page that lies `count` after the address's own, or the end of the address space. */
static uint64_t pages_on(uint64_t address, uint64_t count)
{
	uint64_t start = (address / PAGE + count) * PAGE;
	return start > address ? start : UINT64_MAX;
}

static bool is_code(char type)
{
	return (type | 0x20) == 't' || (type | 0x20) == 'w';
}

static bool is_data(char type)
{
	return (type | 0x20) == 'd' || (type | 0x20) == 'b';
}

static uint8_t binding_of(char type)
{
	return type == 'W' ? STB_WEAK : type <= 'Z' ? STB_GLOBAL : STB_LOCAL;
}

/* Takes the address and the type. Returns the rest, which starts with the name, or NULL. */
static char *take_kallsyms_start(char *line, uint64_t *address, char *type)
{
	if (!take_hex(&line, address) || !*line || !is_blank(line[1]))
		return NULL;
	*type = *line;
	return skip_blanks(line + 2);
}

/* Ends the name. Returns its tag, which is moved right behind it, or NULL. */
static char *cut_name(char *name)
{
	char *end = name + strcspn(name, " \t"), *tag = skip_blanks(end);
	size_t length = *tag == '[' ? strcspn(tag, " \t") : 0;
	*end = '\0';
	if (!length)
		return NULL;
	tag[length] = '\0';
	return memmove(end + 1, tag, length + 1);
}

/* Only the end of its tag shows that a line without an end is whole. */
static bool is_whole(const char *line, const char *rest, bool has_ended)
{
	return *rest || has_ended || ends_with(line, "]");
}

static void end_before(struct symbol_table *table, uint64_t address)
{
	size_t count = vec_count_up_to(&table->symbols, address - 1);
	if (count)
		table->symbols.items[count - 1].end = MIN(table->symbols.items[count - 1].end, address);
}

bool kallsyms_parse(char *text, struct symbol_table *kernel, struct symbol_table *modules)
{
	bool has_ended = ends_with(text, "\n") || ends_with(text, "\r");
	uint64_t nameless = 0;
	if (!vec_reserve(&kernel->symbols, strlen(text) / SHORT_LINE))
		return false;
	for (char *line; (line = next_line(&text));) {
		uint64_t address;
		char type, *name = take_kallsyms_start(line, &address, &type);
		if (!name || !address || !(is_code(type) || is_data(type)))
			continue;
		if (!is_whole(line, text, has_ended)) {
			nameless = address;
			continue;
		}
		bool in_module = cut_name(name);
		struct symbol symbol = { address, UINT64_MAX, name, .merit = is_code(type) ? SYMBOL_TYPED : 0,
					 .binding = binding_of(type) };
		if (*name && *name != '$' &&
		    !vec_push(in_module ? &modules->symbols : &kernel->symbols, symbol))
			return false;
	}
	if (!symbol_table_seal(kernel) || !symbol_table_seal(modules))
		return false;
	/* Nothing says where the kernel or a module ends, so its last symbol gets the rest of its page. */
	if (kernel->symbols.len)
		vec_last(&kernel->symbols)->end = pages_on(vec_last(&kernel->symbols)->start, 1);
	vec_each(symbol, &modules->symbols)
		if (symbol == vec_last(&modules->symbols) ||
		    strcmp(kallsyms_module(symbol), kallsyms_module(symbol + 1)) != 0)
			symbol->end = MIN(symbol->end, pages_on(symbol->start, 2));
	if (nameless) {
		end_before(kernel, nameless);
		end_before(modules, nameless);
	}
	return true;
}

uint64_t kallsyms_address_of(char *text, size_t size, const char *name)
{
	for (char *at = text; (at = memmem(at, (size_t)(text + size - at), name, strlen(name) + 1)); at++) {
		char *line = at;
		while (line > text && line[-1] && line[-1] != '\n')
			line--;
		uint64_t address;
		char type;
		if (take_kallsyms_start(line, &address, &type) == at)
			return address;
	}
	return 0;
}

uint64_t kallsyms_search(char *text, const char *name)
{
	uint64_t address;
	for (char *line, *found, type; (line = next_line(&text));)
		if ((found = take_kallsyms_start(line, &address, &type)) && !cut_name(found) &&
		    !strcmp(found, name))
			return address;
	return 0;
}

/* `copy` is room for the line. */
static bool parse_map_line(struct cursor line, struct text *copy, struct code_list *list,
			   struct code_load *load)
{
	while (cursor_left(&line) && (line.end[-1] == '\r' || is_blank((char)line.end[-1])))
		line.end--;
	copy->len = 0;
	text_add(copy, line.pos, cursor_left(&line));
	text_string(copy);
	char *at = copy->data;
	*load = (struct code_load){ 0 };
	list->failed |= copy->failed;
	if (copy->failed || !take_hex(&at, &load->start) || !take_hex(&at, &load->size) || !*at)
		return false;
	load->name = code_list_keep(list, at, strlen(at));
	return true;
}

void perf_map_take(struct cursor *text, uint64_t time, struct code_list *list)
{
	AUTO(text_release) struct text copy = { 0 };
	for (const uint8_t *end; (end = memchr(text->pos, '\n', cursor_left(text))); cursor_u8(text)) {
		struct code_load load;
		if (!parse_map_line(cursor_split(text, (size_t)(end - text->pos), 1), &copy, list, &load))
			continue;
		load.time = time;
		code_list_add(list, load);
	}
}

bool perf_map_take_last(struct cursor line, uint64_t time, struct code_list *list)
{
	AUTO(text_release) struct text copy = { 0 };
	struct code_load load;
	if (!parse_map_line(line, &copy, list, &load))
		return false;
	load.time = time;
	uint32_t count = list->loads.count;
	for (uint32_t id = 0; id < count; id++) {
		const struct code_load *other = code_list_at(list, id);
		if (load.start - other->start < other->size || other->start - load.start < load.size)
			return false;
	}
	return code_list_add(list, load) && list->loads.count > count;
}
