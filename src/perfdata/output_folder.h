/*
 * A new recording that is a folder: the file "data", and copies of kernels in "kcore_dir" and, for guests,
 * "kcore_dir__PID". It is made under a temporary name until it is published.
 */
#pragma once

#include "base/error.h"

/* A zeroed one is closed. */
struct output_folder {
	const char *path; /* borrowed */
	char *temporary;
};

/* Whether `recording` is a folder with the copy of any kernel. */
bool has_kernel_copies(const char *recording);

/* Fails if publishing would displace a folder that holds anything but a recording. */
MUST_CHECK struct wick_error *output_folder_check(const char *path);
MUST_CHECK struct wick_error *output_folder_open(struct output_folder *folder, const char *path);
/* Copies all kernels of a recording; with a `machine_pid` only its own, which becomes that guest's. */
MUST_CHECK struct wick_error *output_folder_copy_kernels(const struct output_folder *folder,
							 const char *recording, int32_t machine_pid);
/* Moves the file `data` in, and gives the folder its name; a recording that had it becomes NAME.old. */
MUST_CHECK struct wick_error *output_folder_publish(struct output_folder *folder, const char *data);
/* Before a file gets the name: where it or NAME.old is a folder, does what publishing a file cannot. */
MUST_CHECK struct wick_error *output_folder_make_way(const char *path);
/* Removes the folder unless it was published. */
void output_folder_close(struct output_folder *folder);
