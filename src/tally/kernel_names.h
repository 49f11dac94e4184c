/* Names addresses in the kernel that are no frames, such as those in a tracepoint's fields. */
#pragma once

#include "session/session.h"

struct loaded_module {
	uint64_t base; /* in one recording; merged recordings share modules that lay elsewhere in each */
	const struct module *module;
};

/* Zero it and set the session. */
struct kernel_names {
	struct session *session;
	uint32_t recording; /* which the next two are of */
	struct loaded_module kernel;
	VEC(struct loaded_module) modules; /* sorted */
	const char *problem;		   /* why some addresses had no name, and the remedy; static */
};

/* Call it before session_start. Returns false when memory runs out. */
MUST_CHECK bool kernel_names_start(struct kernel_names *names);
void kernel_names_release(struct kernel_names *names);

/* Call it with each sample, before asking about the addresses in it. */
void kernel_names_follow(struct kernel_names *names, const struct sample *sample);
/* The function around an address and the offset in it, or NULL. The name lives as long as the session. */
const char *kernel_names_find(struct kernel_names *names, uint64_t address, uint64_t *offset);
