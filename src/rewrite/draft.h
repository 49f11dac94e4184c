/* A record on its way through the converter, and how it is written once its code is settled. */
#pragma once

#include "rewrite/converter.h"

struct draft {
	const struct event_attr *attr; /* as it will be */
	const struct event_attr *sampled_attr;
	struct sample_head head;
	struct process *process;
	bool is_late, is_in_exec;
	enum stack_end end;
	struct text *out;
	struct cursor left_out;		     /* a part of the fields that follow the classic chain */
	struct cursor stack;		     /* if not empty, what is to stand there */
	const struct sample_regs *registers; /* if not NULL, those that the attr has are to stand there */
};

/* These append the record with the converter's code. What does not fit is cut off, and counted. */
enum conversion draft_put_sample(struct converter *converter, const struct paired_sample *sample,
				 struct draft *draft);
enum conversion draft_put_deferred(struct converter *converter, const struct draft *draft, uint16_t misc,
				   bool with_ids);
