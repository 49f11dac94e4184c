#include "subject.h"

#include <err.h>
#include <link.h>
#include <linux/hw_breakpoint.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

/* The same before and after an exec. */
#define WATCHED_ADDRESS 0x10000000

enum {
	SKIPPED = 77,
	EXEC = -1
};

static char *kind;
static volatile int *watched;
static char probed_path[32];

static bool is(const char *name)
{
	return !strcmp(kind, name);
}

static __attribute__((noinline)) void probed(void)
{
	__asm__ volatile("");
}

static int find_probed(struct dl_phdr_info *program, size_t size, void *offset)
{
	(void)size;
	uintptr_t address = (uintptr_t)probed - program->dlpi_addr;
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*(__u64 *)offset = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

static uint32_t number_in(const char *path)
{
	char text[32];
	FILE *file = fopen(path, "r");
	if (!file || !fgets(text, sizeof(text), file))
		err(SKIPPED, "cannot read %s", path);
	fclose(file);
	return (uint32_t)strtoul(text, NULL, 10);
}

bool subject_is_exact(void)
{
	return is("breakpoint") || is("tracepoint") || is("uprobe");
}

struct perf_event_attr subject_attr(void)
{
	struct perf_event_attr attr = software_event(0, 1);
	if (is("faults")) {
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	} else if (is("breakpoint")) {
		attr.type = PERF_TYPE_BREAKPOINT;
		attr.bp_type = HW_BREAKPOINT_W;
		attr.bp_addr = WATCHED_ADDRESS;
		attr.bp_len = sizeof(*watched);
	} else if (is("tracepoint")) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = number_in("/sys/kernel/tracing/events/syscalls/sys_enter_getppid/id");
	} else if (is("uprobe")) {
		attr.type = number_in("/sys/bus/event_source/devices/uprobe/type");
		snprintf(probed_path, sizeof(probed_path), "/proc/self/exe");
		attr.uprobe_path = (uintptr_t)probed_path;
		dl_iterate_phdr(find_probed, &attr.probe_offset);
	} else {
		attr.config = is("cpu-clock") ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
		attr.freq = is("task-clock");
		attr.sample_period = attr.freq ? 1000000000 / CLOCK_PERIOD : CLOCK_PERIOD;
	}
	return attr;
}

void subject_forget_attr(void)
{
	probed_path[0] = '\0';
}

static int64_t cpu_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void cause_one(void)
{
	if (is("faults"))
		cause_faults(1);
	else if (is("breakpoint"))
		*watched = 1;
	else if (is("tracepoint"))
		getppid();
	else if (is("uprobe"))
		probed();
	else
		for (int64_t end = cpu_time() + CLOCK_PERIOD; cpu_time() < end;)
			for (volatile int i = 0; i < 20000; i++)
				continue;
}

/* Answers once at the start, and then after each order. */
static _Noreturn void obey(void)
{
	int order;
	while (write(STDIN_FILENO, "", 1) == 1 &&
	       read(STDIN_FILENO, &order, sizeof(order)) == sizeof(order)) {
		if (order == EXEC)
			execv("/proc/self/exe", (char *[]){ kind, kind, kind, NULL });
		while (order-- > 0)
			cause_one();
	}
	_exit(0);
}

void subject_choose(char **words)
{
	kind = words[1];
	watched = mmap((void *)WATCHED_ADDRESS, sizeof(*watched), PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	require(kind && watched != MAP_FAILED);
	if (words[2])
		obey();
	struct perf_event_attr attr = subject_attr();
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		err(SKIPPED, "the kernel refuses the event");
	close(fd);
}

static void await(const struct subject *subject)
{
	assert_int_equal(read(subject->socket, &(char){ 0 }, 1), 1);
}

struct subject subject_start(bool is_child)
{
	if (!is_child)
		return (struct subject){ 0 };
	int ends[2];
	assert_done(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
	struct subject subject = { fork(), ends[0] };
	if (!subject.pid) {
		dup2(ends[1], STDIN_FILENO);
		closefrom(STDERR_FILENO + 1);
		obey();
	}
	close(ends[1]);
	await(&subject);
	return subject;
}

void subject_act(const struct subject *subject, int count)
{
	if (subject->pid) {
		assert_int_equal(write(subject->socket, &count, sizeof(count)), sizeof(count));
		await(subject);
	}
	while (!subject->pid && count--)
		cause_one();
}

void subject_act_for_ever(const struct subject *subject)
{
	assert_int_equal(write(subject->socket, &(int){ INT32_MAX }, sizeof(int)), sizeof(int));
}

void subject_exec(const struct subject *subject)
{
	subject_act(subject, EXEC);
}

void subject_end(const struct subject *subject)
{
	if (subject->pid) {
		close(subject->socket);
		kill(subject->pid, SIGKILL);
		assert_int_equal(waitpid(subject->pid, NULL, 0), subject->pid);
	}
}
