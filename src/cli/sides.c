#include "cli/sides.h"

struct wick_error *sides_word_option(void *field, const char *text)
{
	struct sides *sides = field;
	if (!*text)
		return error_new("the name of a recording is empty");
	TRY_ALLOC(vec_push(&sides->words[sides->current], text));
	return NULL;
}

struct wick_error *sides_turn(struct sides *sides, struct input_arguments *input)
{
	if (sides->has_turned)
		return error_new("there can be only two sides");
	sides->current = AFTER;
	sides->has_turned = input->fleet.has_turned = true;
	return NULL;
}

void sides_release(struct sides *sides)
{
	vec_release(&sides->words[BEFORE]);
	vec_release(&sides->words[AFTER]);
}

struct wick_error *sides_list(struct sides *sides, struct input_arguments *input, size_t *baselines)
{
	input->session.paths.len = 0;
	for (enum side side = BEFORE; side < SIDES; side++) {
		*baselines = input->session.paths.len;
		vec_each(word, &sides->words[side])
			TRY(runs_add(input, *word));
	}
	return NULL;
}
