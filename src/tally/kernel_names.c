#include "tally/kernel_names.h"

/* The first recording's early records have been read, and they map the kernel and then its modules. */
bool kernel_names_start(struct kernel_names *names)
{
	const struct catalog *catalog = names->session->catalog;
	for (uint32_t id = 0; id < catalog->modules.count; id++) {
		const struct module *module = catalog_module(catalog, id);
		struct loaded_module loaded = { module->key.base, module };
		if (module_machine_pid(module) || module->key.is_registered)
			continue;
		if (module->key.kind == MODULE_KERNEL && module->key.source && module->key.source->recording)
			break;
		if (module->key.kind == MODULE_KERNEL)
			names->kernel = loaded;
		else if (module->key.kind == MODULE_KERNEL_MODULE && !vec_push(&names->modules, loaded))
			return false;
	}
	return vec_sort_by_key(&names->modules);
}

void kernel_names_release(struct kernel_names *names)
{
	vec_release(&names->modules);
}

/*
 * Only the scanner has the mappings of further recordings, but a sample in the kernel shows where that lay.
 */
void kernel_names_follow(struct kernel_names *names, const struct sample *sample)
{
	const struct session *session = names->session;
	if (UNLIKELY(names->recording != session->current)) {
		names->recording = session->current;
		names->kernel.module = NULL;
		names->modules.len = 0;
	}
	if (LIKELY(names->kernel.module))
		return;
	const struct frame *frame = catalog_frame(session->catalog, sample->frame);
	const struct module *module = catalog_module(session->catalog, frame->module);
	if (module->key.kind == MODULE_KERNEL && !module_machine_pid(module))
		names->kernel = (struct loaded_module){ sample->address - frame->offset, module };
}

static struct finding find_in(const struct kernel_names *names, const struct loaded_module *loaded,
			      uint64_t address, uint64_t *offset)
{
	if (address < loaded->base)
		return (struct finding){ 0 };
	struct frame frame = { address - loaded->base, loaded->module->id };
	struct finding found = sources_find_name(symbolizer_sources(names->session->symbolizer), &frame);
	*offset = frame.offset - found.start;
	return found;
}

const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t *offset)
{
	struct finding found = { "it is not known where the kernel was loaded" };
	size_t below = vec_count_up_to(&names->modules, address);
	if (below)
		found = find_in(names, &names->modules.items[below - 1], address, offset);
	if (!found.name && names->kernel.module)
		found = find_in(names, &names->kernel, address, offset);
	if (found.problem)
		names->problem = found.problem;
	return found.name;
}
