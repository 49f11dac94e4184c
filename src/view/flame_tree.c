#include "view/flame_tree.h"

#include <stdio.h>

#include "view/flame_name.h"

#define ALL_GENERATED_CODE "[JIT]"

/* A stack of labels, and its place in the tree. */
struct node {
	struct weight all, own;
	uint32_t first_child, next_sibling;
	uint32_t box;
};

struct builder {
	struct flame_tree *tree;
	struct stack_table stacks;
	VEC(struct node) nodes; /* by stack */
};

static const struct {
	const char *name;
	uint32_t colours[2];
} kinds[LABEL_KINDS] = {
	[LABEL_USER] = { "function", { 0xf08a5d, 0xfbc967 } },
	[LABEL_INLINED] = { "inlined", { 0xf9d9a8, 0xf6e8b5 } },
	[LABEL_KERNEL] = { "kernel", { 0x7db4e6, 0xa9d8ea } },
	[LABEL_JIT] = { "generated", { 0x86c98a, 0xbfe09a } },
	[LABEL_UNNAMED] = { "no symbol", { 0xbdb8b3, 0xd3cfca } },
	[LABEL_COMMAND] = { "command", { 0xb9aee0, 0xcfc3e8 } },
	[LABEL_CUT] = { "cut", { 0xef9aa6, 0xef9aa6 } },
	[LABEL_WAITING] = { "waiting", { 0x7fd0c7, 0xa9e2db } },
};

const char *label_kind_name(enum label_kind kind)
{
	return kinds[kind].name;
}

void label_add_brief_name(const struct label *label, struct text *out)
{
	if (label->kind == LABEL_USER || label->kind == LABEL_INLINED)
		flame_add_brief_name(out, label->name);
	else
		text_add_string(out, label->name);
}

uint32_t label_colour(const struct label *label)
{
	uint64_t hash = 0;
	for (const char *letter = label->name; *letter; letter++)
		hash = hash_word(hash + (uint8_t)*letter);
	const uint32_t *ends = kinds[label->kind].colours;
	uint32_t share = hash & 255, colour = 0;
	for (unsigned shift = 0; shift < 24; shift += 8)
		colour |= ((ends[0] >> shift & 255) * share + (ends[1] >> shift & 255) * (255 - share)) / 255
			  << shift;
	return colour;
}

void flame_tree_release(struct flame_tree *tree)
{
	interner_release(&tree->labels);
	interner_release(&tree->names);
	vec_release(&tree->label_by_place);
	vec_release(&tree->boxes);
	vec_release(&tree->box_by_path);
}

static void builder_release(struct builder *builder)
{
	stack_table_release(&builder->stacks);
	vec_release(&builder->nodes);
}

/* Returns 0 when memory runs out. */
static uint32_t add_label(struct flame_tree *tree, const char *name, const char *binary, enum label_kind kind)
{
	return name ? interner_add(&tree->labels, &(struct label){ name, binary, kind }, sizeof(struct label))
		    : 0;
}

static enum label_kind kind_of(const struct function *function, const struct module *module)
{
	if (function->is_stand_in)
		return LABEL_UNNAMED;
	if (function->host)
		return LABEL_INLINED;
	/* No code lies outside every mapping, so a name there is one of the session's marks. */
	if (module->key.kind == MODULE_UNKNOWN)
		return strcmp(function->name, CUT_NAME) ? LABEL_WAITING : LABEL_CUT;
	if (cpumode_is_kernel(module->key.cpumode))
		return LABEL_KERNEL;
	return module->key.kind == MODULE_JIT ? LABEL_JIT : LABEL_USER;
}

static uint32_t label_place(struct flame_tree *tree, const struct place *place)
{
	const struct function *function = place_function(tree->tally, place);
	const struct module *module = place_module(tree->tally, place);
	const char *binary = tree->comparison ? renamed(&tree->comparison->binaries, module->short_label)
					      : module->short_label;
	/* Generated code goes by the number of its process, which is another in each run. */
	if (module->key.kind == MODULE_JIT && tree->tally->session->recordings.len > 1)
		binary = ALL_GENERATED_CODE;
	if (function->name)
		return add_label(tree, function->name, binary, kind_of(function, module));
	AUTO(text_release) struct text name = { 0 };
	text_format(&name, *binary == '[' ? "%s" : "[%s]", binary);
	return add_label(tree, interner_string(&tree->names, text_string(&name)), binary, LABEL_UNNAMED);
}

static bool label_places(struct flame_tree *tree)
{
	size_t count = placer_place_count(&tree->tally->placer);
	if (!vec_cover(&tree->label_by_place, count))
		return false;
	for (uint32_t id = 1; id <= count; id++)
		if (!(tree->label_by_place.items[id] = label_place(tree, tally_place(tree->tally, id))))
			return false;
	return true;
}

/* A hypervisor has another pid in each run. */
static uint32_t label_guest(struct flame_tree *tree, int32_t machine_pid)
{
	char name[24] = "[guest]";
	if (tree->tally->session->recordings.len == 1)
		snprintf(name, sizeof(name), "[guest/%d]", machine_pid);
	return add_label(tree, interner_string(&tree->names, name), "", LABEL_COMMAND);
}

static bool add_path(struct builder *builder, uint32_t id)
{
	struct flame_tree *tree = builder->tree;
	const struct path *path = tally_path(tree->tally, id);
	const struct origin *origin = tally_origin(tree->tally, path->origin);
	const char *comm = origin->comm;
	uint32_t guest = origin->machine_pid ? label_guest(tree, origin->machine_pid) : 0;
	if (origin->machine_pid && !guest)
		return false;
	uint32_t label = add_label(tree, tree->comparison ? renamed(&tree->comparison->commands, comm) : comm,
				   "", LABEL_COMMAND);
	uint32_t stack = guest ? stack_table_add(&builder->stacks, 0, guest) : 0;
	if (!guest || !starts_with(comm, "[guest/"))
		stack = stack_table_add(&builder->stacks, stack, label);
	for (uint32_t i = 0; label && i < MAX(path->depth, 1); i++) {
		uint32_t below = label;
		uint32_t place = path->depth ? path->places[i] : path->leaf;
		label = tree->label_by_place.items[place];
		/* A tower of boxes that all say the same thing would tell nothing. */
		if (label != below || tally_place(tree->tally, place)->function)
			stack = stack_table_add(&builder->stacks, stack, label);
	}
	if (!label || builder->stacks.failed || !vec_cover(&builder->nodes, builder->stacks.stacks.len))
		return false;
	weight_add(&builder->nodes.items[stack].own, tally_weight(tree->tally, id));
	tree->box_by_path.items[id] = stack; /* until the boxes are laid out */
	return true;
}

static int compare_labels(const void *left, const void *right, void *tree)
{
	const struct label *a = flame_label(tree, *(const uint32_t *)left),
			   *b = flame_label(tree, *(const uint32_t *)right);
	int order = strcmp(a->name, b->name);
	order = order ? order : strcmp(a->binary, b->binary);
	return order ? order : COMPARE(a->kind, b->kind);
}

/* Links every node to its parent, going through the labels backwards so that siblings end up in order. */
static bool link_nodes(struct builder *builder)
{
	size_t label_count = builder->tree->labels.keys.len;
	AUTO(heap_drop) uint32_t *sorted = calloc(label_count, sizeof(*sorted));
	AUTO(heap_drop) uint32_t *first_by_label = calloc(label_count + 1, sizeof(*first_by_label));
	if (!sorted || !first_by_label)
		return false;
	for (uint32_t i = 0; i < label_count; i++)
		sorted[i] = i + 1;
	qsort_r(sorted, label_count, sizeof(*sorted), compare_labels, builder->tree);
	struct node *nodes = builder->nodes.items;
	const struct stack *stacks = builder->stacks.stacks.items;
	for (uint32_t id = (uint32_t)MAX(builder->stacks.stacks.len, 1) - 1; id; id--) {
		weight_add(&nodes[id].all, nodes[id].own);
		weight_add(&nodes[stacks[id].parent].all, nodes[id].all);
		nodes[id].next_sibling = first_by_label[stacks[id].item];
		first_by_label[stacks[id].item] = id;
	}
	for (size_t i = label_count; i--;) {
		for (uint32_t id = first_by_label[sorted[i]], next; id; id = next) {
			next = nodes[id].next_sibling;
			nodes[id].next_sibling = nodes[stacks[id].parent].first_child;
			nodes[stacks[id].parent].first_child = id;
		}
	}
	return true;
}

/* A box's own time lies to the right of the boxes on top of it. */
static bool lay_out(struct builder *builder, uint32_t root_label)
{
	struct flame_tree *tree = builder->tree;
	struct node *nodes = builder->nodes.items;
	const struct stack *stacks = builder->stacks.stacks.items;
	uint64_t left = 0;
	uint32_t id = 0, depth = 0;
	do {
		nodes[id].box = (uint32_t)tree->boxes.len;
		if (!vec_push(&tree->boxes, (struct flame_box){ id ? stacks[id].item : root_label, depth,
								nodes[id].all, nodes[id].own, left }))
			return false;
		if (nodes[id].first_child) {
			id = nodes[id].first_child;
			depth++;
			continue;
		}
		for (; id && !nodes[id].next_sibling; id = stacks[id].parent, depth--)
			left += nodes[id].own.period;
		left += nodes[id].own.period;
		id = nodes[id].next_sibling;
	} while (id);
	vec_each(end, &tree->box_by_path)
		*end = nodes[*end].box;
	return true;
}

struct wick_error *flame_tree_build(struct flame_tree *tree)
{
	const struct tally *tally = tree->tally;
	AUTO(builder_release) struct builder builder = { tree };
	uint32_t root_label = add_label(tree, "all", "", LABEL_COMMAND);
	TRY_ALLOC(root_label && label_places(tree) && vec_cover(&builder.nodes, 0));
	TRY_ALLOC(vec_cover(&tree->box_by_path, tally_path_count(tally)));
	for (uint32_t id = 1; id <= tally_path_count(tally); id++)
		if (tally_origin(tally, tally_path(tally, id)->origin)->event == tree->event)
			TRY_ALLOC(add_path(&builder, id));
	TRY_ALLOC(link_nodes(&builder) && lay_out(&builder, root_label));
	return NULL;
}
