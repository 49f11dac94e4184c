/*
 * Which files a page may quote. A recording can name any path as a source file, and a page is made to be
 * passed on, perhaps to whoever sent the recording.
 */
#include "flame/page_lines.h"

#define SOURCE_ENDINGS                                                                                            \
	"c h i cc cp cpp cxx c++ C hh hpp hxx h++ H inc inl ipp tcc tpp def cu cuh m mm s S asm rs go zig d nim " \
	"swift f for f77 f90 f95 f03 f08 F F90 adb ads pas pp ml hs cr odin y yy l ll pyx pxd pxi py "            \
	"js mjs cjs jsx ts tsx java kt scala clj cs jl rb lua php erl ex dart"

static bool is_named_like_source(const char *path)
{
	const char *base = path_base(path), *dot = strrchr(base, '.');
	/* The headers of C++'s library have no ending. */
	if (!dot)
		return strstr(path, "/include/c++/") && !strstr(strstr(path, "/include/c++/"), "..");
	return dot != base && dot[1] && has_word(SOURCE_ENDINGS, dot + 1);
}

static bool is_in_folder_of_user(const struct source_paths *paths, const char *path)
{
	if (strstr(path, "../"))
		return false;
	vec_each(map, &paths->maps) {
		size_t size = strcspn(*map, "=");
		if (size ? !strncmp(path, *map, size) && (path[size - 1] == '/' || path[size] == '/')
			 : *path != '/')
			return true;
	}
	return paths->prefix && *path == '/';
}

/* The lines of generated code, and those that a recording carries, are the recording's word alone. */
static bool is_named_by_binary(struct symbolizer *symbolizer, const struct frame *frame, const char *path)
{
	const struct module_symbols *symbols = sources_load(symbolizer_sources(symbolizer), frame->module);
	if (!symbols || !symbols->debug_info)
		return false;
	AUTO(vec_drop) struct inlined_calls calls = { 0 };
	const char *own = module_symbols_find_lines(symbols, frame, true, &calls).file;
	vec_each(call, &calls)
		if (call->caller.file && !strcmp(call->caller.file, path))
			return true;
	return own && !strcmp(own, path);
}

const char *page_lines_objection(const struct page_lines *lines, const struct frame *frame, const char *path)
{
	if (!is_named_like_source(path))
		return "this file is not quoted, since its name is not that of source code";
	if (lines->options->is_own_recording || is_in_folder_of_user(&lines->options->paths, path) ||
	    is_named_by_binary(lines->session->symbolizer, frame, path))
		return NULL;
	return "this file is not quoted, since only the recording names it, and no binary that was at hand; --source-map FROM=TO vouches for a folder";
}
