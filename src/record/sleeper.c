#include "record/sleeper.h"

#include <fcntl.h>

#include "base/file.h"
#include "kernel/host.h"
#include "kernel/tasks.h"
#include "perfdata/encode.h"
#include "perfdata/header.h"
#include "unwind/stack_end.h"
#include "unwind/step.h"

/* All 0 if it is not known. */
struct position {
	uint64_t sp, pc;
	struct cursor stack;
};

static void put_registers(const struct event_attr *attr, const struct position *at, struct text *out)
{
	const struct arch *arch = arch_of(host_machine());
	/* Without the stack, the one register that is asked for is the link register, which is not known. */
	if (!at->pc || !(attr->sample_type & PERF_SAMPLE_STACK_USER)) {
		put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
		return;
	}
	put_u64(out, (at->sp | at->pc) > UINT32_MAX ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
	for (uint64_t rest = attr->sample_regs_user; rest; rest &= rest - 1) {
		unsigned number = (unsigned)__builtin_ctzll(rest);
		put_u64(out, number == arch->sampled_pc	     ? at->pc
			     : number == arch->stack_pointer ? at->sp
							     : 0);
	}
}

static void put_stack(struct cursor stack, struct text *out)
{
	size_t size = cursor_left(&stack) / 8 * 8;
	put_u64(out, size);
	if (size) {
		text_add(out, stack.pos, size);
		put_u64(out, size);
	}
}

static void put_sample(const struct event_attr *attr, struct sample_head head, const struct position *at,
		       struct text *out)
{
	uint16_t misc = misc_with_stack_end(PERF_RECORD_MISC_USER, at->pc ? STACK_ASLEEP : STACK_UNSEEN);
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, misc);
	head.ip = at->pc;
	sample_encode_head(out, attr->sample_type, &head);
	uint64_t chain[] = { at->pc ? 2 : 0, PERF_CONTEXT_USER, at->pc };
	put_words(out, chain, 1 + *chain);
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		put_registers(attr, at, out);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		put_stack(at->stack, out);
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		put_u64(out, 0);
	record_end(out, start);
}

void sleeper_put_unseen(const struct event_attr *attr, const struct sample_head *head, struct text *out)
{
	put_sample(attr, *head, &(struct position){ 0 }, out);
}

/* The line is "running", or else it ends in the two addresses. */
static bool parse_position(char *line, struct position *at)
{
	char *pc = strrchr(line, ' ');
	if (!pc)
		return false;
	*pc = '\0';
	const char *sp = strrchr(line, ' ');
	*at = (struct position){ sp ? strtoull(sp, NULL, 16) : 0, strtoull(pc + 1, NULL, 16) };
	return at->sp && at->pc;
}

/* Adds to the copy what lies from `address` on, as far as a sample may hold it. */
static void read_stack(const struct kernel *kernel, const struct event_attr *attr, int32_t tid,
		       uint64_t address, struct text *copy)
{
	/* The largest copy leaves no room for the sample's other fields. */
	size_t known = copy->len, size = MIN(attr->sample_stack_user, UINT16_MAX - KIB(2));
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER) || known >= size)
		return;
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%d/mem", kernel->proc, tid);
	AUTO(fd_close) int fd = open(text_string(&path), O_RDONLY | O_CLOEXEC);
	text_add_repeated(copy, 0, size - known);
	ssize_t got =
		fd < 0 || copy->failed ? 0 : pread(fd, copy->data + known, size - known, (off_t)address);
	copy->len = known + (size_t)MAX(got, 0);
}

static bool is_said_to_sleep(const struct kernel *kernel, int32_t tid)
{
	AUTO(text_release) struct text file = { 0 }, state = { 0 };
	text_format(&file, "%d/status", tid);
	return host_keyed_value(kernel, text_string(&file), "State", &state) &&
	       strchr("SDTt", *text_string(&state));
}

bool sleeper_put_seen(const struct kernel *kernel, const struct event_attr *attr, int32_t pid, int32_t tid,
		      struct text *out)
{
	AUTO(text_release) struct text line = { 0 }, copy = { 0 };
	struct position at = { 0 };
	if (host_read_line(&line, kernel->proc, "%d/task/%d/syscall", tid, tid)) {
		if (!line.len || !parse_position(line.data, &at))
			return false;
		read_stack(kernel, attr, tid, at.sp, &copy);
		at.stack = cursor_over(copy.data, copy.len, false);
	} else if (!is_said_to_sleep(kernel, tid)) {
		return false;
	}
	struct task_status status;
	if (!pid && !task_read_status(kernel, tid, &status))
		pid = status.pid;
	if (pid)
		put_sample(attr, (struct sample_head){ .pid = pid, .tid = tid, .cpu = -1 }, &at, out);
	return pid;
}

/* Most short copies end at the stack's top, which the one word beyond them tells. */
static bool has_gap(const struct kernel *kernel, int32_t tid, uint64_t end)
{
	uint64_t beyond = ALIGN_UP(end, SMALLEST_PAGE), word;
	return stack_copy_may_meet_gap(end) && kernel->peek &&
	       kernel->peek(kernel, tid, &beyond, 1, sizeof(word), &word) == 1;
}

bool sleeper_put_completed(const struct kernel *kernel, const struct event_attr *attr,
			   const struct record *sample, struct text *out)
{
	struct sample_head head;
	struct sample_tail tail;
	struct unwind_state state;
	if (!sample_decode_head(attr, sample, &head) || !sample_decode_tail(attr, head.rest, &tail) ||
	    tail.user_regs.abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !step_begin(arch_of(host_machine()), &tail, &state))
		return false;
	size_t known = cursor_left(&tail.stack);
	const uint8_t *field = tail.stack.pos - sizeof(uint64_t), *after = tail.user_state.end;
	if (!known || !has_gap(kernel, head.tid, state.stack_start + known))
		return false;
	AUTO(text_release) struct text copy = { 0 };
	text_add(&copy, tail.stack.pos, known);
	read_stack(kernel, attr, head.tid, state.stack_start + known, &copy);
	size_t others = sample->size - (size_t)(after - field) + 2 * sizeof(uint64_t);
	if (copy.failed || copy.len <= known || others + copy.len > UINT16_MAX)
		return false;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, sample->misc);
	text_add(out, sample->bytes + RECORD_HEADER_SIZE,
		 (size_t)(field - sample->bytes) - RECORD_HEADER_SIZE);
	put_stack(cursor_over(copy.data, copy.len, false), out);
	text_add(out, after, (size_t)(sample->bytes + sample->size - after));
	record_end(out, start);
	return true;
}
