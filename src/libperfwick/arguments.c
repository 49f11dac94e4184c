#include "libperfwick/arguments.h"

#include <inttypes.h>

#include "perfdata/writer.h"

/* Anything larger was never set. */
#define MAX_STRUCT_SIZE KIB(4)

struct wick_error *sized_copy(void *own, size_t own_size, const void *given, const char *type)
{
	size_t size = given ? *(const size_t *)given : 0;
	if (given && (!size || size % sizeof(size_t) || size > MAX_STRUCT_SIZE))
		return misuse("the `size` of a struct %s is %zu, and not its sizeof", type, size);
	for (size_t at = own_size; at < size; at++)
		if (((const char *)given)[at])
			return misuse("a struct %s uses a field that libperfwick " WICK_VERSION " lacks",
				      type);
	memset(own, 0, own_size);
	if (given)
		memcpy(own, given, MIN(size, own_size));
	return NULL;
}

struct wick_error *flags_check(uint64_t flags, uint64_t last, const char *type)
{
	uint64_t unknown = flags & ~(2 * last - 1);
	if (unknown)
		return misuse("a struct %s has flags that libperfwick " WICK_VERSION " lacks (%#" PRIx64 ")",
			      type, unknown);
	return NULL;
}

struct wick_error *zstd_level_check(uint64_t level)
{
	if (level > (uint64_t)writer_max_zstd_level())
		return misuse("`zstd_level` is %" PRIu64 ", and not from 0 to %d", level,
			      writer_max_zstd_level());
	return NULL;
}

struct wick_error *path_keep(struct arena *arena, const char *path, const char **out)
{
	if (!*path)
		return misuse("a path is empty");
	AUTO(heap_drop) char *folder = NULL;
	if (*path != '/' && strcmp(path, "-") != 0 && !(folder = getcwd(NULL, 0)))
		return error_from_errno(errno, "cannot write %s", path);
	AUTO(text_release) struct text whole = { 0 };
	text_format(&whole, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
	TRY_ALLOC(!whole.failed && (*out = arena_copy(arena, whole.data, whole.len)));
	return NULL;
}
