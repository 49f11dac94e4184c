/* Names addresses in the kernel that are no frames, such as those in a tracepoint's fields. */
#pragma once

#include "session/session.h"

/* Running out of memory sticks in `failed`. */
struct kernel_names {
	struct session *session;
	uint32_t frames_seen, modules_seen;
	VEC(struct loaded_kernel) kernels; /* by recording */
	uint32_t latest;		   /* the recording whose kernel was seen last */
	const char *problem;		   /* why some had no name, and the remedy; static */
	bool failed;
};

/* Call it before session_start. */
struct kernel_names kernel_names_of(struct session *session);
void kernel_names_release(struct kernel_names *names);

/* Learns of the modules that the scanner has come upon by the end of a batch. */
void kernel_names_catch_up(struct kernel_names *names, const struct batch *batch);
/* The function around an address and the offset in it, or NULL. The name lives as long as the session. */
const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t *offset);
