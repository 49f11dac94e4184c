#include "model/code_image.h"

#define NO_MEMORY "there is not enough memory"

struct code_image {
	struct elf_file *file;
};

static const char *open_binary(struct code_image *image, const struct module *module,
			       const struct binary_search *search)
{
	enum binary_status status = module_locate(module, search, &image->file);
	if (status != BINARY_FOUND)
		return binary_status_text(status);
	elf_file_close_descriptor(image->file);
	return image->file->lacks_code
		       ? "only its debug file was found, which holds no code; give the binary with --symbol-path"
		       : NULL;
}

struct code_image *code_image_open(const struct module *module, const struct binary_search *search,
				   const char **problem)
{
	AUTO(code_image_drop) struct code_image *image = calloc(1, sizeof(*image));
	if (!image)
		*problem = NO_MEMORY;
	else if (module->key.kind == MODULE_FILE)
		*problem = open_binary(image, module, search);
	else if (module->key.kind == MODULE_UNKNOWN)
		*problem = "the recording has no mapping there";
	else
		*problem = "it is generated code, of which no file has a copy";
	return *problem ? NULL : MOVE(image);
}

void code_image_free(struct code_image *image)
{
	if (image)
		elf_file_free(image->file);
	free(image);
}

struct cursor code_image_at(const struct code_image *image, uint64_t offset)
{
	return cursor_at(image->file->image, offset);
}

unsigned code_image_bits(const struct code_image *image)
{
	/* An x32 binary is a 32-bit file of 64-bit code. */
	return image->file->machine == EM_X86_64 ? 64 : image->file->address_size * 8u;
}
