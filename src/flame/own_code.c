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

/* Go's names start with the path of their package. gcc's copies of a C function, as log.part.0, look alike.
 */
static bool is_in_standard_package(const char *name)
{
	static const char packages[] =
		"archive bufio bytes cmp compress container context crypto encoding errors fmt hash html "
		"internal io iter log maps math mime net os path reflect regexp runtime slices sort strconv "
		"strings sync syscall text time unicode vendor";
	static const char *const copies[] = { ".part.", ".isra.", ".constprop.", ".lto_priv.",
					      ".llvm.", ".cold",  NULL };
	char first[16] = "";
	size_t size = strcspn(name, "./");
	if (!name[size] || size >= sizeof(first) || starts_with_any(name + size, copies))
		return false;
	memcpy(first, name, size);
	return has_word(packages, first);
}

bool label_is_standard(const struct label *label)
{
	/* Of C++ and Rust. */
	static const char *const scopes[] = { "std::",	     "__gthread_", "__gnu_cxx::", "core::", "alloc::",
					      "hashbrown::", "__rust",	   "__rdl_",	  NULL };
	if (*label->name == '<') {
		const char *path = first_path(label->name);
		return !path || starts_with_any(path, scopes);
	}
	AUTO(text_release) struct text brief = { 0 };
	label_add_brief_name(label, &brief);
	return starts_with_any(text_string(&brief), scopes) || is_in_standard_package(label->name);
}
