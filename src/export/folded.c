/* Folded stacks: the boxes of the flame graph, as lines. */
#include "export/formats.h"
#include "flame/flame.h"

struct wick_error *export_folded(struct export *export)
{
	AUTO(tally_release) struct tally tally = { 0 };
	TRY(export_start_tally(export, &tally,
			       (struct tally_options){ .by_comm = true, .by_machine = true }));
	TRY(export_finish_tally(export, &tally));
	AUTO(flame_tree_release) struct flame_tree tree = { &tally, export_main_event(export) };
	export_tell_left_out(export, tree.event);
	TRY(flame_tree_build(&tree));
	flame_add_folded(&(struct flame_picture){ &tree }, &export->sink);
	return NULL;
}
