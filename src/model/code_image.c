#include "model/code_image.h"

#include "base/file.h"
#include "binary/elf_symbols.h"
#include "binary/kcore.h"
#include "binary/text_symbols.h"
#include "kernel/tasks.h"
#include "model/kernel_files.h"

struct code_image {
	struct elf_file *file; /* NULL if the bytes are in `copy` */
	bool is_by_address;    /* the file's segments place its bytes, as for the kernel */
	uint64_t bias;	       /* an offset plus this is such an address */
	bool is_unpatched;
	struct text copy; /* of the running kernel's memory, from the module's offset 0 on */
};

static const char *open_binary(struct code_image *image, const struct module *module,
			       const struct binary_search *search)
{
	enum binary_status status = module_locate(module, search, &image->file);
	if (status != BINARY_FOUND)
		return binary_status_text(status);
	return image->file->lacks_code
		       ? "only its debug file was found, which holds no code; give the binary with --symbol-path"
		       : NULL;
}

static bool has_kernel_in_place(struct kernel_files *files)
{
	const struct module *kernel = files->kernel;
	AUTO(text_release) struct text list = { 0 };
	/* If the recording does not say where it lay, only the user can vouch for a copy. */
	if (!kernel->key.base)
		return files->origin < KERNEL_RUNNING;
	/* Only per-CPU variables come before the start of the code. */
	if (file_read(text_string(&files->kallsyms), MIB(1), &list))
		return false;
	text_string(&list);
	return !list.failed && kallsyms_search(list.data, kernel_anchor(kernel)) == kernel->key.base;
}

static bool has_module_in_place(struct kernel_files *files, const struct module *module)
{
	const char *path = kernel_files_beside(files, "modules");
	AUTO(text_release) struct text list = { 0 };
	if (!path || file_read(path, SIZE_MAX, &list))
		return false;
	text_string(&list);
	const char *name = module->short_label + 1; /* after the bracket */
	struct mmap_record map;
	for (char *rest = list.data, *line; !list.failed && (line = next_line(&rest));)
		if (task_parse_kernel_module(line, &map) && map.start == module->key.base)
			return starts_with(name, map.path) && !strcmp(name + strlen(map.path), "]");
	return false;
}

/* Each boot puts the kernel and its modules elsewhere, and patches them to suit. */
static bool is_of_same_boot(struct kernel_files *files, const struct module *module)
{
	if (files->origin == KERNEL_RECORDED)
		return true;
	if (module->key.is_registered)
		return false; /* its memory may well have been used again since */
	return has_kernel_in_place(files) && (module == files->kernel || has_module_in_place(files, module));
}

/* Takes over the file, which may be NULL. Returns whether it has the module's code. */
static bool offer_kernel(struct code_image *image, const struct module *module, struct elf_file *file,
			 uint64_t bias)
{
	struct cursor first = file ? elf_file_bytes_at(file, bias) : cursor_over(NULL, 0, false);
	if (!file || file->lacks_code || !cursor_left(module->key.base ? &first : &file->image)) {
		elf_file_free(file);
		return false;
	}
	*image = (struct code_image){ file, true, bias };
	return true;
}

static bool try_kcore(struct code_image *image, const struct module *module, struct kernel_files *files)
{
	if (!kernel_files_beside(files, "kcore") || !is_of_same_boot(files, module))
		return false;
	const char *path = kernel_files_beside(files, "kcore") ?: "";
	if (files->origin == KERNEL_RUNNING)
		return kcore_read(path, module->key.base, module->size, &image->copy);
	struct elf_file *file = NULL;
	return !elf_file_open(path, &file) && offer_kernel(image, module, file, module->key.base);
}

static bool try_vmlinux(struct code_image *image, const struct module *kernel,
			const struct binary_search *search)
{
	if (!kernel->key.base)
		return module_machine_pid(kernel) && search->guests.vmlinux &&
		       offer_kernel(image, kernel, kernel_open_vmlinux(kernel, search), 0);
	AUTO(elf_file_drop) struct elf_file *file = kernel_open_vmlinux(kernel, search);
	uint64_t anchor = file ? elf_symbol_address(file, kernel_anchor(kernel)) : 0;
	/* A stripped one lacks the anchor, but has its per-CPU variables at 0. */
	return anchor && offer_kernel(image, kernel, MOVE(file), anchor);
}

static const char *open_kernel(struct code_image *image, const struct module *module,
			       const struct binary_search *search)
{
	const struct module *kernel = module->key.kind == MODULE_KERNEL ? module : module->kernel;
	AUTO(kernel_files_release) struct kernel_files files = { kernel, search };
	while (kernel && kernel_files_next(&files))
		if (try_kcore(image, module, &files))
			return NULL;
	image->is_unpatched = module == kernel && try_vmlinux(image, kernel, search);
	if (image->is_unpatched)
		return NULL;
	return module_machine_pid(module)
		       ? "there is no copy of the guest kernel's code; record in the guest with --kcore, or put its kcore beside the file of --guestkallsyms"
		       : "there is no copy of the kernel's code as it ran; record with --kcore";
}

struct code_image *code_image_open(const struct module *module, const struct binary_search *search,
				   const char **problem)
{
	AUTO(code_image_drop) struct code_image *image = calloc(1, sizeof(*image));
	enum module_kind kind = module->key.kind;
	if (!image)
		*problem = "there is not enough memory";
	else if (kind == MODULE_FILE)
		*problem = open_binary(image, module, search);
	else if (kind == MODULE_KERNEL || kind == MODULE_KERNEL_MODULE)
		*problem = open_kernel(image, module, search);
	else if (kind == MODULE_UNKNOWN)
		*problem = "the recording has no mapping there";
	else
		*problem =
			"it is generated code, of which no binary has a copy; inject --jit makes binaries of a jitdump";
	if (*problem)
		return NULL;
	elf_file_close_descriptor(image->file);
	return MOVE(image);
}

void code_image_free(struct code_image *image)
{
	if (!image)
		return;
	elf_file_free(image->file);
	text_release(&image->copy);
	free(image);
}

struct cursor code_image_at(const struct code_image *image, uint64_t offset)
{
	if (!image->file)
		return cursor_at(cursor_over(image->copy.data, image->copy.len, false), offset);
	return image->is_by_address ? elf_file_bytes_at(image->file, offset + image->bias)
				    : cursor_at(image->file->image, offset);
}

const struct elf_file *code_image_file(const struct code_image *image)
{
	return image->file;
}

bool code_image_is_unpatched(const struct code_image *image)
{
	return image->is_unpatched;
}

unsigned code_image_bits(const struct code_image *image)
{
	if (!image->file)
		return sizeof(void *) * 8;
	/* An x32 binary is a 32-bit file of 64-bit code. */
	return image->file->machine == EM_X86_64 ? 64 : image->file->address_size * 8u;
}
