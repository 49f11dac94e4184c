/* The lines of --header on the BPF programs that were loaded. */
#include <inttypes.h>

#include "perfdata/bpf_program.h"
#include "script/header_parts.h"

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

static void add_program(const struct bpf_program *program, struct text *out)
{
	uint32_t count = bpf_program_count_functions(program);
	if (!count)
		return;
	text_format(out, "# bpf_prog_info %" PRIu64 ":%s", BPF_INFO(program, id), count > 1 ? "\n" : "");
	for (uint32_t i = 0; i < count; i++) {
		if (count > 1)
			text_format(out, "# \tsub_prog %u:", i);
		struct bpf_function function;
		text_add_char(out, ' ');
		bool is_there = bpf_program_function(program, i, &function, out);
		text_format(out, " addr 0x%" PRIx64 " size %u\n", function.start, function.size);
		if (!is_there)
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
		struct bpf_program program = { cursor_split(&c, info_size, 1) };
		program.data = cursor_split(&c, data_size, 1);
		program.types = find_types(header, BPF_INFO(&program, btf_id));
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
