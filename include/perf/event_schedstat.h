/*
 * The records of `perf sched stats`. Their fields are the columns of /proc/schedstat, in the three versions
 * of that file. Programs include <perf/event.h>.
 */
#ifndef PERFWICK_PERF_EVENT_SCHEDSTAT_H
#define PERFWICK_PERF_EVENT_SCHEDSTAT_H

#include <linux/perf_event.h>
#include <linux/types.h>

struct perf_record_schedstat_cpu_v15 {
	__u32 yld_count, array_exp, sched_count, sched_goidle, ttwu_count, ttwu_local;
	__u64 rq_cpu_time, run_delay, pcount;
};

struct perf_record_schedstat_cpu_v16 {
	__u32 yld_count, array_exp, sched_count, sched_goidle, ttwu_count, ttwu_local;
	__u64 rq_cpu_time, run_delay, pcount;
};

struct perf_record_schedstat_cpu_v17 {
	__u32 yld_count, array_exp, sched_count, sched_goidle, ttwu_count, ttwu_local;
	__u64 rq_cpu_time, run_delay, pcount;
};

/* The line of a CPU. `version` picks the member. */
struct perf_record_schedstat_cpu {
	struct perf_event_header header;
	__u64 timestamp;
	__u32 cpu;
	__u16 version;
	char __pad[2];
	union {
		struct perf_record_schedstat_cpu_v15 v15;
		struct perf_record_schedstat_cpu_v16 v16;
		struct perf_record_schedstat_cpu_v17 v17;
	};
};

struct perf_record_schedstat_domain_v15 {
	__u32 idle_lb_count, idle_lb_balanced, idle_lb_failed, idle_lb_imbalance, idle_lb_gained,
		idle_lb_hot_gained, idle_lb_nobusyq, idle_lb_nobusyg;
	__u32 busy_lb_count, busy_lb_balanced, busy_lb_failed, busy_lb_imbalance, busy_lb_gained,
		busy_lb_hot_gained, busy_lb_nobusyq, busy_lb_nobusyg;
	__u32 newidle_lb_count, newidle_lb_balanced, newidle_lb_failed, newidle_lb_imbalance,
		newidle_lb_gained, newidle_lb_hot_gained, newidle_lb_nobusyq, newidle_lb_nobusyg;
	__u32 alb_count, alb_failed, alb_pushed;
	__u32 sbe_count, sbe_balanced, sbe_pushed, sbf_count, sbf_balanced, sbf_pushed;
	__u32 ttwu_wake_remote, ttwu_move_affine, ttwu_move_balance;
};

struct perf_record_schedstat_domain_v16 {
	__u32 busy_lb_count, busy_lb_balanced, busy_lb_failed, busy_lb_imbalance, busy_lb_gained,
		busy_lb_hot_gained, busy_lb_nobusyq, busy_lb_nobusyg;
	__u32 idle_lb_count, idle_lb_balanced, idle_lb_failed, idle_lb_imbalance, idle_lb_gained,
		idle_lb_hot_gained, idle_lb_nobusyq, idle_lb_nobusyg;
	__u32 newidle_lb_count, newidle_lb_balanced, newidle_lb_failed, newidle_lb_imbalance,
		newidle_lb_gained, newidle_lb_hot_gained, newidle_lb_nobusyq, newidle_lb_nobusyg;
	__u32 alb_count, alb_failed, alb_pushed;
	__u32 sbe_count, sbe_balanced, sbe_pushed, sbf_count, sbf_balanced, sbf_pushed;
	__u32 ttwu_wake_remote, ttwu_move_affine, ttwu_move_balance;
};

struct perf_record_schedstat_domain_v17 {
	__u32 busy_lb_count, busy_lb_balanced, busy_lb_failed, busy_lb_imbalance_load, busy_lb_imbalance_util,
		busy_lb_imbalance_task, busy_lb_imbalance_misfit, busy_lb_gained, busy_lb_hot_gained,
		busy_lb_nobusyq, busy_lb_nobusyg;
	__u32 idle_lb_count, idle_lb_balanced, idle_lb_failed, idle_lb_imbalance_load, idle_lb_imbalance_util,
		idle_lb_imbalance_task, idle_lb_imbalance_misfit, idle_lb_gained, idle_lb_hot_gained,
		idle_lb_nobusyq, idle_lb_nobusyg;
	__u32 newidle_lb_count, newidle_lb_balanced, newidle_lb_failed, newidle_lb_imbalance_load,
		newidle_lb_imbalance_util, newidle_lb_imbalance_task, newidle_lb_imbalance_misfit,
		newidle_lb_gained, newidle_lb_hot_gained, newidle_lb_nobusyq, newidle_lb_nobusyg;
	__u32 alb_count, alb_failed, alb_pushed;
	__u32 sbe_count, sbe_balanced, sbe_pushed, sbf_count, sbf_balanced, sbf_pushed;
	__u32 ttwu_wake_remote, ttwu_move_affine, ttwu_move_balance;
};

#define DOMAIN_NAME_LEN 16

/* The line of one of a CPU's scheduling domains. `version` picks the member. */
struct perf_record_schedstat_domain {
	struct perf_event_header header;
	__u64 timestamp;
	__u32 cpu;
	__u16 version, domain;
	union {
		struct perf_record_schedstat_domain_v15 v15;
		struct perf_record_schedstat_domain_v16 v16;
		struct perf_record_schedstat_domain_v17 v17;
	};
};

#endif
