#include "rewrite/binaries_ids.h"

#include "kernel/host.h"
#include "rewrite/mapped_file.h"
#include "rewrite/shelter.h"

struct identifier *binaries_identifier(struct binaries *binaries)
{
	const struct rewrite_options *options = binaries->options;
	if (!binaries->identifier.is_ready)
		identifier_start(&binaries->identifier, binaries->machine->header, options->kernel,
				 options->store);
	return &binaries->identifier;
}

static bool identify_running(struct binaries *binaries, struct mmap_record *map)
{
	const struct rewrite_options *options = binaries->options;
	AUTO(elf_file_drop) struct elf_file *file = mapped_file_open_running(options->kernel->proc, map);
	return (file && identifier_identify(binaries_identifier(binaries), file, map)) ||
	       shelter_identify(options->shelter, map);
}

bool binaries_identify(struct binaries *binaries, struct mmap_record *map)
{
	const struct rewrite_options *options = binaries->options;
	const struct source *source = binaries->machine->source;
	if (options->listing == LIST_NONE || !machine_lacks_id(binaries->machine, map))
		return false;
	if (map->cpumode == PERF_RECORD_MISC_KERNEL) {
		if (source->same_kernel && !options->search.symfs)
			map->build_id = host_kernel_build_id(options->kernel);
		return map->build_id.size;
	}
	if (options->is_live)
		return identify_running(binaries, map);
	struct binary_search search = options->search;
	search.recorded_by = source->recorded_by;
	search.same_kernel = source->same_kernel;
	AUTO(elf_file_drop) struct elf_file *file = mapped_file_open_recorded(&search, map);
	if (file)
		map->build_id = file->build_id;
	if (map->build_id.size)
		map->fingerprint = elf_file_fingerprint(file);
	return map->build_id.size;
}

void binaries_note_path(struct binaries *binaries, const struct module_key *key)
{
	uint32_t id = interner_add(&binaries->paths, key->path, strlen(key->path));
	if (!id || !vec_cover(&binaries->first_ids, id))
		binaries->machine->catalog->failed = true;
	else if (!binaries->first_ids.items[id].size)
		binaries->first_ids.items[id] = key->build_id;
}

bool binaries_cannot_list(const struct binaries *binaries, const struct module *module)
{
	const struct module_key *key = &module->key;
	uint32_t id = interner_find(&binaries->paths, key->path, strlen(key->path));
	if (!id || id >= binaries->first_ids.len || !key->build_id.size)
		return false;
	const struct known_binary *known = catalog_find_binary(binaries->machine->catalog, &key->build_id);
	return !build_id_equal(&binaries->first_ids.items[id], &key->build_id) ||
	       (known && known->module && known->module->key.path != key->path);
}

void binaries_list(struct binaries *binaries, const struct build_id *id)
{
	struct catalog *catalog = binaries->machine->catalog;
	const struct known_binary *known = catalog_find_binary(catalog, id);
	if (!known || known->path || !known->module)
		return;
	const struct module_key *key = &known->module->key;
	/* perf looks for a vDSO that is listed in its store alone, and for another in its own memory too. */
	if (starts_with(key->path, UNNAMED_BINARY) ||
	    (binaries->options->form != FORM_BUILD_IDS && !binaries->options->keeps_code_of_trace &&
	     !strcmp(key->path, VDSO_NAME)))
		return;
	/* The mappings or the samples of user space carry the ID themselves. */
	bool is_name_only = key->kind == MODULE_FILE && (binaries->options->mappings != MAPPINGS_KEPT ||
							 fingerprint_is_known(&key->fingerprint) ||
							 binaries_cannot_list(binaries, known->module));
	build_id_encode(&binaries->listing,
			&(struct build_id_record){ *id, key->cpumode, key->path, is_name_only });
	catalog_list_binary(catalog, id, key->path);
}
