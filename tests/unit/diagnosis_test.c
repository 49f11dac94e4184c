/* The order in which symptoms are told. */
#include "base/diagnosis.h"

#include "support/check.h"

TEST(what_does_no_harm_comes_after_any_fault)
{
	AUTO(diagnosis_release) struct diagnosis diagnosis = { 0 };
	diagnosis_add(&diagnosis, (struct symptom){ GRAVITY_BY_SHARE, 0.9 }, "remark");
	diagnosis_add(&diagnosis, (struct symptom){ GRAVITY_BY_SHARE, 40, .is_harmless = true }, "joined");
	diagnosis_add(&diagnosis, (struct symptom){ GRAVITY_FAULT, 0.5 }, "lost");
	diagnosis_add(&diagnosis, (struct symptom){ GRAVITY_BY_SHARE, 18 }, "cut");
	assert_int_equal(diagnosis_rank(&diagnosis), 3);
	static const char *const order[] = { "cut", "lost", "joined", "remark" };
	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		assert_string_equal(diagnosis.symptoms.items[i].what, order[i]);
}

RUN_TESTS(CASE(what_does_no_harm_comes_after_any_fault))
