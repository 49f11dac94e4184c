#include "binary/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it differently from the C library */
#include <libiberty/demangle.h>

#include "base/limits.h"

enum {
	MAX_BINDER_DIGITS = 2
};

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

/*
 * In Rust's newer scheme, "FG" or "DG" and a number bind that many lifetimes. libiberty counts through them
 * even where it prints nothing, so nothing could stop it. The same letters may be part of a name or a hash;
 * then, and only then, another letter does as well as the G.
 */
static bool binds_too_many(const char *name)
{
	if (!strstr(name, "FG") && !strstr(name, "DG"))
		return false;
	AUTO(text_release) struct text copy = { 0 }, unwanted = { 0 };
	text_add_string(&copy, name);
	size_t digits = 0;
	for (size_t i = copy.len; i-- > 1; digits = name[i] == '_' ? 0 : digits + 1)
		if (name[i] == 'G' && strchr("FD", name[i - 1]) && digits > MAX_BINDER_DIGITS)
			copy.data[i] = 'Z';
	return !try_demanglers(text_string(&copy), &unwanted);
}

void demangle(const char *name, struct text *out)
{
	size_t start = out->len;
	if (*name == '_' && !(name[1] == 'R' && binds_too_many(name)) && try_demanglers(name, out))
		return;
	out->len = start;
	text_add_string(out, name);
}
