#include "model/rivalry.h"

struct dispute {
	const struct generator *claimant;
	const struct code_file *file;
	struct chronology times;
	bool is_copy; /* it lies below --symfs, so its time tells nothing */
	bool is_of_this_boot;
};

static bool was_written_before(struct dispute *dispute, uint64_t time)
{
	return !dispute->is_copy && dispute->is_of_this_boot &&
	       chronology_is_before(&dispute->times, dispute->file->written + LONGEST_TICK, time);
}

static bool was_written_after(struct dispute *dispute, uint64_t time)
{
	return time && chronology_is_after(&dispute->times, dispute->file->written, time);
}

/* A map that is written when all have ended goes to the last, and so does a copy. */
static bool contests_map(struct dispute *dispute, const struct generator *rival)
{
	const struct generator *claimant = dispute->claimant;
	bool has_same_map =
		rival->pid == claimant->pid || (rival->map_id && rival->map_id == claimant->map_id);
	if (!has_same_map || !(rival->has_memory || rival->parent))
		return false;
	if (rival->index > claimant->index)
		return rival->began && !was_written_before(dispute, rival->began);
	if (dispute->is_copy || !claimant->born)
		return false;
	/* Most children of a runtime only call exec. */
	return rival->has_memory ? !was_written_after(dispute, rival->ended)
				 : was_written_before(dispute, claimant->born);
}

static bool is_same_inode(uint64_t a, uint64_t b)
{
	return (uint32_t)a == (uint32_t)b; /* overlay file systems may mark the upper half */
}

/* A runtime empties its dump before it maps it. */
static bool contests_dump(struct dispute *dispute, const struct generator *rival)
{
	const struct generator *claimant = dispute->claimant;
	if (!rival->dump_path || strcmp(rival->dump_path, claimant->dump_path) != 0 ||
	    rival->parent == claimant || claimant->parent == rival)
		return false;
	if (!is_same_inode(rival->dump_inode, claimant->dump_inode))
		return is_same_inode(dispute->file->inode, rival->dump_inode) ||
		       (!is_same_inode(dispute->file->inode, claimant->dump_inode) &&
			rival->marked > claimant->marked);
	if (rival->marked > claimant->marked)
		return !was_written_before(dispute, rival->marked);
	/* One that is still running goes on writing. */
	return claimant->marked && (!rival->has_exited || rival->ended > claimant->marked);
}

/* This shows even a rival that was not recorded. */
static bool was_begun_after_end(struct machine *machine, struct dispute *dispute)
{
	const struct code_file *file = dispute->file;
	uint64_t ended = dispute->claimant->ended;
	/* Only a recorder knows of a container's map, and nobody writes that by hand before it looks. */
	if (!file->is_dump)
		return dispute->claimant->is_contained && was_written_after(dispute, ended);
	return file->list.loads.count &&
	       code_list_at(&file->list, 0)->time > clocks_span(&machine->generated.clocks, machine->header,
								file->dump.counts_cycles, ended)
							    .to;
}

/* The same generator in another pass over the recording, or NULL. */
static const struct generator *find_again(const struct generated *generated,
					  const struct generator *generator)
{
	for (size_t i = generated->all.len; i--;)
		if (generated->all.items[i]->pid == generator->pid &&
		    generated->all.items[i]->born == generator->born &&
		    (generated->all.items[i]->dump_path || !generator->dump_path))
			return generated->all.items[i];
	return NULL;
}

bool generated_is_contested(struct machine *machine, const struct kernel *kernel,
			    const struct generator *generator, const struct code_file *file)
{
	if (!machine->header)
		return false;
	const struct binary_search *search = machine->search;
	const struct machine *end = machine_foresee(machine)->end;
	const struct generator *foreseen = end ? find_again(&end->generated, generator) : NULL;
	const struct generated *generated = foreseen ? &end->generated : &machine->generated;
	/* The clocks are compared anew each time, since they drift apart during a long recording. */
	struct dispute dispute = { foreseen ?: generator, file, chronology_of(machine->header, kernel),
				   search && search->symfs, machine->source->same_kernel };
	vec_each(rival, &generated->all)
		if (*rival != dispute.claimant &&
		    (file->is_dump ? contests_dump : contests_map)(&dispute, *rival))
			return true;
	return was_begun_after_end(machine, &dispute);
}
