/*
 * Runs a command, and prints the addresses of its first five page faults after the exec.
 *
 *	cc limit_samples.c $(pkg-config --cflags --libs perfwick-libperf)
 *	./a.out true
 */
#include <err.h>
#include <perf/event.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child execs once a byte is written to *go. */
static pid_t start_waiting(char **command, int *go)
{
	int ends[2];
	pid_t child = pipe(ends) ? -1 : fork();
	if (child < 0)
		err(1, "cannot start a child");
	close(ends[!child]);
	if (!child) {
		if (read(ends[0], &(char){ 0 }, 1) != 1)
			_exit(1);
		execvp(command[0], command);
		err(127, "cannot run %s", command[0]);
	}
	*go = ends[1];
	return child;
}

static void print_samples(struct perf_mmap *ring)
{
	if (perf_mmap__read_init(ring))
		return;
	for (union perf_event *event; (event = perf_mmap__read_event(ring)); perf_mmap__consume(ring))
		if (event->header.type == PERF_RECORD_SAMPLE)
			printf("page fault at %#llx\n", (unsigned long long)event->sample.array[0]);
	perf_mmap__read_done(ring);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: %s COMMAND...", argv[0]);
	int go, status;
	pid_t child = start_waiting(argv + 1, &go);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.disabled = 1,
		.enable_on_exec = 1,
		.exclude_kernel = 1,
	};
	struct perf_thread_map *threads = perf_thread_map__new_array(1, &child);
	struct perf_evlist *list = perf_evlist__new();
	struct perf_evsel *faults = perf_evsel__new(&attr);
	if (!threads || !list || !faults)
		err(1, "cannot make the event");
	perf_evlist__add(list, faults);
	perf_evlist__set_maps(list, NULL, threads);
	perf_thread_map__put(threads);
	if (perf_evlist__open(list) || perf_evlist__mmap(list, 1) || perf_evsel__refresh(faults, 5, false))
		err(1, "cannot set up the event");

	if (write(go, "", 1) != 1 || waitpid(child, &status, 0) < 0)
		err(1, "cannot run the child");
	struct perf_mmap *ring;
	perf_evlist__for_each_mmap(list, ring, false)
		print_samples(ring);
	perf_evlist__delete(list);
	return status != 0;
}
