#include "rewrite/addresses.h"

#include <sys/mman.h>

/* Not a round number, since those turn up as stray words in frame-pointer chains. */
#define FIRST_RANGE UINT64_C(0x01d5000000000000)
#define RANGE_SIZE BIT(36)

void addresses_release(struct addresses *addresses)
{
	vec_release(&addresses->mapped_for);
}

static struct mmap_record put_mapping(const struct address_request *request, const struct module *module,
				      uint64_t start)
{
	struct mmap_record map = { .pid = request->head->pid,
				   .tid = request->head->tid,
				   .start = start,
				   .size = RANGE_SIZE,
				   .inode = module->key.inode,
				   .build_id = module->key.build_id,
				   .fingerprint = module->key.fingerprint,
				   .protection = PROT_READ | PROT_EXEC,
				   .flags = MAP_PRIVATE,
				   .cpumode = PERF_RECORD_MISC_USER,
				   .path = module->key.path };
	mmap_encode_at(request->mappings, request->attr, &map, request->head);
	return map;
}

static void map_for_late_record(struct addresses *addresses, const struct address_request *request,
				const struct module *module, uint64_t start)
{
	if (!vec_cover(&addresses->mapped_for, module->id)) {
		addresses->machine->catalog->failed = true;
	} else if (addresses->mapped_for.items[module->id] != addresses->number) {
		addresses->mapped_for.items[module->id] = addresses->number;
		put_mapping(request, module, start);
	}
}

uint64_t addresses_find(struct addresses *addresses, const struct address_request *request, struct site site)
{
	if (site.module->key.kind != MODULE_FILE)
		return module_shown_offset(site.module, site.offset);
	if (site.offset >= RANGE_SIZE)
		return 0; /* no binary is so large */
	uint64_t start = FIRST_RANGE + site.module->id * RANGE_SIZE;
	if (request->is_late) {
		map_for_late_record(addresses, request, site.module, start);
	} else if (!space_find(request->process->space, start)) {
		const struct mapping *real =
			space_find_by_id(request->process->space, &site.module->key.build_id, site.offset);
		if (real)
			return site.offset - real->bias;
		struct mmap_record map = put_mapping(request, site.module, start);
		machine_map(addresses->machine, &map);
	}
	return start + site.offset;
}
