#include "report/chain_tree.h"

/* Places that the tree does not tell apart. The fields are scratch space for one split. */
struct twig {
	struct weight weight;
	size_t count;
	size_t fill; /* where its next strand goes, or SIZE_MAX if it is dropped */
};

void chain_tree_release(struct chain_tree *tree)
{
	interner_release(&tree->twig_keys);
	vec_release(&tree->twig_by_place);
	vec_release(&tree->twigs);
	vec_release(&tree->met);
	vec_release(&tree->strands);
	vec_release(&tree->moved);
}

/* All inlined copies of a function are one twig. */
static uint32_t add_twig(struct chain_tree *tree, uint32_t place_id)
{
	const struct place *place = tally_place(tree->rows->tally, place_id);
	const struct function *function = place_function(tree->rows->tally, place);
	struct place key =
		function->host ? (struct place){ .file = function->name }
			       : (struct place){ NULL, NULL, place->offset, place->function, place->module };
	key.line = tree->by_line ? place->line : NULL;
	uint32_t twig = interner_add(&tree->twig_keys, &key, sizeof(key));
	tree->failed |= !twig;
	return tree->twig_by_place.items[place_id] = twig;
}

static ALWAYS_INLINE uint32_t twig_at(struct chain_tree *tree, const uint32_t *place)
{
	uint32_t twig = tree->twig_by_place.items[*place];
	return LIKELY(twig) ? twig : add_twig(tree, *place);
}

static ALWAYS_INLINE bool are_one_twig(struct chain_tree *tree, const uint32_t *a, const uint32_t *b)
{
	return *a == *b || twig_at(tree, a) == twig_at(tree, b);
}

struct chain_branch chain_tree_graft(struct chain_tree *tree, const struct passages *passages)
{
	const struct tally *tally = tree->rows->tally;
	size_t count = passages->len, places = placer_place_count(&tally->placer);
	struct chain_branch root = { .start = tree->strands.len };
	tree->failed |= !vec_cover(&tree->twig_by_place, places) || !vec_cover(&tree->twigs, places) ||
			!vec_reserve(&tree->met, places) ||
			!vec_reserve(&tree->strands, root.start + count) || !vec_reserve(&tree->moved, count);
	for (; !tree->failed && root.count < count; root.count++) {
		struct passage passage = passages->items[root.count];
		const struct path *path = tally_path(tally, passage.path);
		struct strand *strand = &tree->strands.items[tree->strands.len++];
		*strand = (struct strand){ &path->places[passage.index],
					   passage_length(tree->callers_first, path, passage.index),
					   .weight = tally_weight(tally, passage.path) };
		strand->twig = strand->left ? twig_at(tree, strand->next) : 0;
		weight_add(&root.all, strand->weight);
	}
	return root;
}

struct chain_branch chain_tree_plant(struct chain_tree *tree, const struct row *row)
{
	tree->strands.len = 0;
	return chain_tree_graft(tree, &row->passages);
}

/* Finds how far the branch's strands stay together, and moves them past that. */
static void stretch(struct chain_tree *tree, struct chain_branch *branch)
{
	struct strand *strands = tree->strands.items + branch->start;
	uint32_t length = strands->left;
	for (size_t i = 1; i < branch->count && length > 1; i++) {
		uint32_t same = 1, most = MIN(length, strands[i].left);
		while (same < most && are_one_twig(tree, chain_tree_step(tree, strands[i].next, same),
						   chain_tree_step(tree, strands->next, same)))
			same++;
		length = same;
	}
	branch->first = strands->next;
	branch->length = length;
	ptrdiff_t step = chain_tree_step(tree, branch->first, length) - branch->first;
	for (struct strand *strand = strands; strand < strands + branch->count; strand++) {
		if (strands + branch->count - strand > PREFETCH_DISTANCE)
			__builtin_prefetch(strand[PREFETCH_DISTANCE].next);
		strand->next += step;
		strand->left -= length;
		strand->twig = strand->left ? twig_at(tree, strand->next) : 0;
		if (!strand->left)
			weight_add(&branch->own, strand->weight);
	}
	const struct place *place = tally_place(tree->rows->tally, *branch->first);
	branch->rank = place->function ? place_function(tree->rows->tally, place)->start : place->offset;
}

static void weigh_twigs(struct chain_tree *tree, const struct strand *strand, const struct strand *end)
{
	struct twig *twigs = tree->twigs.items;
	for (tree->met.len = 0; strand < end; strand++) {
		if (!strand->twig)
			continue;
		struct twig *twig = &twigs[strand->twig];
		if (!twig->count++)
			tree->met.items[tree->met.len++] = strand->twig;
		weight_add(&twig->weight, strand->weight);
	}
}

/* Puts the strands that are kept where their twigs say. Those of a single child only move up. */
static void regroup(struct chain_tree *tree, struct strand *strands, size_t count, size_t kept,
		    bool is_single)
{
	struct strand *to = is_single ? strands : tree->moved.items;
	struct twig *twigs = tree->twigs.items;
	for (const struct strand *strand = strands; strand < strands + count; strand++)
		if (strand->twig && twigs[strand->twig].fill != SIZE_MAX)
			to[twigs[strand->twig].fill++] = *strand;
	if (!is_single)
		memcpy(strands, to, kept * sizeof(*strands));
}

static int heaviest_first(const void *left, const void *right)
{
	const struct chain_branch *a = left, *b = right;
	if (a->all.period != b->all.period)
		return COMPARE(b->all.period, a->all.period);
	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(a->start, b->start);
}

void chain_tree_split(struct chain_tree *tree, const struct chain_branch *parent, uint64_t least,
		      struct chain_branches *children)
{
	if (!parent->count)
		return;
	struct strand *strands = tree->strands.items + parent->start;
	weigh_twigs(tree, strands, strands + parent->count);
	size_t kept = 0, first = children->len;
	vec_each(id, &tree->met) {
		struct twig *twig = &tree->twigs.items[*id];
		bool stays = twig->weight.period >= least;
		if (stays && !vec_push(children, (struct chain_branch){ .all = twig->weight,
									.start = parent->start + kept,
									.count = twig->count })) {
			tree->failed = true;
			stays = false;
		}
		size_t count = twig->count;
		*twig = (struct twig){ .fill = stays ? kept : SIZE_MAX };
		kept += stays ? count : 0;
	}
	/* With one child and nothing else, the strands are in place already. */
	if (kept && (kept < parent->count || tree->met.len > 1))
		regroup(tree, strands, parent->count, kept, children->len - first == 1);
	for (size_t i = first; i < children->len; i++)
		stretch(tree, &children->items[i]);
	if (children->len - first > 1)
		qsort(children->items + first, children->len - first, sizeof(struct chain_branch),
		      heaviest_first);
}

void chain_tree_add_name(const struct chain_tree *tree, uint32_t place_id, struct text *out)
{
	const struct tally *tally = tree->rows->tally;
	const struct place *place = tally_place(tally, place_id);
	const struct function *function = place_function(tally, place);
	if (!function->name) {
		uint64_t offset = module_shown_offset(place_module(tally, place), place->offset);
		text_add_string(out, offset ? "0x" : "");
		text_add_hex(out, offset, 0);
		return;
	}
	text_add_string(out, function->name);
	if (tree->by_line && place->line) {
		text_add_char(out, ' ');
		text_add_string(out, place->line);
	}
	text_add_string(out, function->host ? " (inlined)" : "");
}
