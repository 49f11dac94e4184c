#include "session/nameless_callers.h"

#include "model/generated.h"

static bool classify_frames(struct frame_counts *counts, const struct catalog *catalog)
{
	for (uint32_t id = (uint32_t)counts->nameless_module.len; id < catalog->frames.count; id++) {
		const struct module *module = catalog_module(catalog, catalog_frame(catalog, id)->module);
		if (!vec_push(&counts->nameless_module,
			      module->generated && !module->generated->list ? module->id : 0))
			return false;
	}
	return vec_cover(&counts->by_nameless_caller, catalog->modules.count);
}

/* A sample counts for the innermost such module only, so this returns whether to look no further. */
static bool count_caller(struct frame_counts *counts, uint32_t leaf, uint32_t frame, uint64_t samples)
{
	uint32_t module = frame != leaf ? counts->nameless_module.items[frame] : 0;
	if (module)
		counts->by_nameless_caller.items[module] += samples;
	return module;
}

void nameless_callers_count(struct frame_counts *counts, struct catalog *catalog, const struct batch *batch)
{
	if (!classify_frames(counts, catalog)) {
		catalog->failed = true;
		return;
	}
	vec_each(sample, &batch->samples)
		for (uint32_t i = 0; i < sample->depth; i++)
			if (count_caller(counts, sample->frame,
					 batch->links.items[sample->first_link + i].frame, 1))
				break;
}

bool nameless_callers_count_stack(struct frame_counts *counts, const struct catalog *catalog, uint32_t leaf,
				  const uint32_t *frames, size_t depth, uint64_t samples)
{
	if (!classify_frames(counts, catalog))
		return false;
	for (size_t i = 0; i < depth; i++)
		if (count_caller(counts, leaf, frames[i], samples))
			break;
	return true;
}
