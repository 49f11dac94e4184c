/* How threads and their mappings follow fork, exec and exit. */
#include <sys/mman.h>

#include "model/machine.h"
#include "support/check.h"
#include "support/recording.h"

#define USER PERF_RECORD_MISC_USER
#define KERNEL PERF_RECORD_MISC_KERNEL

static void machine_release(struct machine **machine)
{
	struct catalog *catalog = (*machine)->catalog;
	assert_false(catalog->failed);
	machine_free(*machine);
	catalog_free(catalog);
}

/* The records are in the other byte order, which is the harder case. */
static void apply(struct machine *machine, uint32_t type, uint16_t misc, const uint64_t ids[4],
		  const char *name)
{
	AUTO(bytes_release) struct bytes out = { !HOST_BIG_ENDIAN };
	build_record_begin(&out, type, misc);
	bytes_words(&out, 4, ids, name ? 2 : 4);
	bytes_string(&out, name ? name : "", 8);
	build_record_end(&out, 0);
	struct record record = record_at(bytes_cursor(&out).pos, true);
	assert_true(machine_apply(machine, &record));
}

static void name(struct machine *machine, uint32_t pid, uint32_t tid, const char *comm, uint16_t misc)
{
	apply(machine, PERF_RECORD_COMM, misc, (uint64_t[4]){ pid, tid }, comm);
}

static void spawn(struct machine *machine, uint32_t parent, uint32_t pid, uint32_t tid)
{
	apply(machine, PERF_RECORD_FORK, 0, (uint64_t[4]){ pid, parent, tid, parent }, NULL);
}

static struct module *map(struct machine *machine, int32_t pid, uint64_t start, const char *path)
{
	return machine_map(machine,
			   &(struct mmap_record){ pid, pid, start, 0x1000, 0x3000, .protection = PROT_EXEC,
						  .cpumode = pid < 0 ? KERNEL : USER, .path = path });
}

static const struct frame *frame_at(struct machine *machine, int32_t pid, int32_t tid, unsigned cpumode,
				    uint64_t address)
{
	struct thread *thread = machine_sampled_thread(machine, pid, tid, cpumode);
	return catalog_frame(machine->catalog,
			     machine_frame(machine, thread->process, cpumode, address, false));
}

static const char *label_at(struct machine *machine, int32_t pid, int32_t tid, uint64_t address)
{
	return catalog_module(machine->catalog, frame_at(machine, pid, tid, USER, address)->module)
		->short_label;
}

static const char *comm_of(struct machine *machine, int32_t pid, int32_t tid)
{
	return catalog_task(machine->catalog, machine_sampled_thread(machine, pid, tid, KERNEL)->task)->comm;
}

/* Process 10 is "shell", with /bin/sh at 0x1000. */
static struct machine *with_shell(void)
{
	struct machine *machine = machine_new(catalog_new());
	name(machine, 10, 10, "shell", 0);
	map(machine, 10, 0x1000, "/bin/sh");
	return machine;
}

TEST(a_child_starts_as_a_copy_and_then_goes_its_own_way)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	spawn(machine, 10, 11, 11);
	map(machine, 10, 0x5000, "/parent");
	map(machine, 11, 0x7000, "/child");
	assert_string_equal(comm_of(machine, 11, 11), "shell");
	assert_string_equal(label_at(machine, 11, 11, 0x1000), "sh");
	assert_string_equal(label_at(machine, 11, 11, 0x5000), "[unknown]");
	assert_string_equal(label_at(machine, 10, 10, 0x7000), "[unknown]");
}

TEST(threads_share_mappings_but_not_names)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	spawn(machine, 10, 10, 12);
	name(machine, 10, 12, "work\ner", 0);
	map(machine, 10, 0x5000, "/later");
	assert_string_equal(label_at(machine, 10, 12, 0x1000), "sh");
	assert_string_equal(label_at(machine, 10, 12, 0x5000), "later");
	assert_string_equal(comm_of(machine, 10, 12), "work?er");
	assert_string_equal(comm_of(machine, 10, 10), "shell");
}

TEST(the_old_program_lasts_until_exec_returns)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	name(machine, 10, 10, "cc", PERF_RECORD_MISC_COMM_EXEC);
	map(machine, 10, 0x5000, "/bin/cc");
	struct thread *inside_exec = machine_sampled_thread(machine, 10, 10, KERNEL);
	assert_non_null(machine_find(machine, inside_exec->process, USER, 0x1000));
	assert_string_equal(label_at(machine, 10, 10, 0x5000), "cc");
	assert_string_equal(label_at(machine, 10, 10, 0x1000), "[unknown]");
}

TEST(an_exited_process_is_known_until_its_pid_is_reused)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	apply(machine, PERF_RECORD_EXIT, 0, (uint64_t[4]){ 10, 1, 10, 1 }, NULL);
	assert_string_equal(comm_of(machine, 10, 10), "shell");
	assert_string_equal(label_at(machine, 10, 10, 0x1000), "sh");
	name(machine, 1, 1, "init", 0);
	spawn(machine, 1, 10, 10);
	assert_string_equal(comm_of(machine, 10, 10), "init");
	assert_string_equal(label_at(machine, 10, 10, 0x1000), "[unknown]");
}

TEST(a_process_that_was_already_running_inherits_no_mappings)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	apply(machine, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, (uint64_t[4]){ 11, 10, 11, 10 }, NULL);
	assert_string_equal(label_at(machine, 11, 11, 0x1000), "[unknown]");
}

TEST(unnamed_threads_get_the_names_that_perf_gives)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	assert_string_equal(comm_of(machine, 0, 0), "swapper");
	assert_string_equal(comm_of(machine, 20, 21), ":21");
	assert_string_equal(comm_of(machine, -1, 10), "shell");
	assert_string_equal(comm_of(machine, 10, 10), "shell");
	assert_string_equal(comm_of(machine, 30, 10), ":10");
}

TEST(a_frame_is_the_same_wherever_its_file_is_mapped)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	map(machine, 20, 0x9000, "/bin/sh");
	const struct frame *frame = frame_at(machine, 10, 10, USER, 0x1234);
	assert_int_equal(frame->offset, 0x3234);
	assert_ptr_equal(frame_at(machine, 20, 20, USER, 0x9234), frame);
}

TEST(a_kernel_module_belongs_to_the_kernel_of_its_own_recording)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	AUTO(machine_drop) struct machine *other = machine_new(machine->catalog);
	const struct module *kernel = map(machine, -1, 0x1000, KERNEL_NAME "_text");
	assert_ptr_not_equal(map(other, -1, 0x1000, KERNEL_NAME "_text"), kernel);
	assert_ptr_equal(map(machine, -1, 0x8000, "/lib/modules/nf-nat.ko")->kernel, kernel);
}

TEST(a_kernel_module_whose_address_was_hidden_claims_no_code)
{
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	AUTO(machine_drop) struct machine *machine = machine_new(catalog);
	struct mmap_record hidden = { .pid = -1, .cpumode = KERNEL, .path = KERNEL_NAME "_text" };
	const struct module *kernel = machine_map(machine, &hidden);
	hidden.path = "/lib/modules/nf-nat.ko";
	hidden.size = UINT64_MAX;
	machine_map(machine, &hidden);
	assert_int_equal(frame_at(machine, 99, 99, KERNEL, 0xffffffff8109981c)->module, kernel->id);
}

TEST(code_without_a_file_and_kernel_modules_get_their_labels)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	map(machine, 10, 0x5000, "//anon");
	assert_string_equal(label_at(machine, 10, 10, 0x5010), "[JIT] tid 10");
	assert_int_equal(frame_at(machine, 10, 10, USER, 0x5010)->offset, 0x5010);
	const struct module *module = map(machine, -1, 0x8000, "/lib/modules/nf-nat.ko.xz");
	assert_string_equal(module->short_label, "[nf_nat]");
	assert_int_equal(frame_at(machine, 99, 99, KERNEL, 0x8010)->module, module->id);
	assert_string_equal(label_at(machine, 10, 10, 0x8010), "[unknown]");
}

TEST(no_label_is_empty)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	const struct module *module = map(machine, 10, 0x5000, "");
	assert_string_equal(module->label, "[unnamed]");
	assert_string_equal(module->short_label, "[unnamed]");
	assert_string_equal(map(machine, 10, 0x7000, "/folder/")->short_label, "[unnamed]");
}

TEST(a_listed_build_id_applies_before_or_after_its_mapping)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	const struct module *early = map(machine, 10, 0x5000, "/early");
	machine_list_build_id(machine, &(struct build_id_record){ build_id_from("e", 1), USER, "/early" });
	machine_list_build_id(machine, &(struct build_id_record){ build_id_from("l", 1), USER, "/late" });
	assert_int_equal(early->key.build_id.bytes[0], 'e');
	assert_int_equal(map(machine, 10, 0x7000, "/late")->key.build_id.bytes[0], 'l');
}

TEST(a_record_too_short_for_its_type_is_refused)
{
	AUTO(machine_release) struct machine *machine = with_shell();
	static const uint32_t types[] = { PERF_RECORD_MMAP, PERF_RECORD_MMAP2, PERF_RECORD_COMM,
					  PERF_RECORD_FORK, RECORD_BUILD_ID };
	static const uint8_t zeros[16];
	for (size_t i = 0; i < ARRAY_LEN(types); i++)
		assert_false(machine_apply(machine, &(struct record){ zeros, types[i], 0, sizeof(zeros) }));
}

/* Symbols may still be loading on other threads by then. */
TEST(a_module_outlives_its_machine)
{
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	struct machine *machine = machine_new(catalog);
	machine->source->recorded_by = 1234;
	const struct module *module = map(machine, 10, 0x1000, "/without-id");
	machine_free(machine);
	assert_int_equal(module_search(module, (struct binary_search){ 0 }).recorded_by, 1234);
}

RUN_TESTS(CASE(a_child_starts_as_a_copy_and_then_goes_its_own_way),
	  CASE(threads_share_mappings_but_not_names), CASE(the_old_program_lasts_until_exec_returns),
	  CASE(an_exited_process_is_known_until_its_pid_is_reused),
	  CASE(a_process_that_was_already_running_inherits_no_mappings),
	  CASE(unnamed_threads_get_the_names_that_perf_gives),
	  CASE(a_frame_is_the_same_wherever_its_file_is_mapped),
	  CASE(a_kernel_module_belongs_to_the_kernel_of_its_own_recording),
	  CASE(a_kernel_module_whose_address_was_hidden_claims_no_code),
	  CASE(code_without_a_file_and_kernel_modules_get_their_labels), CASE(no_label_is_empty),
	  CASE(a_listed_build_id_applies_before_or_after_its_mapping),
	  CASE(a_record_too_short_for_its_type_is_refused), CASE(a_module_outlives_its_machine))
