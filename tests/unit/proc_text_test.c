/* What is read from /proc and /sys. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/file.h"
#include "kernel/host.h"
#include "kernel/tasks.h"
#include "support/check.h"
#include "support/scratch.h"

static struct kernel made_up(void)
{
	return (struct kernel){ .proc = scratch_path("proc"), .sys = scratch_path("sys") };
}

TEST(lines_end_in_lf_crlf_or_nothing)
{
	char text[] = "one\r\n\ntw\ro\nlast", *rest = text;
	assert_string_equal(next_line(&rest), "one");
	assert_string_equal(next_line(&rest), "");
	assert_string_equal(next_line(&rest), "tw\ro");
	assert_string_equal(next_line(&rest), "last");
	assert_null(next_line(&rest));
}

TEST(a_mapping_keeps_the_blanks_in_its_path)
{
	char line[] = "7f00000a1000-7f00000a3000 r-xs 0001f000 103:0a 4294967297      /opt/my app (deleted)";
	struct mmap_record map;
	require(task_parse_mapping(line, &map));
	assert_int_equal(map.start, 0x7f00000a1000);
	assert_int_equal(map.size, 0x2000);
	assert_int_equal(map.file_offset, 0x1f000);
	assert_int_equal(map.protection, PROT_READ | PROT_EXEC);
	assert_int_equal(map.flags, MAP_SHARED);
	assert_true(map.major == 0x103 && map.minor == 10 && map.inode == 4294967297);
	assert_string_equal(map.path, "/opt/my app (deleted)");
}

TEST(anonymous_memory_is_named_as_the_kernels_records_name_it)
{
	char lines[][60] = { "1000-2000 rwxp 00000000 00:00 0", "1000-2000 rwxp 00000000 00:00 0 ",
			     "1000-2000 rwxp 00000000 00:00 0    [anon:jit]" };
	for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
		struct mmap_record map;
		require(task_parse_mapping(lines[i], &map));
		assert_string_equal(map.path, "//anon");
	}
}

TEST(other_lines_are_no_mappings)
{
	char lines[][40] = { "", "1000", "1000-2000 r", "2000-1000 r-xp 0 0:0 0", "VmFlags: rd ex" };
	struct mmap_record map;
	for (size_t i = 0; i < ARRAY_LEN(lines); i++)
		assert_false(task_parse_mapping(lines[i], &map));
}

TEST(a_module_counts_only_if_its_address_is_shown)
{
	char shown[] = "nf_nat 49152 2 xt_nat,xt_0x, Live 0xffffffffc0a00000 (OE)";
	char hidden[] = "nf_nat 49152 0 - Live 0x0000000000000000";
	struct mmap_record map;
	require(task_parse_kernel_module(shown, &map));
	assert_string_equal(map.path, "nf_nat");
	assert_true(map.start == 0xffffffffc0a00000 && map.size == 49152);
	assert_false(task_parse_kernel_module(hidden, &map));
	static const char tabbed[] = " nf_nat\t49152\t0\t-\tLive\t0xFFFFFFFFC0A00000";
	for (size_t size = 0; size < sizeof(tabbed); size++) {
		AUTO(heap_drop) char *line = strndup(tabbed, size);
		assert_int_equal(task_parse_kernel_module(line, &map), size == strlen(tabbed));
	}
}

TEST(the_status_of_this_process_matches_the_system_calls)
{
	require(!prctl(PR_SET_NAME, "a\nTgid: 1\\"));
	struct task_status status;
	assert_int_equal(task_read_status(&running_kernel, getpid(), &status), 0);
	assert_int_equal(status.pid, getpid());
	assert_int_equal(status.parent, getppid());
	assert_string_equal(status.comm, "a\nTgid: 1\\");
	AUTO(vec_drop) struct number_list tids = { 0 };
	assert_int_equal(tasks_list_threads(&running_kernel, getpid(), &tids), 0);
	number_list_sort(&tids);
	assert_true(number_list_has(&tids, getpid()));
}

TEST(a_task_that_has_gone_is_an_ordinary_failure)
{
	struct kernel kernel = made_up();
	struct task_status status;
	assert_int_equal(task_read_status(&kernel, 5, &status), ENOENT);
	scratch_write_string("proc/5/status", "");
	scratch_write_string("proc/5/comm", "");
	assert_int_equal(task_read_status(&kernel, 5, &status), ESRCH);
}

TEST(settings_and_keyed_values_are_found)
{
	struct kernel kernel = made_up();
	scratch_write_string("proc/sys/kernel/level", "-1\n");
	assert_int_equal(host_setting(&kernel, "level", 2), -1);
	assert_int_equal(host_setting(&kernel, "absent", 2), 2);
	scratch_write_string("proc/cpuinfo", "model name\t: Fast: very\r\nmodel\t\t: 85");
	AUTO(text_release) struct text value = { 0 };
	assert_true(host_keyed_value(&kernel, "cpuinfo", "model", &value));
	assert_text(&value, "85");
	assert_true(host_keyed_value(&kernel, "cpuinfo", "model name", &value));
	assert_text(&value, "Fast: very");
	assert_false(host_keyed_value(&kernel, "cpuinfo", "mode", &value));
}

TEST(the_kernels_start_is_found_behind_per_cpu_variables)
{
	struct kernel kernel = made_up();
	const char *symbol;
	for (unsigned variables = 0; variables < 3000; variables += variables < 60 ? 1 : 700) {
		AUTO(text_release) struct text text = { 0 };
		for (unsigned i = 0; i < variables; i++)
			text_format(&text, "%016x A some_text\n", i);
		text_add_string(&text, "ffffffff81000000 T _stext\n");
		scratch_write_string("proc/kallsyms", text_string(&text));
		assert_int_equal(host_kernel_start(&kernel, &symbol), 0xffffffff81000000);
		assert_string_equal(symbol, "_stext");
	}
	scratch_write_string("proc/kallsyms", "0000000000000000 T _text\n");
	assert_int_equal(host_kernel_start(&kernel, &symbol), 0);
}

RUN_TESTS(CASE(lines_end_in_lf_crlf_or_nothing), CASE(a_mapping_keeps_the_blanks_in_its_path),
	  CASE(anonymous_memory_is_named_as_the_kernels_records_name_it), CASE(other_lines_are_no_mappings),
	  CASE(a_module_counts_only_if_its_address_is_shown),
	  CASE(the_status_of_this_process_matches_the_system_calls),
	  CASE(a_task_that_has_gone_is_an_ordinary_failure), CASE(settings_and_keyed_values_are_found),
	  CASE(the_kernels_start_is_found_behind_per_cpu_variables))
