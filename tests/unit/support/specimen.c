/* Code to unwind: one call of specimen_run passes through every kind of frame that compilers make. */
#include <alloca.h>
#include <time.h>

#define SEPARATE __attribute__((noinline))

int specimen_run(int depth);
int specimen_exported(int value);

static volatile int sink;

/* Others may replace an exported function, so calls to it go through the PLT. */
SEPARATE int specimen_exported(int value)
{
	return value + sink;
}

static inline __attribute__((always_inline)) int inlined(int value)
{
	return specimen_exported(value) ^ sink;
}

static SEPARATE int enters_vdso(int value)
{
	struct timespec resolution;
	return inlined(value) + clock_getres(CLOCK_MONOTONIC, &resolution);
}

/* Six values outlive a call, so even the frame pointer's register is put to other use. */
static SEPARATE int saves_registers(int value)
{
	int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
	sink = enters_vdso(value);
	sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;
	return sink;
}

static SEPARATE int allocates(int value)
{
	volatile char *room = alloca((unsigned)sink % 8 + 40);
	room[0] = 1;
	return saves_registers(value) + room[0];
}

static SEPARATE int realigns(int value)
{
	_Alignas(64) volatile int aligned = value;
	return allocates(value) + aligned;
}

/* With both at once, GCC describes the frame with expressions. */
static SEPARATE int realigns_and_allocates(int value)
{
	_Alignas(64) volatile int aligned = value;
	volatile char *room = alloca((unsigned)sink % 8 + 24);
	room[0] = 1;
	return realigns(value) + aligned + room[0];
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point */
static SEPARATE int recurses(int depth)
{
	volatile int locals[32];
	locals[0] = depth ? recurses(depth - 1) : realigns_and_allocates(sink);
	return locals[0];
}

int specimen_run(int depth)
{
	sink = recurses(depth);
	return sink = 0;
}
