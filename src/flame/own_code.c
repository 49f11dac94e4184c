#include "flame/own_code.h"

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
	while (start && start > name && flame_is_word_letter(start[-1]))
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

bool label_is_node_s_interpreter(const struct label *label)
{
	return !strcmp(label->name, "Builtins_InterpreterEntryTrampoline");
}

bool label_is_lambda(const struct label *label)
{
	return starts_with(label->name, "operator()");
}

/* A function where it is inlined into a certain other one. gcc gives many the same name. */
struct inlining {
	bool is_of_header;
	struct source_line first; /* the lowest line that was met, for a lambda within a standard library */
	struct label located;	  /* then its name, with that line */
};

bool source_is_installed(const char *file)
{
	static const char *const folders[] = { "/usr/include/", "/usr/lib/",	  "/rustc/",
					       "/rust/deps/",	"/usr/src/rustc", NULL };
	return file && (starts_with_any(file, folders) || strstr(file, "/include/c++/"));
}

/* `place` points into a list of places, outermost first, and not at its start. */
static uint64_t key_of(const uint32_t *place)
{
	return (uint64_t)place[-1] << 32 | *place;
}

static struct inlining *inlining_at(const struct own_code *own, const uint32_t *place)
{
	uint32_t id = idmap_get(&own->inlining_ids, key_of(place));
	return id ? &own->inlinings.items[id - 1] : NULL;
}

/* NULL when memory runs out. */
static struct inlining *add_inlining(struct own_code *own, const uint32_t *place)
{
	uint32_t id = idmap_get(&own->inlining_ids, key_of(place)) ?: (uint32_t)own->inlinings.len + 1;
	bool fits = vec_cover(&own->inlinings, id - 1) && idmap_put(&own->inlining_ids, key_of(place), id);
	return fits ? &own->inlinings.items[id - 1] : NULL;
}

/* A function's file is that of its call of the next one. */
static bool judge_frame(struct own_code *own, uint32_t frame, struct inlined_calls *calls)
{
	const struct tally *tally = own->tree->tally;
	const struct expansion *expansion = &tally->placer.expansions.items[frame];
	const uint32_t *places = &tally->placer.expanded.items[expansion->first];
	bool is_news = false;
	for (uint32_t i = 1; i < expansion->count; i++)
		is_news |= !idmap_get(&own->inlining_ids, key_of(&places[i])) ||
			   label_is_lambda(flame_label_at(own->tree, places[i]));
	if (!is_news)
		return true;
	calls->len = 0;
	struct source_line innermost =
		sources_find_lines(symbolizer_sources(tally->session->symbolizer),
				   catalog_frame(tally->session->catalog, frame), true, calls);
	for (uint32_t i = 1; i < expansion->count; i++) {
		struct inlining *known = add_inlining(own, &places[i]);
		if (!known)
			return false;
		struct source_line line = i < calls->len ? calls->items[i].caller : innermost;
		known->is_of_header |= source_is_installed(line.file);
		if (line.file && line.number && (!known->first.file || line.number < known->first.number) &&
		    label_is_lambda(flame_label_at(own->tree, places[i])) &&
		    label_is_standard(flame_label_at(own->tree, places[0]))) {
			known->first = line;
			known->located = *flame_label_at(own->tree, places[i]);
		}
	}
	return true;
}

static bool locate(struct own_code *own, struct inlining *lambda)
{
	AUTO(text_release) struct text name = { 0 };
	text_add_string(&name, LOCATED_LAMBDA);
	text_add_printable(&name, path_base(lambda->first.file));
	text_format(&name, ":%u", lambda->first.number);
	lambda->located.name = interner_string(&own->names, text_string(&name));
	return lambda->located.name && !name.failed;
}

/* Names do not tell: gcc leaves the scope out where a template is given a lambda or a local type. */
bool own_code_survey(struct own_code *own)
{
	const struct placer *placer = &own->tree->tally->placer;
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	for (uint32_t frame = 0; frame < placer->expansions.len; frame++)
		if (placer->expansions.items[frame].count > 1 && !judge_frame(own, frame, &calls))
			return false;
	vec_each(inlining, &own->inlinings)
		if (inlining->first.file && !locate(own, inlining))
			return false;
	return true;
}

void own_code_release(struct own_code *own)
{
	vec_release(&own->inlinings);
	idmap_release(&own->inlining_ids);
	interner_release(&own->names);
}

const struct label *own_code_at(const struct own_code *own, const struct path *path, uint32_t step)
{
	const struct label *label = flame_label_at(own->tree, path->places[step]);
	const struct inlining *inlining =
		step && label->kind == LABEL_INLINED ? inlining_at(own, &path->places[step]) : NULL;
	if (label_is_the_systems(label) || label_is_standard(label) || (inlining && inlining->is_of_header))
		return NULL;
	return inlining && inlining->first.file ? &inlining->located : label;
}
