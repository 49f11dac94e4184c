/* Keeps the notices of any thread until the program's own thread can hand them to its hook. */
#pragma once

#include <perfwick/common.h>
#include <pthread.h>

#include "base/error.h"
#include "base/text.h"

struct mailbox {
	wick_notice_hook *hook; /* may be NULL */
	void *context;
	pthread_mutex_t lock;
	struct text lines;
};

#define MAILBOX_INIT(hook, context) ((struct mailbox){ hook, context, PTHREAD_MUTEX_INITIALIZER })

/* The mailbox must not move while this is in use. */
struct notifier mailbox_notifier(struct mailbox *mailbox);
void mailbox_deliver(struct mailbox *mailbox);
/* Drops what has not been delivered. The mailbox can still be used. */
void mailbox_clear(struct mailbox *mailbox);
