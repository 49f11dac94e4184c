/* The mappings that a guest has although no record of its own has made them. */
#include <sys/mman.h>

#include "base/file.h"
#include "kernel/tasks.h"
#include "model/guests.h"
#include "model/kernel_files.h"

bool machine_runs_host_code(const struct machine *guest)
{
	const struct binary_search *search = guest->host->search;
	return search && search->guests.runs_host_code && !guest->has_user_mappings;
}

static void map_listed_modules(struct machine *guest, const char *path)
{
	AUTO(text_release) struct text list = { 0 }, name = { 0 };
	if (!path || file_read(path, SIZE_MAX, &list))
		return;
	text_string(&list);
	struct mmap_record map;
	for (char *rest = list.data, *line; !list.failed && (line = next_line(&rest));) {
		if (!task_parse_kernel_module(line, &map))
			continue;
		name.len = 0;
		text_format(&name, "[%s]", map.path);
		map.path = text_string(&name);
		machine_map(guest, &map);
	}
	guest->catalog->failed |= list.failed || name.failed;
}

/* A kernel that no record has mapped is taken to be everywhere, with the modules that its files list. */
static void complete_kernel(struct machine *guest, const struct binary_search *search)
{
	const char *given = guest->source->machine_pid == ANY_GUEST ? search->guests.modules : NULL;
	AUTO(kernel_files_release) struct kernel_files files = { .search = search };
	if (!guest->kernel_image)
		files.kernel =
			machine_map(guest, &(struct mmap_record){ .pid = -1,
								  .protection = PROT_READ | PROT_EXEC,
								  .cpumode = PERF_RECORD_MISC_GUEST_KERNEL,
								  .path = KERNEL_NAME });
	if (given)
		map_listed_modules(guest, given);
	else if (files.kernel && kernel_files_next(&files))
		map_listed_modules(guest, kernel_files_beside(&files, "modules"));
}

static bool has_kernel_files(const struct machine *guest, const struct binary_search *search)
{
	AUTO(kernel_files_release) struct kernel_files files = {
		&(struct module){ .key.source = guest->source }, search
	};
	return kernel_files_next(&files) && files.origin <= KERNEL_MOUNTED;
}

static struct machine *settle_kernel(struct machine *guest)
{
	const struct binary_search *search = guest->host->search ?: &(struct binary_search){ 0 };
	struct machine *owner = guest->kernel_image || has_kernel_files(guest, search)
					? guest
					: machine_guest(guest->host, ANY_GUEST);
	if (owner->host && !owner->kernel_owner)
		complete_kernel(owner, search);
	return guest->kernel_owner = owner->kernel_owner = owner;
}

struct space *machine_kernel_space(struct machine *machine)
{
	if (!machine->host)
		return machine->kernel;
	const struct machine *owner = machine->kernel_owner ?: settle_kernel(machine);
	return machine->kernel_image ? machine->kernel : owner->kernel;
}

struct space *machine_hypervisor_space(struct machine *machine)
{
	return machine->host && machine_runs_host_code(machine)
		       ? machine_process(machine->host, machine->source->machine_pid)->space
		       : NULL;
}

/* The hypervisor's mapping, under a module that has the guest's mode. */
static const struct mapping *borrow_mapping(struct machine *guest, unsigned cpumode, uint64_t address)
{
	const struct mapping *lent = space_find(machine_hypervisor_space(guest), address);
	if (!lent)
		return NULL;
	struct module *module = guest->borrowed.module;
	if (guest->lender != lent->module || module->key.cpumode != cpumode) {
		struct module_key key = lent->module->key;
		key.cpumode = (uint8_t)cpumode;
		module = catalog_add_module(guest->catalog, key);
	}
	guest->lender = lent->module;
	guest->borrowed = *lent;
	guest->borrowed.module = module;
	return &guest->borrowed;
}

const struct mapping *machine_find_in_guest(struct machine *guest, struct process *process, unsigned cpumode,
					    uint64_t address)
{
	if (!guest->host || !cpumode_is_guest(cpumode))
		return NULL;
	/* A hypervisor's own code runs in ring 0 as often as not. */
	const struct mapping *lent = borrow_mapping(guest, cpumode, address);
	if (lent)
		return lent;
	if (cpumode == PERF_RECORD_MISC_GUEST_USER)
		return space_find(process->space, address) ?: space_find(process->before_exec, address);
	/* A branch has 0 for an end that is unknown, which is not even in a kernel that is everywhere. */
	return address ? space_find(machine_kernel_space(guest), address) : NULL;
}
