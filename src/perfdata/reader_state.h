/* What opening a recording leaves for reading it. */
#pragma once

#include "perfdata/parts.h"
#include "perfdata/reader.h"
#include "perfdata/unread.h"

struct reader {
	struct header header;
	const char *name;
	struct record_stream stream;
	struct parts *parts; /* NULL unless the records are spread over several files */
	struct unread unread;
	struct cursor trace_data;
	struct text trace_copy; /* if there is no map */
	bool is_settled, salvages, is_of_simpleperf;
};
