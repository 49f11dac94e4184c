#include "binary/debug_info.h"

#include <dwarf.h>

#include "binary/dwarf_lines.h"
#include "binary/dwarf_scopes.h"

/* What has been read of a unit of the linked file. */
struct contents {
	struct dwarf_unit *unit;
	bool has_lines;
	struct dwarf_lines lines;
	struct dwarf_scopes scopes; /* without a unit until first needed */
	struct dwarf_file split;
};

struct debug_info {
	struct dwarf_file file, supplement;
	struct elf_file *supplement_elf;
	bool lacks_supplement;
	struct split_search splits;
	VEC(struct contents *) contents; /* by the index of the unit; NULL until first needed */
	struct dwarf_ranges unit_ranges;
	size_t unshed;	     /* bytes of the units that were visited since the file last shed its pages */
	struct text problem; /* the first */
};

static PRINTF_LIKE(2, 3) void complain(struct debug_info *info, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	if (!info->problem.len)
		text_vformat(&info->problem, format, args);
	va_end(args);
}

static void check(struct debug_info *info, const struct dwarf_file *file)
{
	if (UNLIKELY(file->problem))
		complain(info, "%s in %s %s; build it or fetch it again", file->bad_section,
			 file->elf->path ?: "the binary", file->problem);
}

/* Little of a unit is needed twice, so memory need not grow with all that has been read of a large file. */
static void note_visit(struct debug_info *info, const struct dwarf_unit *unit)
{
	info->unshed += cursor_left(&unit->bytes);
	if (info->unshed < MIB(4))
		return;
	elf_file_shed_pages(info->file.elf);
	info->unshed = 0;
}

static struct contents *contents_of(struct debug_info *info, size_t index)
{
	struct contents **slot = vec_cover(&info->contents, index) ? &info->contents.items[index] : NULL;
	if (slot && !*slot && (*slot = calloc(1, sizeof(**slot)))) {
		(*slot)->unit = &info->file.units.items[index];
		note_visit(info, (*slot)->unit);
	}
	return slot ? *slot : NULL;
}

static struct contents *contents_at(struct debug_info *info, uint64_t address)
{
	const struct dwarf_range *range = dwarf_ranges_find(&info->unit_ranges, address);
	return range ? contents_of(info, range->owner) : NULL;
}

static struct dwarf_lines *lines_of(struct debug_info *info, struct contents *contents)
{
	if (!contents->has_lines) {
		contents->has_lines = true;
		dwarf_lines_read(&contents->lines, contents->unit);
		check(info, &info->file);
	}
	return &contents->lines;
}

/* DWARF 2 cannot say that a unit's code lies in several pieces, but its lines show that. */
static void add_ranges_of_lines(struct debug_info *info, size_t index)
{
	struct contents *contents = contents_of(info, index);
	const struct dwarf_lines *lines = contents ? lines_of(info, contents) : &(struct dwarf_lines){ 0 };
	vec_each(sequence, &lines->sequences)
		if (!vec_push(&info->unit_ranges,
			      (struct dwarf_range){ sequence->start, sequence->end, index }))
			return;
}

/* .debug_aranges is no help: clang leaves it out, and so it may list only some of the units. */
static void map_units(struct debug_info *info)
{
	dwarf_file_read_units(&info->file);
	for (size_t index = 0; index < info->file.units.len; index++) {
		struct dwarf_unit *unit = &info->file.units.items[index];
		struct dwarf_entry root;
		note_visit(info, unit);
		if (unit->type != DW_UT_partial && dwarf_unit_root(unit, &root) &&
		    !dwarf_ranges_add(&info->unit_ranges, unit, &root, index) && unit->format.version == 2)
			add_ranges_of_lines(info, index);
	}
	dwarf_ranges_sort(&info->unit_ranges);
}

static void open_supplement(struct debug_info *info, const struct debug_origin *origin)
{
	struct elf_supplement wanted = elf_file_supplement(origin->file);
	info->supplement.elf = info->supplement_elf = debug_locate_supplement(origin);
	info->lacks_supplement = wanted.path && !info->supplement_elf;
	if (info->lacks_supplement)
		complain(
			info,
			"its DWARF needs the dwz file %s with the ID %s, which was not found; --symbol-path names a folder to find it in",
			wanted.path, build_id_format(&wanted.id).hex);
	if (!info->supplement_elf)
		return;
	elf_file_close_descriptor(info->supplement_elf);
	info->file.supplement = &info->supplement;
	dwarf_file_read_units(&info->supplement);
}

/* Unpacking takes long, and is best done on the thread that opens the file. */
static void unpack_ahead(struct dwarf_file *file, bool want_lines)
{
	dwarf_file_section(file, DWARF_STRINGS);
	if (want_lines)
		dwarf_file_section(file, DWARF_LINES);
}

struct debug_info *debug_info_open(const struct debug_origin *origin, bool want_lines)
{
	struct debug_info *info = elf_file_has_dwarf(origin->file) ? malloc(sizeof(*info)) : NULL;
	if (!info)
		return NULL;
	*info = (struct debug_info){ { origin->file }, .splits = { *origin } };
	open_supplement(info, origin);
	map_units(info);
	unpack_ahead(&info->file, want_lines);
	if (info->supplement_elf)
		unpack_ahead(&info->supplement, false);
	check(info, &info->file);
	check(info, &info->supplement);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_each(contents, &info->contents) {
		if (!*contents)
			continue;
		dwarf_lines_release(&(*contents)->lines);
		dwarf_scopes_release(&(*contents)->scopes);
		dwarf_file_release(&(*contents)->split);
		free(*contents);
	}
	vec_release(&info->contents);
	vec_release(&info->unit_ranges);
	split_search_release(&info->splits);
	dwarf_file_release(&info->file);
	dwarf_file_release(&info->supplement);
	elf_file_free(info->supplement_elf);
	text_release(&info->problem);
	free(info);
}

/* Failing all else the skeleton, in which clang may repeat the inlined calls. */
static struct dwarf_unit *unit_with_functions(struct debug_info *info, struct contents *contents)
{
	if (!contents->unit->split_id)
		return contents->unit;
	struct split_failure failure;
	struct dwarf_unit *split =
		split_search_find(&info->splits, contents->unit, &contents->split, &failure);
	if (!split && failure.wrong)
		complain(
			info,
			"its DWARF needs %s, and %s is of another build or damaged; --symbol-path names a folder with the right .dwo or .dwp files",
			failure.name, failure.wrong);
	else if (!split)
		complain(
			info,
			"its DWARF needs %s, which was not found; --symbol-path names a folder with the .dwo or .dwp files",
			failure.name);
	return split ?: contents->unit;
}

static struct source_line line_in(struct dwarf_lines *lines, uint64_t file, uint32_t number)
{
	return (struct source_line){ dwarf_lines_path(lines, file), number,
				     dwarf_lines_checksum(lines, file) };
}

void debug_info_inlines(struct debug_info *info, uint64_t address, bool want_lines,
			struct inlined_calls *calls)
{
	calls->len = 0;
	/* The names of most inlined functions are in the supplement. */
	struct contents *contents = info->lacks_supplement ? NULL : contents_at(info, address);
	if (!contents)
		return;
	struct dwarf_scopes *scopes = &contents->scopes;
	if (!scopes->unit)
		dwarf_scopes_read(scopes, unit_with_functions(info, contents));
	struct dwarf_descent descent = dwarf_scopes_descend(scopes, address);
	for (const struct dwarf_scope *scope; (scope = dwarf_scopes_next(scopes, &descent));) {
		struct inlined_call call = { scope->name };
		if (want_lines)
			call.caller = line_in(lines_of(info, contents), scope->call_file, scope->call_line);
		if (!vec_push(calls, call))
			break;
	}
	check(info, scopes->unit->file);
	check(info, &info->supplement);
}

struct source_line debug_info_line(struct debug_info *info, uint64_t address)
{
	struct contents *contents = contents_at(info, address);
	const struct dwarf_row *row = contents ? dwarf_lines_find(lines_of(info, contents), address) : NULL;
	return row ? line_in(&contents->lines, row->file, row->line) : (struct source_line){ 0 };
}

const char *debug_info_problem(struct debug_info *info)
{
	return info && info->problem.len ? text_string(&info->problem) : NULL;
}
