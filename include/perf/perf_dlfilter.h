/*
 * The interface of plug-ins for --dlfilter. Its layout is that of perf's, so one binary serves both programs.
 * A plug-in is a shared library that defines any of the five functions at the end. To ask about a sample, it
 * also defines this variable, which is filled in when the plug-in is loaded:
 *
 *	struct perf_dlfilter_fns perf_dlfilter_fns;
 *
 * All calls come from one thread, with the samples in order.
 */
#ifndef PERFWICK_PERF_DLFILTER_H
#define PERFWICK_PERF_DLFILTER_H

#include <linux/perf_event.h>
#include <linux/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The sample has machine_pid and vcpu here. Whether the program that loads the plug-in has, `size` tells. */
#define PERF_DLFILTER_HAS_MACHINE_PID

enum {
	PERF_DLFILTER_FLAG_BRANCH = 0x1,
	PERF_DLFILTER_FLAG_CALL = 0x2,
	PERF_DLFILTER_FLAG_RETURN = 0x4,
	PERF_DLFILTER_FLAG_CONDITIONAL = 0x8,
	PERF_DLFILTER_FLAG_SYSCALLRET = 0x10,
	PERF_DLFILTER_FLAG_ASYNC = 0x20,
	PERF_DLFILTER_FLAG_INTERRUPT = 0x40,
	PERF_DLFILTER_FLAG_TX_ABORT = 0x80,
	PERF_DLFILTER_FLAG_TRACE_BEGIN = 0x100,
	PERF_DLFILTER_FLAG_TRACE_END = 0x200,
	PERF_DLFILTER_FLAG_IN_TX = 0x400,
	PERF_DLFILTER_FLAG_VMENTRY = 0x800,
	PERF_DLFILTER_FLAG_VMEXIT = 0x1000,
};

/*
 * It and all that it points to last until the filter returns. perf_event_open(2) explains most fields. One
 * that was not recorded is 0, except that ids, the time and the CPU then have all bits set.
 */
struct perf_dlfilter_sample {
	__u32 size;
	__u16 ins_lat, p_stage_cyc; /* the second and third part of a split weight */
	__u64 ip;
	__s32 pid, tid;
	__u64 time;
	__u64 addr; /* of the data, or where a branch went */
	__u64 id, stream_id;
	__u64 period, weight, transaction;
	__u64 insn_cnt, cyc_cnt; /* from a trace: since the event's last sample that had them */
	__s32 cpu;
	__u32 flags; /* from a trace: the bits above */
	__u64 data_src, phys_addr, data_page_size, code_page_size, cgroup;
	__u8 cpumode;
	__u8 addr_correlates_sym; /* resolve_addr has an answer */
	__u16 misc;
	__u32 raw_size;
	const void *raw_data;
	__u64 brstack_nr;
	const struct perf_branch_entry *brstack;
	__u64 raw_callchain_nr;
	const __u64 *raw_callchain; /* as recorded, with its context markers */
	const char *event;
	__s32 machine_pid; /* the guest's hypervisor; 0 on the host */
	__s32 vcpu;	   /* means nothing on the host */
};

/* What is at an address. Whatever is unknown is 0 or NULL. */
struct perf_dlfilter_al {
	__u32 size;
	__u32 symoff; /* addr - sym_start */
	const char *sym;
	__u64 addr, sym_start, sym_end; /* offsets in a binary or a kernel module, else addresses */
	const char *dso;
	__u8 sym_binding; /* an STB_ value of <elf.h> */
	__u8 is_64_bit, is_kernel_ip;
	__u32 buildid_size;
	const __u8 *buildid;
	__u8 filtered;	  /* from resolve_ip: not 0 if --comms, --dsos or the like leave the sample out */
	const char *comm; /* from resolve_ip */
	void *priv;	  /* not the plug-in's */
};

/*
 * `ctx` is what the plug-in was called with. Only args works in start and stop; the others then fail, with
 * NULL or -1. What they return lasts until the filter returns.
 */
struct perf_dlfilter_fns {
	const struct perf_dlfilter_al *(*resolve_ip)(void *ctx);
	const struct perf_dlfilter_al *(*resolve_addr)(void *ctx);
	/* The values of --dlarg. */
	char **(*args)(void *ctx, int *count);
	/* Any address of the sample's process or its kernel. Set al->size first. Returns 0. */
	__s32 (*resolve_address)(void *ctx, __u64 address, struct perf_dlfilter_al *al);
	/* The sample's instruction. Except on x86, as many bytes as the longest one has. */
	const __u8 *(*insn)(void *ctx, __u32 *size);
	/* The source file of that instruction. */
	const char *(*srcline)(void *ctx, __u32 *line);
	struct perf_event_attr *(*attr)(void *ctx);
	/* Copies code as its binary has it. Returns how many bytes there were, up to `size`. */
	__s32 (*object_code)(void *ctx, __u64 address, void *buffer, __u32 size);
	/* Ends the use of what resolve_address gave. Older versions of perf leave it NULL. */
	void (*al_cleanup)(void *ctx, struct perf_dlfilter_al *al);
	void *(*reserved[119])(void *);
};

#pragma GCC visibility push(default)

/* These come before the first sample and after the last, and return 0. The others are given `*data`. */
int start(void **data, void *ctx);
int stop(void *data, void *ctx);
/*
 * These return 0 to keep the sample, 1 to drop it, and a negative errno to end the command. The early one
 * sees every sample, and the other those that the command's own options then leave.
 */
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
/* For --list-dlfilters: returns one line, and sets `*details` to more lines or NULL. */
const char *filter_description(const char **details);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
