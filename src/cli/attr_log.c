#include "cli/attr_log.h"

#include <stdio.h>

static void add_attr(struct event_attr attr, struct attr_names names, struct text *out)
{
	attr.size = attr_size_needed(&attr);
	attr_tabulate(&attr, names, out);
}

static int open_and_tell(const struct kernel *kernel, const struct event_attr *attr, int pid, int cpu,
			 int group, unsigned long flags)
{
	struct attr_log *log = (struct attr_log *)kernel;
	int fd = log->inner->open(log->inner, attr, pid, cpu, group, flags);
	AUTO(text_release) struct text text = { 0 };
	if (log->verbosity > 1 && !interner_find(&log->shown, attr, sizeof(*attr)))
		add_attr(*attr, (struct attr_names){ 0 }, &text);
	text.failed |= !interner_add(&log->shown, attr, sizeof(*attr));
	if (log->verbosity > 1)
		text_format(&text, "sys_perf_event_open: pid %d  cpu %d  group_fd %d  flags %#lx", pid, cpu,
			    group, flags | PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		text_format(&text, "%ssys_perf_event_open failed, error %d\n", text.len ? "\n" : "", fd);
	else if (text.len)
		text_format(&text, " = %d\n", fd);
	fputs(text_string(&text), stderr);
	return fd;
}

/* The other calls get the copy, which serves the running kernel as well as itself. */
struct attr_log attr_log_over(const struct kernel *inner, unsigned verbosity)
{
	struct attr_log log = { *inner, inner, verbosity };
	log.kernel.open = open_and_tell;
	return log;
}

void attr_log_release(struct attr_log *log)
{
	interner_release(&log->shown);
}

static void add_line(const char *key, const char *value, struct text *out)
{
	if (!value)
		return;
	text_format(out, "%s: ", key);
	text_add_printable(out, value);
	text_add_char(out, '\n');
}

void attr_log_add_specs(const struct event_specs *specs, struct text *out)
{
	for (const struct event_spec *spec = specs->items, *leader = spec; spec < specs->items + specs->len;
	     spec++) {
		leader = spec->is_member ? leader : spec;
		add_line("event", spec->name, out);
		add_line("leader", spec->is_member ? leader->name : NULL, out);
		add_line("filter", spec->filter, out);
		add_line("cgroup", spec->cgroup, out);
		add_line("file", spec->probed_file, out);
		AUTO(text_release) struct text cpus = { 0 }, pmu = { 0 };
		number_list_format(&spec->cpus, false, &cpus);
		add_line("cpus", cpus.len ? text_string(&cpus) : NULL, out);
		text_add_printable(&pmu, spec->pmu ? spec->pmu : "");
		add_attr(spec->attr, (struct attr_names){ pmu.len ? text_string(&pmu) : NULL }, out);
	}
}
