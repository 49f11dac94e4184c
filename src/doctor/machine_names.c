/* Where names will come from: the kernel's list, debug files, servers and the store. */
#include "doctor/checkup.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "binary/locate.h"
#include "kernel/host.h"

#define LITTLE_SPACE MIB(256)

static void check_kernel(const struct checkup *checkup)
{
	const char *label = "The kernel's";
	struct account *account = checkup->account;
	int64_t restriction = host_setting(checkup->kernel, "kptr_restrict", 0);
	/* Without a capability, the list hides its addresses from whoever may not profile the kernel. */
	bool is_paranoid = checkup->paranoia > 1 && !checkup->has_perfmon;
	if (host_kernel_start(checkup->kernel, &(const char *){ NULL })) {
		account_row(account, VERDICT_GOOD, label, "from /proc/kallsyms");
	} else if (restriction || is_paranoid) {
		account_row(account, VERDICT_NOTE, label,
			    "/proc/kallsyms hides its addresses from you (kernel.kptr_restrict is %" PRId64
			    ")",
			    restriction);
		account_command(account, "sudo sysctl%s%s", restriction ? " kernel.kptr_restrict=0" : "",
				is_paranoid ? " kernel.perf_event_paranoid=1" : "");
	} else {
		account_row(account, VERDICT_NOTE, label,
			    "/proc/kallsyms is absent, or shows its addresses only with CAP_SYSLOG");
	}
}

/* NULL on a system whose packages are not known. */
static const char *command_for_libc(const struct kernel *kernel)
{
	static const char *const commands[][2] = {
		{ "debian_version", "sudo apt install libc6-dbg" },
		{ "redhat-release", "sudo dnf debuginfo-install glibc" },
		{ "alpine-release", "sudo apk add musl-dbg" },
	};
	AUTO(text_release) struct text line = { 0 };
	for (size_t i = 0; i < ARRAY_LEN(commands); i++)
		if (host_read_line(&line, kernel->proc, "self/root/etc/%s", commands[i][0]))
			return commands[i][1];
	return NULL;
}

static void check_libc(const struct checkup *checkup)
{
	const char *label = "The C library's", *path = checkup->facts->libc;
	AUTO(elf_file_drop) struct elf_file *library = NULL, *debug = NULL;
	if (!path || elf_file_open(path, &library) || !library)
		return;
	if (!elf_file_names(library))
		debug = binary_locate_debug(&(struct binary_search){ .cache = checkup->facts->store }, path,
					    library);
	if (debug || elf_file_names(library)) {
		account_row(checkup->account, VERDICT_GOOD, label, "from %s",
			    debug && debug->path ? debug->path : path);
		return;
	}
	account_row(checkup->account, VERDICT_NOTE, label,
		    "%s is stripped, so its inner functions, such as the variants of memcpy, have no names",
		    path);
	const char *command = command_for_libc(checkup->kernel);
	if (command)
		account_command(checkup->account, "%s", command);
}

/* A URL may hold a password, and this account may well be pasted somewhere. */
static void check_debuginfod(const struct checkup *checkup)
{
	AUTO(string_list_release) struct string_list urls = { 0 };
	AUTO(text_release) struct text shown = { 0 };
	checkup->account->out->failed |=
		!string_list_split(&urls, checkup->facts->debuginfod_urls ?: "", " ");
	vec_each(url, &urls.strings) {
		const char *host = strrchr(*url, '@');
		text_format(&shown, "%s%s", shown.len ? ", " : "", host ? host + 1 : *url);
	}
	if (shown.len)
		account_row(checkup->account, VERDICT_GOOD, "debuginfod",
			    "missing debug files are asked of %s (not tried now)", text_string(&shown));
	else
		account_row(checkup->account, VERDICT_NONE, "debuginfod",
			    "off; DEBUGINFOD_URLS can name your distribution's server of debug files");
}

struct usage {
	uint64_t files, bytes;
};

static struct usage usage_of(const char *folder)
{
	struct usage usage = { 0 };
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     NULL);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F)
			usage = (struct usage){ usage.files + 1,
						usage.bytes + (uint64_t)entry->fts_statp->st_size };
	if (walk)
		fts_close(walk);
	return usage;
}

/* Appends the store's path, or if that is absent the nearest folder above it. */
static void find_existing(const char *store, struct text *path)
{
	text_format(path, "%s%s", *store == '/' ? "" : "./", store);
	while (access(text_string(path), F_OK) && errno == ENOENT && strrchr(text_string(path), '/'))
		path->len = MAX((size_t)(strrchr(path->data, '/') - path->data), path->len > 1);
}

static void check_store(const struct checkup *checkup)
{
	const char *label = "Kept binaries", *store = checkup->facts->store;
	struct account *account = checkup->account;
	if (!store) {
		account_row(account, VERDICT_NOTE, label,
			    "none are kept, since HOME is not set; --buildid-dir names a folder");
		return;
	}
	AUTO(text_release) struct text path = { 0 };
	find_existing(store, &path);
	text_add_string(&path, "/.");
	struct statvfs disk;
	if (faccessat(AT_FDCWD, text_string(&path), W_OK | X_OK, AT_EACCESS) ||
	    statvfs(text_string(&path), &disk)) {
		account_row(account, VERDICT_NOTE, label,
			    "none can be kept in %s: %s; --buildid-dir names another folder", store,
			    strerror(errno));
		return;
	}
	struct usage usage = usage_of(store);
	uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;
	account_row(account, room < LITTLE_SPACE ? VERDICT_NOTE : VERDICT_GOOD, label,
		    "%s holds %" PRIu64 " file%s (%s), and its disk has %s%s free", store, usage.files,
		    plural(usage.files), size_in_words(usage.bytes).text, room < LITTLE_SPACE ? "only " : "",
		    size_in_words(room).text);
	if (room < LITTLE_SPACE && usage.files)
		account_command(
			account,
			"perfwick buildid-cache --purge-all   # earlier recordings may lose their names");
}

void checkup_names(const struct checkup *checkup)
{
	account_heading(checkup->account, "Names of functions");
	check_kernel(checkup);
	check_libc(checkup);
	check_debuginfod(checkup);
	check_store(checkup);
}
