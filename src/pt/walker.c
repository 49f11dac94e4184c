#include "pt/walker.h"

#include "pt/walker_parts.h"

static ALWAYS_INLINE void note_run(struct walker *walker, struct step step)
{
	step.kind = STEP_RUN;
	step.from_guest = walker->in_guest;
	step.to_guest = step.target && step.is_taken ? step.to_guest : walker->in_guest;
	step.block = walker->block;
	step.address = walker->address;
	if (step.count && walker->decoding->setup->wants_runs)
		walker_add_step(walker, step);
}

/* A call to the next instruction only fetches its address, and the processor does not remember it. */
static ALWAYS_INLINE bool is_remembered_call(const struct block *block)
{
	return block->kind == X86_INDIRECT_CALL || (block->kind == X86_CALL && block->displacement);
}

/* Zeroed if there is none. */
static struct pending_return latest_return(const struct walker *walker)
{
	return walker->calls > walker->forgotten_calls ? walker->returns[(walker->calls - 1) % RETURN_SLOTS]
						       : (struct pending_return){ 0 };
}

static struct pending_return pop_return(struct walker *walker)
{
	struct pending_return pending = latest_return(walker);
	walker->calls -= walker->calls > walker->forgotten_calls;
	return pending;
}

void walker_come_back(struct walker *walker, uint64_t address)
{
	struct pending_return pending = latest_return(walker);
	if (pending.left_trace && pending.address == address)
		pop_return(walker);
}

void walker_forget_calls(struct walker *walker)
{
	walker->forgotten_calls = walker->calls;
}

void walker_move(struct walker *walker, uint64_t address)
{
	walker->address = address;
	walker->block = NULL;
}

static uint64_t end_of_block(const struct walker *walker)
{
	return walker->address + walker->block->size;
}

static uint64_t target_of_block(const struct walker *walker)
{
	return end_of_block(walker) + (uint64_t)walker->block->displacement;
}

/* Moves to what follows `block`, which may be NULL, and links the two for the next time. */
static void move_to_successor(struct walker *walker, const struct block *block, bool is_taken,
			      uint64_t address)
{
	walker_move(walker, address);
	if (!block || (walker->block = block_successor(block, is_taken)))
		return;
	if ((walker->block = walker_look_up(walker)))
		block_cache_link(walker->decoding->blocks, block, is_taken, walker->block);
}

/*
 * Notes a run through the whole block. With `has_time` its last instruction has the clock's time, at which
 * the code may be another: then it returns true.
 */
static bool run_block(struct walker *walker, struct step last, bool has_time)
{
	const struct block *block = walker->block;
	struct passage passage = { walker->address, last.target, last.flags };
	walker->clock.instructions += block->count;
	last.count = block->count;
	if (is_remembered_call(block))
		walker->returns[walker->calls++ % RETURN_SLOTS] =
			(struct pending_return){ end_of_block(walker), block, last.flags & FLOW_TRACE_END };
	bool settles = has_time && (walker->is_time_due || block_goes_far(block));
	if (settles || last.flags) {
		last.first = (uint8_t)(block->count - 1);
		last.count = 1;
		note_run(walker, (struct step){ .count = last.first, .flags = walker->flags });
	}
	bool has_moved = settles && walker_settle_time(walker, &passage, 0);
	last.flags |= walker->flags;
	walker->block = block;
	note_run(walker, last);
	return has_moved;
}

static void run_directly(struct walker *walker, bool is_taken, bool has_time)
{
	const struct block *block = walker->block;
	uint64_t next = is_taken ? target_of_block(walker) : end_of_block(walker);
	struct step step = { .is_taken = is_taken,
			     .to_guest = walker->in_guest,
			     .target = is_taken ? next : 0 };
	bool has_moved = run_block(walker, step, has_time);
	if (UNLIKELY(block->switches_threads))
		has_moved |= walker_switch_threads(walker);
	move_to_successor(walker, has_moved ? NULL : block, is_taken, next);
}

bool walker_take_outcome(struct walker *walker, bool is_taken)
{
	if (walker->block->kind == X86_CONDITIONAL) {
		run_directly(walker, is_taken, true);
		return true;
	}
	bool is_compressed = walker->block->kind == X86_RETURN && walker->decoding->setup->compresses_returns;
	struct pending_return pending =
		is_compressed && is_taken ? pop_return(walker) : (struct pending_return){ 0 };
	if (!pending.address) {
		walker->fault = is_compressed && is_taken ? FAULT_UNSEEN_CALL : FAULT_MISMATCH;
		return false;
	}
	struct step step = { .is_taken = true, .to_guest = walker->in_guest, .target = pending.address };
	move_to_successor(walker, run_block(walker, step, true) ? NULL : pending.call, false,
			  pending.address);
	return true;
}

void walker_take_target(struct walker *walker, uint64_t target, uint16_t flags, bool has_time)
{
	bool ends = flags & FLOW_TRACE_END;
	/* A return out of an address filter is to a call that was not seen, unless it is to the latest. */
	if (walker->block->kind == X86_RETURN && (!ends || latest_return(walker).address == target))
		pop_return(walker);
	struct step step = {
		.is_taken = true, .flags = flags, .to_guest = walker->goes_to_guest, .target = target
	};
	run_block(walker, step, has_time);
	uint64_t branch = walker->address + block_offset_of(walker->block, walker->block->count - 1U);
	walker_cross(walker);
	walker_move(walker, target || !ends ? target : branch);
}

/* Runs the first instructions of the block, and stops before the next. */
static void run_part(struct walker *walker, unsigned count, uint16_t flags)
{
	walker->clock.instructions += count;
	note_run(walker, (struct step){ .count = (uint8_t)count, .flags = flags });
	walker_move(walker, walker->address + block_offset_of(walker->block, count));
}

void walker_take_plain(struct walker *walker, uint16_t flags)
{
	if (walker_find_code(walker) && (walker->block->count > 1 || walker->block->kind == X86_PLAIN))
		run_part(walker, 1, flags);
}

void walker_stop_at_branch(struct walker *walker)
{
	const struct block *block = walker->block;
	uint64_t branch = walker->address + block_offset_of(block, block->count - 1U);
	run_part(walker, block->count - 1U, walker->flags);
	walker_move(walker, branch);
}

static bool stops_inside(struct walker *walker, uint64_t stop)
{
	const struct block *block = walker->block;
	uint64_t distance = stop - walker->address;
	if (!stop || distance > block->size)
		return false;
	for (unsigned count = 1; count < block->count; count++) {
		if (block->ends[count - 1] == distance) {
			run_part(walker, count, walker->flags);
			return true;
		}
	}
	if (distance < block->size || !(block->kind == X86_RETURN || block_needs_target(block)) ||
	    !walker->decoding->setup->fup_may_overshoot)
		return false;
	note_run(walker, (struct step){ .count = block->count, .flags = walker->flags });
	walker_move(walker, walker->address + block_offset_of(block, block->count - 1U));
	return true;
}

static bool leaves(struct walker *walker, const struct walk_goal *goal)
{
	uint8_t kind = walker->block->kind;
	if (!goal->may_leave || (kind != X86_CONDITIONAL && kind != X86_JUMP && kind != X86_CALL))
		return false;
	uint64_t target = target_of_block(walker);
	/* What follows a conditional branch may be outside the filter too. */
	if (kind == X86_CONDITIONAL && goal->leaving_for == end_of_block(walker))
		target = goal->leaving_for;
	if (goal->leaving_for ? target != goal->leaving_for : !walker_is_filtered_out(walker, target))
		return false;
	walker_take_target(walker, target, FLOW_TRACE_END, true);
	return true;
}

enum walk_end walker_reach(struct walker *walker, struct walk_goal goal)
{
	/* Only a loop comes back to an address without a packet. The one looked out for changes ever less. */
	uint64_t passed = 0;
	for (uint64_t blocks = 1;; blocks++) {
		if (goal.stop && walker->address == goal.stop)
			return WALK_AT_GOAL;
		if (!walker_find_code(walker))
			return WALK_FAILED;
		const struct block *block = walker->block;
		if (stops_inside(walker, goal.stop) || leaves(walker, &goal))
			return WALK_AT_GOAL;
		if (!block_needs_no_packet(block))
			return WALK_AT_BRANCH;
		if (walker->address == passed) {
			walker->fault = FAULT_ENDLESS_LOOP;
			return WALK_FAILED;
		}
		passed = blocks & (blocks - 1) ? passed : walker->address;
		run_directly(walker, block->kind != X86_PLAIN, false);
		if (block->starts_ptwrite && goal.stops_at_ptwrite)
			return WALK_AT_GOAL;
	}
}

/* The hot loop. Without `out` it only counts; else it stops at `end`. */
static ALWAYS_INLINE unsigned race(struct walker *walker, uint64_t outcomes, unsigned count,
				   struct step **out, const struct step *end)
{
	const struct block *block = walker->block;
	uint64_t address = walker->address, instructions = 0, calls = walker->calls;
	bool compresses_returns = walker->decoding->setup->compresses_returns;
	uint16_t flags = walker->flags;
	bool in_guest = walker->in_guest;
	while (count && (!out || *out < end)) {
		uint64_t after = address + block->size, target = after + (uint64_t)block->displacement;
		bool is_taken = outcomes >> (count - 1) & 1;
		const struct block *next;
		if (LIKELY(block->kind == X86_CONDITIONAL)) {
			if (UNLIKELY(!(next = block_successor(block, is_taken))))
				break;
			count--;
		} else if (block->kind == X86_RETURN) {
			const struct pending_return *pending = &walker->returns[(calls - 1) % RETURN_SLOTS];
			if (!is_taken || !compresses_returns || calls == walker->forgotten_calls ||
			    !pending->call || !(next = block_successor(pending->call, false)))
				break;
			target = pending->address;
			calls--;
			count--;
		} else {
			is_taken = block->kind != X86_PLAIN;
			if (!block_needs_no_packet(block) || !(next = block_successor(block, is_taken)))
				break;
			if (is_remembered_call(block))
				walker->returns[calls++ % RETURN_SLOTS] =
					(struct pending_return){ after, block };
		}
		instructions += block->count;
		if (out)
			*(*out)++ = (struct step){
				STEP_RUN, 0,	    block->count,   is_taken,		flags,
				in_guest, in_guest, .block = block, .address = address, .target = target
			};
		address = is_taken ? target : after;
		block = next;
	}
	walker->block = block;
	walker->address = address;
	walker->calls = calls;
	walker->clock.instructions += instructions;
	return count;
}

unsigned walker_race(struct walker *walker, uint64_t outcomes, unsigned count)
{
	enum {
		ROOM = 256
	};
	if (!walker->block || walker->is_time_due)
		return count;
	if (!walker->decoding->setup->wants_runs)
		return race(walker, outcomes, count, NULL, NULL);
	struct step_list *list = walker->out;
	if (UNLIKELY(!vec_reserve(&list->steps, list->steps.len + ROOM)))
		return count;
	struct step *next = list->steps.items + list->steps.len;
	count = race(walker, outcomes, count, &next, next + ROOM);
	list->steps.len = (size_t)(next - list->steps.items);
	return count;
}
