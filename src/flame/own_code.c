#include "flame/own_code.h"

#include <ctype.h>

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !starts_with(text, *starts))
		starts++;
	return *starts;
}

bool label_is_the_systems(const struct label *label)
{
	static const char *const binaries[] = { "libc.so", "libc-",    "libpthread", "libstdc++", "libc++",
						"ld-",	   "libgcc_s", "libm.so",    "[",	  NULL };
	return label->kind == LABEL_KERNEL || label->kind == LABEL_CUT ||
	       (!starts_with(label->binary, "[JIT]") && starts_with_any(label->binary, binaries));
}

/* Rust names a method "<Type as Trait>::method". Returns the first path in that, or NULL for a built-in
 * type's own. */
static const char *first_path(const char *name)
{
	const char *end = strstr(name, "::"), *start = end;
	while (start && start > name && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	return start == end || (strchr("[*", name[1]) && !strstr(name, " as ")) ? NULL : start;
}

bool label_is_standard(const struct label *label)
{
	static const char *const scopes[] = { "std::",	  "__gthread_", "__gnu_cxx::", /* C++ */
					      "core::",	  "alloc::",	"hashbrown::", "__rust",
					      "__rdl_", /* Rust, with the first */
					      "runtime.", "runtime/",	"internal/",   "syscall.",
					      "os.",	  "net.",	"io.",	       "bufio.",
					      "fmt.",	  "sync.",	"time.", /* Go */
					      NULL };
	if (*label->name == '<') {
		const char *path = first_path(label->name);
		return !path || starts_with_any(path, scopes);
	}
	AUTO(text_release) struct text brief = { 0 };
	label_add_brief_name(label, &brief);
	return starts_with_any(text_string(&brief), scopes);
}
