#include "binary/jitdump_lines.h"

#include "base/text.h"

enum {
	FIXED_SIZE = 16, /* of an entry, before its file's name */
	/* V8 adds the size of an ELF header to each address. */
	V8_SHIFT = 64,
	/* That of node 20 copies file names from freed memory, which spoils so many bytes of each. */
	V8_SPOILT = 16,
};

struct entries {
	struct cursor bytes;
	uint64_t count, base;
	struct cursor file;	 /* if not empty, that of all entries, whose own names are spoilt */
	struct v8_positions *v8; /* NULL for another runtime */
};

/* V8's names end in " FILE:LINE:COLUMN". */
static struct cursor file_in(const char *name)
{
	const char *start = strchr(name, ' '), *end = name + strlen(name);
	for (unsigned numbers = 0; start && end && numbers < 2; numbers++)
		end = memrchr(start, ':', (size_t)(end - start));
	return start && end ? cursor_over(start + 1, (size_t)(end - start - 1), false)
			    : cursor_over(NULL, 0, false);
}

static bool is_printable(const char *name)
{
	for (size_t length; *name; name += length)
		if ((uint8_t)*name < ' ' || !(length = utf8_length(name)))
			return false;
	return true;
}

/* V8 names a module by its URL. */
static const char *keep_file(struct code_list *list, const char *name, size_t length)
{
	const size_t scheme = strlen("file://");
	if (length <= scheme || memcmp(name, "file:///", scheme + 1) != 0)
		return code_list_keep(list, name, length);
	AUTO(text_release) struct text path = { 0 };
	for (size_t i = scheme; i < length; i++) {
		char digits[3] = { 0 };
		if (name[i] == '%' && length - i > 2)
			memcpy(digits, name + i + 1, 2);
		char escaped =
			(char)(strspn(digits, "0123456789ABCDEFabcdef") == 2 ? strtol(digits, NULL, 16) : 0);
		text_add(&path, escaped ? &escaped : &name[i], 1);
		i += escaped ? 2 : 0;
	}
	list->failed |= path.failed;
	return code_list_keep(list, text_string(&path), path.len);
}

/* `last` is the file of the entry before, or NULL. Returns NULL for a name that cannot be right. */
static const char *take_file(struct entries *entries, const char *last, struct code_list *list)
{
	size_t length = cursor_left(&entries->file), spoilt = MIN(length, V8_SPOILT);
	if (length) {
		const uint8_t *name = cursor_take(&entries->bytes, length + 1, 1);
		if (!name || name[length] ||
		    memcmp(name + spoilt, entries->file.pos + spoilt, length - spoilt) != 0)
			return NULL;
		return last ?: keep_file(list, (const char *)entries->file.pos, length);
	}
	const char *name = cursor_string(&entries->bytes);
	/* A lone byte of ones repeats the name before. */
	if (!strcmp(name, "\xff") || (last && !strcmp(name, last)))
		return last;
	return entries->v8 && !is_printable(name) ? NULL : keep_file(list, name, strlen(name));
}

static int compare_lines(const void *left, const void *right)
{
	const struct code_line *a = left, *b = right;
	return COMPARE(a->offset, b->offset);
}

/* Returns whether the entries add up. `lines` has room for all, and so has `positions` for V8. */
static bool take_all(struct entries entries, struct code_line *lines, struct v8_position *positions,
		     struct code_load *load, struct code_list *list)
{
	uint32_t kept = 0;
	bool is_sorted = true;
	for (const char *file = NULL; entries.count--;) {
		uint64_t offset = cursor_u64(&entries.bytes) - entries.base;
		uint32_t number = cursor_u32(&entries.bytes), column = cursor_u32(&entries.bytes);
		file = take_file(&entries, file, list);
		if (!file || entries.bytes.failed)
			return false;
		if (offset >= load->size)
			continue;
		is_sorted &= !kept || lines[kept - 1].offset <= offset;
		if (positions)
			positions[kept] = (struct v8_position){ number, column };
		lines[kept++] = (struct code_line){ (uint32_t)offset, number, file };
	}
	if (entries.v8 && cursor_left(&entries.bytes) > JITDUMP_MOST_PADDING)
		return false;
	list->failed |= positions && !v8_positions_mend(entries.v8, load->name, positions, lines, &kept);
	if (!is_sorted)
		qsort(lines, kept, sizeof(*lines), compare_lines);
	load->lines = lines;
	load->line_count = kept;
	return true;
}

void jitdump_add_lines(struct cursor body, struct v8_positions *v8, struct code_load *load,
		       struct code_list *list)
{
	uint64_t start = cursor_u64(&body), count = cursor_u64(&body);
	if (start != load->start || count > cursor_left(&body) / (FIXED_SIZE + 1))
		return;
	struct code_line *lines = code_list_new_lines(list, (size_t)count);
	AUTO(vec_drop) VEC(struct v8_position) positions = { 0 };
	list->failed |= v8 && !vec_cover(&positions, (size_t)count);
	struct entries entries = { body, count, start + (v8 ? V8_SHIFT : 0), cursor_over(NULL, 0, false),
				   v8 };
	if (list->failed || !lines || take_all(entries, lines, positions.items, load, list) || !v8)
		return;
	entries.file = file_in(load->name);
	take_all(entries, lines, positions.items, load, list);
}

void jitdump_skip_lines(struct cursor *body, uint64_t said_size)
{
	cursor_u64(body);
	uint64_t count = cursor_u64(body);
	for (count = MIN(count, said_size / FIXED_SIZE); count-- && !body->failed; cursor_string(body))
		cursor_take(body, FIXED_SIZE, 1);
}
