#include "model/kernel_files.h"

#include <sys/stat.h>

#include "binary/store.h"
#include "kernel/host.h"
#include "perfdata/format.h"

#define STORED_IMAGES "[kernel.kcore]"

void kernel_files_release(struct kernel_files *files)
{
	text_release(&files->kallsyms);
	text_release(&files->beside);
	string_list_release(&files->copies);
}

bool kernel_is_running(const struct module *kernel, const struct binary_search *search)
{
	const struct build_id *id = &kernel->key.build_id;
	if (search->symfs || !search->kernel || module_machine_pid(kernel))
		return false;
	struct build_id running = host_kernel_build_id(search->kernel);
	return id->size && running.size ? build_id_equal(id, &running)
					: module_search(kernel, *search).same_kernel;
}

const char *kernel_anchor(const struct module *kernel)
{
	return kernel->key.anchor && *kernel->key.anchor ? kernel->key.anchor : "_text";
}

/* Appends the folder in which a recording would keep a machine's kernel. False if it is a plain file. */
static bool source_kernel_folder(const struct source *source, struct text *path)
{
	const char *folder = source ? (source->host ?: source)->folder : NULL;
	if (folder)
		text_format(path, "%s/" FOLDER_KERNEL, folder);
	if (folder && source->host)
		text_format(path, "__%d", source->machine_pid);
	return folder;
}

/* A recording from elsewhere may hold a FIFO under any name. */
static bool is_regular(struct text *path)
{
	struct stat status;
	return !stat(text_string(path), &status) && S_ISREG(status.st_mode);
}

static bool find_below(struct text *path, const char *rest)
{
	text_add_string(path, rest);
	return is_regular(path);
}

static bool take_given(struct text *path, const char *given)
{
	text_add_string(path, given ?: "");
	return given;
}

static bool find_stored_image(struct kernel_files *files, size_t index)
{
	struct build_id_text id = build_id_format(&files->kernel->key.build_id);
	const char *store = files->search->cache;
	if (!index && host_list(&files->copies, store, STORED_IMAGES "/%s", id.hex))
		return false;
	if (index >= files->copies.strings.len)
		return false;
	text_format(&files->kallsyms, "%s/" STORED_IMAGES "/%s/%s", store, id.hex,
		    files->copies.strings.items[index]);
	return find_below(&files->kallsyms, "/kallsyms");
}

/* The guest may have been booted again since. */
static bool runs_other_kernel(struct text *root, const struct module *kernel)
{
	AUTO(text_release) struct text sys = { 0 };
	text_format(&sys, "%s/sys", text_string(root));
	struct build_id running = host_kernel_build_id(&(struct kernel){ .sys = text_string(&sys) });
	return running.size && kernel->key.build_id.size && !build_id_equal(&running, &kernel->key.build_id);
}

/* Whether it is the running kernel, and nothing says that the computer has been booted since. */
static bool kernel_is_of_this_boot(const struct module *kernel, const struct binary_search *search)
{
	if (!kernel_is_running(kernel, search) || !module_search(kernel, *search).same_kernel)
		return false;
	const char *symbol = kernel_anchor(kernel);
	uint64_t start = kernel->key.base ? host_kernel_start(search->kernel, &symbol) : 0;
	return !start || strcmp(symbol, kernel_anchor(kernel)) != 0 || start == kernel->key.base;
}

/*
 * Each boot puts the kernel elsewhere, so without its address in the recording a list must be of that very
 * boot. So must one that no build ID ties to the recording, for a kernel can be rebuilt under the same name.
 */
bool kernel_running_list_fits(const struct module *kernel, const struct binary_search *search)
{
	return kernel->key.build_id.size && kernel->key.base ? kernel_is_running(kernel, search)
							     : kernel_is_of_this_boot(kernel, search);
}

static bool find_list(struct kernel_files *files, unsigned step)
{
	const struct module *kernel = files->kernel;
	const struct binary_search *search = files->search;
	struct text *path = &files->kallsyms;
	bool is_guest = module_machine_pid(kernel),
	     may_be_stored = search->cache && kernel->key.build_id.size && (kernel->key.base || is_guest);
	switch (files->origin) {
	case KERNEL_GIVEN:
		return !is_guest && take_given(path, search->kallsyms);
	case KERNEL_RECORDED:
		return source_kernel_folder(kernel->key.source, path) && find_below(path, "/kallsyms");
	case KERNEL_MOUNTED:
		return module_guest_root(kernel, search, path) && !runs_other_kernel(path, kernel) &&
		       find_below(path, "/proc/kallsyms");
	case KERNEL_GIVEN_GUEST:
		return is_guest && take_given(path, search->guests.kallsyms);
	case KERNEL_RUNNING:
		return kernel_running_list_fits(kernel, search) && take_given(path, search->kernel->proc) &&
		       find_below(path, "/kallsyms");
	case KERNEL_STORED_LIST:
		return may_be_stored &&
		       store_find(search->cache, &kernel->key.build_id, STORE_KALLSYMS, path);
	default:
		return may_be_stored && find_stored_image(files, step - KERNEL_STORED_IMAGE);
	}
}

bool kernel_files_next(struct kernel_files *files)
{
	while (files->steps < KERNEL_STORED_IMAGE + MAX(files->copies.strings.len, 1)) {
		unsigned step = files->steps++;
		files->origin = (enum kernel_origin)MIN(step, KERNEL_STORED_IMAGE);
		files->kallsyms.len = 0;
		if (find_list(files, step))
			return true;
	}
	return false;
}

const char *kernel_files_beside(struct kernel_files *files, const char *name)
{
	const char *list = text_string(&files->kallsyms);
	files->beside.len = 0;
	text_add(&files->beside, list, (size_t)(path_base(list) - list));
	return find_below(&files->beside, name) ? text_string(&files->beside) : NULL;
}

struct elf_file *kernel_open_vmlinux(const struct module *kernel, const struct binary_search *search)
{
	const struct build_id *id = &kernel->key.build_id;
	const char *given = module_machine_pid(kernel) ? search->guests.vmlinux
			    : id->size		       ? search->vmlinux
						       : NULL;
	struct elf_file *file = NULL;
	if (given && id->size)
		file = elf_file_open_build(given, id);
	else if (given && elf_file_open(given, &file))
		return NULL;
	if (!file && id->size)
		binary_locate(search, &(struct binary_identity){ kernel->key.path, *id }, &file);
	return file;
}
