#include "cli/notices.h"

#include <pthread.h>
#include <stdio.h>

#include "cli/progress.h"

#define MOST_KEPT KIB(256)

static struct {
	pthread_mutex_t lock;
	enum notice_mode mode;
	struct text kept;
	size_t printed; /* bytes of that */
} notices = { PTHREAD_MUTEX_INITIALIZER };

static void print(const char *line, size_t length)
{
	progress_step_aside();
	fprintf(stderr, "perfwick: %.*s\n", (int)length, line);
	progress_step_back();
}

void notices_take(void *context, const char *line)
{
	(void)context;
	pthread_mutex_lock(&notices.lock);
	if (notices.mode != NOTICES_PRINTED && notices.kept.len < MOST_KEPT)
		text_format(&notices.kept, "%s\n", line);
	if (notices.mode != NOTICES_HELD) {
		print(line, strlen(line));
		notices.printed = notices.kept.len;
	}
	pthread_mutex_unlock(&notices.lock);
}

void notices_set_mode(enum notice_mode mode)
{
	pthread_mutex_lock(&notices.lock);
	notices.mode = mode;
	while (!notices.kept.failed && notices.printed < notices.kept.len) {
		const char *line = text_string(&notices.kept) + notices.printed;
		print(line, strcspn(line, "\n"));
		notices.printed += strcspn(line, "\n") + 1;
	}
	pthread_mutex_unlock(&notices.lock);
}

void notices_copy(struct text *out)
{
	pthread_mutex_lock(&notices.lock);
	text_add(out, notices.kept.data, notices.kept.len);
	pthread_mutex_unlock(&notices.lock);
}
