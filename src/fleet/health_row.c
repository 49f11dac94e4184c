#include "fleet/health_row.h"

#define COUNT(name) offsetof(struct health, name)
static const size_t counts[] = { COUNT(samples),   COUNT(lost_samples), COUNT(lost_to_damage),
				 COUNT(throttles), COUNT(unpaired),	COUNT(shortened),
				 COUNT(orphans),   COUNT(thread_ends),	COUNT(first_samples) };

void health_row_put(struct text *row, const struct health *health)
{
	struct health plain = *health;
	plain.lost_samples = health_lost_while_recording(health);
	put_uleb(row, ARRAY_LEN(counts));
	for (size_t i = 0; i < ARRAY_LEN(counts); i++)
		put_u64(row, *(const uint64_t *)((const char *)&plain + counts[i]));
	put_uleb(row, STACK_ENDS);
	put_words(row, health->stacks, STACK_ENDS);
}

void health_row_take(struct cursor *row, struct health *health)
{
	struct cursor given = take_array(row, sizeof(uint64_t)), ends = take_array(row, sizeof(uint64_t));
	for (size_t i = 0; i < ARRAY_LEN(counts); i++)
		*(uint64_t *)((char *)health + counts[i]) += cursor_u64(&given);
	for (size_t end = 0; end < STACK_ENDS; end++)
		health->stacks[end] += cursor_u64(&ends);
}
