#include "base/diagnosis.h"

#include "base/escape.h"

/* Every profile has a few odd stacks and unnamed stubs. Shares below this are not worth a view's line. */
#define NOTABLE_PERCENT 1.0
enum {
	MAX_LINES_TOLD = 2
};

/* One allocation holds both strings, and starts with `what`. */
void diagnosis_add(struct diagnosis *diagnosis, struct symptom symptom, const char *format, ...)
{
	AUTO(text_release) struct text strings = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat_printable(&strings, format, args);
	va_end(args);
	text_add_char(&strings, '\0');
	size_t remedy_at = strings.len;
	text_add_printable(&strings, symptom.remedy ? symptom.remedy : "");
	symptom.what = text_string(&strings);
	if (strings.failed || !vec_reserve(&diagnosis->symptoms, diagnosis->symptoms.len + 1)) {
		diagnosis->failed = true;
		return;
	}
	symptom.remedy = symptom.remedy ? symptom.what + remedy_at : NULL;
	if (symptom.gravity == GRAVITY_BY_SHARE)
		symptom.gravity = symptom.percent >= NOTABLE_PERCENT ? GRAVITY_FAULT : GRAVITY_REMARK;
	symptom.what = MOVE(strings.data);
	diagnosis->symptoms.items[diagnosis->symptoms.len++] = symptom;
}

struct ranked {
	uint64_t rank;
	struct symptom symptom;
};

static uint64_t rank_of(const struct symptom *symptom)
{
	uint32_t millionths = (uint32_t)(MIN(symptom->percent, 100) * 1e4);
	return ~((uint64_t)symptom->gravity << 33 | (uint64_t)!symptom->is_harmless << 32 | millionths);
}

size_t diagnosis_rank(struct diagnosis *diagnosis)
{
	AUTO(vec_drop) VEC(struct ranked) ranking = { 0 };
	size_t faults = 0;
	bool is_ranked = true;
	vec_each(symptom, &diagnosis->symptoms) {
		faults += symptom->gravity != GRAVITY_REMARK;
		is_ranked &= vec_push(&ranking, (struct ranked){ rank_of(symptom), *symptom });
	}
	is_ranked = is_ranked && vec_sort_by_key(&ranking);
	for (size_t i = 0; is_ranked && i < ranking.len; i++)
		diagnosis->symptoms.items[i] = ranking.items[i].symptom;
	diagnosis->failed |= !is_ranked;
	return faults;
}

void diagnosis_tell_with_pointer(struct diagnosis *diagnosis, const char *pointer,
				 const struct notifier *notifier)
{
	size_t faults = diagnosis_rank(diagnosis);
	for (size_t i = 0; i < MIN(faults, MAX_LINES_TOLD); i++) {
		const struct symptom *symptom = &diagnosis->symptoms.items[i];
		AUTO(text_release) struct text line = { 0 };
		text_add_string(&line, symptom->what);
		if (symptom->remedy)
			text_format(&line, "; %s", symptom->remedy);
		if (i + 1 == MAX_LINES_TOLD && faults > MAX_LINES_TOLD)
			text_format(&line, " (%zu more: %s)", faults - MAX_LINES_TOLD, pointer);
		notify(notifier, "%s", text_string(&line));
	}
}

void diagnosis_tell(struct diagnosis *diagnosis, const char *recording, const struct notifier *notifier)
{
	AUTO(text_release) struct text pointer = { 0 };
	text_format(&pointer, "perfwick doctor %s", recording ? recording : "FILE");
	diagnosis_tell_with_pointer(diagnosis, text_string(&pointer), notifier);
}

void diagnosis_release(struct diagnosis *diagnosis)
{
	vec_each(symptom, &diagnosis->symptoms)
		free((void *)symptom->what);
	vec_release(&diagnosis->symptoms);
}
