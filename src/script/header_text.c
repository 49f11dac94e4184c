#include "script/header_text.h"

#include <inttypes.h>
#include <time.h>

#include "perfdata/event_groups.h"
#include "script/header_parts.h"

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
	(void)c;
	struct group_walk groups = group_walk_over(header);
	vec_each(event, &header->events) {
		struct event_group group = group_walk_to(&groups, *event);
		if (group.first != (*event)->index || group.count == 1)
			continue;
		text_add_string(out, "# group: ");
		event_group_add_text(header, group, out);
		text_add_char(out, '\n');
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

static void add_clock_resolution(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	uint64_t nanoseconds = cursor_u64(&c);
	text_format(out, "# clockid frequency: %" PRIu64 " MHz\n", nanoseconds ? 1000 / nanoseconds : 0);
}

static void add_clock(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };
	cursor_u32(&c); /* the section's version */
	uint32_t id = cursor_u32(&c);
	uint64_t wall = cursor_u64(&c), own = cursor_u64(&c);
	const char *name = id < ARRAY_LEN(names) && names[id] ? names[id] : "(not found)";
	time_t seconds = (time_t)(wall / NS_PER_SECOND);
	unsigned microseconds = (unsigned)(wall % NS_PER_SECOND / 1000);
	struct tm parts;
	char date[64] = "";
	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T", &parts);
	text_format(out, "# clockid: %s (%u)\n# reference time: %s.%06u = %" PRIu64 ".%06u (TOD)", name, id,
		    date, microseconds, wall / NS_PER_SECOND, microseconds);
	text_format(out, " = %" PRIu64 ".%09" PRIu64 " (%s)\n", own / NS_PER_SECOND, own % NS_PER_SECOND,
		    name);
}

static void add_directory_version(const struct header *header, struct cursor c, struct text *out)
{
	(void)header;
	text_format(out, "# directory data version : %" PRIu64 "\n", cursor_u64(&c));
}

static const struct {
	const char *name;
	const char *label; /* for a section that is one string */
	feature_printer *add;
	bool is_long;	  /* left out unless it is asked for */
	const char *line; /* for a section that says nothing but that it is there */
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
	[FEATURE_CPU_TOPOLOGY] = { "CPU_TOPOLOGY", NULL, feature_add_cpu_topology, true },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA_TOPOLOGY", NULL, feature_add_numa_topology, true },
	[FEATURE_BRANCH_STACK] = { "BRANCH_STACK", .line = "samples with branch stack" },
	[FEATURE_PMU_MAPPINGS] = { "PMU_MAPPINGS", NULL, add_pmus },
	[FEATURE_GROUP_DESC] = { "GROUP_DESC", NULL, add_groups },
	[FEATURE_AUXTRACE] = { "AUXTRACE", .line = "AUX area data (e.g. instruction trace)" },
	[FEATURE_STAT] = { "STAT", .line = "stat data" },
	[FEATURE_CACHE] = { "CACHE", NULL, feature_add_caches, true },
	[FEATURE_SAMPLE_TIME] = { "SAMPLE_TIME", NULL, add_sample_times },
	[FEATURE_MEM_TOPOLOGY] = { "MEM_TOPOLOGY", NULL, feature_add_memory_topology, true },
	[FEATURE_CLOCKID] = { "CLOCKID", NULL, add_clock_resolution },
	[FEATURE_DIR_FORMAT] = { "DIR_FORMAT", NULL, add_directory_version },
	[FEATURE_BPF_PROG_INFO] = { "BPF_PROG_INFO", NULL, feature_add_bpf_programs },
	[FEATURE_BPF_BTF] = { "BPF_BTF", NULL, feature_add_bpf_types },
	[FEATURE_COMPRESSED] = { "COMPRESSED", NULL, add_compression },
	[FEATURE_CPU_PMU_CAPS] = { "CPU_PMU_CAPS", NULL, feature_add_cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { "CLOCK_DATA", NULL, add_clock },
	[FEATURE_HYBRID_TOPOLOGY] = { "HYBRID_TOPOLOGY", NULL, feature_add_hybrid_topology, true },
	[FEATURE_PMU_CAPS] = { "PMU_CAPS", NULL, feature_add_pmu_capabilities },
	[FEATURE_CPU_DOMAIN_INFO] = { "CPU_DOMAIN_INFO", NULL, feature_add_cpu_domains, true },
	[FEATURE_E_MACHINE] = { "E_MACHINE", NULL, add_machine },
	[FEATURE_CLN_SIZE] = { "CLN_SIZE", NULL, add_cache_line },
};

void header_text_add_feature(const struct header *header, unsigned feature, bool in_full, struct text *out)
{
	struct cursor section = header_feature(header, feature);
	if (section.failed)
		return;
	if (features[feature].is_long && !in_full) {
		text_format(out, "# %s info available, use -I to display\n", features[feature].name);
	} else if (features[feature].line) {
		text_format(out, "# contains %s\n", features[feature].line);
	} else if (features[feature].add) {
		features[feature].add(header, section, out);
	} else if (features[feature].label) {
		text_format(out, "# %s", features[feature].label);
		add_next_string(out, " : ", &section, "\n");
	}
}

static void add_header(const struct header *header, bool in_full, struct text *out)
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
		header_text_add_feature(header, feature, in_full, out);
	if (header->is_pipe)
		return;
	text_add_string(out, "# missing features: ");
	for (unsigned feature = 1; feature < FEATURE_KNOWN_LIMIT; feature++)
		if (!header->features[feature].bytes)
			text_format(out, "%s ", features[feature].name);
	text_add_string(out, "\n# ========\n#\n");
}

void header_text_add(const struct session *session, bool in_full, struct text *out)
{
	vec_each(recording, &session->recordings) {
		if (session->recordings.len > 1) {
			text_add_string(out, "# recording : ");
			text_add_printable(out, recording->path);
			text_add_char(out, '\n');
		}
		add_header(recording->header, in_full, out);
	}
}
