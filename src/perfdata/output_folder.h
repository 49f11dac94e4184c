/*
 * A new recording that is a folder: the file "data", and copies of kernels in "kcore_dir" and, for guests,
 * "kcore_dir__PID". It is made under a temporary name until it is published.
 */
#pragma once

#include "base/file.h"

/* A zeroed one is closed. */
struct output_folder {
	const char *path; /* borrowed */
	char *temporary;
};

/* Appends a path without the slash with which a shell completes a folder's name. */
void path_add_trimmed(struct text *name, const char *path);
/* Whether `recording` is a folder with the copy of any kernel. */
bool has_kernel_copies(const char *recording);

/* Fails if publishing would displace a folder that holds anything but a recording. */
MUST_CHECK struct wick_error *output_folder_check(const char *path);
MUST_CHECK struct wick_error *output_folder_open(struct output_folder *folder, const char *path);
/* Copies all kernels of a recording; with a `machine_pid` only its own, which becomes that guest's. */
MUST_CHECK struct wick_error *output_folder_copy_kernels(const struct output_folder *folder,
							 const char *recording, int32_t machine_pid);
/* Moves the file `data` in, and gives the folder its name; a recording that had it becomes NAME.old. */
MUST_CHECK struct wick_error *output_folder_publish(struct output_folder *folder, struct output_file *data);
/* Removes the folder unless it was published. */
void output_folder_close(struct output_folder *folder);

/* A recording that is a plain file may take the place of such a folder, or find one as NAME.old. */

/* Whether the path is of something that is written in place, and never renamed. */
bool recording_file_is_fixed(const char *path);
MUST_CHECK struct wick_error *recording_file_open(struct output_file *file, const char *path);
MUST_CHECK struct wick_error *recording_file_publish(struct output_file *file);
