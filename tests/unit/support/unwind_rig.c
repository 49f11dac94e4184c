#include "support/unwind_rig.h"

#include "base/file.h"
#include "kernel/tasks.h"
#include "support/check.h"
#include "unwind/arch.h"

struct rig rig_new(uint16_t elf_machine)
{
	struct rig rig = { elf_machine, machine_new(catalog_new()) };
	rig.unwinder = unwinder_new(rig.machine, elf_machine,
				    &(struct binary_search){ .recorded_by = INT64_MAX, .same_kernel = true });
	return rig;
}

void rig_release(struct rig *rig)
{
	struct catalog *catalog = rig->machine->catalog;
	unwinder_free(rig->unwinder);
	machine_free(rig->machine);
	catalog_free(catalog);
}

void rig_map(struct rig *rig, struct mmap_record map)
{
	map.pid = map.tid = RIG_PID;
	machine_map(rig->machine, &map);
}

void rig_map_own(struct rig *rig)
{
	AUTO(text_release) struct text maps = { 0 };
	require(!file_read("/proc/self/maps", SIZE_MAX, &maps));
	text_string(&maps);
	for (char *rest = maps.data, *line; (line = next_line(&rest));) {
		struct mmap_record map;
		require(task_parse_mapping(line, &map));
		map.inode = 0; /* on an overlay file system it may not be the one that stat gives */
		rig_map(rig, map);
	}
}

struct backtrace rig_unwind(struct rig *rig, const struct rig_sample *sample)
{
	uint64_t mask = arch_of(rig->elf_machine)->sample_mask, values[ARRAY_LEN(sample->registers)];
	size_t count = 0;
	for (size_t number = 0; number < ARRAY_LEN(values); number++)
		if (mask & BIT(number))
			values[count++] = sample->registers[number];
	struct sample_tail tail = { .user_regs = { PERF_SAMPLE_REGS_ABI_64, mask,
						   cursor_over(values, count * sizeof(*values), false) },
				    .stack = sample->stack };
	struct unwind_request request = { machine_add_thread(rig->machine, RIG_PID, RIG_PID)->process, &tail,
					  sample->kernel_chain,
					  sample->max_frames ? sample->max_frames : RIG_MAX_FRAMES,
					  sample->joins ? RIG_PID : 0 };
	AUTO(vec_drop) struct chain chain = { 0 };
	struct backtrace backtrace = { .end = unwinder_unwind(rig->unwinder, &request, &chain) };
	vec_each(link, &chain) {
		require(link->frame == machine_frame(rig->machine, request.process, PERF_RECORD_MISC_USER,
						     link->address, false));
		backtrace.addresses[backtrace.depth++] = link->address + link->is_inside_call;
	}
	return backtrace;
}
