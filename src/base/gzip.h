/* Compresses text on its way to a sink. A failure sticks in the sink. */
#pragma once

#include <zlib.h>

#include "base/file.h"

/* Zero it and set the sink. It must not move. */
struct gzip {
	struct sink *sink;
	struct text text; /* add to this */
	z_stream stream;
};

MUST_CHECK bool gzip_start(struct gzip *gzip);
/* Call between pieces. Returns false once output has failed. */
bool gzip_relieve(struct gzip *gzip);
void gzip_finish(struct gzip *gzip);
void gzip_release(struct gzip *gzip);
