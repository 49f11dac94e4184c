#include "view/script_fields.h"

#include "base/parse.h"

enum {
	KIND_SYNTH = PERF_TYPE_MAX,
	KIND_OTHER
};

static const struct field {
	const char *name;
	unsigned bit;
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
	{ "phys_addr", FIELD_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR },
	{ "data_page_size", FIELD_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE },
	{ "code_page_size", FIELD_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE },
};

static const char absent_fields[] = "bpf-output brstackinsn brstackinsnlen brstackdisasm brcntr callindent "
				    "insn insnlen disasm synth metric srccode ipc machine_pid vcpu flags";

static const char *const kind_names[EVENT_KINDS] = {
	[PERF_TYPE_HARDWARE] = "hw", [PERF_TYPE_SOFTWARE] = "sw",      [PERF_TYPE_TRACEPOINT] = "trace",
	[PERF_TYPE_RAW] = "raw",     [PERF_TYPE_BREAKPOINT] = "break", [KIND_SYNTH] = "synth",
};

static struct wick_error *find_field(const char *name, bool removes, unsigned *bit)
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
		unsigned bit;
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
	bool applied = false;
	for (size_t kind = 0; kind < EVENT_KINDS; kind++) {
		const char *name = kind_names[kind];
		if (!colon || (name && starts_with(text, name) && text + strlen(name) == colon)) {
			if (colon && change.added & FIELD_TRACE && kind != PERF_TYPE_TRACEPOINT)
				return error_new("only tracepoints have the field 'trace'");
			apply(&choice->kinds[kind], &change);
			if (kind != PERF_TYPE_TRACEPOINT)
				choice->kinds[kind].added &= ~(unsigned)FIELD_TRACE;
			applied = true;
		}
	}
	return applied ? NULL
		       : error_new("the kind of event before ':' must be hw, sw, trace, raw, break or synth");
}

static unsigned kind_of(const struct event *event)
{
	return event->attr.type < PERF_TYPE_MAX ? event->attr.type : KIND_OTHER;
}

static unsigned defaults_of(const struct event *event, bool shows_chains)
{
	const unsigned origin = FIELD_COMM | FIELD_TID | FIELD_CPU | FIELD_TIME | FIELD_EVENT;
	const unsigned code = FIELD_IP | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return origin | FIELD_TRACE |
		       (shows_chains && event->attr.sample_type & SAMPLE_ANY_CHAIN ? code : 0);
	return origin | code | FIELD_PERIOD | (event->attr.type == PERF_TYPE_RAW ? FIELDS_OF_MEMORY : 0);
}

static bool is_recorded(const struct field *field, const struct event *event)
{
	return !field->needs || event->attr.sample_type & field->needs;
}

unsigned script_fields_of(const struct script_fields *choice, const struct event *event, bool shows_chains)
{
	const struct field_choice *own = &choice->kinds[kind_of(event)];
	unsigned chosen =
		own->added | (own->replaces_defaults ? 0 : defaults_of(event, shows_chains) & ~own->removed);
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (!is_recorded(&fields[i], event))
			chosen &= ~fields[i].bit;
	unsigned forms = chosen & FIELDS_OF_BRANCHES;
	chosen &= ~(forms & (forms - 1));
	return chosen & FIELD_DSOFF ? chosen | FIELD_DSO : chosen;
}

struct wick_error *script_fields_check(const struct script_fields *choice, const struct event *event)
{
	if (attr_is_dummy(&event->attr))
		return NULL;
	unsigned asked = choice->kinds[kind_of(event)].added, chosen = script_fields_of(choice, event, true);
	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (asked & fields[i].bit && !is_recorded(&fields[i], event))
			return error_new("cannot print the field '%s': the samples of %s do not have it",
					 fields[i].name, event->name);
	if (asked & FIELD_SYMOFF && !(chosen & FIELD_SYM))
		return error_new("the field 'symoff' needs 'sym'");
	if (asked & FIELD_SRCLINE && !(chosen & FIELD_IP))
		return error_new("the field 'srcline' needs 'ip'");
	return NULL;
}
