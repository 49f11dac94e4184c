#include "libperf/self_read.h"

#include <stddef.h>

#if defined(__x86_64__) || defined(__i386__)

static bool read_counter(uint32_t number, uint64_t *value)
{
	*value = __builtin_ia32_rdpmc((int)number);
	return true;
}

static uint64_t read_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

const struct cpu_registers this_cpu = { read_counter, read_cycles };

#elif defined(__aarch64__) || (defined(__riscv) && __riscv_xlen == 64)

/* Here a register's name is part of the instruction. */
#ifdef __aarch64__
#define COUNTER(n) "mrs %0, pmevcntr" #n "_el0"
#define LAST_COUNTER "mrs %0, pmccntr_el0"
#define CYCLES "isb; mrs %0, cntvct_el0"
#else
#define COUNTER(n) "csrr %0, 0xc00 + " #n
#define LAST_COUNTER COUNTER(31)
#define CYCLES "rdtime %0"
#endif

/* clang-format off */
#define READ(n, instruction) case n: __asm__ volatile(instruction : "=r"(*value)); return true;
#define READ_TEN(tens) \
	READ(tens##0, COUNTER(tens##0)) READ(tens##1, COUNTER(tens##1)) READ(tens##2, COUNTER(tens##2)) \
	READ(tens##3, COUNTER(tens##3)) READ(tens##4, COUNTER(tens##4)) READ(tens##5, COUNTER(tens##5)) \
	READ(tens##6, COUNTER(tens##6)) READ(tens##7, COUNTER(tens##7)) READ(tens##8, COUNTER(tens##8)) \
	READ(tens##9, COUNTER(tens##9))

static bool read_counter(uint32_t number, uint64_t *value)
{
	switch (number) {
	READ_TEN() READ_TEN(1) READ_TEN(2) READ(30, COUNTER(30)) READ(31, LAST_COUNTER)
	default: return false;
	}
}
/* clang-format on */

static uint64_t read_cycles(void)
{
	uint64_t cycles;
	__asm__ volatile(CYCLES : "=r"(cycles));
	return cycles;
}

const struct cpu_registers this_cpu = { read_counter, read_cycles };

#else

const struct cpu_registers this_cpu = { NULL, NULL };

#endif

/* Nanoseconds since the kernel wrote the page's times. */
static uint64_t time_since_update(const volatile struct perf_event_mmap_page *page, uint64_t cycles)
{
	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	unsigned shift = page->time_shift % 64;
	uint64_t factor = page->time_mult, high = cycles >> shift, low = cycles - (high << shift);
	return page->time_offset + high * factor + (low * factor >> shift);
}

/* The kernel starts a counter below zero, so that it overflows, and the page's offset allows for that. */
static uint64_t extend_sign(uint64_t value, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1) % 64;
	return ((value & (sign + (sign - 1))) ^ sign) - sign;
}

bool self_read(const volatile struct perf_event_mmap_page *page, const struct cpu_registers *registers,
	       bool wants_times, struct perf_counts_values *out)
{
	/* The kernel changes the page only on this CPU, so it is enough that the compiler keeps the order. */
	for (;;) {
		uint32_t version = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		uint32_t index = page->index;
		uint64_t raw;
		if (!registers->counter || !page->cap_user_rdpmc || !index ||
		    (wants_times && !page->cap_user_time) || !registers->counter(index - 1, &raw))
			return false;
		out->val = (uint64_t)page->offset + extend_sign(raw, page->pmc_width);
		if (wants_times) {
			uint64_t passed = time_since_update(page, registers->cycles());
			out->ena = page->time_enabled + passed;
			out->run = page->time_running + passed;
		}
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		if (page->lock == version)
			return true;
	}
}
