#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/file.h"
#include "binary/debug_search.h"
#include "binary/dwarf_split.h"
#include "binary/store.h"
#include "buildid/archive.h"
#include "buildid/archived_folder.h"
#include "buildid/inventory.h"
#include "buildid/tar.h"
#include "kernel/host.h"
#include "perfdata/output_folder.h"

#define ENDING ".tar.bz2"

struct packer {
	const struct session *session;
	const struct archive_options *options;
	const struct notifier *notifier;
	struct tar_writer *tar;
	struct interner seen; /* IDs */
	size_t packed, missing, excluded;
	bool failed;
};

static void add_item(struct packer *packer, const char *name, const struct build_id *id, enum store_item item,
		     mode_t mode, struct cursor contents)
{
	AUTO(text_release) struct text path = { 0 };
	store_add_folder_of(name, &path);
	text_format(&path, "/%s/%s", build_id_format(id).hex, store_item_file(item));
	packer->failed |= path.failed;
	if (!path.failed)
		tar_add_file(packer->tar, text_string(&path) + 1, mode, contents);
}

static void add_link(struct packer *packer, const char *name, const struct build_id *id)
{
	struct build_id_text hex = build_id_format(id);
	AUTO(text_release) struct text link = { 0 }, target = { 0 };
	text_format(&link, STORE_LINKS "/%.2s/%s", hex.hex, hex.hex + 2);
	text_add_string(&target, "../..");
	store_add_folder_of(name, &target);
	text_format(&target, "/%s", hex.hex);
	tar_add_link(packer->tar, text_string(&link), text_string(&target));
	packer->failed |= link.failed || target.failed;
}

static void leave_out(struct packer *packer, const struct used_binary *binary, const char *reason)
{
	notify(packer->notifier, "left out %s: %s", binary->path, reason);
	packer->missing++;
}

static bool read_kallsyms(struct text *path, struct text *list)
{
	bool shows;
	list->len = 0;
	return !kallsyms_show_addresses(text_string(path), &shows) && shows &&
	       !file_read(text_string(path), SIZE_MAX, list);
}

/* The running kernel's own list is the likelier to be of the recording's boot, with its modules in place. */
static void pack_kernel(struct packer *packer, const struct used_binary *binary)
{
	const struct symbol_options *symbols = &packer->session->options->symbols;
	struct build_id running = host_kernel_build_id(symbols->search.kernel);
	bool is_running = build_id_equal(&running, &binary->id);
	AUTO(text_release) struct text path = { 0 }, list = { 0 };
	text_format(&path, "%s/kallsyms", symbols->search.kernel->proc);
	if (!(is_running && read_kallsyms(&path, &list)) &&
	    !(symbols->search.cache &&
	      store_find(symbols->search.cache, &binary->id, STORE_KALLSYMS, &path) &&
	      read_kallsyms(&path, &list))) {
		leave_out(packer, binary,
			  is_running ? "only root may see the kernel's symbols"
				     : "that kernel is not the one running, and the store lacks its symbols");
		return;
	}
	add_item(packer, STORE_KERNEL_NAME, &binary->id, STORE_KALLSYMS, PRIVATE_FILE,
		 cursor_over(list.data, list.len, false));
	add_link(packer, STORE_KERNEL_NAME, &binary->id);
	packer->packed++;
}

/* The ID to file it under. A long one stays under its first bytes, where perf looks, while those are free. */
static struct build_id id_for(const struct packer *packer, const struct used_binary *binary)
{
	const struct build_id *id = &binary->id;
	return binary->module && (!id->size || interner_find(&packer->seen, id->bytes, sizeof(id->bytes)))
		       ? module_filing_id(&binary->module->key)
		       : *id;
}

/* The binaries of one package share their dwz file, so that is an entry of its own. */
static void pack_further_dwarf(struct packer *packer, const struct debug_origin *origin)
{
	if (dwarf_split_is_used(origin->file))
		notify(packer->notifier,
		       "left out the split DWARF of %s; inject --embed-symbols keeps its inlined calls",
		       origin->path);
	struct elf_supplement wanted = elf_file_supplement(origin->file);
	if (!wanted.path || interner_find(&packer->seen, wanted.id.bytes, sizeof(wanted.id.bytes)))
		return;
	packer->failed |= !interner_add(&packer->seen, wanted.id.bytes, sizeof(wanted.id.bytes));
	AUTO(elf_file_drop) struct elf_file *file = debug_locate_supplement(origin);
	if (!file) {
		notify(packer->notifier,
		       "left out %s, the dwz file of %s: it was not found; --symbol-path names a folder to find it in",
		       wanted.path, origin->path);
		return;
	}
	add_item(packer, wanted.path, &file->build_id, STORE_DEBUG, store_mode_of(file), file->image);
	add_link(packer, wanted.path, &file->build_id);
}

static void pack_file(struct packer *packer, const struct used_binary *binary, const struct build_id *wanted)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	enum binary_status status = used_binary_locate(packer->session, binary, &file);
	if (!file) {
		leave_out(packer, binary, binary_status_text(status));
		return;
	}
	const char *name = binary->path;
	AUTO(elf_file_drop)
	struct elf_file *debug = binary_locate_debug(&packer->session->options->symbols.search, name, file);
	enum store_item item = store_item_of(name) == STORE_VDSO ? STORE_VDSO : STORE_BINARY;
	const struct build_id *id = build_id_equal(&file->build_id, wanted) ? &file->build_id : wanted;
	add_item(packer, name, id, file->lacks_code ? STORE_DEBUG : item, store_mode_of(file), file->image);
	if (debug && id == &file->build_id)
		add_item(packer, name, id, STORE_DEBUG, store_mode_of(debug), debug->image);
	add_link(packer, name, id);
	packer->packed++;
	struct debug_origin origin =
		debug_origin_of(&packer->session->options->symbols.search, name, file, debug);
	pack_further_dwarf(packer, &origin);
}

static bool is_excluded(const struct packer *packer, const struct build_id *id)
{
	struct build_id_spellings spellings = build_id_spell(id);
	for (size_t i = 0; i < spellings.count; i++)
		if (string_list_has(&packer->options->excluded, build_id_format(&spellings.ids[i]).hex))
			return true;
	return false;
}

/* A kernel module's names are in the kernel's list. */
static void pack(struct packer *packer, const struct used_binary *binary)
{
	const struct build_id filed = id_for(packer, binary), *id = &filed;
	enum module_kind kind = binary->kind;
	if (kind == MODULE_JIT)
		leave_out(
			packer, binary,
			"generated code has no build ID; record and inject --embed-symbols keep its names in the recording");
	if (kind != MODULE_FILE && kind != MODULE_KERNEL)
		return;
	if (is_excluded(packer, &binary->id)) {
		packer->excluded++;
		return;
	}
	if (!id->size) {
		enum binary_status objection = binary->module ? binary->module->key.objection : BINARY_FOUND;
		bool is_in_doubt = objection && objection != BINARY_TOUCHED;
		leave_out(packer, binary,
			  is_in_doubt ? binary_status_text(objection) : "no build ID was recorded for it");
		return;
	}
	if (interner_find(&packer->seen, id->bytes, sizeof(id->bytes)))
		return;
	packer->failed |= !interner_add(&packer->seen, id->bytes, sizeof(id->bytes));
	if (kind == MODULE_KERNEL)
		pack_kernel(packer, binary);
	else
		pack_file(packer, binary, id);
}

/* These return 0 or an errno. */
static int write_binaries(struct packer *packer, const struct inventory *inventory, int fd)
{
	AUTO(tar_writer_drop) struct tar_writer *tar = packer->tar = tar_writer_new(fd);
	if (!tar)
		return ENOMEM;
	vec_each(binary, inventory)
		pack(packer, binary);
	interner_release(&packer->seen);
	return packer->failed ? ENOMEM : tar_writer_finish(tar);
}

static int write_all_parts(struct packer *packer, const struct inventory *inventory, const char *recording,
			   int fd)
{
	AUTO(fd_close) int inner = memfd_create(ARCHIVE_INNER_NAME, MFD_CLOEXEC);
	int code = inner < 0 ? errno : write_binaries(packer, inventory, inner);
	AUTO(tar_writer_drop) struct tar_writer *tar = tar_writer_new(fd);
	if (code || !tar)
		return code ? code : ENOMEM;
	return archive_add_recording(tar, recording)
		       ?: archive_add_whole(tar, ARCHIVE_INNER_NAME, inner) ?: tar_writer_finish(tar);
}

static void add_archive_name(const char *recording, bool with_recording, struct text *name)
{
	struct utsname host = { 0 };
	struct tm local = { 0 };
	char date[32];
	uname(&host);
	localtime_r(&(time_t){ time(NULL) }, &local);
	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", &local);
	if (with_recording)
		text_format(name, "perf.all-%s-%s", path_base(host.nodename), date);
	else
		path_add_trimmed(name, recording);
	text_add_string(name, ENDING);
}

static struct wick_error *write_archive(struct packer *packer, const struct inventory *inventory,
					bool is_partial)
{
	const char *recording = packer->session->recordings.items->path;
	AUTO(text_release) struct text name = { 0 };
	add_archive_name(recording, packer->options->with_recording, &name);
	TRY_ALLOC(!name.failed);
	AUTO(output_file_close) struct output_file output = OUTPUT_FILE_INIT;
	TRY(output_file_open(&output, text_string(&name), PRIVATE_FILE));
	int code = packer->options->with_recording ? write_all_parts(packer, inventory, recording, output.fd)
						   : write_binaries(packer, inventory, output.fd);
	if (code)
		return error_from_errno(code, "cannot write %s", output.path);
	if (!packer->packed)
		return error_new("nothing to archive: %s %s", recording,
				 packer->excluded  ? "needs only binaries that are excluded or were left out"
				 : packer->missing ? "needs only binaries that were left out"
						   : "has no samples in a binary");
	if (is_partial)
		TRY(output_file_spare_earlier(&output, ENDING));
	TRY(output_file_publish(&output));
	notify(packer->notifier,
	       "wrote %s (%.1f MB) with %zu of %zu binaries; perfwick archive --unpack takes it in",
	       output.path, (double)lseek(output.fd, 0, SEEK_CUR) / 1e6, packer->packed,
	       packer->packed + packer->missing);
	return NULL;
}

struct wick_error *archive_pack(struct session *session, const struct archive_options *options)
{
	AUTO(vec_drop) struct inventory inventory = { 0 };
	struct wick_error *damage = inventory_take(session, true, &inventory);
	if (damage && !inventory.len)
		return damage;
	struct packer packer = { session, options, &session->options->notifier };
	return error_first(write_archive(&packer, &inventory, damage), damage);
}
