/* Compiler attributes, scope guards and arithmetic shorthands. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define KIB(n) ((size_t)(n) << 10)
#define MIB(n) ((size_t)(n) << 20)
#define PREFETCH_DISTANCE 16 /* how many rounds of a short loop a cache miss lasts */
#define NS_PER_SECOND UINT64_C(1000000000)
#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* These four evaluate their arguments more than once. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ALIGN_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* Calls release(&variable) when the variable leaves its scope. Initialise it where it is declared. */
#define AUTO(release) __attribute__((cleanup(release)))

/* Yields a pointer and leaves NULL behind, which disarms its guard. */
#define MOVE(pointer)                                                                                        \
	({                                                                                                   \
		__typeof__(pointer) moved_ = (pointer);                                                      \
		(pointer) = NULL;                                                                            \
		moved_;                                                                                      \
	})

/* Defines name_drop, the guard for a `struct name *` that name_free releases. */
#define DEFINE_DROP(name)                                                                                    \
	static inline void name##_drop(struct name **handle)                                                 \
	{                                                                                                    \
		name##_free(*handle);                                                                        \
	}

/* The guard for any pointer from malloc. */
static inline void heap_drop(void *pointer_to_pointer)
{
	void *pointer;
	__builtin_memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

/* Leaves -1 behind: the number may soon be another thread's. */
static inline void fd_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
