#include "model/generated_section.h"

#include "perfdata/encode.h"

#define MAGIC "WICKJITS"

enum {
	MAGIC_SIZE = sizeof(MAGIC) - 1,
	VERSION = 1,
	SMALLEST_LINE = 9,
};

enum kept_flags {
	KEPT_IS_DUMP = 1,
	KEPT_IS_CUT = 2,
	KEPT_COUNTS_CYCLES = 4,
	KEPT_MAY_GO_ON = 8,
	KEPT_HAS_USER = 16,
	KEPT_IS_OF_STRANGER = 32,
	KEPT_IS_EARLY = 64,
};

static void put_load(struct text *out, const struct code_load *load)
{
	put_words(out, (uint64_t[]){ load->start, load->size, load->time }, 3);
	put_terminated(out, load->name);
	put_u32(out, load->line_count);
	for (uint32_t i = 0; i < load->line_count; i++) {
		const struct code_line *line = &load->lines[i];
		put_u32(out, line->offset);
		put_u32(out, line->number);
		put_terminated(out, i && line[-1].file == line->file ? "" : line->file);
	}
}

/*
 * Every load that was ever at a sampled address stays, and so does the last, which shows where the file ends.
 */
static void put_loads(struct text *out, const struct code_list *list, const struct idmap *sampled)
{
	AUTO(vec_drop) VEC(uint64_t) grains = { 0 };
	for (size_t i = 0; sampled && sampled->slots && i <= sampled->mask; i++)
		out->failed |= sampled->slots[i].id && !vec_push(&grains, sampled->slots[i].key);
	out->failed |= !vec_sort_by_key(&grains) || list->failed;
	for (uint32_t id = 0; id < list->loads.count; id++) {
		const struct code_load *load = code_list_at(list, id);
		size_t count = vec_count_up_to(&grains, (load->start + load->size - 1) / GENERATED_GRAIN);
		if (!sampled || id + 1 == list->loads.count ||
		    (count && grains.items && grains.items[count - 1] >= load->start / GENERATED_GRAIN))
			put_load(out, load);
	}
}

void generated_section_add(struct text *section, const struct generator *generator,
			   const struct code_file *file, const struct code_file_writer *writer,
			   const struct idmap *sampled)
{
	if (!section->len) {
		text_add(section, MAGIC, MAGIC_SIZE);
		put_u32(section, VERSION);
	}
	AUTO(text_release) struct text entry = { .swap = section->swap };
	put_u32(&entry, (uint32_t)generator->pid);
	put_u64(&entry, generator->born);
	put_u32(&entry, (file->is_dump ? KEPT_IS_DUMP : 0) | (file->is_cut ? KEPT_IS_CUT : 0) |
				(file->dump.counts_cycles ? KEPT_COUNTS_CYCLES : 0) |
				(writer->may_go_on ? KEPT_MAY_GO_ON : 0) |
				(writer->has_user ? KEPT_HAS_USER : 0) |
				(file->is_of_stranger ? KEPT_IS_OF_STRANGER : 0) |
				(file->is_early ? KEPT_IS_EARLY : 0));
	put_u64(&entry, (uint64_t)writer->started);
	put_u32(&entry, writer->user);
	put_u32(&entry, file->state);
	put_u64(&entry, file->is_early ? file->holds_until : file->dump.stamp);
	put_loads(&entry, &file->list, sampled);
	put_u64(section, entry.len);
	text_add(section, entry.data, entry.len);
	section->failed |= entry.failed;
}

/* Takes the fields that say whose an entry is. Returns a key that seldom fits another. */
static uint64_t take_owner(struct cursor *entry, uint32_t *pid, uint64_t *born, uint32_t *flags)
{
	*pid = cursor_u32(entry);
	*born = cursor_u64(entry);
	*flags = cursor_u32(entry);
	return hash_word(*born) ^ ((uint64_t)*pid << 1 | (*flags & KEPT_IS_DUMP));
}

static struct cursor take_entry(struct cursor *section)
{
	uint64_t size = cursor_u64(section);
	return cursor_split(section, size, 1);
}

/* Notes where each entry starts. A section of a later version counts as absent. */
static void list_entries(struct machine *machine, struct cursor section)
{
	const uint8_t *start = section.pos, *magic = cursor_take(&section, MAGIC_SIZE, 1);
	if (!magic || memcmp(magic, MAGIC, MAGIC_SIZE) != 0 || cursor_u32(&section) != VERSION)
		return;
	while (cursor_left(&section) && section.pos - start <= UINT32_MAX) {
		uint32_t offset = (uint32_t)(section.pos - start), pid, flags;
		uint64_t born;
		struct cursor entry = take_entry(&section);
		uint64_t key = take_owner(&entry, &pid, &born, &flags);
		machine->catalog->failed |=
			!entry.failed && !idmap_put(&machine->generated.kept, key, offset);
	}
}

bool generated_section_find(struct machine *machine, const struct generator *generator, bool is_dump,
			    struct kept_file *out)
{
	if (!machine->header)
		return false;
	struct cursor section = header_feature(machine->header, FEATURE_GENERATED_CODE);
	if (section.failed || !section.pos)
		return false;
	if (!machine->generated.has_listed_kept)
		list_entries(machine, section);
	machine->generated.has_listed_kept = true;
	uint32_t offset =
		idmap_get(&machine->generated.kept,
			  hash_word(generator->born) ^ ((uint64_t)(uint32_t)generator->pid << 1 | is_dump));
	section = cursor_at(section, offset);
	out->rest = take_entry(&section);
	struct cursor entry = out->rest;
	uint32_t pid, flags;
	uint64_t born;
	take_owner(&entry, &pid, &born, &flags);
	out->writer =
		(struct code_file_writer){ (int64_t)cursor_u64(&entry), .has_user = flags & KEPT_HAS_USER,
					   .may_go_on = flags & KEPT_MAY_GO_ON };
	out->writer.user = cursor_u32(&entry);
	return offset && !entry.failed && pid == (uint32_t)generator->pid && born == generator->born;
}

static const char *take_string(struct cursor *c, struct code_list *list)
{
	const char *string = cursor_string(c);
	return code_list_keep(list, string, strlen(string));
}

static void take_load(struct cursor *c, struct code_file *file)
{
	struct code_load load = { .start = cursor_u64(c) };
	load.size = cursor_u64(c);
	load.time = cursor_u64(c);
	load.name = take_string(c, &file->list);
	load.line_count = cursor_u32(c);
	if (load.line_count > cursor_left(c) / SMALLEST_LINE || !*load.name ||
	    (file->is_dump && load.size > UINT32_MAX))
		cursor_fail(c);
	struct code_line *lines = c->failed ? NULL : code_list_new_lines(&file->list, load.line_count);
	for (uint32_t i = 0; lines && i < load.line_count; i++) {
		lines[i].offset = cursor_u32(c);
		lines[i].number = cursor_u32(c);
		lines[i].file = take_string(c, &file->list);
		if (i && !*lines[i].file)
			lines[i].file = lines[i - 1].file;
	}
	load.lines = lines;
	if (c->failed || file->list.failed || !code_list_add(&file->list, load))
		cursor_fail(c);
}

bool kept_file_read(const struct kept_file *kept, struct code_file *file)
{
	struct cursor c = kept->rest;
	uint32_t pid, flags;
	uint64_t born;
	take_owner(&c, &pid, &born, &flags);
	cursor_take(&c, sizeof(uint64_t) + sizeof(uint32_t), 1); /* the writer */
	uint32_t state = cursor_u32(&c);
	uint64_t stamp = cursor_u64(&c);
	while (cursor_left(&c))
		take_load(&c, file);
	if (c.failed || state >= CODE_FILE_STATES) {
		bool lacks_memory = file->list.failed;
		code_list_release(&file->list);
		file->list.failed = lacks_memory;
		return false;
	}
	file->state = (enum code_file_state)state;
	file->is_cut = flags & KEPT_IS_CUT;
	file->is_of_stranger = flags & KEPT_IS_OF_STRANGER;
	file->is_early = flags & KEPT_IS_EARLY;
	file->holds_until = stamp;
	file->dump = (struct jitdump){ .stamp = stamp, .counts_cycles = flags & KEPT_COUNTS_CYCLES };
	code_list_seal(&file->list);
	return true;
}
