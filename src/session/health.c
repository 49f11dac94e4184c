#include "session/health.h"

#include <inttypes.h>

/* Every profile has a few odd stacks and unnamed stubs. Shares below this are not worth a line. */
#define NOTABLE_PERCENT 1.0
enum {
	MAX_MODULES_TOLD = 5
};

void health_note(struct health *health, const struct record *record)
{
	if (record->type == PERF_RECORD_LOST)
		health->lost_records += lost_decode(record);
	/* The top bit marks samples that a filter dropped on purpose. */
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & BIT(15)))
		health->lost_samples += lost_decode(record);
	else if (record->type == PERF_RECORD_THROTTLE)
		health->throttles++;
}

void health_add(struct health *sum, const struct health *part)
{
	sum->samples += part->samples;
	sum->lost_records += part->lost_records;
	sum->lost_samples += health_lost(part);
	sum->throttles += part->throttles;
	for (size_t end = 0; end < STACK_ENDS; end++)
		sum->stacks[end] += part->stacks[end];
	sum->stack_copy = MAX(sum->stack_copy, part->stack_copy);
	sum->unpaired += part->unpaired;
	sum->shortened += part->shortened;
	sum->orphans += part->orphans;
}

void health_tell_stacks(const struct health *health, const struct notifier *notifier)
{
	double cut = percent_of(health->stacks[STACK_CUT], health_unwound(health));
	double stuck = percent_of(health->stacks[STACK_STUCK], health_unwound(health));
	double foreign = percent_of(health->stacks[STACK_FOREIGN], health_unwound(health));
	if (foreign >= NOTABLE_PERCENT)
		notify(notifier,
		       "%.1f%% of the stacks have no callers, because only x86-64, arm64 and s390x code can be unwound; record with --call-graph fp",
		       foreign);
	if (cut >= NOTABLE_PERCENT)
		notify(notifier,
		       "%.1f%% of the stacks are cut short because they are deeper than the copy; %s", cut,
		       health->stack_copy < MAX_STACK_COPY
			       ? "record with --call-graph live,65528"
			       : "it cannot be larger, so build with -fno-omit-frame-pointer");
	if (stuck >= NOTABLE_PERCENT)
		notify(notifier,
		       "%.1f%% of the stacks end early, in code that has no unwind tables or whose binary was not found",
		       stuck);
}

void health_tell(const struct health *health, const struct notifier *notifier)
{
	uint64_t lost = health_lost(health);
	/* A full ring leaves a LOST record. The kernel's own count also has the samples that it never took.
	 */
	if (lost)
		notify(notifier,
		       "%" PRIu64 " samples (%.2f%%) were lost while recording; use %sa lower rate (-F, -c)",
		       lost, percent_of(lost, lost + health->samples),
		       health->lost_records ? "a larger buffer (-m) or " : "");
	if (health->throttles)
		notify(notifier,
		       "the kernel paused sampling %" PRIu64
		       " times because it cost too much; use a lower rate (-F, -c)",
		       health->throttles);
	health_tell_stacks(health, notifier);
	if (percent_of(health->unpaired, health->samples) >= NOTABLE_PERCENT)
		notify(notifier,
		       "%" PRIu64
		       " samples (%.1f%%) lack their callers in user space, which were deferred and never came: their threads were still in the kernel at the end, or records were lost",
		       health->unpaired, percent_of(health->unpaired, health->samples));
	if (health->shortened)
		notify(notifier,
		       "%" PRIu64 " stacks lost their outermost part, because a record holds only 64 KiB",
		       health->shortened);
	if (health->orphans)
		notify(notifier,
		       "%" PRIu64 " samples were left out because the recording does not declare their event",
		       health->orphans);
}

struct unnamed {
	uint64_t samples;
	const struct module *module;
	const char *problem;
};

static int most_samples_first(const void *left, const void *right)
{
	const struct unnamed *a = left, *b = right;
	if (!a->problem || !b->problem)
		return !a->problem - !b->problem;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples)
					: COMPARE(a->module->id, b->module->id);
}

static const char *problem_of(struct naming_outcome outcome, const struct unnamed *entry, uint64_t total)
{
	/* Broken frame-pointer chains stray into data files, which is nothing that a user could mend. */
	if (outcome.problem)
		return entry->samples || entry->module->key.build_id.size ? outcome.problem : NULL;
	if (percent_of(entry->samples, total) < NOTABLE_PERCENT)
		return NULL;
	if (entry->module->key.kind == MODULE_UNKNOWN && cpumode_is_guest(entry->module->key.cpumode))
		return "the recording has no mapping for these addresses in a guest; record there too and join the two with inject --guest-data, or try --guest-code";
	if (entry->module->key.kind == MODULE_UNKNOWN)
		return "the recording has no mapping for their addresses";
	if (outcome.is_stripped && *entry->module->label != '[')
		return "it is stripped (no symbols found in .symtab, maybe install a debug package)";
	return "no symbol covers their addresses";
}

void health_tell_names(const struct catalog *catalog, struct symbolizer *symbolizer,
		       const struct frame_counts *counts, const struct notifier *notifier)
{
	AUTO(vec_drop) VEC(struct unnamed) modules = { 0 };
	if (!vec_cover(&modules, catalog->modules.count - 1) || !modules.items)
		return;
	const struct sources *sources = symbolizer_sources(symbolizer);
	uint64_t total = 0;
	for (uint32_t frame = 0; frame < counts->len; frame++) {
		const struct module *module = catalog_module(catalog, catalog_frame(catalog, frame)->module);
		total += counts->items[frame];
		bool was_asked =
			module->key.kind == MODULE_UNKNOWN || sources_outcome(sources, module->id).was_asked;
		if (counts->items[frame] && was_asked && !symbolizer_function_at(symbolizer, frame))
			modules.items[module->id].samples += counts->items[frame];
	}
	size_t count = 0;
	for (uint32_t id = 0; id < modules.len; id++) {
		struct unnamed *entry = &modules.items[id];
		entry->module = catalog_module(catalog, id);
		entry->problem = problem_of(sources_outcome(sources, id), entry, total);
		count += entry->problem != NULL;
	}
	vec_sort(&modules, most_samples_first);
	for (size_t i = 0; i < MIN(count, MAX_MODULES_TOLD); i++) {
		const struct unnamed *entry = &modules.items[i];
		if (entry->samples)
			notify(notifier, "no names for %" PRIu64 " samples (%.1f%%) in %s: %s",
			       entry->samples, percent_of(entry->samples, total), entry->module->label,
			       entry->problem);
		else
			notify(notifier, "no names for callers in %s: %s", entry->module->label,
			       entry->problem);
	}
	if (count > MAX_MODULES_TOLD)
		notify(notifier, "no names in %zu more binaries, which have fewer samples",
		       count - MAX_MODULES_TOLD);
}
