#include "record/options.h"

#include <ctype.h>
#include <pwd.h>
#include <time.h>

#include "perfdata/header.h"
#include "perfdata/writer.h"
#include "unwind/arch.h"
#include "unwind/unwinder.h"

void record_options_release(struct record_options *options)
{
	target_options_release(&options->target);
	event_specs_release(&options->events);
	vec_release(&options->schedule.turns);
}

struct word {
	const char *name;
	uint64_t value;
};

/* Whatever the case of the `length` letters at `text`. The table ends with a zeroed entry. */
static const struct word *find_word(const struct word *words, const char *text, size_t length)
{
	for (; words->name; words++)
		if (strlen(words->name) == length && !strncasecmp(words->name, text, length))
			return words;
	return NULL;
}

static struct wick_error *refuse_word(const struct word *words, const char *text, size_t length)
{
	AUTO(text_release) struct text names = { 0 };
	for (; words->name; words++)
		text_format(&names, " %s", words->name);
	return error_new("'%.*s' is not one of:%s", (int)length, text, text_string(&names));
}

static struct wick_error *parse_word(const struct word *words, const char *text, uint64_t *value)
{
	const struct word *word = find_word(words, text, strlen(text));
	*value = word ? word->value : 0;
	return word ? NULL : refuse_word(words, text, strlen(text));
}

/* The union of the values in a list with commas. */
static struct wick_error *parse_words(const struct word *words, const char *text, uint64_t *bits)
{
	*bits = 0;
	for (size_t length;; text += length + 1) {
		length = strcspn(text, ",");
		const struct word *word = find_word(words, text, length);
		if (!word)
			return refuse_word(words, text, length);
		*bits |= word->value;
		if (!text[length])
			return NULL;
	}
}

static struct wick_error *parse_part(struct call_graph *call_graph, const char *text)
{
	bool is_copy = call_graph_copies_stack(call_graph);
	if (!strcmp(text, "defer")) {
		call_graph->defers = true;
		return is_copy ? error_new("only fp can be deferred") : NULL;
	}
	uint64_t size;
	if (!parse_uint(text, &size) || !size || size > MAX_STACK_COPY)
		return error_new("'%s' is not a number of %s from 1 to %d", text,
				 is_copy ? "bytes" : "frames", MAX_STACK_COPY);
	if (call_graph->size)
		return error_new("'%s' is a second size", text);
	call_graph->size = (uint32_t)(is_copy ? ALIGN_UP(size, 8) : size);
	return NULL;
}

struct wick_error *call_graph_parse(struct call_graph *call_graph, const char *text)
{
	static const char *const names[] = { [CALL_GRAPH_NONE] = "no",
					     [CALL_GRAPH_FP] = "fp",
					     [CALL_GRAPH_DWARF] = "dwarf",
					     [CALL_GRAPH_LIVE] = "live",
					     [CALL_GRAPH_LBR] = "lbr" };
	size_t length = strcspn(text, ","), method = 0;
	while (method < ARRAY_LEN(names) &&
	       (strncmp(text, names[method], length) != 0 || names[method][length]))
		method++;
	if (method == ARRAY_LEN(names) ||
	    ((method == CALL_GRAPH_NONE || method == CALL_GRAPH_LBR) && text[length]))
		return error_new("'%s' is not one of fp, dwarf, live, lbr and no", text);
	*call_graph = (struct call_graph){ (enum call_graph_method)method, .is_stated = true };
	AUTO(string_list_release) struct string_list parts = { 0 };
	TRY_ALLOC(string_list_split(&parts, text + length, ","));
	if (text[length] && !parts.strings.len)
		return parse_part(call_graph, "");
	vec_each(part, &parts.strings)
		TRY(parse_part(call_graph, *part));
	return NULL;
}

struct wick_error *frequency_parse(uint64_t *frequency, const char *text)
{
	if (!strcasecmp(text, "max"))
		*frequency = HIGHEST_FREQUENCY;
	else if (!parse_uint(text, frequency) || !*frequency)
		return error_new("'%s' is not a number of samples a second, or max", text);
	return NULL;
}

struct wick_error *zstd_level_parse(int *level, const char *text)
{
	uint64_t number = 1;
	if (text && (!parse_uint(text, &number) || number > (uint64_t)writer_max_zstd_level()))
		return error_new("'%s' is not a level from 0 to %d", text, writer_max_zstd_level());
	*level = (int)number;
	return NULL;
}

struct wick_error *branches_parse(uint64_t *branches, const char *text)
{
	static const struct word kinds[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
		{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
		{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
		{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
		{ "hv", PERF_SAMPLE_BRANCH_HV },
		{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
		{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
		{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
		{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
		{ "priv", PERF_SAMPLE_BRANCH_PRIV_SAVE },
		{ "counter", BRANCH_COUNTERS },
		{ 0 },
	};
	if (*branches)
		return error_new("the branches are chosen already; give -b or -j once");
	TRY(parse_words(kinds, text ? text : "any", branches));
	if (!(*branches & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*branches |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

struct wick_error *registers_parse(uint64_t *mask, const char *text)
{
	const struct arch *arch = arch_of(host_machine());
	if (!arch)
		return error_new("the registers of this architecture are unknown");
	struct word registers[ARRAY_LEN(arch->registers) + 1] = { 0 }, *end = registers;
	AUTO(text_release) struct text names = { 0 };
	for (unsigned i = 0; i < ARRAY_LEN(arch->registers); i++) {
		if (arch->sample_mask & BIT(i)) {
			*end++ = (struct word){ arch->registers[i].name, BIT(i) };
			text_format(&names, " %s", arch->registers[i].name);
		}
	}
	if (text && !strcmp(text, "?"))
		return error_new("available registers:%s", text_string(&names));
	*mask = arch->sample_mask;
	return text ? parse_words(registers, text, mask) : NULL;
}

struct wick_error *clock_choice_parse(struct clock_choice *clock, const char *text)
{
	static const struct word clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ 0 },
	};
	uint64_t id;
	if (!parse_uint(text, &id))
		TRY(parse_word(clocks, strncasecmp(text, "CLOCK_", 6) ? text : text + 6, &id));
	const struct word *known = clocks;
	while (known->name && known->value != id)
		known++;
	*clock = (struct clock_choice){ true, (int32_t)known->value };
	return known->name ? NULL : error_new("events cannot use clock %s", text);
}

struct wick_error *schedule_parse(struct schedule *schedule, const char *text)
{
	schedule->turns.len = 0;
	schedule->waits = true;
	if (!strcmp(text, "-1"))
		return NULL;
	for (const char *rest = text; isdigit((unsigned char)*rest); rest++) {
		char *end;
		uint64_t turn = strtoull(rest, &end, 10);
		if (turn > INT32_MAX || (schedule->turns.len && turn <= *vec_last(&schedule->turns)))
			break;
		TRY_ALLOC(vec_push(&schedule->turns, (uint32_t)turn));
		schedule->waits = *schedule->turns.items;
		size_t count = schedule->turns.len;
		if (!*end && (count == 1 || count % 2 == 0)) {
			schedule->turns.len -= !turn; /* no delay is no schedule */
			return NULL;
		}
		if (*end != (count % 2 ? '-' : ','))
			break;
		rest = end;
	}
	return error_new("'%s' is not milliseconds, -1, or rising ranges such as 10-20,30-40", text);
}

struct wick_error *undescribed_parse(unsigned *undescribed, const char *text)
{
	const unsigned all = UNDESCRIBED_TASKS | UNDESCRIBED_MAPPINGS | UNDESCRIBED_CGROUPS;
	const struct word kinds[] = {
		{ "all", all },
		{ "no", 0 },
		{ "none", 0 },
		{ "task", UNDESCRIBED_TASKS },
		{ "mmap", UNDESCRIBED_TASKS | UNDESCRIBED_MAPPINGS },
		{ "cgroup", UNDESCRIBED_CGROUPS },
		{ 0 },
	};
	uint64_t described;
	TRY(parse_words(kinds, text, &described));
	*undescribed = all & ~(unsigned)described;
	return NULL;
}

struct wick_error *user_choice_parse(struct user_choice *user, const char *text)
{
	char strings[4096];
	struct passwd entry, *found;
	uint64_t id;
	if (!getpwnam_r(text, &entry, strings, sizeof(strings), &found) && found)
		id = found->pw_uid;
	else if (!parse_uint(text, &id) || id >= UINT32_MAX)
		return error_new("there is no user '%s'", text);
	*user = (struct user_choice){ true, (uint32_t)id };
	return NULL;
}

struct wick_error *reading_unit_parse(enum reading_unit *unit, const char *text)
{
	static const struct word units[] = { { "cpu", READ_BY_CPU },
					     { "core", READ_BY_CORE },
					     { "package", READ_BY_PACKAGE },
					     { "numa", READ_BY_NODE },
					     { 0 } };
	uint64_t value;
	TRY(parse_word(units, text ? text : "cpu", &value));
	*unit = (enum reading_unit)value;
	return NULL;
}
