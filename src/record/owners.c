#include "record/owners.h"

#include "kernel/tasks.h"

/* NULL when memory runs out. It moves with the next call. */
static struct owner *find(struct owners *owners, int32_t pid)
{
	uint32_t found = idmap_get(&owners->by_pid, (uint32_t)pid);
	if (found)
		return &owners->processes.items[found - 1];
	/* The idle task is root's, and not in /proc. */
	struct owner owner = { owners->round - 1, !pid && !owners->user, !pid };
	owners->failed |= !vec_push(&owners->processes, owner) ||
			  !idmap_put(&owners->by_pid, (uint32_t)pid, (uint32_t)owners->processes.len);
	return owners->failed ? NULL : vec_last(&owners->processes);
}

static struct owner look_up(struct owners *owners, int32_t pid)
{
	struct owner *owner = find(owners, pid);
	if (!owner)
		return (struct owner){ 0 };
	struct task_status status;
	if (owner->round != owners->round && !task_read_status(owners->kernel, pid, &status)) {
		owner->is_users = status.user == owners->user;
		owner->was_seen = true;
	}
	owner->round = owners->round;
	return *owner;
}

bool owners_admit(struct owners *owners, const struct event *event, const struct record *record)
{
	struct task_record task;
	bool starts = record->type == PERF_RECORD_FORK && task_decode(record, &task) && task.pid == task.tid;
	if (starts && task.is_made_up) {
		look_up(owners, task.pid); /* it may have ended by the time that its samples are in order */
	} else if (starts) {
		bool is_users = look_up(owners, task.parent_pid).is_users;
		struct owner *child = find(owners, task.pid);
		if (child)
			*child = (struct owner){ owners->round - 1, is_users };
	}
	struct sample_head head;
	if (record->type != PERF_RECORD_SAMPLE || !sample_decode_head(&event->attr, record, &head))
		return true;
	struct owner owner = look_up(owners, head.pid);
	owners->guesses += !owner.was_seen;
	return owner.is_users;
}

void owners_release(struct owners *owners)
{
	idmap_release(&owners->by_pid);
	vec_release(&owners->processes);
}
