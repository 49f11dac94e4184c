#include "binary/jitdump.h"

#include "binary/jitdump_lines.h"

#define MAGIC UINT32_C(0x4a695444)
#define V8_PADDING UINT32_C(0xdeadbeef)	  /* which V8 leaves in the header */
#define LONGEST_DELAY (UINT64_C(1) << 36) /* between two records on one piece of code: about a minute */

enum {
	VERSION = 1,
	HEADER_SIZE = 40,
	FLAG_CYCLES = 1,
	PREFIX_SIZE = 16,
};

enum record_kind {
	CODE_LOAD,
	CODE_MOVE,
	CODE_LINES,
	CODE_CLOSE,
	CODE_UNWINDING,
};

void jitdump_release(struct jitdump *dump)
{
	idmap_release(&dump->other_pids);
	idmap_release(&dump->load_by_index);
	text_release(&dump->lines);
	v8_positions_release(&dump->v8);
	vec_release(&dump->origins);
}

bool jitdump_is_marker(const char *path)
{
	const char *name = path_base(path);
	if (name == path || !starts_with(name, "jit-"))
		return false;
	name += strlen("jit-");
	size_t digits = strspn(name, "0123456789");
	return digits && (!strcmp(name + digits, ".dump") || !strcmp(name + digits, ".dump (deleted)"));
}

static void take_header(struct jitdump *dump, struct cursor *bytes)
{
	struct cursor c = cursor_over(bytes->pos, cursor_left(bytes), false);
	uint32_t magic = cursor_u32(&c);
	dump->swap = c.swap = magic != MAGIC;
	uint32_t version = cursor_u32(&c), size = cursor_u32(&c), machine = cursor_u32(&c);
	uint32_t padding = cursor_u32(&c), pid = cursor_u32(&c);
	uint64_t stamp = cursor_u64(&c), flags = cursor_u64(&c);
	if (c.failed)
		return;
	if ((c.swap && magic != __builtin_bswap32(MAGIC)) || version > VERSION || size < HEADER_SIZE ||
	    flags & ~(uint64_t)FLAG_CYCLES) {
		dump->state = JITDUMP_FOREIGN;
	} else if (size <= cursor_left(bytes)) {
		cursor_take(bytes, size, 1);
		dump->state = JITDUMP_AT_RECORD;
		dump->pid = dump->pid ?: pid;
		dump->taken = size;
		dump->machine = (uint16_t)machine;
		dump->stamp = stamp;
		dump->counts_cycles = flags & FLAG_CYCLES;
		dump->is_of_v8 = padding == V8_PADDING;
	}
}

/* Takes the process and the thread with which a load or a move starts. */
static bool is_own(struct jitdump *dump, struct cursor *body, struct code_list *list)
{
	uint32_t pid = cursor_u32(body);
	cursor_u32(body);
	if (pid && pid != dump->pid)
		list->failed |= !idmap_put(&dump->other_pids, pid, 1);
	return !pid || pid == dump->pid;
}

static bool add(struct jitdump *dump, struct code_list *list, struct code_load load,
		struct jitdump_origin origin)
{
	uint32_t count = list->loads.count;
	bool fits = code_list_add(list, load);
	if (list->loads.count > count)
		list->failed |= !idmap_put(&dump->load_by_index, origin.index, count + 1) ||
				(dump->notes_origins && !vec_push(&dump->origins, origin));
	return fits;
}

/* The end of the record is at `taken`. */
static uint64_t position_of(const struct jitdump *dump, uint64_t size_of_rest)
{
	return dump->taken - size_of_rest;
}

/* These return false for a record that cannot be. */
static bool take_load(struct jitdump *dump, struct cursor body, uint64_t time, struct code_list *list)
{
	bool is_wanted = is_own(dump, &body, list);
	cursor_u64(&body); /* the address once more */
	uint64_t start = cursor_u64(&body), size = cursor_u64(&body), index = cursor_u64(&body);
	const char *name = cursor_string(&body);
	if (body.failed || size > cursor_left(&body))
		return false;
	struct jitdump_origin origin = dump->next_origin;
	dump->next_origin = (struct jitdump_origin){ 0 };
	origin.index = index;
	origin.code_at = position_of(dump, size);
	struct cursor lines = cursor_over(dump->lines.data, dump->lines.len, dump->swap);
	dump->lines.len = 0;
	if (!is_wanted)
		return true;
	name = *name ? name : "[unnamed]";
	struct code_load load = { start, size, time, code_list_keep(list, name, strlen(name)) };
	jitdump_add_lines(lines, dump->is_of_v8 ? &dump->v8 : NULL, &load, list);
	return add(dump, list, load, origin);
}

static bool take_move(struct jitdump *dump, struct cursor body, uint64_t time, struct code_list *list)
{
	bool is_wanted = is_own(dump, &body, list);
	cursor_take(&body, 2, sizeof(uint64_t)); /* the new address once more, and the old one */
	uint64_t start = cursor_u64(&body);
	cursor_u64(&body); /* the size, which cannot change */
	uint64_t index = cursor_u64(&body);
	uint32_t known = idmap_get(&dump->load_by_index, index);
	if (body.failed || !is_wanted || !known)
		return !body.failed;
	struct code_load load = *code_list_at(list, known - 1);
	load.start = start;
	load.time = time;
	return add(dump, list, load, (struct jitdump_origin){ index, .is_move = true });
}

static bool take_unwinding(struct jitdump *dump, struct cursor body)
{
	uint64_t size = cursor_u64(&body), header_size = cursor_u64(&body);
	cursor_u64(&body); /* how much of it the process has in memory */
	if (size <= cursor_left(&body) && header_size <= size)
		dump->next_origin =
			(struct jitdump_origin){ .unwinding_at = position_of(dump, cursor_left(&body)),
						 .unwinding_size = size,
						 .unwinding_header_size = header_size };
	return !body.failed;
}

/* They are read with the load that follows. */
static bool keep_lines(struct jitdump *dump, struct cursor body, struct code_list *list)
{
	dump->lines.len = 0;
	text_add(&dump->lines, body.pos, cursor_left(&body));
	list->failed |= dump->lines.failed;
	return true;
}

/* Whether a record that may follow lines of this time starts at the offset. */
static bool has_sequel_at(struct cursor bytes, uint64_t offset, uint64_t time)
{
	cursor_take(&bytes, offset, 1);
	uint32_t kind = cursor_u32(&bytes), size = cursor_u32(&bytes);
	uint64_t delay = cursor_u64(&bytes) - time;
	return !bytes.failed && (kind == CODE_LOAD || kind == CODE_UNWINDING) && size > PREFIX_SIZE &&
	       delay < LONGEST_DELAY;
}

/*
 * node 26 counts the names of some files and writes those of others, so its lines may be longer or shorter
 * than they say. The nearest end counts, so that it is the same however much of the file is there. Returns 0
 * while that is too little to tell.
 */
static uint64_t size_of_v8_lines(struct cursor bytes, uint32_t said, uint64_t time)
{
	bool may_be_as_said = has_sequel_at(bytes, said, time);
	struct cursor rest = bytes;
	cursor_take(&rest, PREFIX_SIZE, 1);
	jitdump_skip_lines(&rest, said);
	uint64_t size = cursor_left(&bytes) - cursor_left(&rest);
	for (unsigned padding = 0; !rest.failed && padding <= JITDUMP_MOST_PADDING; padding++)
		if ((!may_be_as_said || size + padding < said) && has_sequel_at(bytes, size + padding, time))
			return size + padding;
	if (may_be_as_said)
		return said;
	return rest.failed || cursor_left(&bytes) < MAX(size + JITDUMP_MOST_PADDING, said) + PREFIX_SIZE
		       ? 0
		       : said;
}

/* Returns false if there is no whole one. */
static bool take_record(struct jitdump *dump, struct cursor *bytes, struct code_list *list)
{
	struct cursor c = cursor_over(bytes->pos, cursor_left(bytes), dump->swap);
	const struct cursor whole = c;
	uint32_t kind = cursor_u32(&c);
	uint64_t size = cursor_u32(&c), time = cursor_u64(&c);
	bool is_in_doubt = kind == CODE_LINES && dump->is_of_v8 && size;
	size = is_in_doubt ? size_of_v8_lines(whole, (uint32_t)size, time) : size;
	if (c.failed || size > cursor_left(bytes) || (is_in_doubt && !size))
		return false;
	struct cursor body = cursor_split(&c, size - PREFIX_SIZE, 1);
	dump->taken += size;
	bool is_sound =
		!body.failed && (kind == CODE_LOAD    ? take_load(dump, body, time, list)
				 : kind == CODE_MOVE  ? take_move(dump, body, time, list)
				 : kind == CODE_LINES ? keep_lines(dump, body, list)
						      : kind != CODE_UNWINDING || take_unwinding(dump, body));
	/* A runtime that writes through a mapping leaves zeros behind its last record. */
	if (kind == CODE_CLOSE || (!kind && !size && !time))
		dump->state = JITDUMP_CLOSED;
	else if (!is_sound)
		dump->state = JITDUMP_DAMAGED;
	cursor_take(bytes, size, 1);
	return true;
}

void jitdump_take(struct jitdump *dump, struct cursor *bytes, struct code_list *list)
{
	if (dump->state == JITDUMP_AT_HEADER)
		take_header(dump, bytes);
	while (dump->state == JITDUMP_AT_RECORD && !list->failed && take_record(dump, bytes, list))
		;
}
