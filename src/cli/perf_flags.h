/*
 * The names of perf 7.3's flags. An abbreviation is resolved against these and not against ours, so it
 * means what it means to perf, and goes on meaning that as perfwick gains flags.
 */
#pragma once

struct perf_flags {
	const char *letters;
	const char *names; /* separated by blanks */
};

extern const char perf_commands[]; /* likewise */

extern const struct perf_flags perf_record_flags, perf_report_flags, perf_script_flags;
extern const struct perf_flags perf_evlist_flags, perf_buildid_list_flags, perf_buildid_cache_flags;
extern const struct perf_flags perf_stat_flags, perf_annotate_flags, perf_top_flags;
