/*
 * The records in rings and in perf.data files, with the names and layouts that libperf gives them.
 *
 * A record has header.size bytes. That is often less than its struct, since strings are cut after their NUL
 * and old versions lack the last fields. With sample_id_all, more fields follow the kernel's records.
 */
#ifndef PERFWICK_PERF_EVENT_H
#define PERFWICK_PERF_EVENT_H

#include <linux/bpf.h>
#include <linux/limits.h>
#include <linux/perf_event.h>
#include <linux/types.h>
#include <stddef.h>
#include <sys/types.h>

/* Anonymous structs, and arrays without a length in unions, are extensions. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

#include <perf/event_file.h>
#include <perf/event_kernel.h>
#include <perf/event_schedstat.h>

/* Whether a record, given as its struct, is long enough to hold all of a field. Not for strings. */
#define event_contains(record, field)                                                                        \
	(offsetof(__typeof__(record), field) + sizeof((record).field) <= (record).header.size)

/* Any record. header.type says which member applies. */
union perf_event {
	struct perf_event_header header;

	struct perf_record_sample sample;
	struct perf_record_callchain_deferred callchain_deferred;
	struct perf_record_read read;
	struct perf_record_lost lost;
	struct perf_record_lost_samples lost_samples;
	struct perf_record_throttle throttle;
	struct perf_record_fork fork;
	struct perf_record_comm comm;
	struct perf_record_switch context_switch;
	struct perf_record_namespaces namespaces;
	struct perf_record_cgroup cgroup;
	struct perf_record_mmap mmap;
	struct perf_record_mmap2 mmap2;
	struct perf_record_ksymbol ksymbol;
	struct perf_record_bpf_event bpf;
	struct perf_record_text_poke_event text_poke;
	struct perf_record_aux aux;
	struct perf_record_itrace_start itrace_start;
	struct perf_record_aux_output_hw_id aux_output_hw_id;

	struct perf_record_header_attr attr;
	struct perf_record_header_event_type event_type;
	struct perf_record_header_tracing_data tracing_data;
	struct perf_record_header_build_id build_id;
	struct perf_record_header_feature feat;
	struct perf_record_id_index id_index;
	struct perf_record_thread_map thread_map;
	struct perf_record_cpu_map cpu_map;
	struct perf_record_event_update event_update;
	struct perf_record_auxtrace_info auxtrace_info;
	struct perf_record_auxtrace auxtrace;
	struct perf_record_auxtrace_error auxtrace_error;
	struct perf_record_time_conv time_conv;
	struct perf_record_stat_config stat_config;
	struct perf_record_stat stat;
	struct perf_record_stat_round stat_round;
	struct perf_record_compressed pack;
	struct perf_record_compressed2 pack2;
	struct perf_record_bpf_metadata bpf_metadata;
	struct perf_record_schedstat_cpu schedstat_cpu;
	struct perf_record_schedstat_domain schedstat_domain;
};

#pragma GCC diagnostic pop

#endif
