#include "kernel/pmu.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <strings.h>

#include "kernel/host.h"

static void pmu_release(struct pmu *pmu)
{
	vec_release(&pmu->cpus);
	string_list_release(&pmu->fields);
	string_list_release(&pmu->events);
}

static struct wick_error *add_pmu(struct pmu_set *set, const struct kernel *kernel, const char *name)
{
	AUTO(text_release) struct text line = { 0 };
	text_format(&line, "%s/" PMU_DEVICES "/%s", kernel->sys, name);
	const char *folder = line.failed ? NULL : arena_copy(&set->strings, line.data, line.len);
	TRY_ALLOC(folder);
	uint64_t type;
	if (!host_read_line(&line, folder, "type") || !parse_uint(line.data, &type) || type > UINT32_MAX)
		return NULL;
	TRY_ALLOC(vec_push(set, (struct pmu){ path_base(folder), folder, .type = (uint32_t)type }));
	struct pmu *pmu = vec_last(set);
	pmu->is_core = host_read_line(&line, folder, "cpus") || has_word("cpu cpum_cf", name);
	pmu->is_uncore = !pmu->is_core && host_read_line(&line, folder, "cpumask");
	set->cores += pmu->is_core;
	struct wick_error *error = line.len ? number_list_parse_cpus(&pmu->cpus, line.data) : NULL;
	if (error)
		return error_wrap(error, "cannot read the CPUs of %s", folder);
	if (pmu->is_uncore && host_read_line(&line, folder, "alias"))
		TRY_ALLOC(pmu->alias = arena_copy(&set->strings, line.data, line.len));
	return NULL;
}

static int compare_pmus(const void *a, const void *b)
{
	const struct pmu *left = a, *right = b;
	return left->is_core != right->is_core ? right->is_core - left->is_core
					       : strverscmp(left->name, right->name);
}

struct wick_error *pmu_set_load(struct pmu_set *set, const struct kernel *kernel)
{
	if (set->is_loaded)
		return NULL;
	set->is_loaded = true;
	AUTO(string_list_release) struct string_list names = { 0 };
	TRY_ALLOC(host_list(&names, kernel->sys, PMU_DEVICES) != ENOMEM);
	vec_each(name, &names.strings)
		TRY(add_pmu(set, kernel, *name));
	vec_sort(set, compare_pmus);
	return NULL;
}

void pmu_set_release(struct pmu_set *set)
{
	vec_each(pmu, set)
		pmu_release(pmu);
	vec_release(set);
	arena_release(&set->strings);
}

struct pmu *pmu_set_find(const struct pmu_set *set, const char *name)
{
	vec_each(pmu, set)
		if (!strcmp(pmu->name, name) || (pmu->alias && !strcmp(pmu->alias, name)))
			return pmu;
	return NULL;
}

struct pmu *pmu_set_find_for(const struct pmu_set *set, const struct event_attr *attr)
{
	uint32_t type = attr_pmu_type(attr);
	vec_each(pmu, set)
		if (pmu->type == type)
			return pmu;
	if (type != PERF_TYPE_RAW && type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE)
		return NULL;
	/* The kernel hands these to the PMU of the raw type, or else to the first that takes them. */
	vec_each(pmu, set)
		if (pmu->is_core && (set->cores == 1 || pmu->type == PERF_TYPE_RAW))
			return pmu;
	return NULL;
}

/* One or two hex digits, such as the "cf" of cpum_cf, are more likely to be a word. */
static bool is_instance_number(const char *text)
{
	size_t length = strlen(text);
	return length && (strspn(text, "0123456789") == length ||
			  (length > 2 && strspn(text, "0123456789abcdefABCDEF") == length));
}

static const char *without_uncore(const char *name)
{
	return starts_with(name, "uncore_") ? strchr(name, '_') + 1 : name;
}

static bool name_matches(const char *name, const char *pattern)
{
	if (!fnmatch(pattern, name, 0))
		return true;
	name = without_uncore(name);
	pattern = without_uncore(pattern);
	if (!fnmatch(pattern, name, 0))
		return true;
	if (!starts_with(name, pattern))
		return false;
	/* Some have two numbers, as in hisi_pcie0_1. */
	const char *rest = name + strlen(pattern), *underscore = rest + strspn(rest, "0123456789");
	return is_instance_number(*underscore == '_' ? underscore + 1 : rest);
}

bool pmu_matches(const struct pmu *pmu, const char *pattern)
{
	return name_matches(pmu->name, pattern) || (pmu->alias && name_matches(pmu->alias, pattern)) ||
	       (pmu->is_core && !strcmp(pattern, "default_core"));
}

bool core_is_called(const char *pmu_name, const char *kind)
{
	return !strcmp(pmu_name, kind) ||
	       (starts_with(pmu_name, "cpu_") && !strcmp(pmu_name + strlen("cpu_"), kind));
}

size_t pmu_stem_length(const struct pmu *pmu)
{
	const char *underscore = strrchr(pmu->name, '_');
	return underscore && is_instance_number(underscore + 1) ? (size_t)(underscore - pmu->name)
								: strlen(pmu->name);
}

bool pmu_is_software(const struct pmu *pmu)
{
	return has_word("software tracepoint breakpoint kprobe uprobe msr", pmu->name);
}

static bool describes_another_file(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot && has_word(".scale .unit .snapshot .per-pkg", dot);
}

struct wick_error *pmu_list(struct pmu *pmu)
{
	if (pmu->is_listed)
		return NULL;
	pmu->is_listed = true;
	TRY_ALLOC(host_list(&pmu->fields, pmu->folder, "format") != ENOMEM);
	TRY_ALLOC(host_list(&pmu->events, pmu->folder, "events") != ENOMEM);
	size_t kept = 0;
	vec_each(name, &pmu->events.strings)
		if (!describes_another_file(*name))
			pmu->events.strings.items[kept++] = *name;
	pmu->events.strings.len = kept;
	return NULL;
}

const char *pmu_find_event(const struct pmu *pmu, const char *name)
{
	vec_each(event, &pmu->events.strings)
		if (!strcasecmp(*event, name))
			return *event;
	return NULL;
}

/* A program that uses the library may have a locale with a decimal comma. */
static double read_scale(const char *text)
{
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
	if (!plain)
		return 0;
	double scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	return scale;
}

struct wick_error *pmu_read_event(const struct pmu *pmu, const char *name, struct pmu_event *event)
{
	AUTO(text_release) struct text line = { 0 };
	if (!host_read_line(&event->terms, pmu->folder, "events/%s", name))
		return error_new("cannot read %s/events/%s", pmu->folder, name);
	host_read_line(&event->unit, pmu->folder, "events/%s.unit", name);
	event->is_snapshot = host_read_line(&line, pmu->folder, "events/%s.snapshot", name);
	if (!host_read_line(&line, pmu->folder, "events/%s.scale", name))
		return NULL;
	event->scale = read_scale(line.data);
	return event->scale > 0 ? NULL : error_new("%s/events/%s.scale holds no scale", pmu->folder, name);
}

void pmu_event_release(struct pmu_event *event)
{
	text_release(&event->terms);
	text_release(&event->unit);
}

struct wick_error *pmu_read_field(const struct pmu *pmu, const char *name, struct pmu_field *field)
{
	AUTO(text_release) struct text line = { 0 };
	if (host_read_line(&line, pmu->folder, "format/%s", name) && pmu_field_parse(field, line.data))
		return NULL;
	return error_new("cannot make sense of %s/format/%s", pmu->folder, name);
}

uint64_t pmu_read_capability(const char *folder, const char *name, uint64_t otherwise)
{
	AUTO(text_release) struct text line = { 0 };
	if (!host_read_line(&line, folder, "caps/%s", name) || !isxdigit((unsigned char)*line.data))
		return otherwise;
	return strtoull(line.data, NULL, 16);
}

static bool take_bit_number(const char **text, unsigned long *bit)
{
	char *end;
	if (!isdigit((unsigned char)**text))
		return false;
	*bit = strtoul(*text, &end, 10);
	*text = end;
	return *bit < 64;
}

bool pmu_field_parse(struct pmu_field *field, const char *text)
{
	if (!starts_with(text, "config"))
		return false;
	text += strlen("config");
	*field = (struct pmu_field){ isdigit((unsigned char)*text) ? (unsigned)(*text++ - '0') : 0 };
	for (char separator = ':'; *text == separator; separator = ',') {
		unsigned long low, high;
		text++;
		if (!take_bit_number(&text, &low))
			return false;
		high = low;
		if (*text == '-' && (text++, !take_bit_number(&text, &high) || high < low))
			return false;
		field->bits |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	}
	return !*text && field->bits && field->word < CONFIG_WORDS;
}

uint64_t pmu_field_maximum(struct pmu_field field)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(field.bits));
}

void pmu_field_add(struct pmu_field field, uint64_t value, struct event_attr *attr)
{
	for (uint64_t bits = field.bits; bits; bits &= bits - 1, value >>= 1)
		*config_word(attr, field.word) |= value & 1 ? bits & -bits : 0;
}

void pmu_field_replace(struct pmu_field field, uint64_t value, struct event_attr *attr)
{
	*config_word(attr, field.word) &= ~field.bits;
	pmu_field_add(field, value, attr);
}

uint64_t pmu_field_value(struct pmu_field field, struct event_attr attr)
{
	uint64_t value = 0;
	for (uint64_t bits = field.bits, place = 1; bits; bits &= bits - 1, place <<= 1)
		value |= *config_word(&attr, field.word) & bits & -bits ? place : 0;
	return value;
}

uint64_t *config_word(struct event_attr *attr, unsigned word)
{
	uint64_t *words[CONFIG_WORDS] = { &attr->config, &attr->config1, &attr->config2, &attr->config3,
					  &attr->config4 };
	return words[word];
}
