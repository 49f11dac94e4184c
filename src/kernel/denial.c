/*
 * The kernel gives one errno for a dozen settings. Asking for the least that it could allow tells them apart.
 */
#include <inttypes.h>

#include "kernel/host.h"
#include "kernel/refusal.h"
#include "kernel/tasks.h"

#define SECCOMP_FILTERS "2"

/* Returns 0 or an errno. */
static int try_least(const struct kernel *kernel, int32_t thread)
{
	struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
				   .config = PERF_COUNT_SW_DUMMY,
				   .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
	AUTO(fd_close) int fd = kernel->open(kernel, &attr, thread, ANY_CPU, -1, 0);
	return fd < 0 ? -fd : 0;
}

static bool is_filtered(const struct kernel *kernel)
{
	AUTO(text_release) struct text mode = { 0 };
	return host_keyed_value(kernel, "self/status", "Seccomp", &mode) &&
	       !strcmp(text_string(&mode), SECCOMP_FILTERS);
}

static struct wick_error *blame_level(const struct event_spec *spec, int64_t level, const char *need)
{
	return error_new("no permission to open %s (kernel.perf_event_paranoid is %" PRId64 "): %s",
			 spec->name, level, need);
}

/* The level makes the kernel say EACCES. The filters of container engines say EPERM or ENOSYS. */
static struct wick_error *explain_ban(const struct refusal *refusal, int code, int64_t level)
{
	const char *name = refusal->spec->name;
	if (is_filtered(refusal->kernel) && (code != EACCES || level <= 2))
		return error_new(
			"no permission to open %s: a seccomp filter, as containers have, forbids perf_event_open; allow that call, as Docker's --cap-add PERFMON does",
			name);
	if (code == ENOSYS)
		return error_new("cannot open %s: this kernel was built without CONFIG_PERF_EVENTS", name);
	if (level > 2)
		return blame_level(refusal->spec, level,
				   "profiling needs root, CAP_PERFMON or a level of 2 or less");
	return error_new(
		"no permission to open %s: a security module, such as SELinux, forbids all profiling", name);
}

static struct wick_error *explain_stranger(const struct refusal *refusal)
{
	struct task_status status = { refusal->thread };
	bool is_own = !task_read_status(refusal->kernel, refusal->thread, &status) && status.user == getuid();
	return error_new(
		"no permission to watch process %d, which needs ptrace access to it: %s", status.pid,
		is_own ? "it has privileges or has made itself undumpable, so become root or get CAP_PERFMON"
		       : "it belongs to another user, so become that user or root, or get CAP_PERFMON");
}

/* NULL if the level allows all that the event asks for. */
static const char *find_need(const struct refusal *refusal, int64_t level)
{
	const struct event_attr *attr = &refusal->spec->attr;
	if (refusal->spec->is_uncore && level > 0)
		return "it counts for the whole machine, which needs root, CAP_PERFMON or a level of 0 or less";
	if (refusal->thread == ANY_THREAD && level > 0)
		return "profiling whole CPUs, unlike a command or -p, needs root, CAP_PERFMON or a level of 0 or less";
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW && level >= 0)
		return "sampling this tracepoint needs root, CAP_PERFMON or a level of -1";
	if (!(attr->flags & ATTR_EXCLUDE_KERNEL) && level > 1)
		return "profiling the kernel needs root, CAP_PERFMON or a level of 1 or less";
	if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR && level > 1)
		return "physical addresses need root, CAP_PERFMON or a level of 1 or less";
	if (attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV) && level > 1)
		return "the kernel's branches need root, CAP_PERFMON or a level of 1 or less";
	return NULL;
}

struct wick_error *refusal_explain_denial(const struct refusal *refusal)
{
	const struct event_spec *spec = refusal->spec;
	int64_t level = host_setting(refusal->kernel, "perf_event_paranoid", 2);
	int code = try_least(refusal->kernel, 0);
	if (errno_is_denial(code))
		return explain_ban(refusal, code, level);
	if (spec->probed_file)
		return error_new("no permission to open %s: probes need root or CAP_SYS_ADMIN", spec->name);
	if (refusal->thread != ANY_THREAD && errno_is_denial(try_least(refusal->kernel, refusal->thread)))
		return explain_stranger(refusal);
	if (spec->attr.flags & ATTR_NAMESPACES)
		return error_new("no permission to open %s: records of namespaces need root or CAP_PERFMON",
				 spec->name);
	const char *need = find_need(refusal, level);
	return need ? blame_level(spec, level, need)
		    : error_new(
			      "no permission to open %s: the kernel's lockdown or a security module forbids it",
			      spec->name);
}
