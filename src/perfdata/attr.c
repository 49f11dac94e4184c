#include "perfdata/attr.h"

_Static_assert(sizeof(struct event_attr) == 144, "the layout is the kernel's");

enum {
	ATTR_SIZE_PORTABLE = 128
};

/* Big-endian compilers fill a word's bit-fields from its top, but keep each field's own bits in order. */
static uint64_t mirror_flags(uint64_t flags)
{
	uint64_t mirrored = 0;
	for (unsigned bit = 0; bit < 64; bit++)
		mirrored |= (flags >> bit & 1) << (63 - bit);
	return mirrored;
}

static uint64_t swap_precision_bits(uint64_t flags)
{
	uint64_t precision = flags & ATTR_PRECISE;
	return precision && precision != ATTR_PRECISE ? flags ^ ATTR_PRECISE : flags;
}

void attr_decode(struct cursor bytes, struct event_attr *attr)
{
	/* An older, shorter attr runs the cursor out, and the remaining reads yield the zeros we want. */
	struct cursor *c = &bytes;
	attr->type = cursor_u32(c);
	attr->size = cursor_u32(c);
	attr->config = cursor_u64(c);
	attr->period = cursor_u64(c);
	attr->sample_type = cursor_u64(c);
	attr->read_format = cursor_u64(c);
	attr->flags = cursor_u64(c);
	attr->wakeup = cursor_u32(c);
	attr->bp_type = cursor_u32(c);
	attr->config1 = cursor_u64(c);
	attr->config2 = cursor_u64(c);
	attr->branch_sample_type = cursor_u64(c);
	attr->sample_regs_user = cursor_u64(c);
	attr->sample_stack_user = cursor_u32(c);
	attr->clockid = (int32_t)cursor_u32(c);
	attr->sample_regs_intr = cursor_u64(c);
	attr->aux_watermark = cursor_u32(c);
	attr->sample_max_stack = cursor_u16(c);
	attr->reserved = cursor_u16(c);
	attr->aux_sample_size = cursor_u32(c);
	attr->aux_action = cursor_u32(c);
	attr->sig_data = cursor_u64(c);
	attr->config3 = cursor_u64(c);
	attr->config4 = cursor_u64(c);
	if (c->swap != HOST_BIG_ENDIAN)
		attr->flags = swap_precision_bits(mirror_flags(attr->flags));
}

uint32_t attr_size_needed(const struct event_attr *attr)
{
	if (attr->config4)
		return sizeof(*attr);
	return attr->config3 ? offsetof(struct event_attr, config4) : ATTR_SIZE_PORTABLE;
}

struct event_attr attr_encode(const struct event_attr *attr, uint32_t size)
{
	struct event_attr encoded = *attr;
	encoded.size = size;
	if (HOST_BIG_ENDIAN)
		encoded.flags = mirror_flags(swap_precision_bits(attr->flags));
	return encoded;
}

void attr_put(struct text *out, const struct event_attr *attr, uint32_t size)
{
	struct event_attr native = attr_encode(attr, size), stored = native;
	if (out->swap) {
		/* Reading with a swap turns every field around, and only the bit-fields need more. */
		attr_decode(cursor_over(&native, sizeof(native), true), &stored);
		stored.flags = __builtin_bswap64(
			HOST_BIG_ENDIAN ? attr->flags : mirror_flags(swap_precision_bits(attr->flags)));
	}
	text_add(out, &stored, size);
}

bool attr_is_clock(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK);
}
