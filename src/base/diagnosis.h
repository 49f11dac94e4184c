/*
 * What is wrong with a recording. Whoever finds something adds a symptom; a view tells the gravest in a
 * line or two, and doctor tells them all. Running out of memory sticks in `failed`.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum gravity {
	GRAVITY_BY_SHARE, /* a fault from 1% on, and a remark below that */
	GRAVITY_REMARK,	  /* only doctor tells it, and calls the recording healthy all the same */
	GRAVITY_FAULT,	  /* views tell it too, those with the largest share first */
	GRAVITY_GRAVE,	  /* it goes before any fault */
};

struct symptom {
	enum gravity gravity;
	double percent;	    /* of the samples that it touches; 0 if that is not known */
	const char *remedy; /* what to do about it, or NULL */
	bool is_harmless;   /* it is told after the others of its gravity, and leaves the recording healthy */
	const char *what;   /* diagnosis_add sets it */
};

/* A zeroed diagnosis is empty. It owns the strings of its symptoms. */
struct diagnosis {
	VEC(struct symptom) symptoms;
	bool failed;
};

/* The format says what is wrong and how much, as a sentence without its capital and its full stop. */
PRINTF_LIKE(3, 4)
void diagnosis_add(struct diagnosis *diagnosis, struct symptom symptom, const char *format, ...);
/* Puts the gravest first, and keeps equals in order. Returns how many are more than remarks. */
size_t diagnosis_rank(struct diagnosis *diagnosis);
/* At most two lines. If there is more, they point to doctor, and to `recording` unless that is NULL. */
void diagnosis_tell(struct diagnosis *diagnosis, const char *recording, const struct notifier *notifier);
/* The same, with other words on where the rest can be seen. */
void diagnosis_tell_with_pointer(struct diagnosis *diagnosis, const char *pointer,
				 const struct notifier *notifier);
void diagnosis_release(struct diagnosis *diagnosis);
