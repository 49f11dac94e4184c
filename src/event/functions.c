#include "event/functions.h"

#include <errno.h>
#include <fnmatch.h>

#include "binary/demangle.h"
#include "binary/go_table.h"
#include "event/programs.h"

#define NAMELESS_SCOPE "(anonymous namespace)::"

/* One symbol's names. */
struct spellings {
	struct text symbol; /* without any version, or a clone's suffix */
	struct text full;   /* demangled, with the suffix */
	struct text bare;   /* demangled, without the types of the parameters and the result */
};

static void spellings_release(struct spellings *spellings)
{
	text_release(&spellings->symbol);
	text_release(&spellings->full);
	text_release(&spellings->bare);
}

void function_name_cut_bare(struct text *name)
{
	const char *text = text_string(name), *start = text, *word = text, *end = text + name->len;
	int depth = 0;
	for (const char *next = text; *next; next++) {
		if (!depth && starts_with(next, "operator") && (next == word || next[-1] == ':')) {
			next += strlen("operator");
			next += starts_with(next, "()") ? 2 : strcspn(next, "(");
		}
		if (!depth && *next == '(' && next > word) {
			start = word;
			end = next;
		} else if (!depth && *next == ':') {
			end = text + name->len; /* what came before was the function that this one is in */
		} else if (!depth && *next == ' ' && !*end) {
			word = next + 1;
		}
		if (!*next)
			break;
		depth += (*next == '(' || *next == '<') - (*next == ')' || *next == '>');
	}
	name->len = (size_t)(end - start);
	if (name->len)
		memmove(name->data, start, name->len);
}

/*
 * The compiler gives a copy of a function that it has changed for some callers a suffix. A piece that it has
 * split off has one too, but is no function of its own; for that this returns false.
 */
static bool spell(struct spellings *spellings, const char *symbol)
{
	static const char *const copies[] = { ".constprop.", ".isra.", ".lto_priv.", ".llvm.", ".__uniq." };
	if (strstr(symbol, ".cold") || strstr(symbol, ".part."))
		return false;
	size_t length = strcspn(symbol, "@"), stem = length;
	for (size_t i = 0; i < ARRAY_LEN(copies); i++) {
		const char *suffix = strstr(symbol, copies[i]);
		stem = suffix ? MIN(stem, (size_t)(suffix - symbol)) : stem;
	}
	spellings->symbol.len = spellings->full.len = spellings->bare.len = 0;
	text_add(&spellings->symbol, symbol, stem);
	demangle(text_string(&spellings->symbol), &spellings->full);
	text_add_string(&spellings->bare, text_string(&spellings->full));
	text_add(&spellings->full, symbol + stem, length - stem);
	if (starts_with(symbol, "_Z"))
		function_name_cut_bare(&spellings->bare);
	return true;
}

bool function_search_is_glob(const struct function_search *search)
{
	const char *name = search->speller.typed;
	return strpbrk(name, "*?") && !strchr(name, '(') && !strstr(name, "operator");
}

static bool matches(const struct function_search *search, struct spellings *spellings)
{
	const char *wanted = search->speller.typed, *bare = text_string(&spellings->bare);
	if (function_search_is_glob(search))
		return !fnmatch(wanted, bare, 0);
	if (!strcmp(wanted, text_string(&spellings->symbol)) ||
	    !strcmp(wanted, text_string(&spellings->full)))
		return true;
	/*
	 * A template's name stands for all its instances. An ABI tag need not be typed, nor a nameless scope.
	 */
	if (starts_with(bare, NAMELESS_SCOPE) && !starts_with(wanted, NAMELESS_SCOPE))
		bare += strlen(NAMELESS_SCOPE);
	const char *rest = starts_with(bare, wanted) ? bare + strlen(wanted) : NULL;
	return rest && (!*rest || starts_with(rest, "[abi:") ||
			(*rest == '<' && ends_with(rest, ">") && !strstr(rest, ">::")));
}

static void offer(struct speller *speller, const char *bare)
{
	const char *colon = strrchr(bare, ':');
	speller_offer(speller, bare);
	if (colon && !strcmp(colon + 1, speller->typed))
		speller_insist(speller, bare);
}

static struct wick_error *search_table(struct function_search *search, const struct elf_file *binary,
				       const struct elf_file *file, uint32_t type)
{
	AUTO(spellings_release) struct spellings spellings = { 0 };
	struct elf_section section = elf_file_section_of_type(file, type);
	Elf_Data *entries = section.handle ? elf_getdata(section.handle, NULL) : NULL;
	/*
	 * A probe on a return replaces the return address, which Go's runtime reads and an entry point lacks.
	 */
	bool is_go = is_go_program(binary);
	search->saw_symbols |= entries && type == SHT_SYMTAB;
	GElf_Sym entry;
	for (int i = 1; entries && gelf_getsym(entries, i, &entry); i++) {
		const char *symbol = elf_strptr(file->elf, section.header.sh_link, entry.st_name);
		struct function function = { .is_indirect = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC,
					     .never_returns_safely =
						     is_go || entry.st_value == binary->entry };
		/* The lowest bit of a 32-bit Arm function's address selects the instruction set. */
		uint64_t address = entry.st_value & (binary->machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX);
		if (!symbol || entry.st_shndx == SHN_UNDEF ||
		    (GELF_ST_TYPE(entry.st_info) != STT_FUNC && !function.is_indirect) ||
		    !elf_file_offset_of(binary, address, &function.offset) || !spell(&spellings, symbol))
			continue;
		if (matches(search, &spellings)) {
			function.name = arena_copy(&search->names, spellings.full.data, spellings.full.len);
			TRY_ALLOC(function.name && vec_push(&search->found, function));
		} else {
			offer(&search->speller, text_string(&spellings.bare));
		}
	}
	return spellings.symbol.failed || spellings.full.failed || spellings.bare.failed ? error_no_memory()
											 : NULL;
}

/* A resolver has a plain symbol too, and a function may have several names. */
static void drop_repeats(struct function_search *search)
{
	size_t kept = 0;
	vec_each(function, &search->found) {
		struct function *last = kept ? &search->found.items[kept - 1] : NULL;
		if (!last || last->offset != function->offset)
			search->found.items[kept++] = *function;
		else
			last->is_indirect |= function->is_indirect;
	}
	search->found.len = kept;
}

struct wick_error *function_search_in(struct function_search *search, const struct binary_search *places,
				      const char *path)
{
	AUTO(elf_file_drop) struct elf_file *binary = NULL;
	int code = elf_file_open(path, &binary);
	if (code == ENOEXEC)
		return error_new("%s is not an ELF file; name the binary, as in uprobe:FILE:FUNCTION", path);
	if (code)
		return error_from_errno(code, "cannot read %s", path);
	if (binary->lacks_code)
		return error_new("%s is a debug file; name the binary that runs", path);
	AUTO(heap_drop) char *real = realpath(path, NULL);
	AUTO(elf_file_drop) struct elf_file *debug =
		elf_file_names(binary) & ELF_SYMBOLS
			? NULL
			: binary_locate_debug(places, real ? real : path, binary);
	search->has_exceptions =
		elf_file_section(binary, ".gcc_except_table").handle && !program_is_called(path, "libc");
	TRY(search_table(search, binary, binary, SHT_DYNSYM));
	TRY(search_table(search, binary, debug ? debug : binary, SHT_SYMTAB));
	TRY_ALLOC(vec_sort_by_key(&search->found));
	drop_repeats(search);
	return NULL;
}

void function_search_release(struct function_search *search)
{
	vec_release(&search->found);
	arena_release(&search->names);
}
