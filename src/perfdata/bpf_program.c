#include "perfdata/bpf_program.h"

#include <linux/btf.h>

uint64_t bpf_program_field(const struct bpf_program *program, size_t offset, size_t size)
{
	struct cursor c = cursor_at(program->info, offset);
	return cursor_uint(&c, size);
}

static struct cursor element(const struct bpf_program *program, uint64_t array, uint32_t index,
			     uint64_t width)
{
	return cursor_slice(cursor_at(program->data, array), index * width, width);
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

static void add_short_name(const struct bpf_program *program, uint32_t index, struct text *out)
{
	char name[BPF_OBJ_NAME_LEN + 1] = "F";
	const char *shown = name;
	if (!program->types.failed && index < BPF_INFO(program, nr_func_info)) {
		struct cursor function = element(program, BPF_INFO(program, func_info), index,
						 BPF_INFO(program, func_info_rec_size));
		cursor_u32(&function);
		shown = type_name(program->types, cursor_u32(&function));
	} else if (BPF_INFO(program, nr_jited_ksyms) == 1) {
		struct cursor field = cursor_at(program->info, offsetof(struct bpf_prog_info, name));
		for (size_t i = 0; i < BPF_OBJ_NAME_LEN; i++)
			name[i] = (char)cursor_u8(&field);
	}
	text_add_string(out, *shown ? "_" : "");
	text_add_printable(out, shown);
}

uint32_t bpf_program_count_functions(const struct bpf_program *program)
{
	uint64_t count = BPF_INFO(program, nr_jited_ksyms);
	return count == BPF_INFO(program, nr_prog_tags) && count == BPF_INFO(program, nr_jited_func_lens)
		       ? (uint32_t)count
		       : 0;
}

bool bpf_program_function(const struct bpf_program *program, uint32_t index, struct bpf_function *out,
			  struct text *name)
{
	struct cursor tag = element(program, BPF_INFO(program, prog_tags), index, BPF_TAG_SIZE);
	struct cursor address = element(program, BPF_INFO(program, jited_ksyms), index, sizeof(uint64_t));
	struct cursor size = element(program, BPF_INFO(program, jited_func_lens), index, sizeof(uint32_t));
	text_add_string(name, "bpf_prog_");
	while (cursor_left(&tag))
		text_format(name, "%02x", cursor_u8(&tag));
	add_short_name(program, index, name);
	*out = (struct bpf_function){ cursor_u64(&address), cursor_u32(&size) };
	return !address.failed;
}
