/* Stands for packet_test.c on other machines than x86, so that it is counted as skipped. */
#include "check.h"

TEST(packets)
{
	skip_because("libipt, the judge, is made for x86 alone");
}

RUN_TESTS(CASE(packets))
