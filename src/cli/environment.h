/* The environment, in which an empty variable counts as unset. */
#pragma once

#include <stdlib.h>

/* NULL for one that is unset or empty. */
static inline const char *environment_value(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}
