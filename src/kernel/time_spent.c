#include "kernel/time_spent.h"

#include "kernel/host.h"

/* The field at `index` among those that follow `at`, each after a blank. */
static uint64_t ticks_as_ns(const char *at, unsigned index)
{
	for (; index; index--) {
		at += strspn(at, " ");
		at += strcspn(at, " ");
	}
	return strtoull(at, NULL, 10) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static bool parse_task(const char *line, bool with_children, struct time_spent *time)
{
	enum {
		USER = 11,
		SYSTEM,
		CHILDREN_USER,
		CHILDREN_SYSTEM
	};
	const char *fields = strrchr(line, ')'); /* the name before it may hold anything */
	if (!fields)
		return false;
	fields++;
	*time = (struct time_spent){ ticks_as_ns(fields, USER), ticks_as_ns(fields, SYSTEM) };
	if (with_children) {
		time->user += ticks_as_ns(fields, CHILDREN_USER);
		time->system += ticks_as_ns(fields, CHILDREN_SYSTEM);
	}
	return true;
}

bool time_spent_by_process(const struct kernel *kernel, int32_t pid, struct time_spent *time)
{
	AUTO(text_release) struct text line = { 0 };
	return !host_read(&line, KIB(1), kernel->proc, "%d/stat", pid) && parse_task(line.data, true, time);
}

bool time_spent_by_thread(const struct kernel *kernel, int32_t tid, struct time_spent *time)
{
	AUTO(text_release) struct text line = { 0 };
	return !host_read(&line, KIB(1), kernel->proc, "%d/task/%d/stat", tid, tid) &&
	       parse_task(line.data, false, time);
}

bool time_spent_on_cpu(const struct kernel *kernel, int32_t cpu, struct time_spent *time)
{
	enum {
		USER,
		NICE,
		SYSTEM
	};
	AUTO(text_release) struct text lines = { 0 };
	AUTO(text_release) struct text start = { 0 };
	text_format(&start, "\ncpu%d ", cpu);
	if (host_read(&lines, SIZE_MAX, kernel->proc, "stat") || start.failed)
		return false;
	const char *fields = strstr(lines.data, text_string(&start));
	if (!fields)
		return false;
	fields += start.len;
	*time = (struct time_spent){ ticks_as_ns(fields, USER) + ticks_as_ns(fields, NICE),
				     ticks_as_ns(fields, SYSTEM) };
	return true;
}
