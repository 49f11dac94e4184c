/* The fields `flags` and `ipc` of `script`. */
#pragma once

#include "session/sample.h"

/* A sample that is not made of a trace reads as zeros. */
static inline const struct sample_flow *flow_or_none(const struct batch *batch, const struct sample *sample)
{
	static const struct sample_flow none;
	return sample->flow ? sample_flow(batch, sample) : &none;
}

/* A trace has only a few sets of flags, so their texts are kept. Zeroed, it holds none. */
struct flag_texts {
	struct flag_text {
		char text[45];
		uint8_t size; /* 0 while the slot is empty */
		uint16_t flags;
	} slots[61];
};

void flag_text_render(struct flag_text *slot, uint16_t flags);

static ALWAYS_INLINE void flag_texts_add(struct flag_texts *texts, uint16_t flags, struct text *out)
{
	struct flag_text *slot = &texts->slots[flags % ARRAY_LEN(texts->slots)];
	if (UNLIKELY(slot->flags != flags || !slot->size))
		flag_text_render(slot, flags);
	text_add(out, slot->text, slot->size);
}

/* Adds nothing for a sample that does not tell it. */
void flow_add_ipc(const struct sample_flow *flow, struct text *out);
