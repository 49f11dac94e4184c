#include "script/script_fields.h"

#include "base/parse.h"

enum {
	KIND_SYNTH = PERF_TYPE_MAX,
	KIND_OTHER
};

static const struct field {
	const char *name;
	uint64_t bit;
	uint64_t needs; /* any of these in the sample */
} fields[] = {
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, PERF_SAMPLE_TID },
	{ "tid", FIELD_TID, PERF_SAMPLE_TID },
	{ "cpu", FIELD_CPU, PERF_SAMPLE_CPU },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, PERF_SAMPLE_TIME },
	{ "time", FIELD_TIME, PERF_SAMPLE_TIME },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },
	{ "trace", FIELD_TRACE, PERF_SAMPLE_RAW },
	{ "addr", FIELD_ADDR, PERF_SAMPLE_ADDR },
	{ "data_src", FIELD_DATA_SRC, PERF_SAMPLE_DATA_SRC },
	{ "weight", FIELD_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE },
	{ "ins_lat", FIELD_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ "retire_lat", FIELD_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT },
	{ "cgroup", FIELD_CGROUP, PERF_SAMPLE_CGROUP },
	{ "ip", FIELD_IP, SAMPLE_ANY_IP },
	{ "sym", FIELD_SYM, SAMPLE_ANY_IP | PERF_SAMPLE_ADDR },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO, SAMPLE_ANY_IP | PERF_SAMPLE_ADDR },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", FIELD_IREGS, PERF_SAMPLE_REGS_INTR },
	{ "uregs", FIELD_UREGS, PERF_SAMPLE_REGS_USER },
	{ "brstack", FIELD_BRSTACK },
	{ "brstacksym", FIELD_BRSTACKSYM },
	{ "brstackoff", FIELD_BRSTACKOFF },
	{ "brstackinsn", FIELD_BRSTACKINSN },
	{ "brstackinsnlen", FIELD_BRSTACKINSNLEN },
	{ "brstackdisasm", FIELD_BRSTACKDISASM },
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE },
	{ "flags", FIELD_FLAGS },
	{ "ipc", FIELD_IPC },
	{ "callindent", FIELD_CALLINDENT },
	{ "synth", FIELD_SYNTH },
	{ "insn", FIELD_INSN },
	{ "insnlen", FIELD_INSNLEN },
	{ "disasm", FIELD_DISASM },
	{ "machine_pid", FIELD_MACHINE_PID },
	{ "vcpu", FIELD_VCPU },
};

static const char absent_fields[] = "bpf-output brcntr metric srccode";

static const char *const kind_names[EVENT_KINDS] = {
	[PERF_TYPE_HARDWARE] = "hw", [PERF_TYPE_SOFTWARE] = "sw",      [PERF_TYPE_TRACEPOINT] = "trace",
	[PERF_TYPE_RAW] = "raw",     [PERF_TYPE_BREAKPOINT] = "break", [KIND_SYNTH] = "synth",
};

static struct wick_error *find_field(const char *name, bool removes, uint64_t *bit)
{
	*bit = 0;
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (!strcmp(name, fields[i].name))
			*bit = fields[i].bit;
	if (*bit || (removes && has_word(absent_fields, name)))
		return NULL;
	if (has_word(absent_fields, name))
		return error_new("perf's field '%s' is not supported", name);
	AUTO(text_release) struct text known = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		text_format(&known, " %s", fields[i].name);
	return error_new("the field '%s' is unknown; these are known:%s", name, text_string(&known));
}

static struct wick_error *parse_list(const char *text, struct field_choice *change)
{
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY_ALLOC(string_list_split(&names, text, ","));
	*change = (struct field_choice){ .replaces_defaults = *text != '+' && *text != '-' };
	vec_each(name, &names.strings) {
		bool removes = **name == '-', is_signed = removes || **name == '+';
		if (is_signed == change->replaces_defaults)
			return error_new("either all fields or none must start with + or -");
		uint64_t bit;
		TRY(find_field(*name + is_signed, removes, &bit));
		change->added = removes ? change->added & ~bit : change->added | bit;
		change->removed = removes ? change->removed | bit : change->removed & ~bit;
	}
	return NULL;
}

static void apply(struct field_choice *choice, const struct field_choice *change)
{
	if (change->replaces_defaults)
		*choice = *change;
	choice->added_to_all = (choice->added_to_all & ~change->removed) | change->added_to_all;
	choice->added = (choice->added & ~change->removed) | change->added;
	choice->removed = (choice->removed & ~change->added) | change->removed;
}

struct wick_error *script_fields_parse(struct script_fields *choice, const char *text)
{
	const char *colon = strchr(text, ':');
	struct field_choice change = { 0 };
	if (!*text)
		return error_new("the list of fields is empty");
	TRY(parse_list(colon ? colon + 1 : text, &change));
	if ((change.added | change.removed) & FIELD_FLAGS)
		choice->shows_flags = change.added & FIELD_FLAGS;
	change.added &= ~FIELD_FLAGS;
	change.removed &= ~FIELD_FLAGS;
	change.added_to_all = colon ? 0 : change.added;
	bool applied = false;
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		const char *name = kind_names[kind];
		if (!colon || (name && starts_with(text, name) && text + strlen(name) == colon)) {
			if (colon && change.added & FIELD_TRACE && kind != PERF_TYPE_TRACEPOINT)
				return error_new("only tracepoints have the field 'trace'");
			apply(&choice->kinds[kind], &change);
			if (kind != PERF_TYPE_TRACEPOINT)
				choice->kinds[kind].added &= ~FIELD_TRACE;
			applied = true;
		}
	}
	return applied ? NULL
		       : error_new("the kind of event before ':' must be hw, sw, trace, raw, break or synth");
}

static bool is_default(const struct field_choice *choice)
{
	return !choice->added && !choice->removed && !choice->replaces_defaults;
}

bool script_fields_are_default(const struct script_fields *choice)
{
	for (size_t kind = 0; kind < EVENT_KINDS; kind++)
		if (!is_default(&choice->kinds[kind]))
			return false;
	return !choice->shows_flags;
}

static unsigned kind_of(const struct event *event)
{
	uint32_t type = event->attr.type;
	return type < PERF_TYPE_MAX ? type : type == SYNTH_EVENT_TYPE ? KIND_SYNTH : KIND_OTHER;
}

static bool is_of_trace(const struct event *event)
{
	return event->is_synthesized || kind_of(event) == KIND_SYNTH || attr_traces_branches(&event->attr) ||
	       starts_with(event->name, "intel_pt/");
}

struct field_plan field_plan_for(const struct script_fields *choice, const struct header *header,
				 bool shows_chains)
{
	struct field_plan plan = { choice, shows_chains, !header_feature(header, FEATURE_AUXTRACE).failed };
	vec_each(event, &header->events) {
		uint64_t *first = &plan.first_types[kind_of(*event)];
		if (!*first && !attr_is_dummy(&(*event)->attr))
			*first = (*event)->attr.sample_type;
		plan.has_trace |= is_of_trace(*event);
	}
	return plan;
}

static uint64_t defaults_of(const struct field_plan *plan, const struct event *event)
{
	const uint64_t origin = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	const uint64_t code = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	switch (kind_of(event)) {
	case PERF_TYPE_TRACEPOINT:
		return origin | FIELD_TRACE | (plan->shows_chains && event_has_chains(event) ? code : 0);
	case PERF_TYPE_RAW:
		return origin | code | FIELD_PERIOD | FIELDS_OF_MEMORY;
	case KIND_SYNTH:
		return origin | code | FIELD_SYNTH;
	default:
		return origin | code | FIELD_PERIOD;
	}
}

static uint64_t lacked_by(uint64_t sample_type)
{
	uint64_t lacked = 0;
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (fields[i].needs && !(sample_type & fields[i].needs))
			lacked |= fields[i].bit;
	return lacked;
}

/*
 * A sample that is made of a trace knows more than its event declares. So perf prints some fields on request
 * whatever the events say, and for the others goes by the first event of each kind.
 */
static uint64_t unprintable_for(const struct field_plan *plan, const struct event *event)
{
	const uint64_t on_request =
		FIELD_CPU | FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_IREGS | FIELD_PHYS_ADDR;
	uint64_t first = plan->first_types[kind_of(event)];
	if (!plan->has_trace || !first || attr_is_dummy(&event->attr))
		return lacked_by(event->attr.sample_type);
	return lacked_by(first) & ~(plan->choice->kinds[kind_of(event)].added_to_all & on_request);
}

/* Branches have a layout of their own, with no place for most of a record's fields. */
static uint64_t fit_to_layout(uint64_t chosen, const struct field_choice *own, const struct event *event)
{
	if (!attr_traces_branches(&event->attr))
		return chosen & ~FIELD_CALLINDENT & ~(kind_of(event) == KIND_SYNTH ? 0 : FIELD_SYNTH);
	if (is_default(own) && event->attr.sample_type & PERF_SAMPLE_ADDR)
		chosen |= FIELD_ADDR;
	return chosen & ~(FIELDS_OF_RECORD & ~FIELD_ADDR);
}

uint64_t field_plan_fields(const struct field_plan *plan, const struct event *event)
{
	const struct script_fields *choice = plan->choice;
	const struct field_choice *own = &choice->kinds[kind_of(event)];
	uint64_t chosen =
		own->added | (own->replaces_defaults ? 0 : defaults_of(plan, event) & ~own->removed);
	chosen &= ~unprintable_for(plan, event);
	if (!chosen)
		return 0;
	uint64_t forms = chosen & FIELDS_OF_BRANCHES;
	chosen &= ~(forms & (forms - 1));
	if (choice->disassembles && chosen & FIELD_INSN)
		chosen = (chosen & ~FIELD_INSN) | FIELD_DISASM;
	if (choice->disassembles && chosen & FIELDS_OF_BLOCKS)
		chosen |= FIELD_BRSTACKDISASM;
	return fit_to_layout(chosen, own, event) | (chosen & FIELD_DSOFF ? FIELD_DSO : 0) |
	       (choice->shows_flags ? FIELD_FLAGS : 0) | (choice->widens_dsos ? FIELD_WIDE_DSO : 0);
}

uint64_t field_plan_record_fields(const struct field_plan *plan, const struct event *event)
{
	uint64_t unread = lacked_by(event->attr.sample_type) | (event->is_synthesized ? FIELD_ADDR : 0);
	return field_plan_fields(plan, event) & FIELDS_OF_RECORD & ~unread;
}

struct wick_error *field_plan_check(const struct field_plan *plan, const struct event *event)
{
	if (attr_is_dummy(&event->attr))
		return NULL;
	const struct field_choice *own = &plan->choice->kinds[kind_of(event)];
	uint64_t asked = own->added & (plan->has_trace ? own->added_to_all : UINT64_MAX);
	uint64_t refused = asked & unprintable_for(plan, event) & lacked_by(event->attr.sample_type);
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (refused & fields[i].bit)
			return error_new("cannot print the field '%s': the samples of %s do not have it",
					 fields[i].name, event->name);
	struct field_plan with_chains = *plan;
	with_chains.shows_chains = true;
	uint64_t chosen = field_plan_fields(&with_chains, event);
	if (own->added & FIELD_SYMOFF && !(chosen & FIELD_SYM))
		return error_new("the field 'symoff' needs 'sym'");
	if (own->added & FIELD_SRCLINE && !(chosen & FIELD_IP))
		return error_new("the field 'srcline' needs 'ip'");
	if (chosen & FIELDS_OF_BLOCKS && !plan->has_trace &&
	    event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
		return error_new(
			"cannot print the instructions between the branches of %s, since only some kinds were recorded; record with -b",
			event->name);
	return NULL;
}
