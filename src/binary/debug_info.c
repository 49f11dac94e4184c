#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Deeper nesting is taken for damage, which must not overflow the stack. */
enum {
	MAX_NESTING = 512
};

struct range {
	uint64_t start, end;
	uint32_t owner; /* the index of a unit or a function */
};

struct ranges {
	struct range *items;
	size_t len, cap;
};

/* An inlined call. A function's calls lie in the order of a walk, each before those inside it. */
struct scope {
	Dwarf_Die die;
	const char *name; /* NULL until first needed */
	uint32_t first_range, range_end;
	uint32_t after; /* the index of the first scope that is not inside this one */
};

struct function {
	Dwarf_Die die;
	bool is_read;
	uint32_t first_scope, scope_end;
};

struct unit {
	Dwarf_Die die;	    /* has the ranges and lines */
	Dwarf_Die contents; /* has the functions: the same, unless the unit is split */
	bool is_read;
	struct ranges function_ranges;
};

struct debug_info {
	Dwarf *dwarf;
	VEC(struct unit) units;
	VEC(struct function) functions;
	VEC(struct scope) scopes;
	struct ranges unit_ranges, scope_ranges;
};

/* Returns whether the entry covers any code. */
static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, size_t owner)
{
	size_t before = ranges->len;
	Dwarf_Addr base, start, end;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		/* Linkers move the ranges of discarded code to 0 or 1. */
		if (start > 1 && start < end &&
		    !vec_push(ranges, (struct range){ start, end, (uint32_t)owner }))
			break;
	return ranges->len > before;
}

static void sort_ranges(struct ranges *ranges)
{
	if (!vec_sort_by_key(ranges))
		ranges->len = 0;
}

/* Where the linker merged copies of a function, the first unit's description is the one that was kept. */
static const struct range *find_range(const struct ranges *ranges, uint64_t address)
{
	size_t at = vec_count_up_to(ranges, address);
	if (!at)
		return NULL;
	const struct range *found = NULL;
	for (uint64_t start = ranges->items[at - 1].start; at && ranges->items[at - 1].start == start; at--)
		if (address < ranges->items[at - 1].end)
			found = &ranges->items[at - 1];
	return found;
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
	struct debug_info *info = calloc(1, sizeof(*info));
	if (info)
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!info || !info->dwarf) {
		free(info);
		return NULL;
	}
	struct unit unit = { 0 };
	for (Dwarf_CU *cu = NULL; !dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &unit.die, NULL);) {
		if (!unit.die.addr || !vec_reserve(&info->units, info->units.len + 1))
			break;
		if (add_ranges(&info->unit_ranges, &unit.die, info->units.len))
			info->units.items[info->units.len++] = unit;
	}
	sort_ranges(&info->unit_ranges);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_each(unit, &info->units)
		vec_release(&unit->function_ranges);
	vec_release(&info->units);
	vec_release(&info->functions);
	vec_release(&info->scopes);
	vec_release(&info->unit_ranges);
	vec_release(&info->scope_ranges);
	dwarf_end(info->dwarf);
	free(info);
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void find_functions(struct debug_info *info, struct unit *unit, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;
	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		if (!may_hold_functions(tag) || dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		bool has_code = tag == DW_TAG_subprogram &&
				(dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges));
		if (has_code && vec_push(&info->functions, (struct function){ die }))
			add_ranges(&unit->function_ranges, &die, info->functions.len - 1);
		find_functions(info, unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void find_scopes(struct debug_info *info, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;
	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
			find_scopes(info, &die, depth + 1);
		size_t index = info->scopes.len;
		struct scope scope = { die, .first_range = (uint32_t)info->scope_ranges.len };
		if (tag != DW_TAG_inlined_subroutine || !add_ranges(&info->scope_ranges, &die, index))
			continue;
		scope.range_end = (uint32_t)info->scope_ranges.len;
		if (!vec_push(&info->scopes, scope))
			return;
		find_scopes(info, &die, depth + 1);
		info->scopes.items[index].after = (uint32_t)info->scopes.len;
	} while (!dwarf_siblingof(&die, &die));
}

static struct unit *unit_at(struct debug_info *info, uint64_t address)
{
	const struct range *range = find_range(&info->unit_ranges, address);
	return range ? &info->units.items[range->owner] : NULL;
}

static const struct function *function_at(struct debug_info *info, struct unit *unit, uint64_t address)
{
	if (!unit->is_read) {
		unit->is_read = true;
		if (dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &unit->contents, NULL, NULL, NULL) ||
		    !unit->contents.addr)
			unit->contents = unit->die;
		find_functions(info, unit, &unit->contents, 0);
		sort_ranges(&unit->function_ranges);
	}
	const struct range *range = find_range(&unit->function_ranges, address);
	struct function *function = range ? &info->functions.items[range->owner] : NULL;
	if (function && !function->is_read) {
		function->is_read = true;
		function->first_scope = (uint32_t)info->scopes.len;
		find_scopes(info, &function->die, 0);
		function->scope_end = (uint32_t)info->scopes.len;
	}
	return function;
}

static bool scope_covers(const struct debug_info *info, const struct scope *scope, uint64_t address)
{
	for (uint32_t i = scope->first_range; i < scope->range_end; i++)
		if (address >= info->scope_ranges.items[i].start && address < info->scope_ranges.items[i].end)
			return true;
	return false;
}

static const char *scope_name(struct scope *scope)
{
	static const unsigned attributes[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name };
	Dwarf_Attribute attribute;
	for (size_t i = 0; !scope->name && i < ARRAY_LEN(attributes); i++)
		scope->name = dwarf_formstring(dwarf_attr_integrate(&scope->die, attributes[i], &attribute));
	if (!scope->name)
		scope->name = "??";
	return scope->name;
}

static struct source_line call_site(struct unit *unit, struct scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;
	if (dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_file, &attribute), &file) ||
	    dwarf_getsrcfiles(&unit->contents, &files, NULL))
		return (struct source_line){ 0 };
	dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line, &attribute), &line);
	return (struct source_line){ dwarf_filesrc(files, file, NULL, NULL), (uint32_t)line };
}

void debug_info_inlines(struct debug_info *info, uint64_t address, bool want_lines,
			struct inlined_calls *calls)
{
	calls->len = 0;
	struct unit *unit = unit_at(info, address);
	const struct function *function = unit ? function_at(info, unit, address) : NULL;
	if (!function)
		return;
	for (uint32_t at = function->first_scope, end = function->scope_end; at < end;) {
		struct scope *scope = &info->scopes.items[at];
		if (!scope_covers(info, scope, address)) {
			at = scope->after;
			continue;
		}
		struct inlined_call call = { scope_name(scope) };
		if (want_lines)
			call.caller = call_site(unit, scope);
		if (!vec_push(calls, call))
			return;
		end = scope->after;
		at++;
	}
}

struct source_line debug_info_line(struct debug_info *info, uint64_t address)
{
	struct unit *unit = unit_at(info, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;
	if (!line || dwarf_lineno(line, &number))
		return (struct source_line){ 0 };
	return (struct source_line){ dwarf_linesrc(line, NULL, NULL), (uint32_t)number };
}
