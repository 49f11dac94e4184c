/* From a build ID and an offset, as a sample may hold them, to a place in a module. */
#include "model/machine.h"

/* For a binary that the recording knows only by its ID. */
static void find_name(const struct machine *machine, const struct build_id *id, struct text *name)
{
	AUTO(elf_file_drop) struct elf_file *vdso = NULL;
	if (!elf_file_open_own_vdso(&vdso) && vdso && build_id_equal(&vdso->build_id, id))
		text_add_string(name, VDSO_NAME);
	else if (!machine->search || !binary_name_by_id(machine->search, id, name))
		text_format(name, UNNAMED_BINARY "%s]", build_id_format(id).hex);
}

/* A kernel's "file offsets" are its addresses, which mean nothing without its mapping. */
static struct site kernel_site_by_id(struct machine *machine, unsigned cpumode, struct module *module,
				     uint64_t offset)
{
	if (module && module->key.kind == MODULE_KERNEL_MODULE)
		return (struct site){ module, offset };
	struct site site = machine_site(machine, &machine->no_process, cpumode, offset);
	return site.module == module ? site : (struct site){ machine->unknown[cpumode], offset };
}

/* `listed` may be NULL. */
static struct module *add_by_id(struct machine *machine, const struct build_id *id, const char *listed)
{
	AUTO(text_release) struct text path = { 0 };
	if (!listed)
		find_name(machine, id, &path);
	struct module_key key = { listed ? listed : text_string(&path), .build_id = *id, .kind = MODULE_FILE,
				  .cpumode = PERF_RECORD_MISC_USER };
	machine->catalog->failed |= path.failed;
	return catalog_add_module(machine->catalog, key);
}

struct site machine_site_by_id(struct machine *machine, const struct process *process, unsigned cpumode,
			       const struct code *code)
{
	const struct known_binary *found = catalog_find_binary(machine->catalog, &code->id);
	struct known_binary known = found ? *found : (struct known_binary){ 0 };
	if (cpumode != PERF_RECORD_MISC_USER && cpumode != PERF_RECORD_MISC_GUEST_USER)
		return kernel_site_by_id(machine, cpumode, known.module, code->value);
	const struct mapping *mapping =
		known.has_aliases ? space_find_by_id(process->space, &code->id, code->value) : NULL;
	if (mapping)
		return (struct site){ mapping->module, code->value };
	if (!known.module || known.module->key.kind != MODULE_FILE || (known.has_aliases && known.path))
		known.module = add_by_id(machine, &code->id, known.path);
	machine->recent_binary = known.has_aliases ? NULL : known.module;
	return (struct site){ known.module, code->value };
}
