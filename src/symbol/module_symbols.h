/* The names of one module, from whichever source is proven to describe the code that ran. */
#pragma once

#include "binary/binary_names.h"
#include "binary/debug_info.h"
#include "binary/locate.h"
#include "binary/symbol_table.h"
#include "model/catalog.h"

/* The strings are borrowed. */
struct symbol_options {
	struct binary_search search;
	bool inlines, lines; /* whether they will be asked for */
	bool mangled, full_paths;
	bool spans_runs;		     /* names lack what is another in each run */
	bool joins_tiers;		     /* all that V8 compiled of a function has one name */
	const struct device_symbols *device; /* or NULL */
};

/* Zero it and set the first two fields. */
struct module_symbols {
	const struct module *module;
	const struct symbol_options *options;
	const char *problem; /* why there are no names at all, and the remedy; static */
	bool out_of_memory;
	struct binary_names names;	     /* of a file */
	struct symbol_table table;	     /* of other code */
	struct symbol_table others;	     /* the kernel's modules */
	struct text loaded;		     /* with those: the "modules" file that was beside their list */
	unsigned list_origin;		     /* and its enum kernel_origin */
	const struct module_symbols *kernel; /* for a kernel module: that of its kernel, or NULL */
	struct code_file *map;		     /* for generated code that came without names */
	struct elf_file *binary, *debug_file;
	struct debug_info *debug_info;
	struct text list; /* the text that the names point into */
	uint64_t anchor;  /* the address in that text of the kernel's offset 0 */
};

/* Slow, and touches nothing but `symbols`, so any thread may do it. */
void module_symbols_load(struct module_symbols *symbols);
void module_symbols_release(struct module_symbols *symbols);
/* Why debug information that is there has been of less use than it could, and the remedy; or NULL. */
const char *module_symbols_debug_problem(struct module_symbols *symbols);

/* Where a function of a kernel lay while it was recorded, or 0. Slow; any thread may ask. */
uint64_t kernel_function_address(const struct module *kernel, const struct symbol_options *options,
				 const char *name);

/* What a source says of a frame's real function. */
struct finding {
	const char *problem; /* why it can say nothing, and the remedy; static */
	const char *name;    /* mangled, or NULL; lives as long as the source */
	uint64_t start;	     /* an offset in the module */
	uint64_t size;	     /* 0 if the source does not say, and then there is no binding either */
	uint64_t identity;   /* the same for the frames of one function, and for no others */
	uint64_t bias;	     /* with is_linked: the link-time address minus the offset */
	uint8_t binding;     /* an STB_ value */
	bool is_stub, is_linked, is_stripped;
	bool is_delimited; /* it has no name, but `start` is known */
};

struct finding module_symbols_find_name(const struct module_symbols *symbols, const struct frame *frame);
/* Returns the innermost line. `calls` may be NULL; the lines are optional work. */
struct source_line module_symbols_find_lines(const struct module_symbols *symbols, const struct frame *frame,
					     bool want_lines, struct inlined_calls *calls);
/*
 * Where to look for a frame's name. A return address stands for the call before it; but what a chain
 * took for one may be a pointer to a function, which has nothing to do with the code before it.
 */
uint64_t module_symbols_naming_offset(const struct module_symbols *symbols, const struct frame *frame);
