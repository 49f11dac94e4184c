#include "libperfwick/own_threads.h"

#include "kernel/tasks.h"

struct wick_error *own_threads_list(const struct kernel *kernel, struct number_list *threads)
{
	threads->len = 0;
	int code = tasks_list_threads(kernel, getpid(), threads);
	number_list_sort(threads);
	return code ? error_from_errno(code, "cannot list this program's threads in %s", kernel->proc) : NULL;
}

bool own_threads_outgrew(const struct kernel *kernel, const struct number_list *known)
{
	AUTO(vec_drop) struct number_list threads = { 0 };
	if (tasks_list_threads(kernel, getpid(), &threads))
		return true;
	vec_each(tid, &threads)
		if (!number_list_has(known, *tid))
			return true;
	return false;
}

void own_threads_tell_missed(const struct notifier *notifier)
{
	notify(notifier,
	       "threads started while the events were being opened, and some of those may be left out");
}
