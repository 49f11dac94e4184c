#include "flame/wait_sites.h"

static bool is_the_systems(const struct label *label)
{
	static const char *const starts[] = { "libc.so", "libc-", "libpthread", "libstdc++",
					      "libc++",	 "ld-",	  "[" };
	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (starts_with(label->binary, starts[i]))
			return true;
	return label->kind == LABEL_KERNEL || label->kind == LABEL_CUT;
}

static const struct label *label_at(const struct flame_tree *tree, uint32_t place)
{
	return flame_label(tree, tree->label_by_place.items[place]);
}

static bool has_marker(const struct flame_tree *tree, const struct path *path, enum marker marker)
{
	const struct place *top =
		path->depth ? tally_place(tree->tally, path->places[path->depth - 1]) : NULL;
	return top && marker_name_of(&place_module(tree->tally, top)->key) == marker_path(marker);
}

static struct wait_site site_of(const struct flame_tree *tree, const struct path *path, bool is_preempted)
{
	const struct label *leaf = label_at(tree, path->leaf);
	for (uint32_t i = path->depth - 1; !is_preempted && is_the_systems(leaf) && i--;) {
		const struct label *label = label_at(tree, path->places[i]);
		if (!is_the_systems(label) && label->kind != LABEL_INLINED)
			return (struct wait_site){ label, leaf };
	}
	return (struct wait_site){ leaf, NULL, is_preempted };
}

static int longest_first(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;
	return a->period != b->period ? COMPARE(b->period, a->period)
				      : strcmp(a->function->name, b->function->name);
}

bool wait_sites_find(const struct flame_tree *tree, struct wait_sites *sites)
{
	AUTO(interner_release) struct interner known = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		bool is_preempted = has_marker(tree, path, MARKER_PREEMPTED);
		if (!is_preempted && !has_marker(tree, path, MARKER_BLOCKED))
			continue;
		struct wait_site site = site_of(tree, path, is_preempted);
		uintptr_t key[] = { (uintptr_t)site.function, (uintptr_t)site.call, is_preempted };
		uint32_t number = interner_add(&known, key, sizeof(key));
		if (!number || (number > sites->len && !vec_push(sites, site)))
			return false;
		sites->items[number - 1].period += tally_weight(tree->tally, id).period;
	}
	vec_sort(sites, longest_first);
	return true;
}
