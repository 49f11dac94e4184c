/* Where the code of binaries and kernels comes from, and which copies are refused. */
#include <sys/mman.h>

#include "base/file.h"
#include "binary/elf_symbols.h"
#include "binary/store.h"
#include "model/code_image.h"
#include "model/guests.h"
#include "support/check.h"
#include "support/scratch.h"
#include "symbol/module_symbols.h"

#define GUESTS FIXTURE_FOLDER "/intel-pt/guest"
#define TEXT UINT64_C(0xffffffff81000000)
#define LIST "ffffffff81000000 T _text\nffffffff81000007 T vcpu_exit\n"

/* The second byte of the toy kernels. */
enum {
	HOST_BYTE = 0x48,
	GUEST_BYTE = 0x0f,
	NO_IMAGE = -1,
};

static const struct build_id kernel_id = { 4, { 1, 2, 3, 4 } };

static void machine_release(struct machine **machine)
{
	struct catalog *catalog = (*machine)->catalog;
	assert_false(catalog->failed);
	machine_free(*machine);
	catalog_free(catalog);
}

static const struct module *map_kernel(struct machine *machine, const char *path, uint64_t start)
{
	struct mmap_record map = { -1,
				   0,
				   start,
				   8,
				   start,
				   .protection = PROT_EXEC,
				   .cpumode = machine_kernel_mode(machine),
				   .path = path };
	return machine_map(machine, &map);
}

static void copy(const char *from, const char *name)
{
	AUTO(text_release) struct text bytes = { 0 };
	require(!file_read(from, SIZE_MAX, &bytes));
	scratch_write(name, bytes.data, bytes.len);
}

static int byte_at(const struct module *module, struct binary_search search, uint64_t offset)
{
	const char *problem = NULL;
	AUTO(code_image_drop) struct code_image *image = code_image_open(module, &search, &problem);
	assert_true(!image == !!problem);
	if (!image)
		return NO_IMAGE;
	assert_int_equal(code_image_bits(image), 64);
	struct cursor beyond = code_image_at(image, MIB(1)), code = code_image_at(image, offset);
	assert_int_equal(cursor_left(&beyond), 0);
	return cursor_u8(&code);
}

TEST(a_binary_goes_by_file_offsets_and_a_guests_is_below_the_mount)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	struct mmap_record map = { 5,
				   5,
				   0x400000,
				   0x1000,
				   .protection = PROT_EXEC,
				   .cpumode = PERF_RECORD_MISC_USER,
				   .path = "/bin/work" };
	const struct module *own = machine_map(host, &map),
			    *guests = machine_map(machine_guest(host, 7000), &map);
	struct binary_search root = { .symfs = GUESTS "/mnt/7000" },
			     mount = { .guests.mount = GUESTS "/mnt" };
	assert_int_equal(byte_at(own, root, 1), 'E');
	assert_int_equal(byte_at(guests, root, 1), NO_IMAGE);
	assert_int_equal(byte_at(guests, mount, 1), 'E');
	assert_int_equal(byte_at(machine_map(machine_guest(host, 8000), &map), mount, 1), NO_IMAGE);
}

TEST(a_folder_holds_the_kernels_of_the_host_and_of_each_guest)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	host->source->folder = FIXTURE_FOLDER "/intel-pt/guest-injected";
	struct binary_search none = { 0 };
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_text", TEXT), none, 1), HOST_BYTE);
	assert_int_equal(byte_at(map_kernel(host, "[inside]", TEXT + 1), none, 0), HOST_BYTE);
	assert_int_equal(byte_at(map_kernel(host, "[outside]", TEXT + 64), none, 0), NO_IMAGE);
	assert_int_equal(byte_at(map_kernel(machine_guest(host, 7000), KERNEL_NAME "_text", TEXT), none, 1),
			 GUEST_BYTE);
	assert_int_equal(byte_at(map_kernel(machine_guest(host, 8000), KERNEL_NAME "_text", TEXT), none, 1),
			 NO_IMAGE);
	machine_register_code(host, &(struct ksymbol_record){ TEXT + 9, 4, .name = "trampoline" });
	struct site site = machine_site(host, &host->no_process, PERF_RECORD_MISC_KERNEL, TEXT + 10);
	assert_string_equal(site.module->label, "trampoline");
	assert_int_equal(byte_at(site.module, none, site.offset), 0x85);
}

TEST(merged_recordings_of_one_kernel_keep_their_own_copies)
{
	AUTO(machine_release) struct machine *first = machine_new(catalog_new());
	AUTO(machine_drop) struct machine *second = machine_new(first->catalog);
	require(second);
	first->catalog->merges = true;
	first->source->folder = GUESTS "/host";
	second->source->folder = GUESTS "/guest";
	struct machine *machines[] = { first, second };
	for (size_t i = 0; i < ARRAY_LEN(machines); i++) {
		machine_list_build_id(machines[i], &(struct build_id_record){
							   kernel_id, PERF_RECORD_MISC_KERNEL, KERNEL_NAME });
		const struct module *kernel = map_kernel(machines[i], KERNEL_NAME "_text", TEXT);
		assert_int_equal(byte_at(kernel, (struct binary_search){ 0 }, 1), i ? GUEST_BYTE : HOST_BYTE);
	}
	AUTO(machine_drop) struct machine *plain = machine_new(first->catalog);
	require(plain);
	machine_copy_build_ids(plain, first);
	assert_int_equal(
		byte_at(map_kernel(plain, KERNEL_NAME "_text", TEXT), (struct binary_search){ 0 }, 1),
		NO_IMAGE);
}

TEST(the_running_kernel_serves_only_where_nothing_has_moved)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	copy(GUESTS "/host/kcore_dir/kcore", "proc/kcore");
	scratch_write_string("proc/kallsyms", LIST);
	scratch_write_string("proc/modules", "nf_nat 8 0 - Live 0xffffffff81000000\n");
	struct binary_search search = { .kernel = &(struct kernel){ .proc = scratch_path("proc"),
								    .sys = scratch_path("sys") } };
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_text", TEXT + 1), search, 0), NO_IMAGE);
	const struct module *kernel = map_kernel(host, KERNEL_NAME "_text", TEXT);
	assert_int_equal(byte_at(kernel, search, 1), HOST_BYTE);
	assert_int_equal(byte_at(map_kernel(host, "/lib/nf-nat.ko", TEXT), search, 1), HOST_BYTE);
	assert_int_equal(byte_at(map_kernel(host, "/lib/nf-nat.ko", TEXT + 4), search, 0), NO_IMAGE);
	assert_int_equal(byte_at(map_kernel(host, "/lib/nf_nat_ftp.ko", TEXT), search, 1), NO_IMAGE);
	assert_int_equal(byte_at(map_kernel(machine_guest(host, 7000), KERNEL_NAME "_text", TEXT), search, 1),
			 NO_IMAGE);
	host->source->same_kernel = false;
	assert_int_equal(byte_at(kernel, search, 1), NO_IMAGE);
}

TEST(the_store_gives_the_copy_of_the_right_boot)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	copy(GUESTS "/guest/kcore_dir/kcore", "store/[kernel.kcore]/01020304/1/kcore");
	scratch_write_string("store/[kernel.kcore]/01020304/1/kallsyms", "ffffffff85000000 T _text\n");
	copy(GUESTS "/host/kcore_dir/kcore", "store/[kernel.kcore]/01020304/2/kcore");
	scratch_write_string("store/[kernel.kcore]/01020304/2/kallsyms", LIST);
	machine_list_build_id(host,
			      &(struct build_id_record){ kernel_id, PERF_RECORD_MISC_KERNEL, KERNEL_NAME });
	struct binary_search search = { .cache = scratch_path("store") };
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_text", TEXT), search, 1), HOST_BYTE);
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_text", 0), search, TEXT + 1), NO_IMAGE);
}

TEST(a_vmlinux_is_found_by_its_build_id_and_placed_by_its_anchor)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	require(!elf_file_open(SPECIMEN_FOLDER "/specimen_plain.so", &file));
	struct binary_search search = { .cache = scratch_path("vmlinuxes") };
	require(!store_add(search.cache, "/boot/vmlinux", file));
	machine_list_build_id(
		host, &(struct build_id_record){ file->build_id, PERF_RECORD_MISC_KERNEL, KERNEL_NAME });
	struct cursor code = elf_file_bytes_at(file, elf_symbol_address(file, "_init"));
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_init", TEXT), search, 0), cursor_u8(&code));
	/* The file has bytes at address 0, as a real one has. */
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_text", TEXT), search, 0), NO_IMAGE);
	assert_int_equal(byte_at(map_kernel(host, KERNEL_NAME "_init", 0), search, 0), NO_IMAGE);
}

TEST(our_own_vdso_serves_for_the_same_kernel_or_build)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	AUTO(elf_file_drop) struct elf_file *own = NULL;
	if (elf_file_open_own_vdso(&own))
		skip();
	struct mmap_record map = { 5,
				   5,
				   UINT64_C(0x7fff00000000),
				   0x2000,
				   .protection = PROT_EXEC,
				   .cpumode = PERF_RECORD_MISC_USER,
				   .path = VDSO_NAME };
	struct binary_search none = { 0 };
	assert_int_equal(byte_at(machine_map(host, &map), none, 1), 'E');
	host->source->same_kernel = false;
	assert_int_equal(byte_at(machine_map(host, &map), none, 1), NO_IMAGE);
	map.build_id = own->build_id;
	assert_int_equal(byte_at(machine_map(host, &map), none, 1), 'E');
	host->source->same_kernel = true;
	map.build_id = kernel_id;
	assert_int_equal(byte_at(machine_map(host, &map), none, 1), NO_IMAGE);
	map.build_id = (struct build_id){ 0 };
	assert_int_equal(byte_at(machine_map(machine_guest(host, 7000), &map), none, 1), NO_IMAGE);

	/* The ID that is listed is not that of a 32-bit process's, wherever that was recorded. */
	machine_list_build_id(host,
			      &(struct build_id_record){ own->build_id, PERF_RECORD_MISC_USER, VDSO_NAME });
	map.start = 0xf7000000;
	const char *problem;
	AUTO(code_image_drop)
	struct code_image *narrow = code_image_open(machine_map(host, &map), &none, &problem);
	assert_true(!narrow || code_image_bits(narrow) == 32);
	host->source->same_kernel = false;
	host->header = &(struct header){ .features[FEATURE_E_MACHINE] = { &(uint32_t){ EM_X86_64 }, 4 } };
	assert_int_equal(byte_at(machine_map(host, &map), none, 1), NO_IMAGE);
}

TEST(a_mounted_guest_that_runs_another_kernel_by_now_is_passed_over)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	struct machine *guest = machine_guest(host, 7000);
	machine_list_build_id(
		guest, &(struct build_id_record){ kernel_id, PERF_RECORD_MISC_GUEST_KERNEL, KERNEL_NAME });
	const struct module *kernel = map_kernel(guest, KERNEL_NAME "_text", TEXT);
	struct symbol_options options = { .search.guests.mount = scratch_path("mnt") };
	scratch_write_string("mnt/7000/proc/kallsyms", LIST);
	assert_int_equal(kernel_function_address(kernel, &options, "vcpu_exit"), TEXT + 7);
	struct {
		Elf64_Nhdr head;
		char owner[4], id[4];
	} note = { { 4, 4, NT_GNU_BUILD_ID }, "GNU", { 1, 2, 3, 4 } };
	scratch_write("mnt/7000/sys/kernel/notes", &note, sizeof(note));
	assert_int_equal(kernel_function_address(kernel, &options, "vcpu_exit"), TEXT + 7);
	note.id[0]++;
	scratch_write("mnt/7000/sys/kernel/notes", &note, sizeof(note));
	assert_int_equal(kernel_function_address(kernel, &options, "vcpu_exit"), 0);
}

TEST(a_guest_without_records_has_the_kernel_that_the_user_gives)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	struct binary_search search = { .guests.kallsyms = GUESTS "/guest/kcore_dir/kallsyms" };
	host->search = &search;
	struct machine *guest = machine_guest(host, 7000);
	struct site site = machine_site(guest, &guest->no_process, PERF_RECORD_MISC_GUEST_KERNEL, TEXT + 1);
	assert_int_equal(byte_at(site.module, search, site.offset), GUEST_BYTE);
	assert_int_equal(byte_at(site.module, (struct binary_search){ 0 }, site.offset), NO_IMAGE);
}

TEST(a_vmlinux_and_a_list_of_symbols_follow_the_kernel_to_where_it_was_loaded)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	const struct module *kernel =
		map_kernel(machine_guest(host, 7000), KERNEL_NAME "_text", TEXT + MIB(2));
	struct binary_search search = { .guests.vmlinux = GUESTS "/guest/kcore_dir/kcore" };
	assert_int_equal(byte_at(kernel, search, 1), GUEST_BYTE);
	struct symbol_options options = { .search.guests.kallsyms = scratch_write_string("list", LIST) };
	assert_int_equal(kernel_function_address(kernel, &options, "vcpu_exit"), TEXT + MIB(2) + 7);
	assert_int_equal(kernel_function_address(kernel, &options, "exit"), 0);
}

TEST(a_twin_makes_the_very_same_modules)
{
	AUTO(machine_release) struct machine *host = machine_new(catalog_new());
	machine_list_build_id(host,
			      &(struct build_id_record){ kernel_id, PERF_RECORD_MISC_KERNEL, KERNEL_NAME });
	machine_list_build_id(host,
			      &(struct build_id_record){ kernel_id, PERF_RECORD_MISC_GUEST_KERNEL,
							 GUEST_KERNEL_PREFIX ".7000]", .machine_pid = 7000 });
	AUTO(machine_drop) struct machine *twin = machine_new_twin(host);
	require(twin);
	for (int32_t pid = 0; pid <= 14000; pid += 7000) {
		const struct module *kernel = map_kernel(machine_guest(twin, pid), KERNEL_NAME "_text", TEXT);
		assert_ptr_equal(map_kernel(machine_guest(host, pid), KERNEL_NAME "_text", TEXT), kernel);
		assert_int_equal(module_machine_pid(kernel), pid);
		assert_int_equal(kernel->key.build_id.size, pid == 14000 ? 0 : kernel_id.size);
	}
}

RUN_TESTS(CASE(a_binary_goes_by_file_offsets_and_a_guests_is_below_the_mount),
	  CASE(a_folder_holds_the_kernels_of_the_host_and_of_each_guest),
	  CASE(merged_recordings_of_one_kernel_keep_their_own_copies),
	  CASE(the_running_kernel_serves_only_where_nothing_has_moved),
	  CASE(the_store_gives_the_copy_of_the_right_boot),
	  CASE(a_vmlinux_is_found_by_its_build_id_and_placed_by_its_anchor),
	  CASE(our_own_vdso_serves_for_the_same_kernel_or_build),
	  CASE(a_mounted_guest_that_runs_another_kernel_by_now_is_passed_over),
	  CASE(a_guest_without_records_has_the_kernel_that_the_user_gives),
	  CASE(a_vmlinux_and_a_list_of_symbols_follow_the_kernel_to_where_it_was_loaded),
	  CASE(a_twin_makes_the_very_same_modules))
