#include "perfdata/foreword.h"

#include "perfdata/encode.h"

/* Then for each feature its number, its size, and its bytes padded to a multiple of 8. */
#define FOREWORD_MAGIC UINT64_C(0x31524f464b434957) /* "WICKFOR1" */

/* These are true only of the whole file, or are large and say nothing about the records. */
static bool is_left_out(unsigned feature)
{
	switch (feature) {
	case FEATURE_AUXTRACE:
	case FEATURE_SAMPLE_TIME:
	case FEATURE_EMBEDDED_SYMBOLS:
	case FEATURE_CACHE:
	case FEATURE_MEM_TOPOLOGY:
	case FEATURE_BPF_PROG_INFO:
	case FEATURE_BPF_BTF:
	case FEATURE_CPU_DOMAIN_INFO:
		return true;
	default:
		return false;
	}
}

void foreword_put(struct text *out, const struct header *header)
{
	put_u64(out, FOREWORD_MAGIC);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		const struct feature_section *section = &header->features[feature];
		if (!section->bytes || is_left_out(feature))
			continue;
		put_words(out, (uint64_t[]){ feature, section->size }, 2);
		text_add(out, section->bytes, section->size);
		text_add_repeated(out, 0, -section->size % 8);
	}
}

void foreword_apply(struct header *header, struct cursor bytes)
{
	if (cursor_u64(&bytes) != FOREWORD_MAGIC)
		return;
	while (cursor_left(&bytes)) {
		uint64_t feature = cursor_u64(&bytes), size = cursor_u64(&bytes);
		const uint8_t *section = cursor_take(&bytes, size, 1);
		cursor_take(&bytes, -size % 8, 1);
		if (!bytes.failed && feature && feature < FEATURE_LIMIT && !header->features[feature].bytes)
			header->features[feature] = (struct feature_section){ section, size };
	}
}
