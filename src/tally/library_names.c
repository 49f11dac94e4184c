#include "tally/library_names.h"

#include "tally/flame_name.h"

bool binary_is_the_systems(const char *name)
{
	static const char starts[] =
		"libc.so libc- libpthread libstdc++ libc++ ld- libgcc_s libm.so libasan. libtsan. "
		"libjemalloc. libtcmalloc [";
	return has_start_of(starts, name);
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
	static const char starts[] =
		"type.. type: _expand_key_ expandAVX512_ database/sql debug/ go/ index/suffixarray";
	return has_word(names, name) || has_start_of(starts, name);
}

/* The most sampled functions of a C library, a C++ runtime or a sanitizer that is linked into the program. */
static bool is_linked_in(const char *name)
{
	static const char names[] =
		"malloc calloc realloc free cfree malloc_consolidate sysmalloc qsort qsort_r __qsort_r memcpy memmove memset "
		"memcmp memchr strlen strcmp strchr printf fprintf sprintf snprintf vfprintf vsnprintf sscanf _start";
	static const char starts[] =
		"__mem __str ___ _int_ _IO_ _itoa __libc_ __vf __vs __printf __isoc __mpn_ __ieee754_ "
		"__cxa_ __cxxabiv1:: __dynamic_cast __gxx_ _Unwind_ __asan __interceptor_ __sanitizer "
		"msort_with_tmp unlink_chunk";
	/* Fortran's modules give names such as __strings_MOD_trim. */
	return has_word(names, name) || (has_start_of(starts, name) && !strstr(name, "_MOD_")) ||
	       starts_with(name, "operator new") || starts_with(name, "operator delete");
}

bool function_is_standard(const char *name)
{
	/* Of C++ and Rust. */
	static const char scopes[] = "std:: __gthread_ __gnu_cxx:: core:: alloc:: hashbrown:: __rust __rdl_";
	if (*name == '<') {
		const char *path = first_path(name);
		return !path || has_start_of(scopes, path);
	}
	AUTO(text_release) struct text brief = { 0 };
	flame_add_brief_name(&brief, name);
	return has_start_of(scopes, text_string(&brief)) || is_in_standard_package(name) ||
	       is_known_helper(name) || is_linked_in(name);
}

bool source_is_installed(const char *file)
{
	static const char folders[] = "/usr/include/ /usr/lib/ /rustc/ /rust/deps/ /usr/src/rustc";
	return file && (has_start_of(folders, file) || strstr(file, "/include/c++/"));
}

bool function_is_python_s_glue(const char *name)
{
	static const char starts[] =
		"_PyEval_Eval _PyEval_Vector PyEval_EvalCode _PyObject_Call PyObject_Call "
		"_PyObject_Vectorcall PyObject_Vectorcall _PyObject_FastCall _PyObject_MakeTpCall "
		"_PyFunction_Vectorcall _PyVectorcall_ method_vectorcall cfunction_ "
		"py_trampoline_evaluator pymain_ Py_RunMain Py_BytesMain _PyRun_ pyrun_ run_mod "
		"run_eval_code_obj";
	return has_start_of(starts, name);
}
