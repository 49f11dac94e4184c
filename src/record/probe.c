#include "record/probe.h"

#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "kernel/ring.h"
#include "perfdata/code.h"

enum {
	PERIOD_NS = 100000,
	/* Each lasts some tens of microseconds. */
	MAX_SPELLS = 2000,
	SPINS_A_SPELL = 20000,
};

enum verdict {
	UNDECIDED,
	RIGHT,
	WRONG,
};

/* Returns 1 if the code that `context` points to is in this object, which ends the search. */
static int holds_code(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size;
	const struct code *code = context;
	bool has_id = false, has_offset = false;
	for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
	     part++) {
		if (part->p_type == PT_LOAD && part->p_flags & PF_X)
			has_offset |= code->value - part->p_offset < part->p_filesz;
		if (part->p_type != PT_NOTE)
			continue;
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
		const void *notes = (const void *)(object->dlpi_addr + part->p_vaddr);
		struct build_id id = build_id_from_notes(cursor_over(notes, part->p_memsz, false),
							 part->p_align == 8 ? 8 : 4);
		has_id |= id.size && build_id_equal(&id, &code->id);
	}
	return has_id && has_offset;
}

static enum verdict judge(const struct event_attr *attr, const struct record *record,
			  struct sample_code *code)
{
	struct sample_head head;
	if (!sample_decode_head(attr, record, &head) || !sample_code_decode(code, attr, &head))
		return WRONG;
	/* The kernel leaves an address as it is when it cannot get at the ID without waiting. */
	if (!code->ip.id.size)
		return UNDECIDED;
	const struct code *first = code->chain.len >= 2 ? &code->chain.items[1] : NULL;
	bool agree = first && code->chain.items[0].value == PERF_CONTEXT_USER &&
		     (!first->id.size ||
		      (build_id_equal(&first->id, &code->ip.id) && first->value == code->ip.value));
	return agree && dl_iterate_phdr(holds_code, &code->ip) ? RIGHT : WRONG;
}

static enum verdict spin_and_judge(const struct event_attr *attr, struct ring *ring)
{
	AUTO(text_release) struct text records = { 0 };
	struct sample_code code = { 0 };
	enum verdict verdict = UNDECIDED;
	for (unsigned spell = 0; spell < MAX_SPELLS && verdict == UNDECIDED; spell++) {
		for (volatile unsigned spin = 0; spin < SPINS_A_SPELL; spin++)
			;
		records.len = 0;
		ring_drain(ring, NULL, &records);
		struct cursor rest = cursor_over(records.data, records.len, false);
		for (struct record record; verdict == UNDECIDED && record_take(&rest, &record);)
			if (record.type == PERF_RECORD_SAMPLE)
				verdict = judge(attr, &record, &code);
	}
	vec_release(&code.chain);
	return verdict;
}

bool probe_build_id_samples(const struct kernel *kernel)
{
	struct event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_TID | SAMPLE_BUILD_ID_FIELDS,
		.flags =
			ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV | ATTR_EXCLUDE_CALLCHAIN_KERNEL,
	};
	AUTO(fd_close) int fd = kernel->open(kernel, &attr, 0, -1, -1, 0);
	struct ring ring = { 0 };
	if (fd < 0 || ring_map(&ring, kernel, fd, MAX(KIB(64), (size_t)sysconf(_SC_PAGESIZE))))
		return false;
	bool is_right = kernel->control(kernel, fd, PERF_EVENT_IOC_ENABLE, 0) >= 0 &&
			spin_and_judge(&attr, &ring) == RIGHT;
	ring_unmap(&ring, kernel);
	return is_right;
}

bool probe_kernel_changes(const struct kernel *kernel, int32_t cpu)
{
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_DUMMY,
				   .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_TEXT_POKE };
	AUTO(fd_close) int fd = kernel->open(kernel, &attr, -1, cpu, -1, 0);
	return fd >= 0;
}
