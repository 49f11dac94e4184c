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

/* How much to leave out at `at`: the user and password of a URL, or a password among its fields. */
static size_t size_of_secret(const char *line, const char *at, const char *end)
{
	size_t word = MIN(strcspn(at, " '"), (size_t)(end - at));
	if (at - line >= 3 && starts_with(at - 3, "://")) {
		const char *sign = memrchr(at, '@', word);
		return sign && memchr(at, ':', (size_t)(sign - at)) ? (size_t)(sign - at) : 0;
	}
	return at - line >= 9 && starts_with(at - 9, "password=") ? word : 0;
}

/* A URL that is typed in the wrong place comes back in any message about a file or an argument. */
void notices_print(const char *line, size_t length)
{
	AUTO(text_release) struct text shown = { 0 };
	const char *end = line + length, *rest = line;
	for (const char *at = line; at < end; at++) {
		size_t size = size_of_secret(line, at, end);
		if (size) {
			text_format(&shown, "%.*s***", (int)(at - rest), rest);
			rest = at + size;
			at = rest - 1;
		}
	}
	fprintf(stderr, "perfwick: %s%.*s\n", text_string(&shown), (int)(end - rest), rest);
}

static void print(const char *line, size_t length)
{
	progress_step_aside();
	notices_print(line, length);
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
