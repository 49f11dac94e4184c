#include "event/code_symbols.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "binary/demangle.h"
#include "event/functions.h"
#include "kernel/host.h"

enum {
	PAGE = 4096,
	MOST_LISTED = 8
};

/* The symbols of one name, by address. Their starts and ends are not yet offsets. */
struct namesakes {
	struct symbol *items;
	size_t len, cap;
};

static bool add_stubs(struct code_symbols *symbols)
{
	AUTO(symbol_table_release) struct symbol_table functions = { 0 };
	return elf_symbols_add(&functions, symbols->binary, SHT_DYNSYM) && symbol_table_seal(&functions) &&
	       plt_symbols_add(&symbols->table, symbols->binary, &functions);
}

struct wick_error *code_symbols_load_binary(struct code_symbols *symbols, const struct event_scope *scope,
					    const char *path)
{
	int code = elf_file_open(path, &symbols->binary);
	if (code)
		return code == ENOEXEC ? error_new("%s is not an ELF file", path)
				       : error_from_errno(code, "cannot read %s", path);
	const struct elf_file *binary = symbols->binary;
	if (binary->lacks_code)
		return error_new("%s is a debug file; name the binary that runs", path);
	if (!(elf_file_names(binary) & ELF_SYMBOLS))
		symbols->debug =
			binary_locate_debug(&(struct binary_search){ .cache = scope->store }, path, binary);
	/* The dynamic symbols are only the last resort, since their names do not tell versions apart. */
	TRY_ALLOC(elf_symbols_add(&symbols->table, symbols->debug ? symbols->debug : binary, SHT_SYMTAB) &&
		  (symbols->table.symbols.len || elf_symbols_add(&symbols->table, binary, SHT_DYNSYM)) &&
		  add_stubs(symbols) && vec_sort_by_key(&symbols->table.symbols));
	return NULL;
}

/* Only functions get SYMBOL_TYPED. The others are kept since they end the function before them. */
static bool add_kernel_symbol(struct symbol_table *table, char *line)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	if (!address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return true;
	char type = rest[1], *name = rest + 3;
	*strchrnul(name, '\t') = '\0';
	int merit = (strchr("TtWw", type) ? SYMBOL_TYPED : 0) |
		    (isupper((unsigned char)type) ? SYMBOL_GLOBAL : 0);
	return vec_push(&table->symbols,
			(struct symbol){ address, UINT64_MAX, name, .merit = (uint8_t)merit });
}

struct wick_error *code_symbols_load_kernel(struct code_symbols *symbols, const struct kernel *kernel)
{
	int code = host_read(&symbols->kallsyms, SIZE_MAX, kernel->proc, "kallsyms");
	if (code)
		return error_from_errno(code, "cannot read %s/kallsyms", kernel->proc);
	for (char *rest = symbols->kallsyms.data, *line; (line = next_line(&rest));)
		TRY_ALLOC(add_kernel_symbol(&symbols->table, line));
	TRY_ALLOC(vec_sort_by_key(&symbols->table.symbols));
	return symbols->table.symbols.len
		       ? NULL
		       : error_new(
				 "without @FILE this is looked up in the kernel, which hides its addresses from "
				 "this user (see kernel.kptr_restrict)");
}

void code_symbols_release(struct code_symbols *symbols)
{
	symbol_table_release(&symbols->table);
	text_release(&symbols->kallsyms);
	elf_file_free(symbols->debug);
	elf_file_free(symbols->binary);
}

static bool is_candidate(const struct code_symbols *symbols, const struct symbol *symbol)
{
	return symbols->binary || symbol->merit & SYMBOL_TYPED;
}

/* Leaves the plainest spelling in `spelling`: without the default version, parameters or result. */
static bool is_called(const struct symbol *symbol, const char *name, struct text *spelling)
{
	const char *suffix = symbol->is_stub ? "@plt" : "", *version = strstr(symbol->name, "@@");
	spelling->len = 0;
	if (version)
		text_add(spelling, symbol->name, (size_t)(version - symbol->name));
	else
		demangle(symbol->name, spelling);
	if (!symbol->is_stub && (!strcmp(symbol->name, name) || !strcmp(text_string(spelling), name)))
		return true;
	if (starts_with(symbol->name, "_Z"))
		function_name_cut_bare(spelling);
	text_add_string(spelling, suffix);
	return !strcmp(text_string(spelling), name);
}

static uint64_t end_of(const struct symbol_table *table, const struct symbol *symbol)
{
	size_t next = vec_count_up_to(&table->symbols, symbol->start);
	if (symbol->merit & SYMBOL_SIZED || next == table->symbols.len)
		return symbol->end == UINT64_MAX ? symbol->start : symbol->end;
	return MIN(symbol->end, table->symbols.items[next].start);
}

/* Several at one address count once. */
static struct wick_error *find_namesakes(const struct code_symbols *symbols, struct speller *speller,
					 bool only_global, struct namesakes *found)
{
	AUTO(text_release) struct text spelling = { 0 };
	vec_each(symbol, &symbols->table.symbols) {
		if (!is_candidate(symbols, symbol) || (only_global && !(symbol->merit & SYMBOL_GLOBAL)))
			continue;
		if (!is_called(symbol, speller->typed, &spelling)) {
			speller_offer(speller, text_string(&spelling));
		} else if (!found->len || vec_last(found)->start != symbol->start) {
			TRY_ALLOC(vec_push(found, *symbol));
			vec_last(found)->end = MAX(end_of(&symbols->table, symbol), symbol->start);
		}
	}
	return spelling.failed ? error_no_memory() : NULL;
}

static struct wick_error *blame_absent(const struct code_symbols *symbols, const struct speller *speller,
				       int rank)
{
	const char *name = speller->typed, *global = rank == RANK_GLOBAL ? "global " : "";
	struct wick_error *error =
		symbols->binary ? error_new("%s has no %ssymbol '%s'", symbols->binary->path, global, name)
				: error_new("the kernel has no %sfunction '%s'", global, name);
	if (strpbrk(name, "@/#,"))
		return speller_advise(&(struct speller){ name }, error,
				      "a name needs a blank after it, as in 'filter main @ ./program'");
	if (!symbols->binary)
		return speller_advise(speller, error, "for one of a program, add @FILE");
	bool is_stripped = !symbols->debug && !(elf_file_names(symbols->binary) & ELF_SYMBOLS);
	return speller_advise(speller, error,
			      is_stripped ? "it is stripped, and no debug file was found" : NULL);
}

static struct wick_error *blame_ambiguous(const char *name, const struct namesakes *found)
{
	AUTO(text_release) struct text list = { 0 };
	for (size_t i = 0; i < MIN(found->len, MOST_LISTED); i++)
		text_format(&list, "%s#%zu at %#" PRIx64 "%s", i ? ", " : "", i + 1, found->items[i].start,
			    found->items[i].merit & SYMBOL_GLOBAL ? " (global)" : "");
	return error_new("%zu symbols are called %s: %s%s; choose one, as in '%s #2'", found->len, name,
			 text_string(&list), found->len > MOST_LISTED ? " and more" : "", name);
}

struct wick_error *code_symbols_find(const struct code_symbols *symbols, const char *name, int rank,
				     struct code_range *range)
{
	AUTO(vec_drop) struct namesakes found = { 0 };
	struct speller speller = { name };
	TRY(find_namesakes(symbols, &speller, rank == RANK_GLOBAL, &found));
	if (!found.len)
		return blame_absent(symbols, &speller, rank);
	if (rank > 0 && (size_t)rank > found.len)
		return error_new("there is no %s #%d; the last is #%zu", name, rank, found.len);
	if (rank <= 0 && found.len > 1)
		return blame_ambiguous(name, &found);
	const struct symbol *symbol = &found.items[MAX(rank, 1) - 1];
	*range = (struct code_range){ symbol->start, symbol->end - symbol->start };
	if (symbols->binary && !elf_file_offset_of(symbols->binary, symbol->start, &range->start))
		return error_new("%s takes up no bytes of %s, so it is not code", name,
				 symbols->binary->path);
	return NULL;
}

struct code_range code_symbols_whole(const struct code_symbols *symbols)
{
	if (symbols->binary)
		return (struct code_range){ 0, cursor_left(&symbols->binary->image) };
	struct code_range range = { 0 };
	vec_each(symbol, &symbols->table.symbols) {
		if (!is_candidate(symbols, symbol))
			continue;
		range.start = range.start ? range.start : symbol->start;
		/* Nothing says where the last function ends, so it gets another page. */
		range.size = ALIGN_UP(symbol->start, PAGE) + PAGE - range.start;
	}
	return range;
}
