#include "annotate/interleave.h"

#include "annotate/source_text.h"
#include "binary/go_table.h"

enum {
	MOST_CONTEXT = 5 /* lines before one that has code */
};

/* Where code comes from, apart from its line. */
struct scope {
	const struct source_file *file;
	const char *inlined; /* mangled, or NULL */
	struct source_line call;
};

enum line_state {
	LINE_HAS_CODE = 1,
	LINE_IS_SHOWN,
};

struct weaver {
	struct listing *listing;
	const struct subject *subject;
	VEC(struct scope) scopes; /* by instruction */
	VEC(struct listing_row) rows;
	VEC(const struct source_file *) files;
	struct idmap line_states; /* by key_of */
	struct inlined_calls calls;
	struct text scratch;
};

static void weaver_release(struct weaver *weaver)
{
	vec_release(&weaver->scopes);
	vec_release(&weaver->rows);
	vec_release(&weaver->files);
	idmap_release(&weaver->line_states);
	vec_release(&weaver->calls);
	text_release(&weaver->scratch);
}

static uint64_t key_of(const struct source_file *file, uint32_t line)
{
	return hash_word((uintptr_t)file) + line;
}

static bool note_file(struct weaver *weaver, const struct source_file *file)
{
	vec_each(known, &weaver->files)
		if (*known == file)
			return true;
	return vec_push(&weaver->files, file);
}

static bool locate(struct weaver *weaver, struct source_files *files, struct listing_row *row)
{
	const struct subject *subject = weaver->subject;
	struct source_line line = subject_find_lines(subject, row->offset, &weaver->calls);
	struct frame place = { subject->function->start + row->offset, subject->module->id };
	row->file = source_files_find(files, &place, line);
	row->line = line.number;
	struct inlined_call call = weaver->calls.len ? *vec_last(&weaver->calls) : (struct inlined_call){ 0 };
	return vec_push(&weaver->scopes, (struct scope){ row->file, call.name, call.caller }) &&
	       (!row->file || (note_file(weaver, row->file) &&
			       idmap_put(&weaver->line_states, key_of(row->file, row->line), LINE_HAS_CODE)));
}

static bool add_row(struct weaver *weaver, enum listing_row_kind kind, const char *text,
		    const struct source_file *file, uint32_t line)
{
	text = text ?: keep_presentable(&weaver->listing->texts, &weaver->scratch);
	return text && vec_push(&weaver->rows,
				(struct listing_row){ kind, text, file, line, .target = LISTING_NO_ROW });
}

static const char *shown_path(const struct weaver *weaver, const char *path)
{
	return symbolizer_sources(weaver->subject->session->symbolizer)->options.full_paths ? path
											    : path_base(path);
}

static bool add_scope(struct weaver *weaver, const struct scope *scope)
{
	static const char *const marks[] = { [SOURCE_FOUND] = "",
					     [SOURCE_NEWER] = " [may have changed]",
					     [SOURCE_CHANGED] = " [changed]",
					     [SOURCE_MISSING] = " [missing]" };
	struct text *out = &weaver->scratch;
	subject_add_short_name(weaver->subject, scope->inlined ?: weaver->subject->function->name, out);
	text_add_string(out, strchr(text_string(out), '(') ? "" : "()");
	if (scope->file)
		text_format(out, " in %s%s", shown_path(weaver, scope->file->path),
			    marks[scope->file->status]);
	else
		text_add_string(out, ", without lines");
	if (scope->call.file)
		text_format(out, ", inlined at %s:%u", shown_path(weaver, scope->call.file),
			    scope->call.number);
	return add_row(weaver, LISTING_SCOPE, NULL, scope->file, 0);
}

/* A comment, a declaration or the start of a statement; but not the end of what came before. */
static bool is_context(const struct weaver *weaver, const struct source_file *file, uint32_t line)
{
	const char *text = source_file_line(file, line);
	if (!text || idmap_get(&weaver->line_states, key_of(file, line)) || !text[strspn(text, " ")])
		return false;
	return !ends_with(text, "}") && *text != '#' && (*text == ' ' || !ends_with(text, ";"));
}

static bool add_lines(struct weaver *weaver, const struct source_file *file, uint32_t last)
{
	if (!source_file_line(file, last)) {
		text_format(&weaver->scratch, "%s:%u", shown_path(weaver, file->path), last);
		return add_row(weaver, LISTING_SOURCE, NULL, file, last);
	}
	uint32_t line = last;
	while (last - line < MOST_CONTEXT && is_context(weaver, file, line - 1))
		line--;
	for (; line <= last; line++)
		if (!idmap_put(&weaver->line_states, key_of(file, line), LINE_IS_SHOWN) ||
		    !add_row(weaver, LISTING_SOURCE, source_file_line(file, line), file, line))
			return false;
	return true;
}

static bool is_same_scope(const struct scope *a, const struct scope *b)
{
	return a->file == b->file && a->inlined == b->inlined && a->call.number == b->call.number;
}

static bool weave(struct weaver *weaver)
{
	struct listing *listing = weaver->listing;
	struct scope current = { 0 };
	uint32_t line = 0;
	for (size_t i = 0; i < weaver->scopes.len; i++) {
		const struct listing_row *row = &listing->rows.items[i];
		const struct scope *scope = &weaver->scopes.items[i];
		/* Line 0 is the compiler's word for code that stems from several. */
		bool has_say = row->line || !row->file;
		if (has_say && !is_same_scope(&current, scope)) {
			current = *scope;
			line = 0;
			if (!add_scope(weaver, scope))
				return false;
		}
		if (row->file && row->line && row->line != line &&
		    !add_lines(weaver, row->file, line = row->line))
			return false;
		if (!vec_push(&weaver->rows, *row))
			return false;
	}
	if (!vec_reserve(&listing->rows, weaver->rows.len))
		return false;
	listing->rows.len = 0;
	vec_each(row, &weaver->rows)
		listing->rows.items[listing->rows.len++] = *row;
	return true;
}

static bool add_notes(struct weaver *weaver)
{
	struct listing *listing = weaver->listing;
	vec_each(file, &weaver->files)
		if ((*file)->problem && !vec_push(&listing->notes, (*file)->problem))
			return false;
	if (weaver->files.len)
		return true;
	enum module_kind kind = listing->module->key.kind;
	if (kind != MODULE_FILE || weaver->subject->symbols->debug_info || *listing->module->key.path == '[')
		return true;
	const struct elf_file *binary = weaver->subject->symbols->binary;
	text_format(
		&weaver->scratch, "%s has no source lines; %s", listing->module->label,
		binary && is_go_program(binary)
			? "go run and go test strip them, so use go build or go test -c, without -ldflags=-w"
			: "build it with -g, or give its debug file with --symbol-path");
	const char *note = keep_presentable(&listing->texts, &weaver->scratch);
	return note && vec_push(&listing->notes, note);
}

bool interleave_source(struct listing *listing, const struct subject *subject, struct source_files *files,
		       bool hides_source)
{
	AUTO(weaver_release) struct weaver weaver = { listing, subject };
	vec_each(row, &listing->rows)
		if (!locate(&weaver, files, row))
			return false;
	return !source_files_failed(files) && (hides_source || (weave(&weaver) && add_notes(&weaver)));
}
