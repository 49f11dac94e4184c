/* What a view may do to a scan that never ends. */
#include "model/forgetting.h"
#include "session/scanner_state.h"

enum {
	EXITS_A_SWEEP = 256
};

void scanner_go_live(struct scanner *scanner)
{
	scanner->is_live = scanner->machine->generated.is_live = true;
}

void scanner_hold(struct scanner *scanner)
{
	pthread_mutex_lock(&scanner->lock);
}

void scanner_let_go(struct scanner *scanner)
{
	pthread_mutex_unlock(&scanner->lock);
}

void scanner_drop_samples(struct scanner *scanner, bool drops)
{
	scanner->drops_samples = drops;
}

struct health scanner_health(const struct scanner *scanner)
{
	return intake_health(&scanner->intake);
}

/* A sample that waits for its deferred chain holds a task. */
void scanner_forget_threads(struct scanner *scanner)
{
	uint64_t exits = scanner->intake.totals.records.by_type[PERF_RECORD_EXIT];
	struct unwinder *unwinder = scanner->intake.resolver.unwinder;
	if (exits - scanner->exits < EXITS_A_SWEEP || scanner->intake.deferral.set_aside || !unwinder)
		return;
	machine_forget_threads(scanner->machine, scanner->swept);
	scanner->exits = exits;
	scanner->swept = scanner->latest;
	AUTO(idmap_release) struct idmap mapped = { 0 };
	if (machine_list_mapped(scanner->machine, &mapped))
		unwinder_close_binaries(unwinder, &mapped);
}

void scanner_forget_frames(struct scanner *scanner)
{
	if (scanner->intake.resolver.unwinder)
		unwinder_forget_frames(scanner->intake.resolver.unwinder);
	memset(scanner->intake.resolver.marker_frames, 0, sizeof(scanner->intake.resolver.marker_frames));
	catalog_forget_frames(scanner->machine->catalog);
}
