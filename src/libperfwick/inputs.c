#include "libperfwick/inputs.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libperfwick/arguments.h"
#include "libperfwick/relay.h"

static const char *keep(struct inputs *inputs, const char *string)
{
	return arena_copy(&inputs->strings, string, strlen(string));
}

/* These are read only once a sample needs them: too late to tell of a mistake, and after any chdir. */
static struct wick_error *keep_place(struct inputs *inputs, const char *path, int open_flags,
				     const char **out)
{
	if (!path)
		return NULL;
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | open_flags);
	AUTO(heap_drop) char *real = fd < 0 ? NULL : realpath(path, NULL);
	if (!real)
		return error_from_errno(errno, "cannot read %s", path);
	TRY_ALLOC(*out = keep(inputs, real));
	return NULL;
}

static struct wick_error *add_to_index(struct tree_index **index, const char *folder,
				       struct notifier notifier)
{
	TRY_ALLOC((*index || (*index = tree_index_new(notifier))) && tree_index_add_folder(*index, folder));
	return NULL;
}

static struct wick_error *configure_search(struct inputs *inputs, const struct wick_reader_opts *opts)
{
	struct binary_search *search = &inputs->options.symbols.search;
	/* A store that nothing has been put in need not exist. */
	if (opts->buildid_dir && !access(opts->buildid_dir, F_OK))
		TRY(keep_place(inputs, opts->buildid_dir, O_DIRECTORY, &search->cache));
	TRY(keep_place(inputs, opts->symfs, O_DIRECTORY, &search->symfs));
	/* "/" only vouches for this machine's files. */
	if (search->symfs && strcmp(search->symfs, "/") != 0)
		TRY(add_to_index(&search->symfs_index, search->symfs, inputs->options.notifier));
	for (const char *const *path = opts->symbol_paths; path && *path; path++) {
		const char *folder = NULL;
		TRY(keep_place(inputs, *path, O_DIRECTORY, &folder));
		TRY(add_to_index(&search->symbol_paths, folder, inputs->options.notifier));
	}
	return NULL;
}

struct wick_error *inputs_configure(struct inputs *inputs, const struct wick_reader_opts *opts,
				    struct notifier notifier)
{
	struct session_options *options = &inputs->options;
	options->notifier = notifier;
	options->force = opts->flags & WICK_READER_FORCE;
	options->symbols.search.kernel = &running_kernel;
	options->symbols.mangled = opts->flags & WICK_READER_NO_DEMANGLE;
	options->symbols.full_paths = true;
	options->itrace.fallback = ITRACE_FOR_PROFILE;
	TRY(keep_place(inputs, opts->kallsyms, 0, &options->symbols.search.kallsyms));
	return configure_search(inputs, opts);
}

static struct wick_error *add_input(struct inputs *inputs, const char *path, int fd)
{
	TRY_ALLOC((path = keep(inputs, path)) && vec_push(&inputs->options.paths, path) &&
		  vec_push(&inputs->descriptors, fd));
	inputs->options.descriptors = inputs->descriptors.items;
	return NULL;
}

static struct wick_error *add_stream(struct inputs *inputs, int fd, const char *name)
{
	TRY_ALLOC((name = keep(inputs, name)) && vec_reserve(&inputs->relays, inputs->relays.len + 1));
	struct relay *relay = NULL;
	TRY(relay_start(fd, name, &relay));
	inputs->relays.items[inputs->relays.len++] = relay;
	return add_input(inputs, name, relay_outlet(relay));
}

static bool is_stream(const struct stat *status)
{
	return S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode);
}

struct wick_error *inputs_add_path(struct inputs *inputs, const char *path)
{
	struct stat status;
	if (!strcmp(path, "-"))
		return !fstat(STDIN_FILENO, &status) && is_stream(&status)
			       ? add_stream(inputs, STDIN_FILENO, "standard input")
			       : add_input(inputs, path, -1);
	if (stat(path, &status) || !is_stream(&status))
		return add_input(inputs, path, -1);
	AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_from_errno(errno, "cannot open %s", path) : add_stream(inputs, fd, path);
}

struct wick_error *inputs_add_descriptor(struct inputs *inputs, int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return error_from_errno(errno, "cannot read descriptor %d", fd);
	char name[32];
	snprintf(name, sizeof(name), "descriptor %d", fd);
	return is_stream(&status) ? add_stream(inputs, fd, name) : add_input(inputs, name, fd);
}

struct wick_error *inputs_end(struct inputs *inputs, struct wick_error *error)
{
	vec_each(relay, &inputs->relays)
		error = error_first(relay_stop(*relay), error);
	return error;
}

void inputs_release(struct inputs *inputs)
{
	vec_each(relay, &inputs->relays)
		relay_free(*relay);
	vec_release(&inputs->relays);
	vec_release(&inputs->descriptors);
	vec_release(&inputs->options.paths);
	tree_index_free(inputs->options.symbols.search.symbol_paths);
	tree_index_free(inputs->options.symbols.search.symfs_index);
	arena_release(&inputs->strings);
}
