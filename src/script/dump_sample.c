#include <inttypes.h>

#include "perfdata/branch.h"
#include "script/dump_parts.h"

/* What "%016x" prints. */
static void add_word(struct text *out, const char *before, uint64_t value)
{
	char digits[16];
	for (unsigned i = 16; i--; value >>= 4)
		digits[i] = "0123456789abcdef"[value & 15];
	text_add_string(out, before);
	text_add(out, digits, sizeof(digits));
}

static void add_hex_line(struct text *out, const char *before, uint64_t value)
{
	text_add_string(out, before);
	text_add_hex(out, value, 0);
	text_add_char(out, '\n');
}

static void add_count(struct text *out, const char *before, uint64_t value, const char *after)
{
	text_add_string(out, before);
	text_add_decimal(out, value, 0);
	text_add_string(out, after);
}

static void add_entry(struct text *out, uint64_t number, uint64_t value, const char *after)
{
	text_add_string(out, "..... ");
	text_add_decimal(out, number, 2);
	add_word(out, ": ", value);
	text_add_string(out, after);
}

static const char *marker_name(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_HV:
		return " (PERF_CONTEXT_HV)";
	case PERF_CONTEXT_KERNEL:
		return " (PERF_CONTEXT_KERNEL)";
	case PERF_CONTEXT_USER:
		return " (PERF_CONTEXT_USER)";
	case PERF_CONTEXT_GUEST:
		return " (PERF_CONTEXT_GUEST)";
	case PERF_CONTEXT_GUEST_KERNEL:
		return " (PERF_CONTEXT_GUEST_KERNEL)";
	case PERF_CONTEXT_GUEST_USER:
		return " (PERF_CONTEXT_GUEST_USER)";
	case CONTEXT_USER_DEFERRED:
		return " (PERF_CONTEXT_USER_DEFERRED)";
	default:
		return "";
	}
}

static void add_build_id(struct text *out, const struct build_id *id)
{
	if (id->size) {
		text_add_string(out, " <");
		text_add_string(out, build_id_format(id).hex);
		text_add_char(out, '>');
	}
	text_add_char(out, '\n');
}

static void add_chain(const struct sample_code *code, struct text *out)
{
	add_count(out, "... FP chain: nr:", code->chain.len, "\n");
	for (size_t i = 0; i < code->chain.len; i++) {
		const struct code *entry = &code->chain.items[i];
		add_entry(out, i, entry->value, code_is_marker(entry) ? marker_name(entry->value) : "");
		add_build_id(out, &entry->id);
	}
	text_add_string(out, code->defers_chain ? "...... (deferred)\n" : "");
}

static size_t count_branches(struct cursor branches)
{
	return cursor_left(&branches) / sizeof(struct perf_branch_entry);
}

/* Branches that are calls make a stack: the latest target, and then every source. */
static void add_calls(struct cursor branches, uint64_t first, struct text *out)
{
	uint64_t number = first;
	for (struct branch branch; branch_next(&branches, &branch);) {
		if (number == first)
			add_entry(out, number++, branch.to, "\n");
		add_entry(out, number++, branch.from, "\n");
	}
}

static void add_kernel_chain_and_calls(const struct sample_code *code, struct cursor branches,
				       struct text *out)
{
	size_t user = 0;
	while (user < code->chain.len && code->chain.items[user].value != PERF_CONTEXT_USER)
		user++;
	if (user == code->chain.len || !count_branches(branches))
		return;
	add_count(out, "... LBR call chain: nr:", user + count_branches(branches) + 2, "\n");
	for (size_t i = 0; i <= user; i++)
		add_entry(out, i, code->chain.items[i].value, "\n");
	add_calls(branches, user + 1, out);
}

static void add_branches(struct cursor branches, uint16_t machine, struct text *out)
{
	add_count(out, "... branch stack: nr:", count_branches(branches), "\n");
	uint64_t number = 0;
	for (struct branch branch; branch_next(&branches, &branch);) {
		add_entry(out, number++, branch.from, "");
		add_word(out, " -> ", branch.to);
		add_count(out, " ", branch.cycles, " cycles ");
		text_add_char(out, branch.is_mispredicted ? 'M' : ' ');
		text_add_char(out, branch.is_predicted ? 'P' : ' ');
		text_add_char(out, branch.is_abort ? 'A' : ' ');
		text_add_string(out, branch.is_in_transaction ? "T " : "  ");
		text_add_hex(out, branch.unknown_flags, 0);
		text_add_char(out, ' ');
		text_add_string(out, branch_type_name(&branch, machine));
		text_add_char(out, ' ');
		text_add_string(out, branch_speculation_name(&branch));
		text_add_char(out, '\n');
	}
}

static void add_branch_stack(const struct dumped_recording *recording, const struct event_attr *attr,
			     const struct sample_tail *tail, struct text *out)
{
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) {
		add_count(out, "... branch callstack: nr:", count_branches(tail->branches) + 1, "\n");
		add_calls(tail->branches, 0, out);
	} else {
		add_branches(tail->branches, recording->machine, out);
	}
	if (!(attr->branch_sample_type & BRANCH_COUNTERS))
		return;
	add_count(out, "... branch stack counters: nr:", count_branches(tail->branches), "");
	add_count(out, " (counter width: ", recording->branch_counter_width, "");
	add_count(out, " max counter nr:", recording->branch_counters, ")\n");
	struct cursor counters = tail->branch_counters;
	for (uint64_t number = 0; cursor_left(&counters); number++)
		add_entry(out, number, cursor_u64(&counters), "\n");
}

static void add_registers(const char *title, const struct sample_regs *regs,
			  const struct register_names *names, struct text *out)
{
	if (!regs->abi)
		return;
	text_add_string(out, title);
	text_add_hex(out, regs->mask, 0);
	text_add_string(out, regs->abi == PERF_SAMPLE_REGS_ABI_64   ? " ABI 64-bit\n"
			     : regs->abi == PERF_SAMPLE_REGS_ABI_32 ? " ABI 32-bit\n"
								    : " ABI unknown\n");
	struct cursor values = regs->values;
	for (uint64_t mask = regs->mask; mask; mask &= mask - 1) {
		const char *name = names->by_number[__builtin_ctzll(mask)];
		text_add_string(out, ".... ");
		text_add_string(out, name);
		text_add_repeated(out, ' ', 5 - MIN(5, strlen(name)));
		add_word(out, " 0x", cursor_u64(&values));
		text_add_char(out, '\n');
	}
}

/* The offset is that of the word with the stack's size, which the bytes follow. */
static void add_stack(const struct record *record, const struct sample_tail *tail, struct text *out)
{
	add_count(out, "... ustack: size ", cursor_left(&tail->stack), "");
	add_hex_line(out, ", offset 0x", (uint64_t)(tail->stack.pos - record->bytes) - sizeof(uint64_t));
}

static void add_memory_fields(uint64_t type, const struct sample_tail *tail, struct text *out)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		add_count(out, "... weight: ", tail->weight, ",0x");
		text_add_hex(out, tail->weight2, 0);
		add_hex_line(out, ",0x", tail->weight3);
	} else if (type & PERF_SAMPLE_WEIGHT) {
		add_count(out, "... weight: ", tail->weight, "\n");
	}
	if (type & PERF_SAMPLE_DATA_SRC)
		add_hex_line(out, " . data_src: 0x", tail->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		add_hex_line(out, " .. phys_addr: 0x", tail->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE) {
		add_page_size(out, " .. data page size: ", tail->data_page_size);
		text_add_char(out, '\n');
	}
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE) {
		add_page_size(out, " .. code page size: ", tail->code_page_size);
		text_add_char(out, '\n');
	}
	if (type & PERF_SAMPLE_TRANSACTION)
		add_hex_line(out, "... transaction: ", tail->transaction);
}

/* The times follow the first word, which is a group's size or a lone counter's value. */
static void add_counters(struct cursor read, uint64_t format, struct text *out)
{
	struct counter_reader reader = counter_reader_over(read, format);
	cursor_u64(&read);
	text_add_string(out, "... sample_read:");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		add_word(out, "\n...... time enabled ", cursor_u64(&read));
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		add_word(out, "\n...... time running ", cursor_u64(&read));
	if (format & PERF_FORMAT_GROUP)
		add_count(out, "\n.... group nr ", reader.left, "");
	for (struct counter counter; counter_next(&reader, &counter);) {
		add_word(out, "\n..... id ", counter.id);
		add_word(out, ", value ", counter.value);
		if (format & PERF_FORMAT_LOST)
			add_count(out, ", lost ", counter.lost, "");
	}
	text_add_char(out, '\n');
}

static void add_origin(const struct record *record, const struct sample_head *head, uint64_t address,
		       struct text *out)
{
	text_add_string(out, "(IP, 0x");
	text_add_hex(out, record->misc, 0);
	add_ids(out, "): ", head->pid, head->tid);
	add_number(out, ": ", address);
}

bool dump_sample(const struct dumped_recording *recording, const struct event *event,
		 const struct record *record, struct sample_code *code, struct text *out)
{
	const struct event_attr *attr = &event->attr;
	uint64_t type = attr->sample_type;
	struct sample_head head;
	struct sample_tail tail;
	if (!sample_decode_head(attr, record, &head) || !sample_code_decode(code, attr, &head) ||
	    !sample_decode_tail(attr, head.rest, &tail))
		return false;
	add_origin(record, &head, head.ip, out);
	add_count(out, " period: ", head.period, "");
	add_number(out, " addr: ", head.addr);
	text_add_char(out, '\n');
	if (type & SAMPLE_BUILD_ID_OFFSET) {
		add_word(out, "... code: ", code->ip.value);
		add_build_id(out, &code->ip.id);
	}
	if (type & SAMPLE_ANY_CHAIN && attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		add_kernel_chain_and_calls(code, tail.branches, out);
	if (type & SAMPLE_ANY_CHAIN)
		add_chain(code, out);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		add_branch_stack(recording, attr, &tail, out);
	add_registers("... user regs: mask 0x", &tail.user_regs, &recording->registers, out);
	add_registers("... intr regs: mask 0x", &tail.intr_regs, &recording->registers, out);
	if (type & PERF_SAMPLE_STACK_USER)
		add_stack(record, &tail, out);
	add_memory_fields(type, &tail, out);
	if (type & PERF_SAMPLE_READ)
		add_counters(head.read, attr->read_format, out);
	return true;
}

bool dump_deferred_chain(const struct event *event, const struct record *record, struct sample_code *code,
			 struct text *out)
{
	struct sample_head head;
	if (!sample_decode_trailer(event, record, &head) || !sample_code_decode_deferred(code, event, record))
		return false;
	add_origin(record, &head, deferred_cookie(record), out);
	text_add_char(out, '\n');
	add_chain(code, out);
	return true;
}

bool dump_read(const struct event *event, const struct record *record, struct text *out)
{
	static const struct {
		uint64_t bit;
		const char *label;
	} parts[] = { { PERF_FORMAT_TOTAL_TIME_ENABLED, "... time enabled : " },
		      { PERF_FORMAT_TOTAL_TIME_RUNNING, "... time running : " },
		      { PERF_FORMAT_ID, "... id           : " },
		      { PERF_FORMAT_LOST, "... lost         : " } };
	struct cursor c = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&c), tid = (int32_t)cursor_u32(&c);
	uint64_t format = event->attr.read_format;
	text_format(out, ": %d %d %s", pid, tid, event->name);
	if (format & PERF_FORMAT_GROUP) {
		text_add_char(out, '\n');
		add_counters(sample_split_read(&c, format), format, out);
		return !c.failed;
	}
	add_count(out, " ", cursor_u64(&c), "\n");
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (format & parts[i].bit)
			add_count(out, parts[i].label, cursor_u64(&c), "\n");
	return !c.failed;
}
