#include "view/header_text.h"

#include <inttypes.h>
#include <time.h>

static void add_cpu_counts(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint32_t available = cursor_u32(&c), online = cursor_u32(&c);
	text_format(out, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, available);
}

static void add_memory(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_format(out, "# total memory : %" PRIu64 " kB\n", cursor_u64(&c));
}

static void add_command_line(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_add_string(out, "# cmdline : ");
	AUTO(text_release) struct text word = { 0 };
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--, word.len = 0) {
		for (const char *letter = cursor_counted_string(&c); *letter; letter++) {
			text_add_repeated(&word, '\\', *letter == '\'');
			text_add_char(&word, *letter);
		}
		text_add_printable(out, text_string(&word));
		text_add_char(out, ' ');
	}
	text_add_char(out, '\n');
}

static void add_events(const struct header *header, struct cursor c, struct text *out)
{
	(void)c;
	vec_each(event, &header->events) {
		text_format(out, "# event : name = %s, ", (*event)->name);
		for (size_t i = 0; i < (*event)->ids.len; i++)
			text_format(out, "%s %" PRIu64, i ? "," : ", id = {", (*event)->ids.items[i]);
		text_add_string(out, (*event)->ids.len ? " }" : "");
		attr_describe(&(*event)->attr, out);
		text_add_char(out, '\n');
	}
}

static void add_pmus(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint32_t count = cursor_u32(&c);
	text_add_string(out, count ? "# pmu mappings: " : "# pmu mappings: not available");
	for (uint32_t i = 0; i < count && cursor_left(&c); i++) {
		uint32_t type = cursor_u32(&c);
		text_add_string(out, i ? ", " : "");
		text_add_printable(out, cursor_counted_string(&c));
		text_format(out, " = %u", type);
	}
	text_add_char(out, '\n');
}

static void add_groups(const struct header *header, struct cursor c, struct text *out)
{
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		const char *name = cursor_counted_string(&c);
		uint64_t leader = cursor_u32(&c), end = leader + cursor_u32(&c);
		text_add_string(out, "# group: ");
		text_add_printable(out, strcmp(name, "{anon_group}") ? name : "");
		for (uint64_t i = leader; i < MIN(end, header->events.len); i++)
			text_format(out, "%c%s", i == leader ? '{' : ',', header->events.items[i]->name);
		text_add_string(out, "}\n");
	}
}

static void add_sample_times(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint64_t times[] = { cursor_u64(&c), 0 };
	times[1] = cursor_u64(&c);
	for (size_t i = 0; i < 2; i++)
		text_format(out, "# time of %s sample : %" PRIu64 ".%06" PRIu64 "\n", i ? "last" : "first",
			    times[i] / NS_PER_SECOND, times[i] % NS_PER_SECOND / 1000);
	text_format(out, "# sample duration : %10.3f ms\n", (double)(times[1] - times[0]) / 1e6);
}

static void add_compression(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	cursor_u32(&c); /* the section's version */
	uint32_t type = cursor_u32(&c), level = cursor_u32(&c), ratio = cursor_u32(&c);
	text_format(out, "# compressed : %s, level = %u, ratio = %u\n",
		    type == COMPRESSION_ZSTD ? "Zstd" : "Unknown", level, ratio);
}

static void add_machine(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint32_t machine = cursor_u32(&c), flags = cursor_u32(&c);
	text_format(out, "# e_machine : %u\n#   e_flags : %u\n", machine, flags);
}

static void add_cache_line(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_format(out, "# cacheline size: %u\n", cursor_u32(&c));
}

static const struct {
	const char *name;
	const char *label; /* for a section that is one string */
	void (*add)(const struct header *header, struct cursor section, struct text *out);
} features[FEATURE_KNOWN_LIMIT] = {
	[FEATURE_TRACING_DATA] = { "TRACING_DATA" },
	[FEATURE_BUILD_ID] = { "BUILD_ID" },
	[FEATURE_HOSTNAME] = { "HOSTNAME", "hostname" },
	[FEATURE_OSRELEASE] = { "OSRELEASE", "os release" },
	[FEATURE_VERSION] = { "VERSION", "perf version" },
	[FEATURE_ARCH] = { "ARCH", "arch" },
	[FEATURE_NRCPUS] = { "NRCPUS", NULL, add_cpu_counts },
	[FEATURE_CPUDESC] = { "CPUDESC", "cpudesc" },
	[FEATURE_CPUID] = { "CPUID", "cpuid" },
	[FEATURE_TOTAL_MEM] = { "TOTAL_MEM", NULL, add_memory },
	[FEATURE_CMDLINE] = { "CMDLINE", NULL, add_command_line },
	[FEATURE_EVENT_DESC] = { "EVENT_DESC", NULL, add_events },
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY" },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY" },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", NULL, add_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", NULL, add_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE" },
	[FEATURE_STAT] = { "STAT" },
	[FEATURE_CACHE] = { "CACHE" },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", NULL, add_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY" },
	[FEATURE_CLOCKID] = { "CLOCKID" },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT" },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO" },
	[FEATURE_BPF_BTF] = { "BPF_BTF" },
	[FEATURE_COMPRESSED] = { "COMPRESSED", NULL, add_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS" },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA" },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY" },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS" },
	[FEATURE_CPU_DOMAIN_INFO] = { "CPU_DOMAIN_INFO" },
	[FEATURE_E_MACHINE] = { "E_MACHINE", NULL, add_machine },
	[FEATURE_CLN_SIZE] = { "CLN_SIZE", NULL, add_cache_line },
};

static void add_feature(const struct header *header, unsigned feature, struct text *out)
{
	struct cursor section = header_feature(header, feature);
	if (section.failed)
		return;
	if (features[feature].add) {
		features[feature].add(header, section, out);
	} else if (features[feature].label) {
		text_format(out, "# %s : ", features[feature].label);
		text_add_printable(out, cursor_counted_string(&section));
		text_add_char(out, '\n');
	}
}

static void add_header(const struct header *header, struct text *out)
{
	char date[64];
	time_t modified = header->modified;
	text_format(out, "# ========\n# captured on    : %s", ctime_r(&modified, date) ? date : "\n");
	text_format(out,
		    "# header version : 1\n# data offset    : %" PRIu64 "\n# data size      : %" PRIu64
		    "\n# feat offset    : %" PRIu64 "\n",
		    header->data_offset, header->data_size, header->data_offset + header->data_size);
	/* A pipe's features arrive after perf has printed its closing rule. */
	text_add_string(out, header->is_pipe ? "# ========\n#\n" : "");
	for (unsigned feature = 1; feature < FEATURE_KNOWN_LIMIT; feature++)
		add_feature(header, feature, out);
	if (header->is_pipe)
		return;
	text_add_string(out, "# missing features: ");
	for (unsigned feature = 1; feature < FEATURE_KNOWN_LIMIT; feature++)
		if (!header->features[feature].bytes)
			text_format(out, "%s ", features[feature].name);
	text_add_string(out, "\n# ========\n#\n");
}

void header_text_add(const struct session *session, struct text *out)
{
	vec_each(recording, &session->recordings) {
		if (session->recordings.len > 1) {
			text_add_string(out, "# recording : ");
			text_add_printable(out, recording->path);
			text_add_char(out, '\n');
		}
		add_header(recording->header, out);
	}
}
