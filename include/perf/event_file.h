/* The records that perf adds to its files, and that no ring holds. Programs include <perf/event.h>. */
#ifndef PERFWICK_PERF_EVENT_FILE_H
#define PERFWICK_PERF_EVENT_FILE_H

#include <perf/event_kernel.h>
#include <sys/types.h>

/* Their values of header.type. */
enum perf_user_event_type {
	PERF_RECORD_USER_TYPE_START = 64,
	PERF_RECORD_HEADER_ATTR = PERF_RECORD_USER_TYPE_START,
	PERF_RECORD_HEADER_EVENT_TYPE,
	PERF_RECORD_HEADER_TRACING_DATA,
	PERF_RECORD_HEADER_BUILD_ID,
	PERF_RECORD_FINISHED_ROUND,
	PERF_RECORD_ID_INDEX,
	PERF_RECORD_AUXTRACE_INFO,
	PERF_RECORD_AUXTRACE,
	PERF_RECORD_AUXTRACE_ERROR,
	PERF_RECORD_THREAD_MAP,
	PERF_RECORD_CPU_MAP,
	PERF_RECORD_STAT_CONFIG,
	PERF_RECORD_STAT,
	PERF_RECORD_STAT_ROUND,
	PERF_RECORD_EVENT_UPDATE,
	PERF_RECORD_TIME_CONV,
	PERF_RECORD_HEADER_FEATURE,
	PERF_RECORD_COMPRESSED,
	PERF_RECORD_FINISHED_INIT,
	PERF_RECORD_COMPRESSED2,
	PERF_RECORD_BPF_METADATA,
	PERF_RECORD_SCHEDSTAT_CPU,
	PERF_RECORD_SCHEDSTAT_DOMAIN,
	PERF_RECORD_HEADER_MAX
};

/* An event. Its attr has attr.size bytes, and the event's 64-bit ids fill the rest of the record. */
struct perf_record_header_attr {
	struct perf_event_header header;
	struct perf_event_attr attr;
};

/* Where those ids begin, given a pointer to a union perf_event. */
#define perf_record_header_attr_id(event) ((void *)((char *)&(event)->attr.attr + (event)->attr.attr.size))

#define MAX_EVENT_NAME 64

struct perf_trace_event_type {
	__u64 event_id;
	char name[MAX_EVENT_NAME];
};

/* A tracepoint's name. Only old files have it. */
struct perf_record_header_event_type {
	struct perf_event_header header;
	struct perf_trace_event_type event_type;
};

/* `size` bytes of tracepoint formats follow, which header.size does not count. */
struct perf_record_header_tracing_data {
	struct perf_event_header header;
	__u32 size, pad;
};

/* In header.misc: the field `size` is valid. */
#define PERF_RECORD_MISC_BUILD_ID_SIZE 0x8000

/* A binary's build ID. */
struct perf_record_header_build_id {
	struct perf_event_header header;
	pid_t pid;
	union {
		__u8 build_id[24];
		struct {
			__u8 data[20], size, reserved1__;
			__u16 reserved2__;
		};
	};
	char filename[];
};

/* A section of the file's header, as a pipe carries it. */
struct perf_record_header_feature {
	struct perf_event_header header;
	__u64 feat_id;
	char data[];
};

/* The ring, CPU and thread that an id belongs to. */
struct id_index_entry {
	__u64 id, idx, cpu, tid;
};

/* The guest that it belongs to. If the record is long enough, `nr` of these follow the entries. */
struct id_index_entry_2 {
	__u64 machine_pid, vcpu;
};

struct perf_record_id_index {
	struct perf_event_header header;
	__u64 nr;
	struct id_index_entry entries[];
};

struct perf_record_thread_map_entry {
	__u64 pid;
	char comm[16];
};

/* The threads that were watched. */
struct perf_record_thread_map {
	struct perf_event_header header;
	__u64 nr;
	struct perf_record_thread_map_entry entries[];
};

/* The three ways to store a set of CPUs. */
enum {
	PERF_CPU_MAP__CPUS,
	PERF_CPU_MAP__MASK,
	PERF_CPU_MAP__RANGE_CPUS
};

/* As a list. */
struct cpu_map_entries {
	__u16 nr, cpu[];
};

/* As `nr` words of bits, where `long_size` is 4. */
struct perf_record_mask_cpu_map32 {
	__u16 nr, long_size;
	__u32 mask[];
};

/* The same, where `long_size` is 8. */
struct perf_record_mask_cpu_map64 {
	__u16 nr, long_size;
	char __pad[4];
	__u64 mask[];
};

/* As a range that includes both ends, and -1 too if `any_cpu` is set. */
struct perf_record_range_cpu_map {
	__u8 any_cpu, __pad;
	__u16 start_cpu, end_cpu;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC diagnostic ignored "-Wpacked"

/* `type` says which way. The words of a mask are not aligned. */
struct __attribute__((packed)) perf_record_cpu_map_data {
	__u16 type;
	union {
		struct cpu_map_entries cpus_data;
		struct perf_record_mask_cpu_map32 mask32_data;
		struct perf_record_mask_cpu_map64 mask64_data;
		struct perf_record_range_cpu_map range_cpu_data;
	};
};

#pragma GCC diagnostic pop

/* The CPUs that were watched. */
struct perf_record_cpu_map {
	struct perf_event_header header;
	struct perf_record_cpu_map_data data;
};

enum {
	PERF_EVENT_UPDATE__UNIT,
	PERF_EVENT_UPDATE__SCALE,
	PERF_EVENT_UPDATE__NAME,
	PERF_EVENT_UPDATE__CPUS
};

struct perf_record_event_update_scale {
	double scale;
};

struct perf_record_event_update_cpus {
	struct perf_record_cpu_map_data cpus;
};

/* One more fact about the event with this id. `type` says which. */
struct perf_record_event_update {
	struct perf_event_header header;
	__u64 type, id;
	union {
		struct perf_record_event_update_scale scale;
		char unit[0], name[0];
		struct perf_record_event_update_cpus cpus;
	};
};

/* Which kind of hardware trace the file holds, and what its decoder must know. */
struct perf_record_auxtrace_info {
	struct perf_event_header header;
	__u32 type, reserved__;
	__u64 priv[];
};

/* `size` bytes of that trace follow, which header.size does not count. */
struct perf_record_auxtrace {
	struct perf_event_header header;
	__u64 size, offset, reference;
	__u32 idx, tid, cpu, reserved__;
};

#define MAX_AUXTRACE_ERROR_MSG 64

/* Where decoding it failed. `time` is there from `fmt` 1 on, and the last two fields from 2. */
struct perf_record_auxtrace_error {
	struct perf_event_header header;
	__u32 type, code, cpu, pid, tid, fmt;
	__u64 ip, time;
	char msg[MAX_AUXTRACE_ERROR_MSG];
	__u32 machine_pid, vcpu;
};

/* How the CPU's cycles turn into the samples' times. The fields are those of perf_event_mmap_page. */
struct perf_record_time_conv {
	struct perf_event_header header;
	__u64 time_shift, time_mult, time_zero, time_cycles, time_mask;
	__u8 cap_user_time_zero, cap_user_time_short, reserved[6];
};

/* The tags of the settings below. */
enum {
	PERF_STAT_CONFIG_TERM__AGGR_MODE,
	PERF_STAT_CONFIG_TERM__INTERVAL,
	PERF_STAT_CONFIG_TERM__SCALE,
	PERF_STAT_CONFIG_TERM__AGGR_LEVEL,
	PERF_STAT_CONFIG_TERM__MAX
};

struct perf_record_stat_config_entry {
	__u64 tag, val;
};

/* The settings of `perf stat record`. */
struct perf_record_stat_config {
	struct perf_event_header header;
	__u64 nr;
	struct perf_record_stat_config_entry data[];
};

/* One of its readings. `cpu` and `thread` are indexes in the maps. */
struct perf_record_stat {
	struct perf_event_header header;
	__u64 id;
	__u32 cpu, thread;
	union {
		struct {
			__u64 val, ena, run;
		};
		__u64 values[3];
	};
};

/* The end of one of its intervals, or of the run. */
struct perf_record_stat_round {
	struct perf_event_header header;
	__u64 type, time;
};

/* The next piece of a zstd stream of records. */
struct perf_record_compressed {
	struct perf_event_header header;
	char data[];
};

/* The same, with padding after its `data_size` bytes. */
struct perf_record_compressed2 {
	struct perf_event_header header;
	__u64 data_size;
	char data[];
};

#define BPF_PROG_NAME_LEN KSYM_NAME_LEN
#define BPF_METADATA_KEY_LEN 64
#define BPF_METADATA_VALUE_LEN 256

struct perf_record_bpf_metadata_entry {
	char key[BPF_METADATA_KEY_LEN], value[BPF_METADATA_VALUE_LEN];
};

/* What a BPF program says about itself. */
struct perf_record_bpf_metadata {
	struct perf_event_header header;
	char prog_name[BPF_PROG_NAME_LEN];
	__u64 nr_entries;
	struct perf_record_bpf_metadata_entry entries[];
};

#endif
