/* A short way through frames of many shapes, the C library and a signal handler, to be stepped through. */
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "burn.h"

static volatile long sink = 3;

NOT_INLINED long plain(long value)
{
	return value * sink + 1;
}

NOT_INLINED long by_tail_call(long value)
{
	return plain(plain(value) + value);
}

NOT_INLINED long with_large_frame(long value)
{
	volatile long room[300];
	room[value & 63] = value;
	return by_tail_call(room[value & 63]) + value;
}

NOT_INLINED long with_frame_of_any_size(long value)
{
	volatile char *room = __builtin_alloca((size_t)(value & 31) + 1);
	*room = 1;
	return with_large_frame(value) + *room;
}

NOT_INLINED double with_fractions(double first, double second)
{
	long (*volatile callee)(long) = with_frame_of_any_size;
	return (double)callee(sink) * first + second;
}

NOT_INLINED long with_many_arguments(int count, ...)
{
	va_list rest;
	va_start(rest, count);
	long sum = plain(va_arg(rest, long));
	va_end(rest);
	return sum + count;
}

NOT_INLINED int compare(const void *left, const void *right)
{
	return (int)with_many_arguments(1, *(const long *)left - *(const long *)right);
}

NOT_INLINED void handler(int signal_number)
{
	sink = plain(signal_number) + 1;
}

int main(void)
{
	long numbers[] = { sink, 1 };
	sink = (long)with_fractions((double)sink, (double)sink / 2);
	qsort(numbers, 2, sizeof(*numbers), compare);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	return kill(getpid(), SIGUSR1);
}
