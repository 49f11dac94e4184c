#include "view/kernel_names.h"

struct loaded_module {
	uint64_t base;
	const struct module *module;
};

struct loaded_kernel {
	const struct module *core;
	VEC(struct loaded_module) modules;
	bool is_sorted;
};

/* A kernel is mapped before its modules. Those that an earlier recording has too are not seen again. */
static void see_module(struct kernel_names *names, const struct module *module)
{
	bool is_core = module->key.kind == MODULE_KERNEL && module->key.source;
	if (!is_core && module->key.kind != MODULE_KERNEL_MODULE)
		return;
	if (is_core)
		names->latest = module->key.source->recording;
	if (!vec_cover(&names->kernels, names->latest)) {
		names->failed = true;
		return;
	}
	struct loaded_kernel *kernel = &names->kernels.items[names->latest];
	kernel->is_sorted = false;
	if (is_core)
		kernel->core = module;
	else
		names->failed |=
			!vec_push(&kernel->modules, (struct loaded_module){ module->key.base, module });
}

static void see_modules(struct kernel_names *names, uint32_t count)
{
	for (; names->modules_seen < count; names->modules_seen++)
		see_module(names, catalog_module(names->session->catalog, names->modules_seen));
}

struct kernel_names kernel_names_of(struct session *session)
{
	struct kernel_names names = { session };
	see_modules(&names, session->catalog->modules.count);
	return names;
}

void kernel_names_release(struct kernel_names *names)
{
	vec_each(kernel, &names->kernels)
		vec_release(&kernel->modules);
	vec_release(&names->kernels);
}

/* The catalog is growing, and only a frame shows how far its modules may be read. */
void kernel_names_catch_up(struct kernel_names *names, const struct batch *batch)
{
	for (; names->frames_seen < batch->frame_count; names->frames_seen++)
		see_modules(names, catalog_frame(names->session->catalog, names->frames_seen)->module + 1);
}

static const char *find_in(struct kernel_names *names, const struct module *module, uint64_t address,
			   uint64_t *offset)
{
	if (!module || address < module->key.base)
		return NULL;
	struct frame frame = { address - module->key.base, module->id };
	struct finding found = sources_find_name(symbolizer_sources(names->session->symbolizer), &frame);
	if (found.problem && module->key.kind == MODULE_KERNEL)
		names->problem = found.problem;
	*offset = frame.offset - found.start;
	return found.name;
}

const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t *offset)
{
	uint32_t recording = names->session->current;
	struct loaded_kernel *kernel =
		recording < names->kernels.len ? &names->kernels.items[recording] : NULL;
	if (!kernel || !kernel->core) {
		names->problem = "the recording does not say where the kernel was loaded";
		return NULL;
	}
	if (!kernel->is_sorted)
		names->failed |= !vec_sort_by_key(&kernel->modules);
	kernel->is_sorted = true;
	size_t below = vec_count_up_to(&kernel->modules, address);
	const char *name =
		find_in(names, below ? kernel->modules.items[below - 1].module : NULL, address, offset);
	return name ? name : find_in(names, kernel->core, address, offset);
}
