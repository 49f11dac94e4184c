#include "binary/text_symbols.h"

#include <elf.h>

#include "base/file.h"

enum {
	PAGE = 4096
};

/* Reads a hex number and the blanks after it, of which there must be some. */
static bool take_hex(char **line, uint64_t *out)
{
	char *at = *line;
	if (at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;
	const char *start = at;
	uint64_t value = 0;
	for (;; at++) {
		unsigned digit = (unsigned)(*at - '0'), letter = (unsigned)((*at | 0x20) - 'a');
		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (digit > 9 ? letter + 10 : digit);
	}
	if (at == start || at - start > 16 || (*at != ' ' && *at != '\t'))
		return false;
	while (*at == ' ' || *at == '\t')
		at++;
	*line = at;
	*out = value;
	return true;
}

/* The start of the page that lies `count` after the address's own, or the end of the address space. */
static uint64_t pages_on(uint64_t address, uint64_t count)
{
	uint64_t start = (address / PAGE + count) * PAGE;
	return start > address ? start : UINT64_MAX;
}

static uint8_t binding_of(char type)
{
	return type == 'W' ? STB_WEAK : type <= 'Z' ? STB_GLOBAL : STB_LOCAL;
}

bool kallsyms_parse(char *text, struct symbol_table *kernel, struct symbol_table *modules)
{
	for (char *line; (line = next_line(&text));) {
		uint64_t address;
		if (!take_hex(&line, &address) || !address || !*line || line[1] != ' ' ||
		    !strchr("TtWwDdBb", *line))
			continue;
		char *name = line + 2, *tag = strpbrk(name, "\t ");
		if (tag)
			*tag++ = '\0';
		bool in_module = tag && *tag == '[';
		struct symbol symbol = { address, UINT64_MAX, name, .binding = binding_of(*line) };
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
	return true;
}

uint64_t kallsyms_address_of(char *text, size_t size, const char *name)
{
	for (char *at = text; (at = memmem(at, (size_t)(text + size - at), name, strlen(name) + 1)); at++) {
		char *line = at;
		while (line > text && line[-1] && line[-1] != '\n')
			line--;
		uint64_t address;
		if (take_hex(&line, &address) && line + 2 == at)
			return address;
	}
	return 0;
}

uint64_t kallsyms_search(char *text, const char *name)
{
	uint64_t address;
	for (char *line; (line = next_line(&text));)
		if (take_hex(&line, &address) && *line && line[1] == ' ' && !strcmp(line + 2, name))
			return address;
	return 0;
}

bool perf_map_parse(char *text, struct symbol_table *table)
{
	for (char *line; (line = next_line(&text));) {
		uint64_t start, size;
		if (take_hex(&line, &start) && take_hex(&line, &size) && *line &&
		    !vec_push(&table->symbols,
			      (struct symbol){ start, start + size, line, .merit = SYMBOL_SIZED,
					       .binding = STB_GLOBAL }))
			return false;
	}
	return symbol_table_seal(table);
}
