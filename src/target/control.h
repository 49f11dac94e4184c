/* The channel of --control, through which another program steers a recording or a count. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A zeroed one is absent. */
struct control {
	bool is_open, owns_descriptors;
	int commands, answers; /* the second may be -1 */
	struct text unread;
};

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_LIST, /* the word is "evlist" */
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_UNKNOWN,
};

struct control_command {
	enum control_verb verb;
	char line[256];	      /* cut if it was longer */
	const char *argument; /* in the line; empty without one */
};

/* "fifo:COMMANDS[,ANSWERS]" or "fd:NUMBER[,NUMBER]". Close it even after a failure. */
MUST_CHECK struct wick_error *control_open(struct control *control, const char *text);
/* What to poll for input. -1 if there is no channel, or its writer has gone. */
int control_descriptor(const struct control *control);
/* Takes the next whole command without waiting, or returns false. Answer each one once it is carried out. */
MUST_CHECK bool control_next(struct control *control, struct control_command *command);
void control_answer(const struct control *control);
void control_close(struct control *control);
