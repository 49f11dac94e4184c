#include "libperfwick/mailbox.h"

static void post(void *context, const char *line)
{
	struct mailbox *mailbox = context;
	pthread_mutex_lock(&mailbox->lock);
	text_add(&mailbox->lines, line, strlen(line) + 1);
	pthread_mutex_unlock(&mailbox->lock);
}

struct notifier mailbox_notifier(struct mailbox *mailbox)
{
	return (struct notifier){ mailbox->hook ? post : NULL, mailbox };
}

static struct text take_lines(struct mailbox *mailbox)
{
	pthread_mutex_lock(&mailbox->lock);
	struct text lines = mailbox->lines;
	mailbox->lines = (struct text){ 0 };
	pthread_mutex_unlock(&mailbox->lock);
	return lines;
}

void mailbox_deliver(struct mailbox *mailbox)
{
	AUTO(text_release) struct text lines = take_lines(mailbox);
	for (size_t at = 0; at < lines.len; at += strlen(lines.data + at) + 1)
		mailbox->hook(mailbox->context, lines.data + at);
}

void mailbox_clear(struct mailbox *mailbox)
{
	struct text lines = take_lines(mailbox);
	text_release(&lines);
}
