#include "binary/dwarf_scopes.h"

#include <dwarf.h>

/* From a copy of a function to its abstract entry, and on to its declaration; LTO adds a step. */
enum {
	MAX_ORIGINS = 8
};

void dwarf_scopes_read(struct dwarf_scopes *scopes, struct dwarf_unit *unit)
{
	scopes->unit = unit;
	struct dwarf_entry entry;
	for (struct dwarf_walk walk = dwarf_walk_from(unit, unit->root); dwarf_walk_next(&walk);) {
		/* One without children has no calls in it, but may be the one that stands for merged
		 * functions. */
		if (walk.tag != DW_TAG_subprogram || !walk.has_code || !dwarf_walk_read(&walk, &entry))
			continue;
		if (!vec_reserve(&scopes->functions, scopes->functions.len + 1))
			break;
		if (dwarf_ranges_add(&scopes->function_ranges, unit, &entry, scopes->functions.len))
			scopes->functions.items[scopes->functions.len++] =
				(struct dwarf_function){ walk.offset };
	}
	dwarf_ranges_sort(&scopes->function_ranges);
}

void dwarf_scopes_release(struct dwarf_scopes *scopes)
{
	vec_release(&scopes->functions);
	vec_release(&scopes->scopes);
	vec_release(&scopes->function_ranges);
	vec_release(&scopes->scope_ranges);
	vec_release(&scopes->scratch);
}

static bool add_scope(struct dwarf_scopes *scopes, struct dwarf_walk *walk)
{
	struct dwarf_entry entry;
	uint32_t first_range = (uint32_t)scopes->scope_ranges.len;
	scopes->scratch.len = 0;
	if (!dwarf_walk_read(walk, &entry) || !dwarf_ranges_add(&scopes->scratch, scopes->unit, &entry, 0))
		return false;
	vec_each(range, &scopes->scratch)
		if (!vec_push(&scopes->scope_ranges, (struct dwarf_span){ range->start, range->end }))
			return false;
	return vec_push(&scopes->scopes, (struct dwarf_scope){ { walk->offset },
							       (uint32_t)entry.fields[DWARF_CALL_FILE].number,
							       (uint32_t)entry.fields[DWARF_CALL_LINE].number,
							       first_range,
							       (uint32_t)scopes->scope_ranges.len });
}

static void read_function(struct dwarf_scopes *scopes, struct dwarf_function *function)
{
	struct {
		int64_t depth;
		size_t scope;
	} open[DWARF_MAX_INLINING];
	size_t open_count = 0;
	int64_t nested_at = INT64_MAX; /* the depth of a function inside this one, whose calls are its own */
	function->is_read = true;
	function->first_scope = (uint32_t)scopes->scopes.len;
	struct dwarf_walk walk = dwarf_walk_from(scopes->unit, function->offset);
	for (bool is_inside = dwarf_walk_next(&walk); is_inside;) {
		is_inside = dwarf_walk_next(&walk) && walk.depth > 0;
		while (open_count && (!is_inside || open[open_count - 1].depth >= walk.depth))
			scopes->scopes.items[open[--open_count].scope].after = (uint32_t)scopes->scopes.len;
		if (!is_inside || walk.depth > nested_at)
			continue;
		nested_at = walk.tag == DW_TAG_subprogram ? walk.depth : INT64_MAX;
		if (walk.tag == DW_TAG_inlined_subroutine && open_count < ARRAY_LEN(open) &&
		    add_scope(scopes, &walk)) {
			open[open_count].depth = walk.depth;
			open[open_count++].scope = scopes->scopes.len - 1;
		}
	}
	function->scope_end = (uint32_t)scopes->scopes.len;
}

struct dwarf_descent dwarf_scopes_descend(struct dwarf_scopes *scopes, uint64_t address)
{
	const struct dwarf_range *range = dwarf_ranges_find(&scopes->function_ranges, address);
	if (!range)
		return (struct dwarf_descent){ 0 };
	struct dwarf_function *function = &scopes->functions.items[range->owner];
	if (!function->is_read)
		read_function(scopes, function);
	return (struct dwarf_descent){ address, function->first_scope, function->scope_end };
}

static bool covers(const struct dwarf_scopes *scopes, const struct dwarf_scope *scope, uint64_t address)
{
	for (uint32_t i = scope->first_range; i < scope->range_end; i++)
		if (address >= scopes->scope_ranges.items[i].start &&
		    address < scopes->scope_ranges.items[i].end)
			return true;
	return false;
}

/* The mangled name says more than the plain one, wherever on the way it is. */
static const char *name_at(struct dwarf_unit *unit, uint64_t offset)
{
	const char *plain = NULL;
	struct dwarf_entry entry;
	for (unsigned step = 0; unit && step < MAX_ORIGINS && dwarf_unit_entry(unit, offset, &entry);
	     step++) {
		const char *mangled = dwarf_value_string(unit, entry.fields[DWARF_LINKAGE_NAME]);
		if (mangled)
			return mangled;
		plain = plain ?: dwarf_value_string(unit, entry.fields[DWARF_NAME]);
		unit = dwarf_value_target(unit, entry.fields[DWARF_ORIGIN], &offset);
	}
	return plain ?: "??";
}

const struct dwarf_scope *dwarf_scopes_next(struct dwarf_scopes *scopes, struct dwarf_descent *descent)
{
	while (descent->next < descent->end) {
		struct dwarf_scope *scope = &scopes->scopes.items[descent->next];
		if (covers(scopes, scope, descent->address)) {
			descent->next++;
			descent->end = scope->after;
			if (!scope->has_name)
				scope->name = name_at(scopes->unit, scope->offset);
			scope->has_name = true;
			return scope;
		}
		descent->next = scope->after;
	}
	return NULL;
}
