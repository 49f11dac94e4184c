#include "flame/own_code.h"

#include <ctype.h>

#include "tally/flame_name.h"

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
	       (!label_is_generated(label) && starts_with_any(label->binary, binaries));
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
		"archive bufio bytes cmp compress container context crypto encoding errors expvar flag fmt hash "
		"html image internal io iter log maps math mime net os path reflect regexp runtime slices sort "
		"strconv strings sync syscall testing text time unicode unique vendor weak";
	char first[16] = "";
	size_t size = strcspn(name, "./");
	if (!name[size] || size >= sizeof(first) || flame_find_copy_mark(name) == name + size)
		return false;
	memcpy(first, name, size);
	return has_word(packages, first);
}

/* Compilers' helpers, the assembly of Go's library, and its packages whose first part a program may use too.
 */
static bool is_known_helper(const char *name)
{
	static const char names[] =
		"aeshashbody callRet cmpbody countbody countbytebody gcWriteBarrier gogo indexbody indexbytebody "
		"memeqbody gosave_systemstack_switch setg_gcc addMulVVWx polyHashADInternal p256IsZero "
		"p256MulInternal p256SqrInternal p256SubInternal "
		"__divti3 __modti3 __udivti3 __umodti3 __udivmodti4 __popcountdi2 __muldc3 __mulsc3 __divdc3 __divsc3";
	static const char *const starts[] = { "type..",
					      "type:",
					      "_expand_key_",
					      "expandAVX512_",
					      "database/sql",
					      "debug/",
					      "go/",
					      "index/suffixarray",
					      NULL };
	return has_word(names, name) || starts_with_any(name, starts);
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
	return starts_with_any(text_string(&brief), scopes) || is_in_standard_package(label->name) ||
	       is_known_helper(label->name);
}

/* A Java method's name follows its type. */
bool label_is_of_runtime_library(const struct label *label)
{
	static const char *const packages[] = { "java.", "javax.", "jdk.", "sun.", "com.sun.", NULL };
	static const char *const places[] = { " node:", "/node_modules/", ":<frozen ", "/lib/python3" };
	for (size_t i = 0; i < ARRAY_LEN(places); i++)
		if (strstr(label->name, places[i]))
			return true;
	const char *space = strchr(label->name, ' ');
	return space && starts_with_any(space + 1, packages);
}

bool label_is_lambda(const struct label *label)
{
	return starts_with(label->name, "operator()");
}

enum provenance {
	UNJUDGED,
	OF_THE_PROGRAM,
	OF_A_HEADER,
};

static enum provenance provenance_of(const char *file)
{
	static const char *const folders[] = { "/usr/include/", "/usr/lib/", NULL };
	return file && (starts_with_any(file, folders) || strstr(file, "/include/c++/")) ? OF_A_HEADER
											 : OF_THE_PROGRAM;
}

static uint8_t *provenance_at(const struct own_code *own, uint32_t place)
{
	return &own->provenances.items[own->tree->label_by_place.items[place]];
}

/* A function's file is that of its call of the next one. */
static void judge_frame(struct own_code *own, uint32_t frame, struct inlined_calls *calls)
{
	const struct tally *tally = own->tree->tally;
	const struct expansion *expansion = &tally->placer.expansions.items[frame];
	const uint32_t *places = &tally->placer.expanded.items[expansion->first];
	bool is_news = false;
	for (uint32_t i = 1; i < expansion->count; i++)
		is_news |= *provenance_at(own, places[i]) == UNJUDGED;
	if (!is_news)
		return;
	calls->len = 0;
	struct source_line innermost =
		sources_find_lines(symbolizer_sources(tally->session->symbolizer),
				   catalog_frame(tally->session->catalog, frame), true, calls);
	for (uint32_t i = 1; i < expansion->count; i++) {
		uint8_t *known = provenance_at(own, places[i]);
		*known = MAX(*known, (uint8_t)provenance_of(i < calls->len ? calls->items[i].caller.file
									   : innermost.file));
	}
}

/* Names do not tell: gcc leaves the scope out where a template is given a lambda or a local type. */
bool own_code_survey(struct own_code *own)
{
	const struct placer *placer = &own->tree->tally->placer;
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	if (!vec_cover(&own->provenances, own->tree->labels.keys.len))
		return false;
	for (uint32_t frame = 0; frame < placer->expansions.len; frame++)
		if (placer->expansions.items[frame].count > 1)
			judge_frame(own, frame, &calls);
	return true;
}

void own_code_release(struct own_code *own)
{
	vec_release(&own->provenances);
}

/* The bare name of a lambda is that of some of the library's functions too, so its file tells nothing. */
bool own_code_excludes(const struct own_code *own, uint32_t place)
{
	const struct label *label = flame_label(own->tree, own->tree->label_by_place.items[place]);
	return label_is_standard(label) ||
	       (*provenance_at(own, place) == OF_A_HEADER && strcmp(label->name, "operator()") != 0);
}
