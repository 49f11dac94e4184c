#include <perfwick/common.h>

#include "base/error.h"

const char *wick_version(void)
{
	return WICK_VERSION;
}

const char *wick_error_message(const struct wick_error *error)
{
	return error ? error_message(error) : "";
}

const char *wick_error_excerpt(const struct wick_error *error)
{
	const char *excerpt = error ? error_excerpt(error) : NULL;
	return excerpt ? excerpt : "";
}

int wick_error_code(const struct wick_error *error)
{
	return error ? error_code(error) : 0;
}

void wick_error_free(struct wick_error *error)
{
	error_free(error);
}
