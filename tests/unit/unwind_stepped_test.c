/* The unwinder at every instruction of optimised code, against the calls that were made and libunwind. */
#include <dlfcn.h>
#include <inttypes.h>
#include <sys/auxv.h>

#include "perfdata/header.h"
#include "support/check.h"
#include "support/stepper.h"
#include "unwind/arch.h"

enum {
	DEPTH = 3
};

struct trace {
	void *library;
	struct steps steps;
	struct rig rig;
};

static void trace_release(struct trace *trace)
{
	rig_release(&trace->rig);
	steps_release(&trace->steps);
	dlclose(trace->library);
}

#define SPECIMEN(name) SPECIMEN_FOLDER "/specimen_" name ".so"

/* With RTLD_LAZY the steps lead through the dynamic linker too. */
static struct trace trace_of(const char *path, int binding, bool in_signal_handler)
{
	if (host_machine() != EM_X86_64)
		skip_because("stepping through code needs x86-64");
	struct trace trace = { dlopen(path, binding), .rig = rig_new(EM_X86_64) };
	require(trace.library);
	void *entry = dlsym(trace.library, "specimen_run");
	rig_map_own(&trace.rig);
	steps_take(&trace.steps, (int (*)(int))entry, DEPTH, in_signal_handler);
	return trace;
}

static Dl_info place_of(uint64_t address)
{
	Dl_info place;
	require(dladdr((void *)address, &place)); /* NOLINT(performance-no-int-to-ptr) */
	return place;
}

static void assert_leads(const struct backtrace *found, const struct backtrace *truth)
{
	if (!memcmp(found->addresses, truth->addresses, found->depth * sizeof(*found->addresses)) &&
	    (found->depth == truth->depth ? found->end == STACK_WHOLE
					  : found->end == STACK_CUT || found->end == STACK_UNREAD))
		return;
	Dl_info place = place_of(truth->addresses[0]);
	fail_msg("at %s+%#" PRIx64 ": %zu of %zu frames, ending as %d", place.dli_fname,
		 truth->addresses[0] - (uintptr_t)place.dli_fbase, found->depth, truth->depth, found->end);
}

static void assert_all_whole(struct trace *trace)
{
	vec_each(step, &trace->steps.all) {
		step->sample.kernel_chain = (struct cursor){ 0 };
		struct backtrace found = rig_unwind(&trace->rig, &step->sample);
		assert_leads(&found, &step->truth);
		assert_int_equal(found.end, STACK_WHOLE);
	}
}

static bool enters(const struct trace *trace, unsigned long mapping_key)
{
	bool found = false;
	vec_each(step, &trace->steps.all)
		found |= (uintptr_t)place_of(step->truth.addresses[0]).dli_fbase == getauxval(mapping_key);
	return found;
}

TEST(code_without_frame_pointers_unwinds_through_the_plt_and_the_dynamic_linker)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_LAZY, false);
	assert_all_whole(&trace);
	assert_true(getenv("LD_BIND_NOW") || enters(&trace, AT_BASE));
}

TEST(code_with_frame_pointers_unwinds)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("frame_pointers"), RTLD_NOW, false);
	assert_all_whole(&trace);
}

TEST(the_vdso_unwinds)
{
	if (!getauxval(AT_SYSINFO_EHDR))
		skip_because("this kernel gives processes no vDSO");
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_NOW, false);
	assert_all_whole(&trace);
	assert_true(enters(&trace, AT_SYSINFO_EHDR));
}

TEST(a_signal_handler_unwinds_into_the_interrupted_code)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_NOW, true);
	assert_all_whole(&trace);
}

TEST(debug_frame_alone_is_enough)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("debug_frame"), RTLD_NOW, false);
	assert_all_whole(&trace);
}

TEST(a_plt_needs_no_cfi)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("bare_plt"), RTLD_NOW, false);
	assert_all_whole(&trace);
}

/* GCC leaves a stale rule for the last few instructions of a realigned frame, which misleads libunwind. */
TEST(libunwind_agrees_wherever_the_cfi_is_exact)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_LAZY, true);
	unsigned disagreements = 0;
	vec_each(step, &trace.steps.all) {
		struct backtrace found = rig_unwind(&trace.rig, &step->sample);
		disagreements +=
			memcmp(found.addresses, step->judged.addresses, sizeof(found.addresses)) != 0;
	}
	assert_in_range(disagreements, 0, 4);
}

/* Returns how many frames the kernel's chain added in all. */
static size_t check_short_copies(const char *path)
{
	AUTO(trace_release) struct trace trace = trace_of(path, RTLD_NOW, false);
	size_t added = 0;
	vec_each(step, &trace.steps.all) {
		for (size_t size = 0; size < MIN(cursor_left(&step->sample.stack), 1200);
		     size += size < 160 ? 8 : 104) {
			struct rig_sample sample = step->sample;
			sample.stack = cursor_slice(sample.stack, 0, size);
			struct backtrace with = rig_unwind(&trace.rig, &sample);
			sample.kernel_chain = (struct cursor){ 0 };
			struct backtrace without = rig_unwind(&trace.rig, &sample);
			assert_leads(&with, &step->truth);
			assert_leads(&without, &step->truth);
			assert_true(with.depth >= without.depth);
			added += with.depth - without.depth;
		}
	}
	return added;
}

TEST(a_short_copy_never_gives_a_wrong_frame)
{
	size_t without_frame_pointers = check_short_copies(SPECIMEN("plain"));
	assert_true(check_short_copies(SPECIMEN("frame_pointers")) > without_frame_pointers);
}

/* The steps come in the other order, so that each id goes to another frame. */
TEST(nothing_is_left_of_frames_that_were_forgotten)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_NOW, false);
	assert_all_whole(&trace);
	unwinder_forget_frames(trace.rig.unwinder);
	catalog_forget_frames(trace.rig.machine->catalog);
	for (size_t i = trace.steps.all.len; i--;) {
		struct step *step = &trace.steps.all.items[i];
		struct backtrace found = rig_unwind(&trace.rig, &step->sample);
		assert_leads(&found, &step->truth);
	}
}

TEST(a_copy_that_ends_at_the_top_has_every_frame)
{
	AUTO(trace_release) struct trace trace = trace_of(SPECIMEN("plain"), RTLD_LAZY, true);
	struct stack_tops tops = { 0 };
	unwinder_use_kernel(trace.rig.unwinder, NULL, &tops);
	vec_each(step, &trace.steps.all) {
		struct rig_sample sample = step->sample;
		sample.kernel_chain = (struct cursor){ 0 };
		sample.joins = true;
		rig_unwind(&trace.rig, &sample);
		struct stack_top top = stack_tops_find(&tops, RIG_PID);
		uint64_t offset = top.address - sample.registers[arch_of(EM_X86_64)->stack_pointer];
		struct cursor there = cursor_at(sample.stack, offset);
		assert_int_equal(cursor_u64(&there), step->truth.addresses[step->truth.depth - 1]);
		assert_int_equal(top.word, step->truth.addresses[step->truth.depth - 1]);
		sample.stack = cursor_slice(sample.stack, 0, offset + KEPT_FROM_TOP);
		struct backtrace found = rig_unwind(&trace.rig, &sample);
		assert_leads(&found, &step->truth);
		assert_int_equal(found.end, STACK_WHOLE);
	}
}

RUN_TESTS(CASE(code_without_frame_pointers_unwinds_through_the_plt_and_the_dynamic_linker),
	  CASE(code_with_frame_pointers_unwinds), CASE(the_vdso_unwinds),
	  CASE(a_signal_handler_unwinds_into_the_interrupted_code), CASE(debug_frame_alone_is_enough),
	  CASE(a_plt_needs_no_cfi), CASE(libunwind_agrees_wherever_the_cfi_is_exact),
	  CASE(a_short_copy_never_gives_a_wrong_frame), CASE(nothing_is_left_of_frames_that_were_forgotten),
	  CASE(a_copy_that_ends_at_the_top_has_every_frame))
