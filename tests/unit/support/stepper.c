#include "support/stepper.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <pthread.h>
#include <signal.h>

#include "support/check.h"

void steps_release(struct steps *steps)
{
	vec_release(&steps->all);
	arena_release(&steps->copies);
}

#ifdef __x86_64__

enum {
	TRAP_FLAG = 0x100,
	MAX_INSTRUCTION_SIZE = 15,
	MAX_STEPS = 20000
};

/* For the signal handlers. They may allocate, because the code that they interrupt never does. */
static struct {
	struct steps *steps;
	int (*function)(int);
	int argument;
	bool in_signal_handler;
	uint64_t stack_end, return_sp; /* the second is 0 until the function is entered */
	uint64_t last_sp;
	struct backtrace truth;
} job;

/* The sanitizer's memcpy would object to the red zones between variables. */
static __attribute__((no_sanitize("address"))) struct cursor copy_stack(uint64_t sp)
{
	size_t size = job.stack_end - sp;
	uint64_t *copy = arena_alloc(&job.steps->copies, size);
	require(copy);
	for (size_t i = 0; i < size / 8; i++)
		copy[i] = ((const volatile uint64_t *)sp)[i]; /* NOLINT(performance-no-int-to-ptr) */
	return cursor_over(copy, size, false);
}

/* As the kernel does, this trusts the register whatever it holds. */
static struct cursor follow_frame_pointers(struct cursor stack, uint64_t pc, uint64_t sp, uint64_t fp)
{
	uint64_t chain[RIG_MAX_FRAMES] = { pc };
	size_t depth = 1;
	for (; depth < ARRAY_LEN(chain); depth++) {
		struct cursor record = cursor_at(stack, fp - sp);
		fp = cursor_u64(&record);
		chain[depth] = cursor_u64(&record);
		if (record.failed)
			break;
	}
	return cursor_over(arena_copy(&job.steps->copies, chain, depth * 8), depth * 8, false);
}

static void ask_libunwind(ucontext_t *context, struct backtrace *truth)
{
	unw_cursor_t cursor;
	require(!unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME));
	do
		require(!unw_get_reg(&cursor, UNW_REG_IP, &truth->addresses[truth->depth++]));
	while (truth->depth < RIG_MAX_FRAMES && unw_step(&cursor) > 0);
}

static void follow_instruction(uint64_t pc, uint64_t sp, uint64_t top_of_stack)
{
	uint64_t *addresses = job.truth.addresses;
	if (sp == job.last_sp - 8 && top_of_stack - addresses[0] <= MAX_INSTRUCTION_SIZE &&
	    top_of_stack != pc) {
		require(job.truth.depth < RIG_MAX_FRAMES);
		addresses[0] = top_of_stack;
		memmove(addresses + 1, addresses, job.truth.depth++ * sizeof(*addresses));
	} else if (sp == job.last_sp + 8 && pc == addresses[1]) {
		memmove(addresses, addresses + 1, --job.truth.depth * sizeof(*addresses));
		addresses[job.truth.depth] = 0;
	}
	addresses[0] = pc;
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number, (void)info;
	static const int by_kernel_number[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI,
						REG_RDI, REG_RBP, REG_RSP, REG_RIP };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uint64_t pc = (uint64_t)registers[REG_RIP], sp = (uint64_t)registers[REG_RSP];
	if (pc == (uintptr_t)job.function)
		job.return_sp = sp + 8;
	if (sp == job.return_sp || job.steps->all.len == MAX_STEPS)
		registers[REG_EFL] &= ~TRAP_FLAG;
	struct step step = { .sample.stack = copy_stack(sp) };
	ask_libunwind(context, &step.judged);
	bool is_inside = sp < job.return_sp;
	struct cursor top = step.sample.stack;
	if (is_inside)
		follow_instruction(pc, sp, cursor_u64(&top));
	else
		job.truth = step.judged;
	job.last_sp = sp;
	if (!is_inside)
		return;
	step.truth = job.truth;
	for (size_t i = 0; i < ARRAY_LEN(by_kernel_number); i++)
		step.sample.registers[i] = (uint64_t)registers[by_kernel_number[i]];
	for (size_t i = 0; i < 8; i++)
		step.sample.registers[16 + i] = (uint64_t)registers[REG_R8 + i];
	step.sample.kernel_chain =
		follow_frame_pointers(step.sample.stack, pc, sp, (uint64_t)registers[REG_RBP]);
	require(vec_push(&job.steps->all, step));
}

static void call_stepping(int number)
{
	(void)number;
	__asm__ volatile("pushfq; orq %0, (%%rsp); popfq; nop" : : "i"(TRAP_FLAG) : "memory", "cc");
	job.argument = job.function(job.argument);
}

static void *run(void *unused)
{
	/* Only the C library's frames lie above this one, and the thread's own data above those. */
	job.stack_end = (uintptr_t)__builtin_frame_address(0) + 1024;
	if (job.in_signal_handler)
		raise(SIGUSR1);
	else
		call_stepping(0);
	return unused;
}

void steps_take(struct steps *steps, int (*function)(int), int argument, bool in_signal_handler)
{
	job = (__typeof__(job)){ steps, function, argument, in_signal_handler };
	require(!sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO },
			   NULL));
	require(!sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = call_stepping }, NULL));
	/* Its cache would give an interrupted address the rule of an equal return address. */
	unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_NONE);
	pthread_t thread;
	require(!pthread_create(&thread, NULL, run, NULL) && !pthread_join(thread, NULL));
	require(steps->all.len && steps->all.len < MAX_STEPS);
}

#else

void steps_take(struct steps *steps, int (*function)(int), int argument, bool in_signal_handler)
{
	(void)steps, (void)function, (void)argument, (void)in_signal_handler;
}

#endif
