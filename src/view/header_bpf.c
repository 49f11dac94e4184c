/* The lines of --header on the BPF programs that were loaded. */
#include <inttypes.h>
#include <linux/bpf.h>
#include <linux/btf.h>

#include "view/header_parts.h"

/* The kernel's description of a program, whose pointers perf has made offsets into `data`. */
struct program {
	struct cursor info, data;
	struct cursor types; /* its BTF, or a failed cursor */
};

#define INFO(program, field)                                                                                 \
	info_field(program, offsetof(struct bpf_prog_info, field), sizeof((struct bpf_prog_info){ 0 }.field))

static uint64_t info_field(const struct program *program, size_t offset, size_t size)
{
	struct cursor c = cursor_at(program->info, offset);
	return cursor_uint(&c, size);
}

static struct cursor element(const struct program *program, uint64_t array, uint32_t index, uint64_t width)
{
	return cursor_slice(cursor_at(program->data, array), index * width, width);
}

/* Steps over one entry of the BPF_BTF section. */
static struct cursor next_types(struct cursor *section, uint32_t *id)
{
	*id = cursor_u32(section);
	uint32_t size = cursor_u32(section);
	return cursor_split(section, size, 1);
}

static struct cursor find_types(const struct header *header, uint64_t wanted)
{
	struct cursor section = header_feature(header, FEATURE_BPF_BTF);
	cursor_u32(&section);
	for (uint32_t id;;) {
		struct cursor types = next_types(&section, &id);
		if (types.failed || id == wanted)
			return types;
	}
}

/* How many 32-bit words follow the three that every type has. */
static uint32_t extra_words(uint32_t info)
{
	static const struct {
		uint8_t once, per_member;
	} kinds[32] = {
		[BTF_KIND_INT] = { 1 },	      [BTF_KIND_ARRAY] = { 3 },	   [BTF_KIND_STRUCT] = { 0, 3 },
		[BTF_KIND_UNION] = { 0, 3 },  [BTF_KIND_ENUM] = { 0, 2 },  [BTF_KIND_FUNC_PROTO] = { 0, 2 },
		[BTF_KIND_VAR] = { 1 },	      [BTF_KIND_DECL_TAG] = { 1 }, [BTF_KIND_DATASEC] = { 0, 3 },
		[BTF_KIND_ENUM64] = { 0, 3 },
	};
	return kinds[BTF_INFO_KIND(info)].once + kinds[BTF_INFO_KIND(info)].per_member * BTF_INFO_VLEN(info);
}

static const char *type_name(struct cursor btf, uint32_t id)
{
	struct cursor head = cursor_at(btf, offsetof(struct btf_header, hdr_len));
	struct cursor body = cursor_at(btf, cursor_u32(&head));
	struct cursor types = cursor_at(body, cursor_u32(&head));
	cursor_u32(&head);
	struct cursor strings = cursor_at(body, cursor_u32(&head));
	for (; id > 1 && cursor_left(&types); id--) {
		cursor_u32(&types);
		uint32_t words = 1 + extra_words(cursor_u32(&types));
		cursor_take(&types, words, sizeof(uint32_t));
	}
	strings = cursor_at(strings, cursor_u32(&types));
	return cursor_string(&strings);
}

static void add_short_name(const struct program *program, uint32_t index, struct text *out)
{
	char name[BPF_OBJ_NAME_LEN + 1] = "F";
	const char *shown = name;
	if (!program->types.failed && index < INFO(program, nr_func_info)) {
		struct cursor function =
			element(program, INFO(program, func_info), index, INFO(program, func_info_rec_size));
		cursor_u32(&function);
		shown = type_name(program->types, cursor_u32(&function));
	} else if (INFO(program, nr_jited_ksyms) == 1) {
		struct cursor field = cursor_at(program->info, offsetof(struct bpf_prog_info, name));
		for (size_t i = 0; i < BPF_OBJ_NAME_LEN; i++)
			name[i] = (char)cursor_u8(&field);
	}
	text_add_string(out, *shown ? "_" : "");
	text_add_printable(out, shown);
}

/* Returns false if the program's data ends before this function. */
static bool add_function(const struct program *program, uint32_t index, struct text *out)
{
	struct cursor tag = element(program, INFO(program, prog_tags), index, BPF_TAG_SIZE);
	struct cursor address = element(program, INFO(program, jited_ksyms), index, sizeof(uint64_t));
	struct cursor size = element(program, INFO(program, jited_func_lens), index, sizeof(uint32_t));
	text_add_string(out, " bpf_prog_");
	while (cursor_left(&tag))
		text_format(out, "%02x", cursor_u8(&tag));
	add_short_name(program, index, out);
	text_format(out, " addr 0x%" PRIx64 " size %u\n", cursor_u64(&address), cursor_u32(&size));
	return !address.failed;
}

static void add_program(const struct program *program, struct text *out)
{
	uint64_t count = INFO(program, nr_jited_ksyms);
	if (!count || count != INFO(program, nr_prog_tags) || count != INFO(program, nr_jited_func_lens))
		return;
	text_format(out, "# bpf_prog_info %" PRIu64 ":%s", INFO(program, id), count > 1 ? "\n" : "");
	for (uint32_t i = 0; i < count; i++) {
		if (count > 1)
			text_format(out, "# \tsub_prog %u:", i);
		if (!add_function(program, i, out))
			break;
	}
}

void feature_add_bpf_programs(const struct header *header, struct cursor c, struct text *out)
{
	uint32_t count = cursor_u32(&c);
	text_add_string(out, count ? "" : "# bpf_prog_info empty\n");
	for (; count && cursor_left(&c); count--) {
		uint32_t info_size = cursor_u32(&c), data_size = cursor_u32(&c);
		cursor_u64(&c); /* which arrays there are */
		struct program program = { cursor_split(&c, info_size, 1) };
		program.data = cursor_split(&c, data_size, 1);
		program.types = find_types(header, INFO(&program, btf_id));
		if (!c.failed)
			add_program(&program, out);
	}
}

void feature_add_bpf_types(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint32_t count = cursor_u32(&c);
	text_add_string(out, count ? "" : "# btf info empty\n");
	for (uint32_t id; count && !next_types(&c, &id).failed; count--)
		text_format(out, "# btf info of id %u\n", id);
}
