/* Every kind of branch, without a C library, for 64 and 32 bits. */
/* NOLINTBEGIN(misc-no-recursion) */
#define APART __attribute__((noipa))

/* Few CPUs can run these, and none can step a transaction. The build that is stepped has nops as long. */
#ifdef STEPPED
#define PTWRITE ".byte 0x0f, 0x1f, 0x40, 0\n"
#define XBEGIN(label) ".byte 0x66, 0x0f, 0x1f, 0x44, 0, 0\n"
#define XEND ".byte 0x0f, 0x1f, 0\n"
#else
#define PTWRITE "ptwrite %%eax\n"
#define XBEGIN(label) "xbegin " label "\n"
#define XEND "xend\n"
#endif

#ifdef __x86_64__
#define SYSCALL "syscall"
#define AX "%%rax"
#define SP "%%rsp"
enum {
	GETPID = 39,
	EXIT = 60
};
#else
#define SYSCALL "int $0x80"
#define AX "%%eax"
#define SP "%%esp"
enum {
	GETPID = 20,
	EXIT = 1
};
#endif

static volatile unsigned sink;

APART static void call_kernel(long number)
{
	__asm__ volatile(SYSCALL : "+a"(number) : "D"(0), "b"(0) : "cx", "memory");
}

APART static unsigned fibonacci(unsigned n)
{
	return sink = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

APART static unsigned descend(unsigned depth)
{
	return sink = depth ? descend(depth - 1) + 1 : 0;
}

APART static unsigned choose(unsigned n)
{
	switch (n % 6) {
	case 0:
		return sink + 3;
	case 1:
		return sink * n;
	case 2:
		return fibonacci(3);
	case 3:
		return sink ^ 9;
	case 4:
		return descend(2);
	default:
		return sink >> 2;
	}
}

APART static unsigned rare_branches(unsigned n)
{
	static char source[9], copy[9];
	char *from = source, *to = copy;
	unsigned long count = sizeof(copy);
	__asm__ volatile("call 1f\n1: pop " AX ::: "ax");
	__asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count)::"memory");
	__asm__ volatile("mov $3, %%ecx\n1: loop 1b\njecxz 2f\nnop\n2:" ::: "cx");
	return n;
}

/* Returns elsewhere than to its call, as a retpoline does. */
APART static unsigned divert(unsigned n)
{
	__asm__ volatile("mov $2f, " AX "\ncall 1f\nud2\n1: mov " AX ", (" SP ")\nret\n2:" ::
				 : "ax", "memory");
	return n;
}

APART static unsigned transact(unsigned n)
{
	__asm__ volatile(XBEGIN("2f") "mov $4, %%ecx\n1: nop\ndec %%ecx\njnz 1b\nnop\n" XEND "2:" ::: "cx");
	return n;
}

APART static unsigned write_to_trace(unsigned n)
{
	__asm__ volatile("nop\n" PTWRITE "nop\n" PTWRITE ::"a"(n));
	return n;
}

void _start(void) /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
{
	static unsigned (*const volatile jobs[])(unsigned) = {
		fibonacci, descend, choose, rare_branches, divert, transact, write_to_trace,
	};
	descend(70); /* deeper than a CPU's stack of return addresses */
	for (unsigned round = 0, random = 1; round < 200; round++) {
		random = random * 1103515245 + 12345;
		jobs[(random >> 16) % (sizeof(jobs) / sizeof(*jobs))](random >> 29);
		if (round % 16 == 0)
			call_kernel(GETPID);
	}
	call_kernel(EXIT);
}
/* NOLINTEND(misc-no-recursion) */
