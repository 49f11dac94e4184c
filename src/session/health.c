#include "session/health.h"

#include "perfdata/sideband.h"

static bool is_of_cpus(const struct record *record)
{
	struct id_index index;
	struct record_place place;
	uint64_t id;
	return id_index_decode(record, &index) && id_index_next(&index, &id, &place) && place.tid == -1;
}

static bool has_periods_by_thread(const struct header *header)
{
	const struct event_attr *first = header->events.len ? &(*header->events.items)->attr : NULL;
	return first && first->flags & ATTR_INHERIT && attr_measures_work(first);
}

void health_note(struct health *health, const struct header *header, const struct record *record)
{
	if (record->type == PERF_RECORD_LOST)
		health->lost_records += lost_decode(record);
	else if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_LOST_TO_DAMAGE)
		health->lost_to_damage += lost_decode(record);
	/* The top bit marks samples that a filter dropped on purpose. */
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & BIT(15)))
		health->lost_samples += lost_decode(record);
	else if (record->type == PERF_RECORD_THROTTLE)
		health->throttles++;
	else if (record->type == PERF_RECORD_EXIT)
		health->thread_ends += !health->watches_cpus && has_periods_by_thread(header);
	else if (record->type == RECORD_ID_INDEX)
		health->watches_cpus |= is_of_cpus(record);
}

void health_add(struct health *sum, const struct health *part)
{
	sum->samples += part->samples;
	sum->lost_records += part->lost_records;
	sum->lost_samples += health_lost_while_recording(part);
	sum->lost_to_damage += part->lost_to_damage;
	sum->throttles += part->throttles;
	for (size_t end = 0; end < STACK_ENDS; end++)
		sum->stacks[end] += part->stacks[end];
	sum->stack_copy = MAX(sum->stack_copy, part->stack_copy);
	sum->frame_limit = MAX(sum->frame_limit, part->frame_limit);
	for (size_t i = 0; i < SURVEY_CULPRITS; i++)
		culprits_add(sum->without_frame_pointers, part->without_frame_pointers[i].label,
			     part->without_frame_pointers[i].samples);
	sum->unpaired += part->unpaired;
	sum->shortened += part->shortened;
	sum->orphans += part->orphans;
	sum->thread_ends += part->thread_ends;
	sum->first_samples += part->first_samples;
}

void health_tell(const struct health *health, const struct notifier *notifier)
{
	AUTO(diagnosis_release) struct diagnosis diagnosis = { 0 };
	health_examine_samples(health, "", &diagnosis);
	health_examine_ends(health, GRAVITY_FAULT, &diagnosis);
	health_examine_stacks(health, &diagnosis);
	diagnosis_tell(&diagnosis, NULL, notifier);
}
