/* The containers, each against a plain array. */
#include "base/interner.h"
#include "base/stable.h"
#include "export/stack_tree.h"
#include "support/check.h"
#include "support/random.h"

enum {
	COUNT = 5000
};

TEST(an_idmap_keeps_the_last_id_of_each_key)
{
	static uint32_t model[COUNT];
	struct random random = { 1 };
	/* Keys that differ only in their high bits are the hard ones for a hash. */
	for (unsigned shift = 0; shift <= 48; shift += 24) {
		AUTO(idmap_release) struct idmap map = { 0 };
		memset(model, 0, sizeof(model));
		assert_int_equal(idmap_get(&map, 0), 0);
		for (uint32_t id = 1; id < COUNT; id++) {
			uint64_t key = id == 1 ? 0 : random_below(&random, COUNT);
			model[key] = id;
			assert_true(idmap_put(&map, key << shift, id));
		}
		size_t count = 0;
		for (uint64_t key = 0; key < COUNT; key++) {
			assert_int_equal(idmap_get(&map, key << shift), model[key]);
			count += model[key] != 0;
		}
		assert_int_equal(map.count, count);
	}
}

TEST(an_idmap_keeps_its_keys_as_it_moves_to_huge_pages)
{
	AUTO(idmap_release) struct idmap map = { 0 };
	for (uint32_t id = 1; id <= 200000; id++)
		assert_true(idmap_put(&map, 3 * (uint64_t)id, id));
	for (uint32_t key = 0; key <= 3 * 200000; key++)
		assert_int_equal(idmap_get(&map, key), key % 3 ? 0 : key / 3);
}

TEST(an_interner_gives_dense_ids_and_copies_that_stay)
{
	AUTO(interner_release) struct interner interner = { 0 };
	const char *empty = interner_string(&interner, "");
	static const char zeros[40];
	for (unsigned pass = 0; pass < 2; pass++) {
		for (uint32_t size = 0; size < sizeof(zeros); size++)
			assert_int_equal(interner_add(&interner, zeros, size), size + 1);
		for (uint64_t key = 1; key < COUNT; key++) {
			assert_int_equal(interner_find(&interner, &key, sizeof(key)),
					 pass ? sizeof(zeros) + key : 0);
			uint32_t id = interner_add(&interner, &key, sizeof(key));
			assert_int_equal(id, sizeof(zeros) + key);
			assert_int_equal(*(const uint64_t *)interner_key(&interner, id), key);
		}
	}
	assert_ptr_equal(interner_string(&interner, ""), empty);
}

TEST(stable_items_start_zeroed_and_never_move)
{
	AUTO(stable_release) struct stable table = { 0 };
	static uint32_t *places[COUNT];
	for (uint32_t id = 0; id < COUNT; id++) {
		places[id] = stable_append(&table, 3 * sizeof(id));
		assert_int_equal(places[id][0] | places[id][2], 0);
		places[id][0] = places[id][2] = id;
	}
	for (uint32_t id = 0; id < COUNT; id++) {
		assert_ptr_equal(stable_at(&table, id, 3 * sizeof(id)), places[id]);
		assert_true(places[id][0] == id && places[id][2] == id);
	}
}

TEST(arena_blocks_are_zeroed_aligned_and_apart)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct random random = { 2 };
	for (unsigned i = 0; i < 300; i++) {
		size_t size = 1 + random_below(&random, BIT(random_below(&random, 19)));
		uint8_t *block = arena_alloc(&arena, size);
		require(block);
		assert_int_equal((uintptr_t)block % 8, 0);
		assert_null(memchr(block, 0xff, size));
		memset(block, 0xff, size);
	}
	assert_null(arena_alloc(&arena, SIZE_MAX - 3));
}

TEST(covering_an_index_adds_zeros_and_keeps_the_rest)
{
	AUTO(vec_drop) VEC(int) numbers = { 0 };
	require(vec_push(&numbers, 7) && vec_push(&numbers, 8));
	numbers.len = 1;
	require(vec_cover(&numbers, 99) && vec_cover(&numbers, 3));
	assert_int_equal(numbers.len, 100);
	vec_each(number, &numbers)
		assert_int_equal(*number, number == numbers.items ? 7 : 0);
}

struct keyed {
	uint64_t key, arrival;
};

static int compare_keyed(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;
	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->arrival, b->arrival);
}

TEST(sorting_by_key_is_stable_and_searching_counts)
{
	struct random random = { 3 };
	for (unsigned round = 0; round < 100; round++) {
		struct keyed items[200], expected[200];
		size_t count = random_below(&random, ARRAY_LEN(items));
		uint64_t mask = random_magnitude(&random);
		mask <<= random_below(&random, 64);
		uint64_t wanted = random_word(&random) & mask, below = 0;
		for (size_t i = 0; i < count; i++) {
			items[i] = expected[i] = (struct keyed){ random_word(&random) & mask, i };
			below += items[i].key <= wanted;
		}
		qsort(expected, count, sizeof(*items), compare_keyed);
		assert_true(sort_by_key(items, count, sizeof(*items)));
		assert_memory_equal(items, expected, count * sizeof(*items));
		assert_int_equal(count_up_to(items, count, sizeof(*items), wanted), below);
	}
}

TEST(equal_stacks_get_equal_ids)
{
	AUTO(stack_tree_release) struct stack_tree tree = { 0 };
	uint32_t id_of[256] = { 0 };
	struct random random = { 4 };
	for (unsigned i = 0; i < COUNT; i++) {
		/* The bits of `path` below its highest are the items. */
		uint32_t path = 2 + random_below(&random, 254), id = 0;
		for (int bit = 30 - __builtin_clz(path); bit >= 0; bit--)
			id = stack_tree_add(&tree, id, path >> bit & 1);
		assert_true(!id_of[path] || id_of[path] == id);
		id_of[path] = id;
		for (; id; id = tree.nodes.items[id].parent, path >>= 1)
			assert_int_equal(tree.nodes.items[id].item, path & 1);
		assert_int_equal(path, 1);
	}
}

RUN_TESTS(CASE(an_idmap_keeps_the_last_id_of_each_key),
	  CASE(an_idmap_keeps_its_keys_as_it_moves_to_huge_pages),
	  CASE(an_interner_gives_dense_ids_and_copies_that_stay),
	  CASE(stable_items_start_zeroed_and_never_move), CASE(arena_blocks_are_zeroed_aligned_and_apart),
	  CASE(covering_an_index_adds_zeros_and_keeps_the_rest),
	  CASE(sorting_by_key_is_stable_and_searching_counts), CASE(equal_stacks_get_equal_ids))
