#include "inject/destination.h"

#include <sys/stat.h>

#include "perfdata/format.h"
#include "perfdata/output_folder.h"

/* "-" stands for the stream. A recording that is a folder is known by its file of records. */
static bool find_regular(const char *path, int stream, struct stat *status)
{
	if (strcmp(path, "-") ? stat(path, status) : fstat(stream, status))
		return false;
	AUTO(text_release) struct text records = { 0 };
	text_format(&records, "%s/" FOLDER_RECORDS, path);
	return (!S_ISDIR(status->st_mode) || !stat(text_string(&records), status)) &&
	       S_ISREG(status->st_mode);
}

static bool is_input(const char *input, const char *path)
{
	struct stat own, other;
	return find_regular(input, STDIN_FILENO, &own) && find_regular(path, STDOUT_FILENO, &other) &&
	       own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

static bool is_folder(const char *path)
{
	struct stat status;
	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* Whether the output can be nothing but a stream of bytes. */
static bool is_fixed(const char *output)
{
	return output_is_written_in_place(output) && !is_folder(output);
}

/* An input may be replaced, since it then becomes NAME.old. */
static struct wick_error *protect_input(const char *input, const char *output)
{
	if (is_fixed(output))
		return is_input(input, output) ? error_new("cannot write %s: it is the input",
							   strcmp(output, "-") ? output : "standard output")
					       : NULL;
	if (is_folder(input) && !is_folder(output) && is_input(input, output))
		return error_new("cannot write %s: it is a part of the input, %s", output, input);
	AUTO(text_release) struct text old = { 0 };
	path_add_trimmed(&old, output);
	text_add_string(&old, ".old");
	if (!access(output, F_OK) && is_input(input, text_string(&old)))
		return error_new("cannot write %s: the present one would take the place of the input, %s",
				 output, text_string(&old));
	return NULL;
}

struct wick_error *destination_check(const struct inject_options *options)
{
	TRY(protect_input(options->input, options->output));
	return options->guest.path ? protect_input(options->guest.path, options->output) : NULL;
}

struct wick_error *destination_open(struct destination *destination)
{
	const struct inject_options *options = destination->options;
	const char *guest = options->guest.path;
	bool has_kernels = !options->strips &&
			   (has_kernel_copies(options->input) || (guest && has_kernel_copies(guest)));
	destination->is_folder = has_kernels && !is_fixed(options->output);
	if (destination->is_folder) {
		TRY(output_folder_check(options->output));
		/* The records wait beside the folder, so that a signal has no folder to remove. */
		path_add_trimmed(&destination->beside, options->output);
		TRY_ALLOC(!destination->beside.failed);
		return output_file_open_aside(&destination->file, text_string(&destination->beside),
					      PRIVATE_FILE);
	}
	TRY(recording_file_open(&destination->file, options->output));
	if (has_kernels)
		notify(&options->notifier, FOLDER_KERNEL
		       " cannot go through a pipe, so the kernel's code and names are left behind; -o NAME keeps them");
	return NULL;
}

static struct wick_error *publish_folder(const struct inject_options *options, struct output_file *records)
{
	AUTO(output_folder_close) struct output_folder folder = { 0 };
	TRY(output_folder_open(&folder, records->path));
	TRY(output_folder_copy_kernels(&folder, options->input, 0));
	if (options->guest.path)
		TRY(output_folder_copy_kernels(&folder, options->guest.path, options->guest.pid));
	return output_folder_publish(&folder, records);
}

struct wick_error *destination_publish(struct destination *destination)
{
	const struct inject_options *options = destination->options;
	if (!destination->is_folder)
		return recording_file_publish(&destination->file);
	/* A signal handler cannot remove a folder. */
	if (options->hold_signals)
		options->hold_signals(true);
	struct wick_error *error = publish_folder(options, &destination->file);
	if (options->hold_signals)
		options->hold_signals(false);
	return error;
}

void destination_close(struct destination *destination)
{
	output_file_close(&destination->file);
	text_release(&destination->beside);
}
