/* The time, for measuring how long things last. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "base/macros.h"

/* In nanoseconds since some moment in the past. */
static inline uint64_t clock_now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static inline double clock_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / NS_PER_SECOND;
}
