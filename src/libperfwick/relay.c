#include "libperfwick/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

struct relay {
	const char *name;
	int source, stop, outlet;
	pthread_t thread;
	bool is_running;

	/* The thread's own, until it is joined. */
	int inlet, failure;
	char buffer[KIB(64)];
};

/* Returns false if the relay is to stop instead. */
static bool await(const struct relay *relay, int fd, short events)
{
	struct pollfd watched[] = { { relay->stop, POLLIN }, { fd, events } };
	while (poll(watched, ARRAY_LEN(watched), -1) < 0)
		continue;
	return !watched[0].revents;
}

static void *run(void *context)
{
	struct relay *relay = context;
	size_t filled = 0, passed = 0;
	for (;;) {
		bool reads = passed == filled;
		if (!await(relay, reads ? relay->source : relay->inlet, reads ? POLLIN : POLLOUT))
			break;
		ssize_t moved = reads ? read(relay->source, relay->buffer, sizeof(relay->buffer))
				      : write(relay->inlet, relay->buffer + passed, filled - passed);
		if (moved < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (moved <= 0) {
			relay->failure = moved ? errno : 0;
			break;
		}
		filled = reads ? (size_t)moved : filled;
		passed = reads ? 0 : passed + (size_t)moved;
	}
	close(relay->inlet);
	relay->inlet = -1;
	return NULL;
}

struct wick_error *relay_start(int source, const char *name, struct relay **out)
{
	AUTO(relay_drop) struct relay *relay = malloc(sizeof(*relay));
	TRY_ALLOC(relay);
	*relay = (struct relay){ name, .source = -1, .stop = -1, .outlet = -1, .inlet = -1 };
	int ends[2];
	if ((relay->source = fcntl(source, F_DUPFD_CLOEXEC, 3)) < 0 ||
	    (relay->stop = eventfd(0, EFD_CLOEXEC)) < 0 || pipe2(ends, O_CLOEXEC))
		return error_from_errno(errno, "cannot read %s", name);
	relay->outlet = ends[0];
	relay->inlet = ends[1];
	if (fcntl(relay->inlet, F_SETFL, O_NONBLOCK))
		return error_from_errno(errno, "cannot read %s", name);
	int code = pthread_create(&relay->thread, NULL, run, relay);
	if (code)
		return error_from_errno(code, "cannot start a thread");
	relay->is_running = true;
	*out = MOVE(relay);
	return NULL;
}

int relay_outlet(const struct relay *relay)
{
	return relay->outlet;
}

struct wick_error *relay_stop(struct relay *relay)
{
	if (!relay->is_running)
		return NULL;
	eventfd_write(relay->stop, 1);
	pthread_join(relay->thread, NULL);
	relay->is_running = false;
	return relay->failure ? error_from_errno(relay->failure, "cannot read all of %s", relay->name) : NULL;
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	error_free(relay_stop(relay));
	fd_close(&relay->source);
	fd_close(&relay->stop);
	fd_close(&relay->outlet);
	fd_close(&relay->inlet);
	free(relay);
}
