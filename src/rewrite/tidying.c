#include "rewrite/tidying.h"

#include "model/forgetting.h"

enum {
	/* A thread may be sampled after its EXIT record, so it stays for one more sweep. */
	EXITS_A_SWEEP = 512,
	/* With their rules these take about 8 MiB. Those that are still in use are soon made again. */
	MOST_FRAMES = 1 << 17,
};

void tidying_note_exit(struct tidying *tidying, uint64_t time)
{
	/* A sweep goes over all threads, so among many it must be rarer. */
	if (++tidying->exits < MAX(EXITS_A_SWEEP, tidying->machine->threads.count / 4))
		return;
	machine_forget_threads(tidying->machine, tidying->last_sweep);
	tidying->exits = 0;
	tidying->last_sweep = time;
	AUTO(idmap_release) struct idmap mapped = { 0 };
	if (tidying->unwinder && machine_list_mapped(tidying->machine, &mapped))
		unwinder_close_binaries(tidying->unwinder, &mapped);
}

void tidying_end_round(struct tidying *tidying)
{
	struct catalog *catalog = tidying->machine->catalog;
	if (!tidying->unwinder || catalog->frames.count < MOST_FRAMES)
		return;
	unwinder_forget_frames(tidying->unwinder);
	catalog_forget_frames(catalog);
}
