#include "pt/faults.h"

#include <inttypes.h>

/* Scripts match the codes and messages, which are therefore perf's. */
static const struct {
	uint32_t code;
	const char *message, *cause;
} faults[TRACE_FAULTS] = {
	[FAULT_BAD_PACKET] = { 3, "Bad packet" },
	[FAULT_NO_CODE] = { 5, "Failed to get instruction" },
	[FAULT_MISMATCH] = { 6, "Trace doesn't match instruction",
			     "the trace does not fit the code, which may have changed as it ran; "
			     "the kernel's needs record --kcore" },
	[FAULT_UNSEEN_CALL] = { 6, "Trace doesn't match instruction",
				"a return went to a call that an earlier error had hidden; "
				"intel_pt/noretcomp/ avoids that" },
	[FAULT_OVERFLOW] = { 7, "Overflow packet",
			     "the processor made packets faster than it could store them; "
			     "record with less timing, or with a filter" },
	[FAULT_LOST] = { 8, "Lost trace data",
			 "the buffer was full; record with a larger one, as in -m,64M" },
	[FAULT_ENDLESS_LOOP] = { 10, "Never-ending loop",
				 "the code loops without a packet, so it is not what ran" },
	[FAULT_BROKEN_PTWRITE] = { 11, "Broken emulated ptwrite", "an emulated ptwrite was interrupted" },
};

void trace_fault_describe(enum trace_fault fault, struct aux_error *error)
{
	error->code = faults[fault].code;
	error->message = faults[fault].message;
}

void fault_tally_add(struct fault_tally *tally, enum trace_fault fault, const struct region *region)
{
	tally->by_cause[fault]++;
	tally->unmapped += fault == FAULT_NO_CODE && !region;
	if (!region)
		return;
	const struct module *module = region->key.module;
	if (!vec_cover(&tally->by_module, module->id)) {
		tally->failed = true;
		return;
	}
	struct missing_code *missing = &tally->by_module.items[module->id];
	*missing = (struct missing_code){ missing->count + 1, module,
					  region->image ? "its bytes there are no known instruction"
							: region->problem };
}

void fault_tally_release(struct fault_tally *tally)
{
	vec_release(&tally->by_module);
}

static void add_errors(struct diagnosis *diagnosis, const char *name, uint64_t count, const char *cause)
{
	if (count)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_FAULT },
			      "%" PRIu64 " trace error%s in %s: %s", count, plural(count), name, cause);
}

static int most_first(const void *a, const void *b)
{
	const struct missing_code *left = a, *right = b;
	return left->count == right->count && left->count ? COMPARE(left->module->id, right->module->id)
							  : COMPARE(right->count, left->count);
}

static void add_missing_code(struct fault_tally *tally, const char *name, struct diagnosis *diagnosis)
{
	vec_sort(&tally->by_module, most_first);
	vec_each(missing, &tally->by_module) {
		if (!missing->count)
			break;
		AUTO(text_release) struct text cause = { 0 };
		text_format(&cause, "no code for %s: %s", missing->module->label, missing->problem);
		add_errors(diagnosis, name, missing->count, text_string(&cause));
	}
	add_errors(diagnosis, name, tally->unmapped,
		   "it leads where nothing was mapped; the recording may lack mappings, context switches "
		   "or a guest's data");
}

void fault_tally_examine(struct fault_tally *tally, const char *name, struct diagnosis *diagnosis)
{
	add_missing_code(tally, name, diagnosis);
	for (size_t fault = 0; fault < TRACE_FAULTS; fault++)
		if (faults[fault].cause)
			add_errors(diagnosis, name, tally->by_cause[fault], faults[fault].cause);
	struct symptom symptom = { GRAVITY_FAULT };
	if (tally->stray_pebs)
		diagnosis_add(diagnosis, symptom,
			      "%" PRIu64
			      " PEBS records in %s are left out: it does not say which event they are of",
			      tally->stray_pebs, name);
	if (tally->partial)
		diagnosis_add(diagnosis, symptom,
			      "%s has gaps where guests ran: its processor could not trace them", name);
}

struct wick_error *fault_tally_damage(const struct fault_tally *tally, const char *name)
{
	uint64_t count = tally->by_cause[FAULT_BAD_PACKET];
	bool is_of_cpu = tally->first_damage.cpu >= 0;
	return count ? error_new("cannot read all of %s: its trace is damaged in %" PRIu64
				 " place%s, first at byte %#" PRIx64
				 " of %s %d; decoding went on at the next PSB",
				 name, count, plural(count), tally->first_damage.position,
				 is_of_cpu ? "CPU" : "thread",
				 is_of_cpu ? tally->first_damage.cpu : tally->first_damage.tid)
		     : NULL;
}
