#include "binary/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it differently from the C library */
#include <libiberty/demangle.h>

static void append(const char *piece, size_t size, void *out)
{
	text_add(out, piece, size);
}

void demangle(const char *name, struct text *out)
{
	size_t start = out->len;
	/* Rust's older scheme is valid C++ mangling too, so Rust has the first try. */
	bool maybe_rust = starts_with(name, "_R") || (starts_with(name, "_ZN") && strstr(name, "17h"));
	if (maybe_rust && rust_demangle_callback(name, DMGL_NO_OPTS, append, out))
		return;
	out->len = start;
	if (starts_with(name, "_Z") &&
	    cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_TYPES, append, out))
		return;
	out->len = start;
	text_add_string(out, name);
}
