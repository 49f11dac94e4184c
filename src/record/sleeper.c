#include "record/sleeper.h"

#include <fcntl.h>

#include "base/file.h"
#include "kernel/host.h"
#include "kernel/tasks.h"
#include "perfdata/encode.h"
#include "perfdata/header.h"
#include "unwind/arch.h"
#include "unwind/stack_end.h"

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
	size_t size = cursor_left(&at->stack) / 8 * 8;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		put_u64(out, size);
	if (size) {
		text_add(out, at->stack.pos, size);
		put_u64(out, size);
	}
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

static void read_stack(const struct kernel *kernel, const struct event_attr *attr, int32_t tid,
		       struct position *at, struct text *copy)
{
	if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
		return;
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%d/mem", kernel->proc, tid);
	AUTO(fd_close) int fd = open(text_string(&path), O_RDONLY | O_CLOEXEC);
	/* The largest copy leaves no room for the sample's other fields. */
	size_t size = MIN(attr->sample_stack_user, UINT16_MAX - KIB(1));
	text_add_repeated(copy, 0, size);
	ssize_t got = fd < 0 || copy->failed ? 0 : pread(fd, copy->data, size, (off_t)at->sp);
	at->stack = cursor_over(copy->data, (size_t)MAX(got, 0), false);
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
		read_stack(kernel, attr, tid, &at, &copy);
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
