/* The time, for measuring how long things last. */
#pragma once

#include <time.h>

#include "base/macros.h"

/* In nanoseconds since some moment in the past. */
static inline uint64_t clock_now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
