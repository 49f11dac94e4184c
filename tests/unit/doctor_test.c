/* What doctor says of machines that the one at hand is not. */
#include "doctor/machine.h"
#include "support/check.h"
#include "support/fake_kernel.h"
#include "support/fake_sysfs.h"
#include "support/scratch.h"

struct visit {
	struct fake_kernel fake;
	struct machine_facts facts;
	struct text text;
	size_t bad;
};

static void arrive(struct visit *visit)
{
	fake_kernel_start(&visit->fake);
	scratch_write_string("proc/self/status", "CapEff:\t0000000000000000\nSeccomp:\t0\n");
	scratch_write_string("proc/self/uid_map", "         0          0 4294967295\n");
	scratch_write_string("proc/cpuinfo", "flags\t\t: fpu sse2\n");
	scratch_write_string("proc/sys/kernel/kptr_restrict", "0\n");
	unlink(scratch_path("proc/self/root/.dockerenv"));
	visit->facts =
		(struct machine_facts){ &visit->fake.kernel, scratch_path("absent"),
					.descriptors = { 1024, 1 << 20 }, .lockable = { KIB(64), KIB(64) } };
}

/* Returns the account on one line, with single blanks. No event or ring may be left over. */
static const char *examine(struct visit *visit)
{
	AUTO(text_release) struct text text = { 0 };
	struct account account = { &text, 80 };
	assert_ok(doctor_examine_machine(&visit->facts, &account));
	vec_each(event, &visit->fake.events)
		assert_false(event->is_enabled);
	fake_kernel_release(&visit->fake);
	visit->bad = account.counts[VERDICT_BAD];
	for (const char *word = text_string(&text); *word; word += strspn(word, " \n")) {
		int size = (int)strcspn(word, " \n");
		text_format(&visit->text, "%.*s ", size, word);
		word += size;
	}
	return text_string(&visit->text);
}

static void leave(struct visit *visit)
{
	text_release(&visit->text);
}

TEST(a_workstation_has_everything)
{
	AUTO(leave) struct visit visit = { { .has_pmu = true } };
	arrive(&visit);
	visit.fake.kernel.sys = fake_sysfs("atom");
	const char *told = examine(&visit);
	assert_contains(told, "ok The kernel time");
	assert_contains(told, "ok The whole machine");
	assert_contains(told, "ok Hardware counters");
	assert_contains(told, "ok Tracepoints");
	assert_contains(told, "ok Intel PT");
	assert_contains(told, "ok Deferred stacks");
	assert_contains(told, "ok Buffers 8 MiB for each CPU");
	assert_contains(told, "up to 25000 a second");
	assert_contains(told, "absent holds 0 files");
	assert_null(strstr(told, "fix:"));
	assert_int_equal(access(scratch_path("absent"), F_OK), -1);
}

TEST(a_plain_user_of_an_old_virtual_machine_is_told_each_setting)
{
	AUTO(leave) struct visit visit = { { .version = 510, .paranoia = 2, .lock_limit = KIB(600) } };
	arrive(&visit);
	scratch_write_string("proc/cpuinfo", "flags\t\t: fpu hypervisor sse2\n");
	scratch_write_string("proc/kallsyms", "0000000000000000 T _text\n");
	scratch_write_string("proc/sys/kernel/kptr_restrict", "1\n");
	scratch_write_string("proc/sys/kernel/perf_event_max_sample_rate", "750\n");
	visit.facts.descriptors.rlim_max = 1024;
	const char *told = examine(&visit);
	assert_contains(told, "2 CPUs, a virtual machine Capabilities none");
	assert_contains(
		told,
		"note The kernel not allowed while kernel.perf_event_paranoid is 2 fix: sudo sysctl kernel.perf_event_paranoid=1 ");
	assert_contains(told, "fix: sudo sysctl kernel.perf_event_paranoid=0 ");
	assert_contains(told, "note Hardware counters none, since the hypervisor");
	assert_contains(told, "tracefs is not mounted fix: sudo mount -t tracefs");
	assert_contains(told, "note Build IDs before Linux 5.12");
	assert_contains(told, "needs Linux 6.19");
	assert_contains(told, "note Buffers only 256 KiB for each CPU can be locked (ulimit -l is 64 KiB)");
	assert_contains(told, "about 480 threads fix: sudo prlimit");
	assert_contains(told, "fix: sudo sysctl kernel.perf_event_max_sample_rate=100000");
	assert_contains(told, "fix: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1 ");
	assert_int_equal(visit.bad, 0);
}

TEST(capabilities_in_a_user_namespace_do_not_explain_a_denial_away)
{
	AUTO(leave) struct visit visit = { { .paranoia = 3 } };
	arrive(&visit);
	scratch_write_string("proc/self/status", "CapEff:\t000001ffffffffff\nSeccomp:\t2\n");
	scratch_write_string("proc/self/uid_map", "         0       1000          1\n");
	scratch_write_string("proc/self/root/.dockerenv", "");
	const char *told = examine(&visit);
	assert_contains(told, "in a container Capabilities CAP_PERFMON");
	assert_contains(
		told,
		"BAD Your own programs not allowed while kernel.perf_event_paranoid is 3 fix: sudo sysctl kernel.perf_event_paranoid=2 # on the host");
	assert_int_equal(visit.bad, 1);
}

TEST(a_denial_that_the_level_does_not_explain_is_laid_to_the_filter)
{
	AUTO(leave) struct visit visit = { { .paranoia = 3 } };
	arrive(&visit);
	scratch_write_string("proc/sys/kernel/perf_event_paranoid", "2\n");
	scratch_write_string("proc/self/status", "CapEff:\t00000000a80425fb\nSeccomp:\t2\n");
	scratch_write_string("proc/self/root/.dockerenv", "");
	assert_contains(examine(&visit), "forbids perf_event_open fix: docker run --cap-add PERFMON");
}

TEST(without_any_ring_nothing_can_be_recorded)
{
	AUTO(leave) struct visit visit = { { .lock_limit = 1 } };
	arrive(&visit);
	assert_contains(examine(&visit), "BAD Buffers none can be had");
}

TEST(the_store_is_measured_and_a_password_is_not_shown)
{
	AUTO(leave) struct visit visit = { 0 };
	arrive(&visit);
	scratch_write_string("store/bin/a/1234/elf", "12345");
	scratch_write_string("store/bin/b/5678/elf", "678");
	visit.facts.store = scratch_path("store");
	visit.facts.debuginfod_urls = "https://me:secret@one.invalid/ https://two.invalid/";
	const char *told = examine(&visit);
	assert_contains(told, "holds 2 files (8 bytes)");
	assert_contains(told, "asked of one.invalid/, https://two.invalid/");
	assert_null(strstr(told, "secret"));
}

RUN_TESTS(CASE(a_workstation_has_everything),
	  CASE(a_plain_user_of_an_old_virtual_machine_is_told_each_setting),
	  CASE(capabilities_in_a_user_namespace_do_not_explain_a_denial_away),
	  CASE(a_denial_that_the_level_does_not_explain_is_laid_to_the_filter),
	  CASE(without_any_ring_nothing_can_be_recorded),
	  CASE(the_store_is_measured_and_a_password_is_not_shown))
