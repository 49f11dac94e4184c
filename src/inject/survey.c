#include "inject/survey.h"

struct wick_error *survey_open(struct survey *survey, const char *path, bool force)
{
	survey->name = reader_name_of(path);
	TRY(reader_open(path, force, &survey->reader));
	survey->header = reader_header(survey->reader);
	TRY_ALLOC(survey->catalog = catalog_new());
	TRY_ALLOC(survey->machine = machine_new(survey->catalog));
	survey->machine->header = survey->header;
	survey->machine->source->recorded_by = survey->header->modified;
	return NULL;
}

void survey_note_time(struct survey *survey, uint64_t time)
{
	if (time && (!survey->first_time || time < survey->first_time))
		survey->first_time = time;
	survey->last_time = MAX(survey->last_time, time);
}

bool survey_next(struct survey *survey, struct surveyed *out)
{
	struct record *record = &out->record;
	do {
		if (!reader_next(survey->reader, record))
			return false;
		if (record->type == RECORD_FINISHED_ROUND)
			reader_end_round(survey->reader);
	} while (record->type == RECORD_FINISHED_ROUND ||
		 (record->type == RECORD_ID_INDEX && !machine_apply(survey->machine, record)));
	if (record->type == RECORD_TIME_CONV)
		survey->scale = tsc_scale_decode(record);
	out->event = header_event_of_any(survey->header, record);
	out->time = out->event ? record_time(out->event, record) : 0;
	survey_note_time(survey, out->time);
	return true;
}

struct wick_error *survey_finish(struct survey *survey)
{
	TRY(reader_finish(survey->reader));
	TRY_ALLOC(!survey->catalog->failed);
	vec_each(event, &survey->header->events)
		if ((*event)->attr.flags & ATTR_USE_CLOCKID)
			return error_new(
				"the times in %s are not from the time-stamp counter; record without -k",
				survey->name);
	if (!survey->scale.multiplier)
		return error_new(
			"%s has no TIME_CONV record, which ties its times to the time-stamp counter; record with that counter as the clock source, for which a guest is booted with no-kvmclock",
			survey->name);
	return NULL;
}

void survey_release(struct survey *survey)
{
	machine_free(survey->machine);
	catalog_free(survey->catalog);
	reader_free(survey->reader);
}
