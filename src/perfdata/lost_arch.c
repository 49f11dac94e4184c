#include "perfdata/lost_arch.h"

#include "perfdata/encode.h"

#define ARM64_VECTOR_LENGTH BIT(46)

/* perf asks for all the registers that it knows, and these sets belong to one architecture each. */
static const char *arch_by_registers(uint64_t mask, bool is_big_endian)
{
	if (is_big_endian)
		return mask == BIT(34) - 1 ? "s390x" : NULL;
	if ((mask & ~ARM64_VECTOR_LENGTH) == BIT(33) - 1)
		return "aarch64";
	return mask == 0xff0fff ? "x86_64" : NULL;
}

struct wick_error *header_restore_arch(struct header *header)
{
	const char *arch = NULL;
	vec_each(event, &header->events)
		if (!arch && (*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			arch = arch_by_registers((*event)->attr.sample_regs_user,
						 header->swap != HOST_BIG_ENDIAN);
	if (!arch || header->features[FEATURE_ARCH].bytes)
		return NULL;
	AUTO(text_release) struct text section = { .swap = header->swap };
	put_counted(&section, arch);
	TRY_ALLOC(!section.failed);
	return header_set_feature(header, FEATURE_ARCH, section.data, section.len);
}
