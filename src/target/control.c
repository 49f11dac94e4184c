#include "target/control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/parse.h"

#define LONGEST_LINE KIB(64) /* beyond which a writer that never ends one is not waited for */

static struct wick_error *open_fifo(const char *path, int *fd)
{
	/* For both directions, so that neither opening waits for the other side nor its leaving ends ours. */
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (*fd < 0 || fstat(*fd, &status))
		return error_from_errno(errno, "cannot open %s", path);
	return S_ISFIFO(status.st_mode) ? NULL : error_new("%s is not a FIFO; mkfifo makes one", path);
}

struct wick_error *control_open(struct control *control, const char *text)
{
	bool is_fifo = starts_with(text, "fifo:");
	AUTO(string_list_release) struct string_list ends = { 0 };
	if (is_fifo || starts_with(text, "fd:"))
		TRY_ALLOC(string_list_split(&ends, strchr(text, ':') + 1, ","));
	if (!ends.strings.len || ends.strings.len > 2)
		return error_new("'%s' is neither fifo:COMMANDS[,ANSWERS] nor fd:NUMBER[,NUMBER]", text);
	control_close(control);
	*control = (struct control){ true, is_fifo, -1, -1 };
	for (size_t i = 0; i < ends.strings.len; i++) {
		int *fd = i ? &control->answers : &control->commands;
		TRY(is_fifo ? open_fifo(ends.strings.items[i], fd)
			    : parse_descriptor(ends.strings.items[i], fd));
	}
	struct stat in, out;
	if (!fstat(control->commands, &in) && !fstat(control->answers, &out) && S_ISFIFO(in.st_mode) &&
	    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
		return error_new(
			"'%s' names one pipe for both ways, so each answer would be taken for a command",
			text);
	return NULL;
}

int control_descriptor(const struct control *control)
{
	return control->is_open ? control->commands : -1;
}

/* A descriptor of the caller's may block, and its flags are not ours to change. */
static bool read_more(struct control *control)
{
	if (poll(&(struct pollfd){ control_descriptor(control), POLLIN }, 1, 0) <= 0)
		return false;
	char bytes[256];
	ssize_t size = read(control->commands, bytes, sizeof(bytes));
	if (size > 0)
		text_add(&control->unread, bytes, (size_t)size);
	else if (!control->owns_descriptors && (!size || (errno != EAGAIN && errno != EINTR)))
		control->commands = -1;
	return size > 0 && !control->unread.failed;
}

static void interpret(struct control_command *command)
{
	static const char *const verbs[] = { "enable", "disable", "snapshot", "evlist", "stop", "ping" };
	size_t length = strcspn(command->line, " ");
	command->argument = command->line + length + strspn(command->line + length, " ");
	command->verb = 0;
	while (command->verb < CONTROL_UNKNOWN &&
	       (strlen(verbs[command->verb]) != length || !starts_with(command->line, verbs[command->verb])))
		command->verb++;
}

bool control_next(struct control *control, struct control_command *command)
{
	struct text *unread = &control->unread;
	while (unread->len || read_more(control)) {
		/* A command ends with a line end, with a NUL, or with all that its writer had to say. */
		size_t length = strcspn(text_string(unread), "\r\n");
		if (length == unread->len && length < LONGEST_LINE && read_more(control))
			continue;
		size_t kept = MIN(length, sizeof(command->line) - 1), used = MIN(length + 1, unread->len);
		memcpy(command->line, unread->data, kept);
		command->line[kept] = '\0';
		memmove(unread->data, unread->data + used, unread->len -= used);
		interpret(command);
		if (length)
			return true;
	}
	return false;
}

void control_answer(const struct control *control)
{
	/* With its NUL, which perf's clients expect. One that has gone or does not read needs no answer. */
	static const char word[] = "ack\n";
	struct pollfd answers = { control->answers, POLLOUT };
	if (poll(&answers, 1, 0) > 0 && answers.revents == POLLOUT)
		(void)!write_all(control->answers, word, sizeof(word));
}

void control_close(struct control *control)
{
	if (control->owns_descriptors) {
		fd_close(&control->commands);
		fd_close(&control->answers);
	}
	text_release(&control->unread);
	*control = (struct control){ 0 };
}
