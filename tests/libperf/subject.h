/* A thread that causes events of one kind on demand: the calling one, or a child that is blocked in between.
 */
#pragma once

#include "rig.h"

#define CLOCK_PERIOD 500000

struct subject {
	pid_t pid; /* 0 for the calling thread */
	int socket;
};

/*
 * Call it first, with the program's arguments: the kind of event. It does not return in a child that has
 * execed, and exits with status 77 if the kernel has no such event for this user.
 */
void subject_choose(char **words);
/* Whether a period of 1 samples just what subject_act is asked for, and nothing else. */
bool subject_is_exact(void);
/* Disabled, with a period of one event or of CLOCK_PERIOD. */
struct perf_event_attr subject_attr(void);
/* Spoils what the attr points to, which the library must not need after opening. */
void subject_forget_attr(void);

struct subject subject_start(bool is_child);
void subject_act(const struct subject *subject, int count);
/* The child goes on without a pause until it is ended. */
void subject_act_for_ever(const struct subject *subject);
void subject_exec(const struct subject *subject);
void subject_end(const struct subject *subject);
