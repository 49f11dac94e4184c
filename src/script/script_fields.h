/* Which fields `script` prints for each kind of event: the defaults, and the arguments of -F. */
#pragma once

#include "perfdata/aux.h"
#include "perfdata/header.h"

#define FIELD_COMM BIT(0)
#define FIELD_PID BIT(1)
#define FIELD_TID BIT(2)
#define FIELD_CPU BIT(3)
#define FIELD_MISC BIT(4)
#define FIELD_TIME BIT(5)
#define FIELD_PERIOD BIT(6)
#define FIELD_EVENT BIT(7)
#define FIELD_ADDR BIT(8)
#define FIELD_WEIGHT BIT(9)
#define FIELD_INS_LAT BIT(10)
#define FIELD_RETIRE_LAT BIT(11)
#define FIELD_IP BIT(12)
#define FIELD_SYM BIT(13)
#define FIELD_SYMOFF BIT(14)
#define FIELD_DSO BIT(15)
#define FIELD_DSOFF BIT(16)
#define FIELD_SRCLINE BIT(17)
#define FIELD_IREGS BIT(18)
#define FIELD_UREGS BIT(19)
#define FIELD_PHYS_ADDR BIT(20)
#define FIELD_DATA_PAGE_SIZE BIT(21)
#define FIELD_CODE_PAGE_SIZE BIT(22)
#define FIELD_TRACE BIT(23)
#define FIELD_TOD BIT(24)
#define FIELD_DATA_SRC BIT(25)
#define FIELD_CGROUP BIT(26)
#define FIELD_BRSTACK BIT(27)
#define FIELD_BRSTACKSYM BIT(28)
#define FIELD_BRSTACKOFF BIT(29)
#define FIELD_FLAGS BIT(30)
#define FIELD_IPC BIT(31)
#define FIELD_CALLINDENT BIT(32)
#define FIELD_SYNTH BIT(33)
#define FIELD_INSN BIT(34)
#define FIELD_INSNLEN BIT(35)
#define FIELD_DISASM BIT(36)
#define FIELD_MACHINE_PID BIT(37)
#define FIELD_VCPU BIT(38)
#define FIELD_BRSTACKINSN BIT(39)
#define FIELD_BRSTACKINSNLEN BIT(40)
#define FIELD_BRSTACKDISASM BIT(41)
#define FIELD_WIDE_DSO BIT(63) /* not a field: the names of binaries are all of one width */

#define FIELDS_OF_BRANCHES (FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF)
#define FIELDS_OF_MEMORY                                                                                     \
	(FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT | FIELD_RETIRE_LAT | FIELD_PHYS_ADDR |   \
	 FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE)
#define FIELDS_OF_INSTRUCTION (FIELD_INSN | FIELD_INSNLEN | FIELD_DISASM)
#define FIELDS_OF_BLOCKS (FIELD_BRSTACKINSN | FIELD_BRSTACKINSNLEN | FIELD_BRSTACKDISASM)
/* Those that only the raw record has. */
#define FIELDS_OF_RECORD                                                                                     \
	(FIELDS_OF_MEMORY | FIELDS_OF_BRANCHES | FIELDS_OF_BLOCKS | FIELD_IREGS | FIELD_UREGS |              \
	 FIELD_TRACE | FIELD_CGROUP | FIELD_SYNTH)

/* The kernel's event types, one for what only a decoder makes, and one for all others. */
enum {
	EVENT_KINDS = PERF_TYPE_MAX + 2
};

/* A zeroed choice stands for the defaults. */
struct script_fields {
	struct field_choice {
		uint64_t added, removed;
		uint64_t added_to_all; /* by a list that named no kind */
		bool replaces_defaults;
	} kinds[EVENT_KINDS];
	bool shows_flags; /* as in perf, for every kind, and until "-flags" */
	bool widens_dsos;
	bool disassembles; /* `insn` stands for `disasm`, and likewise in branch stacks */
};

/* "[KIND:]a,b" replaces the fields, and "[KIND:]+a,-b" changes them. */
MUST_CHECK struct wick_error *script_fields_parse(struct script_fields *choice, const char *text);
bool script_fields_are_default(const struct script_fields *choice);

/* A choice, as it applies to the events of a header. It borrows only the choice. */
struct field_plan {
	const struct script_fields *choice;
	bool shows_chains;
	bool has_trace;			   /* or samples that were made of one */
	uint64_t first_types[EVENT_KINDS]; /* what the samples of each kind's first event have, or 0 */
};

struct field_plan field_plan_for(const struct script_fields *choice, const struct header *header,
				 bool shows_chains);
/* The fields that are printed for an event. Of the forms of a branch stack there is one. */
uint64_t field_plan_fields(const struct field_plan *plan, const struct event *event);
/* Those among them for which the raw record has to be read. */
uint64_t field_plan_record_fields(const struct field_plan *plan, const struct event *event);
/* Fails if the user asked for a field that cannot be printed for this event. */
MUST_CHECK struct wick_error *field_plan_check(const struct field_plan *plan, const struct event *event);

/* Whether there is a sample for every branch, with the target as its data address. */
static inline bool attr_traces_branches(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && attr->period == 1 &&
	       !(attr->flags & ATTR_FREQ);
}
