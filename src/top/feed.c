#include "top/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>

static void *record(void *context)
{
	struct feed *feed = context;
	struct record_control control = { .stop = feed->stop };
	struct workload none = WORKLOAD_INIT;
	feed->failure = record_run(feed->options, &control, &none, &(struct record_totals){ 0 });
	fd_close(&feed->inlet);
	return NULL;
}

struct wick_error *feed_start(struct feed *feed, struct record_options *options)
{
	int ends[2];
	if ((feed->stop = eventfd(0, EFD_CLOEXEC)) < 0 || pipe2(ends, O_CLOEXEC))
		return error_from_errno(errno, "cannot start sampling");
	feed->samples = ends[0];
	feed->inlet = ends[1];
	snprintf(feed->path, sizeof(feed->path), "/proc/self/fd/%d", feed->inlet);
	options->output = feed->path;
	feed->options = options;
	int code = pthread_create(&feed->thread, NULL, record, feed);
	feed->is_running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

void feed_stop(struct feed *feed)
{
	if (feed->is_running)
		eventfd_write(feed->stop, 1);
}

struct wick_error *feed_finish(struct feed *feed)
{
	feed_stop(feed);
	fd_close(&feed->samples);
	if (feed->is_running)
		pthread_join(feed->thread, NULL);
	feed->is_running = false;
	fd_close(&feed->inlet);
	fd_close(&feed->stop);
	if (feed->failure && error_code(feed->failure) == EPIPE) /* the reader has left, and knows why */
		error_free(MOVE(feed->failure));
	return MOVE(feed->failure);
}
