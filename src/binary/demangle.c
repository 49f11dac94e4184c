#include "binary/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it differently from the C library */
#include <libiberty/demangle.h>

#include "base/limits.h"

struct output {
	struct text *text;
	size_t start;
	jmp_buf too_long;
};

/* The demanglers keep their state on the stack, so they can be left from here. */
static void append(const char *piece, size_t size, void *context)
{
	struct output *output = context;
	if (output->text->failed || output->text->len - output->start + size > LIMIT_DEMANGLED)
		longjmp(output->too_long, 1);
	text_add(output->text, piece, size);
}

static bool try_demanglers(const char *name, struct text *out)
{
	struct output output = { out, out->len };
	if (setjmp(output.too_long))
		return false;
	/* Rust's older scheme is valid C++ mangling too, so Rust has the first try. */
	bool maybe_rust = starts_with(name, "_R") || (starts_with(name, "_ZN") && strstr(name, "17h"));
	if (maybe_rust && rust_demangle_callback(name, DMGL_NO_OPTS, append, &output))
		return true;
	out->len = output.start;
	return starts_with(name, "_Z") &&
	       cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_TYPES, append, &output);
}

void demangle(const char *name, struct text *out)
{
	size_t start = out->len;
	if (*name == '_' && try_demanglers(name, out))
		return;
	out->len = start;
	text_add_string(out, name);
}
