#include "binary/store.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/file.h"
#include "support/check.h"
#include "support/scratch.h"

#define SPECIMEN SPECIMEN_FOLDER "/specimen_plain.so"
#define OTHER_SPECIMEN SPECIMEN_FOLDER "/specimen_frame_pointers.so"

static const struct build_id kernel_id = { 20, { 0xab, 0xcd, [19] = 1 } };
static const char shown[] = "0000000000000000 A percpu\nffffffff81000000 T _text\n",
		  hidden[] = "0000000000000000 A percpu\n0000000000000000 T _text\n";

static struct elf_file *open_elf(const char *path)
{
	struct elf_file *file = NULL;
	require(!elf_file_open(path, &file) && file);
	return file;
}

static const char *copy(const char *from, const char *name, size_t padding)
{
	AUTO(text_release) struct text bytes = { 0 };
	require(!file_read(from, SIZE_MAX, &bytes));
	text_add_repeated(&bytes, 0, padding);
	return scratch_write(name, bytes.data, bytes.len);
}

static struct stat status_of(const char *store, const struct build_id *id, enum store_item item)
{
	AUTO(text_release) struct text path = { 0 };
	struct stat status;
	require(store_find(store, id, item, &path) && !stat(text_string(&path), &status));
	return status;
}

static void assert_holds(const char *store, const struct elf_file *file, const char *name)
{
	AUTO(text_release) struct text path = { 0 }, known = { 0 };
	require(store_find(store, &file->build_id, store_item_of(name), &path));
	AUTO(elf_file_drop) struct elf_file *stored = open_elf(text_string(&path));
	assert_int_equal(cursor_left(&stored->image), cursor_left(&file->image));
	assert_memory_equal(stored->image.pos, file->image.pos, cursor_left(&file->image));
	assert_true(store_name(store, &file->build_id, &known));
	assert_text(&known, name);
}

TEST(a_deleted_binary_is_stored_from_its_mapping)
{
	const char *store = scratch_path("deleted/deep/store"), *path = copy(SPECIMEN, "gone", 0);
	AUTO(elf_file_drop) struct elf_file *file = open_elf(path);
	elf_file_close_descriptor(file);
	unlink(path);
	assert_ok(store_add(store, "/opt/gone (deleted)", file));
	assert_holds(store, file, "/opt/gone");
	assert_int_equal(status_of(store, &file->build_id, STORE_BINARY).st_mode & 077, 0);
}

TEST(the_vdso_has_a_name_of_its_own)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	if (elf_file_open_own_vdso(&file) || !file || !file->build_id.size)
		skip_because("the vDSO has no build ID");
	require(file);
	assert_ok(store_add(scratch_path("vdso"), "[vdso]", file));
	assert_holds(scratch_path("vdso"), file, "[vdso]");
}

TEST(no_name_leads_out_of_the_store)
{
	static const char *const cases[][2] = {
		{ "/../../etc/x", "/_../_../etc/x" },  { "//a/./b/", "/a/b" }, { "label", "/label" },
		{ "/.build-id/ab", "/_.build-id/ab" }, { "/", "/[unknown]" },  { "/.. (deleted)", "/_.." },
	};
	AUTO(text_release) struct text folder = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		store_add_folder_of(cases[i][0], &folder);
		assert_text(&folder, cases[i][1]);
	}
	AUTO(elf_file_drop) struct elf_file *file = open_elf(SPECIMEN);
	require(!symlink(scratch_path(""), scratch_path("linked/usr")));
	assert_fails(store_add(scratch_path("linked"), "/usr/escaped", file), "cannot store /usr/escaped");
	assert_int_not_equal(access(scratch_path("escaped"), F_OK), 0);

	text_add_repeated(&folder, 'x', 5000);
	assert_ok(store_add(scratch_path("long"), text_string(&folder), file));
}

TEST(a_larger_file_of_the_same_build_wins_and_a_spoiled_one_is_replaced)
{
	const char *store = scratch_path("sizes");
	AUTO(elf_file_drop) struct elf_file *small = open_elf(SPECIMEN);
	AUTO(elf_file_drop) struct elf_file *large = open_elf(copy(SPECIMEN, "large", 100));
	assert_ok(store_add(store, "/first", small));
	assert_ok(store_add(store, "/second", large));
	assert_ok(store_add(store, "/third", small));
	assert_holds(store, large, "/first");

	AUTO(text_release) struct text entry = { 0 };
	text_format(&entry, "sizes/first/%s/elf", build_id_format(&small->build_id).hex);
	copy(OTHER_SPECIMEN, text_string(&entry), MIB(1));
	assert_ok(store_add(store, "/first", small));
	assert_holds(store, small, "/first");
}

TEST(a_file_that_was_rewritten_meanwhile_is_refused)
{
	const char *store = scratch_path("rewritten");
	AUTO(elf_file_drop) struct elf_file *file = open_elf(copy(SPECIMEN, "victim", 0));
	AUTO(text_release) struct text other = { 0 };
	require(!file_read(OTHER_SPECIMEN, SIZE_MAX, &other));
	FILE *stream = fopen(scratch_path("victim"), "r+e");
	require(stream && fwrite(other.data, other.len, 1, stream) && !fclose(stream));
	assert_fails(store_add(store, "/victim", file), "changed while");
	assert_false(store_find(store, &file->build_id, STORE_BINARY, &other));
}

TEST(a_failed_write_leaves_nothing)
{
	AUTO(elf_file_drop) struct elf_file *file = open_elf(SPECIMEN);
	elf_file_close_descriptor(file);
	struct rlimit usual;
	signal(SIGXFSZ, SIG_IGN);
	require(!getrlimit(RLIMIT_FSIZE, &usual));
	require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100, usual.rlim_max }));
	struct wick_error *error = store_add(scratch_path("full"), "/program", file);
	require(!setrlimit(RLIMIT_FSIZE, &usual));
	assert_fails(error, "File too large");
	assert_int_equal(rmdir(scratch_path("full/program")), 0);
}

TEST(an_entry_of_the_old_layout_is_found_and_can_grow)
{
	const char *store = scratch_path("old");
	AUTO(elf_file_drop) struct elf_file *file = open_elf(SPECIMEN);
	struct build_id_text id = build_id_format(&file->build_id);
	AUTO(text_release) struct text entry = { 0 }, link = { 0 }, target = { 0 };
	text_format(&entry, "old/bin/x/%s", id.hex);
	text_format(&link, "old/.build-id/%.2s/%s", id.hex, id.hex + 2);
	text_format(&target, "../../bin/x/%s", id.hex);
	copy(SPECIMEN, text_string(&entry), 0);
	require(!symlink(text_string(&target), scratch_path(text_string(&link))));
	assert_holds(store, file, "/bin/x");
	assert_ok(store_add_debug(store, "/elsewhere", file));
	assert_holds(store, file, "/bin/x");
	assert_int_equal(status_of(store, &file->build_id, STORE_DEBUG).st_size, cursor_left(&file->image));
}

TEST(a_short_id_is_found_whether_or_not_it_was_padded)
{
	struct build_id exact = { 8, { 1, 2, 3, 4, 5, 6, 7, 8 } }, padded = exact;
	padded.size = BUILD_ID_MAX;
	const char *list = scratch_write_string("shown", shown);
	assert_ok(store_add_kallsyms(scratch_path("exact"), &exact, list));
	assert_ok(store_add_kallsyms(scratch_path("padded"), &padded, list));
	assert_int_equal(status_of(scratch_path("exact"), &padded, STORE_KALLSYMS).st_size, strlen(shown));
	assert_int_equal(status_of(scratch_path("padded"), &exact, STORE_KALLSYMS).st_size, strlen(shown));
}

TEST(kallsyms_is_private_and_never_without_addresses)
{
	const char *store = scratch_path("kernel");
	AUTO(text_release) struct text path = { 0 }, contents = { 0 };
	assert_ok(store_add_kallsyms(store, &kernel_id, scratch_write_string("hidden", hidden)));
	assert_false(store_find(store, &kernel_id, STORE_KALLSYMS, &path));
	assert_fails(store_add_kallsyms(store, &kernel_id, scratch_path("absent")), "cannot read");

	text_format(&contents, "kernel/[kernel.kallsyms]/%s/kallsyms", build_id_format(&kernel_id).hex);
	const char *stored = scratch_write_string(text_string(&contents), hidden);
	assert_ok(store_add_kallsyms(store, &kernel_id, scratch_write_string("shown", shown)));
	contents.len = 0;
	require(!file_read(stored, SIZE_MAX, &contents));
	assert_text(&contents, shown);
	assert_int_equal(status_of(store, &kernel_id, STORE_KALLSYMS).st_mode & 077, 0);
}

static void *add_specimen(void *store)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	return elf_file_open(SPECIMEN, &file) ? error_no_memory() : store_add(store, "/a/b/c", file);
}

TEST(writers_may_race)
{
	AUTO(elf_file_drop) struct elf_file *file = open_elf(SPECIMEN);
	AUTO(text_release) struct text store = { 0 };
	for (int round = 0; round < 20; round++, store.len = 0) {
		text_format(&store, "%s/%d", scratch_path("race"), round);
		text_string(&store);
		pthread_t threads[4];
		for (size_t i = 0; i < ARRAY_LEN(threads); i++)
			require(!pthread_create(&threads[i], NULL, add_specimen, store.data));
		for (size_t i = 0; i < ARRAY_LEN(threads); i++) {
			void *error;
			pthread_join(threads[i], &error);
			assert_ok(error);
		}
		assert_holds(store.data, file, "/a/b/c");
	}
}

RUN_TESTS(CASE(a_deleted_binary_is_stored_from_its_mapping), CASE(the_vdso_has_a_name_of_its_own),
	  CASE(no_name_leads_out_of_the_store),
	  CASE(a_larger_file_of_the_same_build_wins_and_a_spoiled_one_is_replaced),
	  CASE(a_file_that_was_rewritten_meanwhile_is_refused), CASE(a_failed_write_leaves_nothing),
	  CASE(an_entry_of_the_old_layout_is_found_and_can_grow),
	  CASE(a_short_id_is_found_whether_or_not_it_was_padded),
	  CASE(kallsyms_is_private_and_never_without_addresses), CASE(writers_may_race))
