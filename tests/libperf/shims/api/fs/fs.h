/* What libperf's tests use of perf's libapi, to find a tracepoint's id. */
#pragma once

#include <stdio.h>

/* They look for tracefs below debugfs, which need not be mounted. The working folder has a link for that. */
static inline const char *sysfs__mountpoint(void)
{
	return ".";
}

static inline int filename__read_int(const char *path, int *value)
{
	FILE *file = fopen(path, "r");
	int found = file ? fscanf(file, "%d", value) : 0;
	if (file)
		fclose(file);
	return found == 1 ? 0 : -1;
}
