/* The places that may hold the symbol list of a kernel that ran, and beside it its "kcore" and "modules". */
#pragma once

#include "model/catalog.h"

/* In the order in which they are tried. */
enum kernel_origin {
	KERNEL_GIVEN,	     /* --kallsyms */
	KERNEL_RECORDED,     /* the recording's own folder */
	KERNEL_MOUNTED,	     /* /proc below --guestmount */
	KERNEL_GIVEN_GUEST,  /* --guestkallsyms */
	KERNEL_RUNNING,	     /* /proc */
	KERNEL_STORED_LIST,  /* the store's copy of the list alone */
	KERNEL_STORED_IMAGE, /* each copy that perf buildid-cache --kcore has made */
};

/* Zero it and set the first two fields. */
struct kernel_files {
	const struct module *kernel;
	const struct binary_search *search;
	enum kernel_origin origin; /* of the current place */
	struct text kallsyms;	   /* its path */
	struct text beside;
	struct string_list copies;
	unsigned steps;
};

/* Moves to the next place that has a list. */
bool kernel_files_next(struct kernel_files *files);
/*
 * The path of another file of the current place, valid until the next call. NULL unless it is a regular one.
 */
const char *kernel_files_beside(struct kernel_files *files, const char *name);
void kernel_files_release(struct kernel_files *files);

/* Whether nothing says that another kernel ran than the one that runs now. */
bool kernel_is_running(const struct module *kernel, const struct binary_search *search);
/* Whether the running kernel's list can name its addresses. */
bool kernel_running_list_fits(const struct module *kernel, const struct binary_search *search);
/* The symbol from which a kernel's offsets count. */
const char *kernel_anchor(const struct module *kernel);
/* The kernel's own ELF file: the one given for guests, or else one with its build ID. May be NULL. */
struct elf_file *kernel_open_vmlinux(const struct module *kernel, const struct binary_search *search);
