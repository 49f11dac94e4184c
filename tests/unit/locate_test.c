#include "binary/locate.h"

#include "base/file.h"
#include "binary/store.h"
#include "support/check.h"
#include "support/scratch.h"

static struct elf_file *plant(const char *name)
{
	AUTO(text_release) struct text bytes = { 0 };
	struct elf_file *file = NULL;
	require(!file_read(SPECIMEN_FOLDER "/specimen_plain.so", SIZE_MAX, &bytes));
	require(!elf_file_open(scratch_write(name, bytes.data, bytes.len), &file) && file);
	return file;
}

static struct tree_index *index_of(const char *folder)
{
	struct tree_index *index = tree_index_new((struct notifier){ 0 });
	require(index && tree_index_add_folder(index, folder));
	return index;
}

/* The name must also lead back to the binary. */
static void assert_named(const struct binary_search *search, const struct build_id *id, const char *expected)
{
	AUTO(text_release) struct text name = { 0 };
	assert_true(binary_name_by_id(search, id, &name));
	assert_text(&name, expected);
	AUTO(elf_file_drop) struct elf_file *found = NULL;
	assert_int_equal(binary_locate(search, &(struct binary_identity){ expected, *id }, &found),
			 BINARY_FOUND);
}

TEST(an_id_is_named_by_the_store)
{
	AUTO(elf_file_drop) struct elf_file *file = plant("stored");
	struct binary_search search = { .cache = scratch_path("store") };
	AUTO(text_release) struct text name = { 0 };
	assert_false(binary_name_by_id(&search, &file->build_id, &name));
	assert_ok(store_add(search.cache, "/where/it/ran", file));
	assert_named(&search, &file->build_id, "/where/it/ran");
}

TEST(an_id_is_named_by_a_file_in_a_symbol_path_and_not_by_its_link)
{
	AUTO(elf_file_drop) struct elf_file *file = plant("tree/lib.so.1");
	require(!symlink("lib.so.1", scratch_path("tree/lib.so")));
	struct binary_search search = { .symbol_paths = index_of(scratch_path("tree")) };
	assert_named(&search, &file->build_id, file->path);
	tree_index_free(search.symbol_paths);
}

TEST(a_name_from_a_root_is_the_one_inside_it)
{
	AUTO(elf_file_drop) struct elf_file *file = plant("root/usr/lib/x.so");
	const char *roots[] = { scratch_path("root"), scratch_path("root/") };
	for (size_t i = 0; i < ARRAY_LEN(roots); i++) {
		struct binary_search search = { .symfs = roots[i], .symfs_index = index_of(roots[i]) };
		assert_named(&search, &file->build_id, "/usr/lib/x.so");
		tree_index_free(search.symfs_index);
	}

	struct build_id_text id = build_id_format(&file->build_id);
	AUTO(text_release) struct text link = { 0 };
	text_format(&link, "root/usr/lib/.build-id/%.2s/%s", id.hex, id.hex + 2);
	require(!symlink("../../x.so", scratch_path(text_string(&link))));
	assert_named(&(struct binary_search){ .symfs = roots[0] }, &file->build_id, "/usr/lib/x.so");
}

RUN_TESTS(CASE(an_id_is_named_by_the_store),
	  CASE(an_id_is_named_by_a_file_in_a_symbol_path_and_not_by_its_link),
	  CASE(a_name_from_a_root_is_the_one_inside_it))
