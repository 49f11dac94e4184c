/* Which events the kernel lets this process open. Each is opened disabled, and closed at once. */
#include "doctor/checkup.h"

#include <errno.h>
#include <inttypes.h>

#include "kernel/event_spec.h"
#include "kernel/pmu.h"
#include "kernel/tracefs.h"

/* Returns 0 or an errno. */
static int try_on(const struct checkup *checkup, struct event_attr attr, int pid, int cpu)
{
	AUTO(fd_close) int fd = checkup->kernel->open(checkup->kernel, &attr, pid, cpu, -1, 0);
	return fd < 0 ? -fd : 0;
}

static int try_on_self(const struct checkup *checkup, struct event_attr attr)
{
	return try_on(checkup, attr, 0, -1);
}

static bool is_denial(int code)
{
	return code == EACCES || code == EPERM;
}

/* `level` is the highest paranoia at which a user may do it. */
static void add_refusal(const struct checkup *checkup, enum verdict verdict, const char *label, int code,
			int level)
{
	struct account *account = checkup->account;
	/* The level says EPERM only for a tracepoint's data. Otherwise that is a filter's word. */
	bool may_be_level = code == EACCES || (code == EPERM && level < 0);
	if (may_be_level && !checkup->has_perfmon && checkup->paranoia > level) {
		account_row(account, verdict, label,
			    "not allowed while kernel.perf_event_paranoid is %" PRId64, checkup->paranoia);
		account_command(account, "sudo sysctl kernel.perf_event_paranoid=%d%s", level,
				checkup->is_contained ? "   # on the host" : "");
	} else if ((is_denial(code) || code == ENOSYS) && checkup->is_filtered) {
		account_row(account, verdict, label,
			    "a seccomp filter, such as a %s, forbids perf_event_open",
			    checkup->is_contained ? "container's" : "sandbox's or a service's");
		if (checkup->is_contained)
			account_command(account, "docker run --cap-add PERFMON ...");
	} else if (is_denial(code)) {
		account_row(
			account, verdict, label,
			"forbidden by a security module (SELinux, AppArmor, lockdown), whose log says why");
	} else if (code == ENOSYS) {
		account_row(account, verdict, label,
			    "this kernel or sandbox has no perf events (CONFIG_PERF_EVENTS)");
	} else {
		account_row(account, verdict, label, "the kernel refuses: %s", strerror(code));
	}
}

static void add_outcome(const struct checkup *checkup, const char *label, int code, int level,
			const char *use)
{
	if (code)
		add_refusal(checkup, VERDICT_NOTE, label, code, level);
	else
		account_row(checkup->account, VERDICT_GOOD, label, "%s", use);
}

static void check_scopes(const struct checkup *checkup)
{
	struct event_attr attr = plainest_event();
	attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	int cpu = checkup->cpus.len ? *checkup->cpus.items : 0;
	add_outcome(checkup, "The kernel", try_on_self(checkup, attr), 1,
		    "time in system calls and page faults is sampled too");
	add_outcome(checkup, "The whole machine", try_on(checkup, plainest_event(), -1, cpu), 0,
		    "-a, -C and cgroups");
}

/* Where there are two kinds of core, a generic event that names neither counts on one of them. */
static void check_counters(const struct checkup *checkup)
{
	const char *label = "Hardware counters";
	struct event_attr attr = plainest_event();
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	int code = try_on_self(checkup, attr);
	attr.period = 0;
	if (!code || is_denial(code))
		add_outcome(checkup, label, code, 2,
			    "cycles, instructions, cache misses and more; see perfwick list");
	else if (!try_on_self(checkup, attr))
		account_row(checkup->account, VERDICT_NOTE, label,
			    "they count, as for stat, but raise no interrupts, so profiles use cpu-clock");
	else
		account_row(checkup->account, VERDICT_NOTE, label, "none%s; profiles use cpu-clock instead",
			    checkup->is_virtual
				    ? ", since the hypervisor passes none on (with QEMU, -cpu host does)"
				    : "");
}

static void check_tracepoints(const struct checkup *checkup)
{
	const char *label = "Tracepoints";
	AUTO(tracefs_release) struct tracefs tracefs = { 0 };
	struct event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
				   .period = 1,
				   .sample_type = PERF_SAMPLE_RAW,
				   .flags = ATTR_DISABLED };
	struct wick_error *error = tracefs_open(&tracefs, checkup->kernel);
	error = error ? error : tracefs_id(&tracefs, "sched:sched_switch", &attr.config);
	if (!error) {
		add_outcome(checkup, label, try_on_self(checkup, attr), -1, "such as -e sched:sched_switch");
	} else if (error_code(error) == EACCES) {
		account_row(checkup->account, VERDICT_NOTE, label,
			    "you may not read tracefs, which lists them");
		account_command(checkup->account, "sudo perfwick ...");
	} else if (tracefs.folder) {
		account_row(checkup->account, VERDICT_NOTE, label, "%s", error_message(error));
	} else {
		account_row(checkup->account, VERDICT_NOTE, label, "tracefs is not mounted");
		account_command(checkup->account, "sudo mount -t tracefs tracefs %s/kernel/tracing",
				checkup->kernel->sys);
	}
	error_free(error);
}

static struct wick_error *check_trace(const struct checkup *checkup)
{
	AUTO(pmu_set_release) struct pmu_set pmus = { 0 };
	TRY(pmu_set_load(&pmus, checkup->kernel));
	const struct pmu *pmu = pmu_set_find(&pmus, INTEL_PT_PMU);
	struct event_attr attr = plainest_event();
	attr.type = pmu ? pmu->type : 0;
	attr.config = 0;
	if (pmu)
		add_outcome(checkup, "Intel PT", try_on_self(checkup, attr), 2,
			    "-e intel_pt// traces every branch");
	else
		account_row(checkup->account, VERDICT_NONE, "Intel PT", "this CPU %shas none",
			    checkup->is_virtual ? "or its hypervisor " : "");
	return NULL;
}

static bool accepts(const struct checkup *checkup, uint64_t flags, uint64_t fields)
{
	struct event_attr attr = plainest_event();
	attr.flags |= flags;
	attr.sample_type |= fields;
	return !try_on_self(checkup, attr);
}

static void check_abilities(const struct checkup *checkup)
{
	struct account *account = checkup->account;
	if (accepts(checkup, ATTR_MMAP | ATTR_MMAP2 | ATTR_BUILD_ID, 0))
		account_row(account, VERDICT_GOOD, "Build IDs",
			    "the kernel says which build of each binary runs");
	else
		account_row(
			account, VERDICT_NOTE, "Build IDs",
			"before Linux 5.12 the kernel does not tell them, so they are read from the files");
	if (accepts(checkup, ATTR_EXCLUDE_CALLCHAIN_KERNEL | ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT,
		    PERF_SAMPLE_CALLCHAIN))
		account_row(account, VERDICT_GOOD, "Deferred stacks", "--call-graph fp,defer");
	else
		account_row(account, VERDICT_NONE, "Deferred stacks",
			    "--call-graph fp,defer needs Linux 6.19");
}

struct wick_error *checkup_events(struct checkup *checkup)
{
	const char *label = "Your own programs";
	account_heading(checkup->account, "What you can profile");
	int code = try_on_self(checkup, plainest_event());
	checkup->can_sample = !code;
	/* All else would fail for the same reason. */
	if (code) {
		add_refusal(checkup, VERDICT_BAD, label, code, 2);
		return NULL;
	}
	account_row(checkup->account, VERDICT_GOOD, label, "profile, record and stat, with a command or -p");
	check_scopes(checkup);
	check_counters(checkup);
	check_tracepoints(checkup);
	TRY(check_trace(checkup));
	check_abilities(checkup);
	return NULL;
}
