/* The records that the kernel writes. Programs include <perf/event.h>. */
#ifndef PERFWICK_PERF_EVENT_KERNEL_H
#define PERFWICK_PERF_EVENT_KERNEL_H

#include <linux/bpf.h>
#include <linux/limits.h>
#include <linux/perf_event.h>
#include <linux/types.h>

/* The words are the fields that the attr's sample_type asks for, in the order of perf_event_open(2). */
struct perf_record_sample {
	struct perf_event_header header;
	__u64 array[];
};

/* The user frames of the samples whose chains end in this cookie. */
struct perf_record_callchain_deferred {
	struct perf_event_header header;
	__u64 cookie, nr;
	__u64 ips[];
};

/* A child's final count. This is the layout if read_format asks for all but PERF_FORMAT_GROUP. */
struct perf_record_read {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 value, time_enabled, time_running, id, lost;
};

/* So many records found the ring full. */
struct perf_record_lost {
	struct perf_event_header header;
	__u64 id, lost;
};

/* In header.misc: a BPF filter dropped them. */
#define PERF_RECORD_MISC_LOST_SAMPLES_BPF 0x8000

/* So many samples were dropped before they reached the ring. */
struct perf_record_lost_samples {
	struct perf_event_header header;
	__u64 lost;
};

/* The most words that sample_id_all adds to a record. */
#define MAX_ID_HDR_ENTRIES 6

/* The same, with room for those words. */
struct perf_record_lost_samples_and_ids {
	struct perf_record_lost_samples lost;
	__u64 sample_ids[MAX_ID_HDR_ENTRIES];
};

/* The kernel has paused an event that fired too often, or has resumed it. */
struct perf_record_throttle {
	struct perf_event_header header;
	__u64 time, id, stream_id;
};

/* A thread has begun, or has ended. */
struct perf_record_fork {
	struct perf_event_header header;
	__u32 pid, ppid, tid, ptid;
	__u64 time;
};

/* A thread has a new name. */
struct perf_record_comm {
	struct perf_event_header header;
	__u32 pid, tid;
	char comm[16];
};

/* A context switch. Only PERF_RECORD_SWITCH_CPU_WIDE has the two fields, which name the other thread. */
struct perf_record_switch {
	struct perf_event_header header;
	__u32 next_prev_pid, next_prev_tid;
};

/* The namespaces that a thread is in. */
struct perf_record_namespaces {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 nr_namespaces;
	struct perf_ns_link_info link_info[];
};

/* The path of the cgroup that samples know by this id. */
struct perf_record_cgroup {
	struct perf_event_header header;
	__u64 id;
	char path[PATH_MAX];
};

/* A new mapping. `pgoff` is in bytes. */
struct perf_record_mmap {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, len, pgoff;
	char filename[PATH_MAX];
};

/* The same, with the file's inode, or its build ID if header.misc has PERF_RECORD_MISC_MMAP_BUILD_ID. */
struct perf_record_mmap2 {
	struct perf_event_header header;
	__u32 pid, tid;
	__u64 start, len, pgoff;
	union {
		struct {
			__u32 maj, min;
			__u64 ino, ino_generation;
		};
		struct {
			__u8 build_id_size, __reserved_1;
			__u16 __reserved_2;
			__u8 build_id[20];
		};
	};
	__u32 prot, flags;
	char filename[PATH_MAX];
};

#ifndef KSYM_NAME_LEN
#define KSYM_NAME_LEN 512
#endif

/* Code that the kernel made at run time has come or gone. */
struct perf_record_ksymbol {
	struct perf_event_header header;
	__u64 addr;
	__u32 len;
	__u16 ksym_type, flags;
	char name[KSYM_NAME_LEN];
};

/* A BPF program was loaded or unloaded. */
struct perf_record_bpf_event {
	struct perf_event_header header;
	__u16 type, flags;
	__u32 id;
	__u8 tag[BPF_TAG_SIZE];
};

/* The kernel has patched its own code. The old bytes come first, and then the new. */
struct perf_record_text_poke_event {
	struct perf_event_header header;
	__u64 addr;
	__u16 old_len, new_len;
	__u8 bytes[];
};

/* That part of the AUX area holds new data. */
struct perf_record_aux {
	struct perf_event_header header;
	__u64 aux_offset, aux_size, flags;
};

/* The hardware has begun to trace this thread. */
struct perf_record_itrace_start {
	struct perf_event_header header;
	__u32 pid, tid;
};

/* What the hardware calls this event in the AUX area. */
struct perf_record_aux_output_hw_id {
	struct perf_event_header header;
	__u64 hw_id;
};

#endif
