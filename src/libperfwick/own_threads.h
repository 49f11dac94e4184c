/*
 * A thread that starts while events are being opened has none of its own, and inherits only those that its
 * parent had by then. So the opening is done again until no thread has started during it.
 */
#pragma once

#include "base/parse.h"
#include "kernel/seam.h"

/* Where the functions are that a list of events names without a file. */
#define OWN_PROGRAM "/proc/self/exe"

enum {
	MOST_ATTACHING_TRIES = 16
};

/* Replaces the list with this process's threads, sorted. */
MUST_CHECK struct wick_error *own_threads_list(const struct kernel *kernel, struct number_list *threads);
/* Whether there is a thread that the sorted list lacks. */
bool own_threads_outgrew(const struct kernel *kernel, const struct number_list *known);
/* For when the tries have run out. */
void own_threads_tell_missed(const struct notifier *notifier);
