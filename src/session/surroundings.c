#include "session/surroundings.h"

#include "model/guests.h"

/* How far back an equal entry is sought. About as many processes take turns as there are CPUs. */
enum {
	RECENT_ENTRIES = 64
};

/* A space that has another user than the machine is paid for already. */
static struct space *keep(struct surroundings_list *list, struct space *space)
{
	list->mappings += space && space->users == 1 ? space_cost_of_copy(space) : 0;
	return space_share(space);
}

uint32_t surroundings_add(struct surroundings_list *list, struct machine *machine,
			  const struct process *process)
{
	struct surroundings now = { process->space, process->before_exec, machine_kernel_space(machine),
				    machine_hypervisor_space(machine) };
	size_t count = list->all.len;
	for (size_t i = count; i-- && count - i <= RECENT_ENTRIES;)
		if (!memcmp(&list->all.items[i], &now, sizeof(now)))
			return (uint32_t)i;
	if (vec_reserve(&list->all, count + 1))
		list->all.items[list->all.len++] =
			(struct surroundings){ keep(list, now.user), keep(list, now.before_exec),
					       keep(list, now.kernel), keep(list, now.hypervisor) };
	else
		machine->catalog->failed = true;
	return (uint32_t)count;
}

void surroundings_clear(struct surroundings_list *list)
{
	vec_each(kept, &list->all) {
		space_unshare(kept->user);
		space_unshare(kept->before_exec);
		space_unshare(kept->kernel);
		space_unshare(kept->hypervisor);
	}
	list->all.len = list->mappings = 0;
}

const struct mapping *surroundings_find(const struct surroundings *surroundings, bool in_kernel,
					uint64_t address)
{
	const struct mapping *mapping =
		space_peek(in_kernel ? surroundings->kernel : surroundings->user, address);
	if (!mapping && !in_kernel)
		mapping = space_peek(surroundings->before_exec, address);
	return mapping ? mapping : space_peek(surroundings->hypervisor, address);
}

bool surroundings_put_in_kernel(const struct surroundings *surroundings, uint64_t address)
{
	if (address >> 63)
		return true;
	/* A kernel whose addresses were hidden from the recorder seems to be everywhere. */
	const struct mapping *mapping = space_peek(surroundings->kernel, address);
	return mapping && !((mapping->start + mapping->size - 1) >> 63) &&
	       !surroundings_find(surroundings, false, address);
}
