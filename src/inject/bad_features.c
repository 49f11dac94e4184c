#include "inject/bad_features.h"

#include "trace/tracing_data.h"

/*
 * w and q are numbers of 32 and 64 bits, and s is a string. Brackets repeat as often as a w before them says.
 */
static const char *const layouts[FEATURE_KNOWN_LIMIT] = {
	[FEATURE_HOSTNAME] = "s",
	[FEATURE_OSRELEASE] = "s",
	[FEATURE_VERSION] = "s",
	[FEATURE_ARCH] = "s",
	[FEATURE_CPUDESC] = "s",
	[FEATURE_CPUID] = "s",
	[FEATURE_CMDLINE] = "[s]",
	[FEATURE_CPU_TOPOLOGY] = "[s][s]",
	[FEATURE_NUMA_TOPOLOGY] = "[wqqs]",
	[FEATURE_PMU_MAPPINGS] = "[ws]",
	[FEATURE_GROUP_DESC] = "[sww]",
	[FEATURE_CACHE] = "w[wwwwsss]",
	[FEATURE_CPU_PMU_CAPS] = "[ss]",
	[FEATURE_HYBRID_TOPOLOGY] = "[ss]",
	[FEATURE_PMU_CAPS] = "[[ss]s]",
};

static const char *closing_bracket(const char *opening)
{
	for (int depth = 1; depth; depth += (*opening == '[') - (*opening == ']'))
		opening++;
	return opening;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the brackets above */
static void step_over(struct cursor *c, const char *layout)
{
	for (; *layout && *layout != ']'; layout++) {
		if (*layout == '[') {
			for (uint32_t count = cursor_u32(c); count && !c->failed; count--)
				step_over(c, layout + 1);
			layout = closing_bracket(layout);
		} else if (*layout == 's') {
			struct cursor field = cursor_split(c, cursor_u32(c), 1);
			cursor_string(&field);
			if (field.failed)
				cursor_fail(c);
		} else {
			cursor_take(c, *layout == 'w' ? 4 : 8, 1);
		}
	}
}

static bool are_formats_sound(struct cursor section)
{
	AUTO(tracing_data_release) struct tracing_data data = { 0 };
	struct wick_error *error = tracing_data_read(&data, section);
	bool is_sound = !error || error_code(error);
	error_free(error);
	return is_sound;
}

static bool are_cpus_sound(struct cursor section)
{
	uint32_t available = cursor_u32(&section), online = cursor_u32(&section);
	return !section.failed && MAX(available, online) <= UINT16_MAX;
}

static bool is_sound(struct cursor section, unsigned feature)
{
	if (feature == FEATURE_TRACING_DATA)
		return are_formats_sound(section);
	if (feature == FEATURE_NRCPUS)
		return are_cpus_sound(section);
	step_over(&section, layouts[feature] ? layouts[feature] : "");
	return !section.failed;
}

static unsigned remove_feature(struct header *header, unsigned feature)
{
	bool was_there = header->features[feature].bytes;
	header->features[feature] = (struct feature_section){ 0 };
	return was_there;
}

unsigned bad_features_remove(struct header *header)
{
	/* Damage in these cannot be seen, so they go if there is any elsewhere. They only describe the
	 * machine. */
	static const unsigned doubtful[] = { FEATURE_CPU_TOPOLOGY, FEATURE_MEM_TOPOLOGY,
					     FEATURE_CPU_DOMAIN_INFO };
	unsigned count = 0;
	for (unsigned feature = 0; feature < FEATURE_KNOWN_LIMIT; feature++) {
		struct cursor section = header_feature(header, feature);
		if (cursor_left(&section) && !is_sound(section, feature))
			count += remove_feature(header, feature);
	}
	for (size_t i = 0; i < ARRAY_LEN(doubtful); i++)
		if (count || !header->features[FEATURE_NRCPUS].bytes)
			count += remove_feature(header, doubtful[i]);
	return count;
}
