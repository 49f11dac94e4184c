/* Recordings and stores hold fingerprints, so the hash and the place in a record must never change. */
#include "base/fingerprint.h"

#include <sys/mman.h>

#include "perfdata/sideband.h"
#include "support/check.h"

static const char pangram[] = "The quick brown fox jumps over the lazy dog";

static struct fingerprint hash_in_two(size_t first)
{
	struct fingerprinter hash = { { 0 } };
	fingerprinter_add(&hash, pangram, first);
	fingerprinter_add(&hash, pangram + first, strlen(pangram) - first);
	return fingerprinter_finish(hash);
}

/* The well-known value of MurmurHash3 for this text. */
TEST(the_hash_is_the_published_one_however_it_is_fed)
{
	for (size_t first = 0; first < strlen(pangram); first += 16) {
		struct fingerprint fingerprint = hash_in_two(first);
		struct build_id id = fingerprint_as_id(&fingerprint);
		assert_string_equal(build_id_format(&id).hex, "7769636b6c1b07bc7bbc4be347939ac4a93c437a");
		struct fingerprint back = fingerprint_in_id(&id);
		assert_true(fingerprint_equal(&back, &fingerprint));
	}
}

TEST(a_real_id_holds_no_fingerprint)
{
	struct build_id id = build_id_from(pangram, BUILD_ID_MAX);
	struct fingerprint none = fingerprint_in_id(&id);
	assert_false(fingerprint_is_known(&none));
	assert_int_equal(fingerprint_as_id(&none).size, 0);
}

TEST(a_mapping_carries_it_behind_a_path_of_any_length)
{
	const struct event_attr attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID,
					 .flags = ATTR_SAMPLE_ID_ALL };
	for (size_t round = 0; round < 36; round++) {
		struct mmap_record map = { .inode = 7,
					   .inode_generation = 9,
					   .protection = PROT_EXEC,
					   .path = pangram + round / 2 },
				   back;
		if (round % 2)
			map.fingerprint = hash_in_two(0);
		AUTO(text_release) struct text out = { .swap = round % 3 == 0 };
		mmap_encode(&out, &attr, &map);
		struct record record = record_at((const uint8_t *)out.data, out.swap);
		assert_true(mmap_decode(&record, &back));
		assert_string_equal(back.path, map.path);
		assert_int_equal(back.inode_generation, 9);
		assert_true(fingerprint_equal(&back.fingerprint, &map.fingerprint));
	}
}

RUN_TESTS(CASE(the_hash_is_the_published_one_however_it_is_fed), CASE(a_real_id_holds_no_fingerprint),
	  CASE(a_mapping_carries_it_behind_a_path_of_any_length))
