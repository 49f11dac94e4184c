#include "pt/viewpoint.h"

#include "model/guests.h"

/* The shift that is on once `done` have begun. Lowers the view's limit to the first one after its time. */
static struct shift shift_of(const struct roster *roster, size_t done, struct viewpoint *view)
{
	size_t past = roster ? MAX(vec_count_up_to(roster, view->time), done) : 0;
	if (roster && past < roster->len)
		view->until = MIN(view->until, roster->items[past].time);
	return roster && done ? roster->items[done - 1] : (struct shift){ .pid = -1, .tid = -1 };
}

static void look_at_host(const struct timeline *timeline, struct viewpoint *view, bool waits)
{
	const struct roster *roster = timeline_roster(timeline, 0, view->cpu);
	size_t past = roster ? vec_count_up_to(roster, view->time) : 0;
	view->has_shift_due = waits && past > view->shifts_done && roster->items[past - 1].is_announced;
	view->shifts_done = MAX(view->shifts_done, past - view->has_shift_due);
	struct shift shift = shift_of(roster, view->shifts_done, view);
	view->actors.pid = shift.pid;
	view->actors.tid = shift.tid;
}

static void look_at_guest(const struct timeline *timeline, struct viewpoint *view)
{
	struct actors *actors = &view->actors;
	int32_t vcpu = machine_vcpu_of(timeline->machine, actors->tid);
	const struct roster *roster = vcpu < 0 ? NULL : timeline_roster(timeline, actors->pid, vcpu);
	size_t past = roster ? vec_count_up_to(roster, view->time) : 0;
	struct shift shift = shift_of(roster, past, view);
	actors->vcpu = past ? vcpu : -1;
	actors->guest_pid = shift.pid;
	actors->guest_tid = shift.tid;
	view->guest_space = past ? space_history_at(&timeline->spaces, process_key(actors->pid, shift.pid),
						    view->time, &view->until)
				 : NULL;
}

void timeline_look(const struct timeline *timeline, struct viewpoint *view, uint64_t time, bool waits)
{
	view->time = time;
	view->until = UINT64_MAX;
	if (view->cpu >= 0)
		look_at_host(timeline, view, waits);
	view->space =
		space_history_at(&timeline->spaces, process_key(0, view->actors.pid), time, &view->until);
	look_at_guest(timeline, view);
	view->registered[false] =
		space_history_at(&timeline->spaces, process_key(0, KERNEL_PID), time, &view->until);
	view->registered[true] = space_history_at(
		&timeline->spaces, process_key(view->actors.pid, KERNEL_PID), time, &view->until);
}

uint64_t timeline_switch(const struct timeline *timeline, struct viewpoint *view, uint64_t now)
{
	const struct roster *roster = timeline_roster(timeline, 0, view->cpu);
	bool is_first = !view->has_seen_switch;
	view->has_seen_switch = true;
	if (!roster || view->shifts_done == roster->len || !roster->items[view->shifts_done].is_announced)
		return 0;
	const struct shift *next = &roster->items[view->shifts_done];
	/* A gap may end between an announcement and its switch. The nearer one is then meant. */
	if (is_first && view->shifts_done && next[-1].is_announced && next->time > now &&
	    now - MIN(now, next[-1].time) < next->time - now)
		return 0;
	view->shifts_done++;
	return next->time;
}

static const struct space *kernel_of(const struct timeline *timeline, int32_t machine_pid)
{
	uint32_t found = idmap_get(&timeline->kernel_by_machine, (uint32_t)machine_pid);
	return found ? timeline->kernels.items[found - 1] : NULL;
}

/* A copy of the kernel is of one moment, so the mappings of that and of its modules need no history. */
struct mapping timeline_find(const struct timeline *timeline, const struct viewpoint *view, uint64_t address,
			     bool in_guest)
{
	struct mapping found = { 0 };
	if (in_guest && !view->guest_space && timeline->machine->search->guests.runs_host_code)
		found = space_era_find(view->space, view->time, address);
	if (found.module)
		return found;
	if (!pt_setup_is_kernel(timeline->setup, address, in_guest))
		return space_era_find(in_guest ? view->guest_space : view->space, view->time, address);
	found = space_era_find(view->registered[in_guest], view->time, address);
	if (found.module)
		return found;
	const struct mapping *mapping = space_peek(
		in_guest ? kernel_of(timeline, view->actors.pid) : timeline->machine->kernel, address);
	return mapping ? *mapping : found;
}
