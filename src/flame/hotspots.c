#include "flame/hotspots.h"

#include "flame/runtime_waits.h"

static bool has_marker(const struct flame_tree *tree, const struct path *path, enum marker marker)
{
	const struct place *top =
		path->depth ? tally_place(tree->tally, path->places[path->depth - 1]) : NULL;
	return top && marker_name_of(&place_module(tree->tally, top)->key) == marker_path(marker);
}

/* What generated code calls is its runtime's, as an interpreter's functions are. NULL if there is none. */
static const struct label *generated_caller(const struct flame_tree *tree, const struct path *path)
{
	static const struct label interpreted = { "[interpreted JavaScript, which node does not name]", "",
						  LABEL_JIT };
	static const struct label nameless = { "[generated code without a name]", "", LABEL_JIT };
	for (uint32_t i = path->depth; i--;) {
		const struct label *label = flame_label_at(tree, path->places[i]);
		if (label_is_generated(label))
			return label->kind == LABEL_JIT ? label : &nameless;
		if (label_is_node_s_interpreter(label))
			return &interpreted;
	}
	return NULL;
}

/* `inner` may be NULL. */
static const struct label *more_telling(const struct label *inner, const struct label *outer)
{
	return inner && !label_is_lambda(inner) ? inner : outer;
}

static const struct label *own_inlined_leaf(const struct own_code *own, const struct path *path)
{
	const struct label *found = NULL;
	for (uint32_t i = path->depth;
	     i-- && flame_label_at(own->tree, path->places[i])->kind == LABEL_INLINED;) {
		const struct label *label = own_code_at(own, path, i);
		found = label ? more_telling(found, label) : found;
	}
	return found;
}

/* The function itself may be the program's. Empty if none of those is among the callers. */
static struct hotspot caller_of(const struct own_code *own, const struct path *path)
{
	const struct flame_tree *tree = own->tree;
	const struct label *leaf = flame_label_at(tree, path->leaf), *inlined = NULL, *lambda = NULL;
	for (uint32_t i = path->depth; i--;) {
		const struct label *label = flame_label_at(tree, path->places[i]);
		if (label == leaf || label_is_the_systems(label) || label->kind == LABEL_WAITING) {
			inlined = NULL;
			continue;
		}
		const struct label *as_own = own_code_at(own, path, i);
		if (label->kind == LABEL_INLINED)
			inlined = as_own ? more_telling(inlined, as_own) : inlined;
		else if (as_own)
			return (struct hotspot){ label,
						 inlined && !label_is_lambda(inlined) ? inlined : NULL };
		else if (inlined && !label_is_lambda(inlined)) /* as a thread's function may be */
			return (struct hotspot){ inlined };
		else if (inlined) /* it says less than a caller that gave it to the library */
			lambda = MOVE(inlined);
	}
	return (struct hotspot){ lambda };
}

/* Empty where none of the callers is the program's own; unless `is_forced`, also where the sampled function
 * is. */
static struct hotspot own_caller(const struct own_code *own, const struct path *path, bool is_forced)
{
	const struct flame_tree *tree = own->tree;
	const struct label *leaf = flame_label_at(tree, path->leaf);
	if (label_is_generated(leaf))
		return (struct hotspot){ 0 };
	const struct label *generated = generated_caller(tree, path);
	bool has_caller = is_forced || label_is_the_systems(leaf) ||
			  (label_is_standard(leaf) && !own_inlined_leaf(own, path));
	return !generated && has_caller ? caller_of(own, path) : (struct hotspot){ generated };
}

/* A star stands for each number, so that a pool has one row. */
static void name_thread(char name[static HOTSPOT_THREAD_SIZE], const char *comm)
{
	for (size_t size = 0; comm && *comm && size + 1 < HOTSPOT_THREAD_SIZE; size++) {
		size_t digits = strspn(comm, "0123456789");
		name[size] = (char)(digits ? '*' : *comm);
		comm += MAX(digits, 1);
	}
}

static bool is_outermost_of_cut(const struct flame_tree *tree, const struct path *path,
				const struct label *function)
{
	return path->depth > 1 && flame_label_at(tree, path->places[0])->kind == LABEL_CUT &&
	       flame_label_at(tree, path->places[1]) == function;
}

/* Locks, conditions and joins all end in these. */
static bool is_futex_call(const struct label *label)
{
	return !strcmp(label->name, "syscall") || strstr(label->name, "_futex_abstimed_wait") ||
	       strstr(label->name, "_lll_lock_wait") || ends_with(label->name, "futex_wait");
}

/* The sampled function, or its caller in a library if that tells what is waited for. */
static const struct label *waiting_call(const struct flame_tree *tree, const struct path *path)
{
	const struct label *leaf = flame_label_at(tree, path->leaf);
	for (uint32_t i = path->depth; is_futex_call(leaf) && i--;) {
		const struct label *label = flame_label_at(tree, path->places[i]);
		if (label->kind == LABEL_KERNEL || label->kind == LABEL_WAITING ||
		    label->kind == LABEL_INLINED || is_futex_call(label))
			continue;
		return label->kind == LABEL_USER && (label_is_the_systems(label) || label_is_standard(label))
			       ? label
			       : leaf;
	}
	return leaf;
}

static struct hotspot site_of(const struct own_code *own, const struct path *path, bool is_preempted)
{
	static const struct label helpers = { "[the runtime's own threads]", "", LABEL_UNNAMED };
	const struct label *leaf = flame_label_at(own->tree, path->leaf);
	if (is_preempted)
		return (struct hotspot){ leaf, .is_preempted = true };
	struct runtime_wait wait = runtime_wait_in(own->tree, path);
	if (!wait.function && wait.is_of_helper)
		return (struct hotspot){ &helpers, .is_idle = true };
	struct hotspot caller = own_caller(own, path, false);
	struct hotspot site = { wait.function ?: caller.inlined ?: caller.function };
	const struct label *call = waiting_call(own->tree, path);
	site.call = !site.function ? NULL : wait.call && wait.call != site.function ? wait.call : call;
	site.function = site.function ?: call;
	site.is_orphan = is_outermost_of_cut(own->tree, path, caller.function);
	if (!wait.function && wait.is_of_java)
		name_thread(site.thread, tally_origin(own->tree->tally, path->origin)->comm);
	return site;
}

static bool add_site(struct hotspots *sites, struct interner *known, struct hotspot site, uint64_t period)
{
	/* One lambda may have several labels. */
	uint64_t key[] = { (uintptr_t)site.function->name,
			   (uintptr_t)site.function->binary,
			   site.inlined ? (uintptr_t)site.inlined->name : 0,
			   (uintptr_t)site.call,
			   site.is_preempted,
			   site.is_orphan,
			   0,
			   0 };
	memcpy(&key[ARRAY_LEN(key) - 2], site.thread, sizeof(site.thread));
	uint32_t number = interner_add(known, key, sizeof(key));
	if (!number || (number > sites->len && !vec_push(sites, site)))
		return false;
	sites->items[number - 1].period += period;
	return true;
}

static int longest_first(const void *left, const void *right)
{
	const struct hotspot *a = left, *b = right;
	return COMPARE(a->is_idle, b->is_idle) ?: COMPARE(b->period, a->period)
		?: strcmp(a->function->name, b->function->name)
		?: strcmp(a->inlined ? a->inlined->name : "", b->inlined ? b->inlined->name : "");
}

bool hotspots_find_waits(const struct own_code *own, struct hotspots *sites)
{
	const struct flame_tree *tree = own->tree;
	AUTO(interner_release) struct interner known = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		bool is_preempted = has_marker(tree, path, MARKER_PREEMPTED);
		if (!is_preempted && !has_marker(tree, path, MARKER_BLOCKED))
			continue;
		if (!add_site(sites, &known, site_of(own, path, is_preempted),
			      tally_weight(tree->tally, id).period))
			return false;
	}
	vec_sort(sites, longest_first);
	return true;
}

bool hotspots_find_callers(const struct own_code *own, const struct label *callee, struct hotspots *sites)
{
	const struct flame_tree *tree = own->tree;
	AUTO(interner_release) struct interner known = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		const struct label *leaf = flame_label_at(tree, path->leaf);
		if (tally_origin(tree->tally, path->origin)->event != tree->event ||
		    (callee && leaf != callee))
			continue;
		struct hotspot site = own_caller(own, path, callee);
		if (site.function && !add_site(sites, &known, site, tally_weight(tree->tally, id).period))
			return false;
	}
	vec_sort(sites, longest_first);
	return true;
}

bool hotspots_find_inlined(const struct own_code *own, struct hotspots *sites)
{
	const struct flame_tree *tree = own->tree;
	AUTO(interner_release) struct interner known = { 0 };
	for (uint32_t id = 1; id <= tally_path_count(tree->tally); id++) {
		const struct path *path = tally_path(tree->tally, id);
		if (tally_origin(tree->tally, path->origin)->event != tree->event)
			continue;
		struct hotspot site = { flame_label_at(tree, path->leaf), own_inlined_leaf(own, path) };
		if (site.inlined && site.function->kind != LABEL_KERNEL &&
		    !add_site(sites, &known, site, tally_weight(tree->tally, id).period))
			return false;
	}
	vec_sort(sites, longest_first);
	return true;
}
