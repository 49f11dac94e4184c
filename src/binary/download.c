#include "binary/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/interner.h"
#include "base/shared_library.h"
#include "base/text.h"

#define SECONDS_TO_FIRST_NOTICE 0.9
#define SECONDS_BETWEEN_NOTICES 2.9
enum {
	LEAST_PROGRESS = 16 * 1024 /* bytes; a server that only trickles has stalled too */
};

/* The library brings some thirty others with it, which no command should wait for unless it must. */
struct library {
	struct shared_library file; /* without a name until it has been tried */
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find_executable, *find_debuginfo;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_get_url) *get_url;
	__typeof__(debuginfod_set_user_data) *set_user_data;
};

struct downloader {
	struct download_options options;
	char *cache;
	pthread_mutex_t lock;
	struct library library;
	bool has_given_up;
	struct interner asked; /* what need not be asked for again */
};

struct transfer {
	struct downloader *downloader;
	const char *what, *name;
	double last_progress, next_notice;
	long bytes; /* at the last progress */
	bool has_stalled;
};

static const struct {
	const char *file, *what;
} kinds[] = {
	[DOWNLOAD_BINARY] = { "executable", "" },
	[DOWNLOAD_DEBUG_FILE] = { "debuginfo", "the debug file of " },
};

struct downloader *downloader_new(const struct download_options *options)
{
	AUTO(heap_drop) char *cache = options->cache ? strdup(options->cache) : NULL;
	struct downloader *downloader = cache || !options->cache ? malloc(sizeof(*downloader)) : NULL;
	if (downloader)
		*downloader = (struct downloader){ *options, MOVE(cache), PTHREAD_MUTEX_INITIALIZER };
	return downloader;
}

void downloader_free(struct downloader *downloader)
{
	if (!downloader)
		return;
	interner_release(&downloader->asked);
	free(downloader->cache);
	free(downloader);
}

static void load_library(struct library *library)
{
	library->file = shared_library_open(DEBUGINFOD_SONAME);
#define LOAD(name) library->name = shared_library_find(&library->file, "debuginfod_" #name)
	LOAD(begin);
	LOAD(end);
	LOAD(find_executable);
	LOAD(find_debuginfo);
	LOAD(set_progressfn);
	LOAD(get_url);
	LOAD(set_user_data);
#undef LOAD
}

static double seconds_now(void)
{
	return (double)clock_now() / NS_PER_SECOND;
}

/* The hook is handed only the client, and the way from there to our data is itself in the library. */
static struct transfer *transfer_of(debuginfod_client *client)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_NOLOAD);
	if (!handle)
		return NULL;
	__typeof__(debuginfod_get_user_data) *get_user_data = dlsym(handle, "debuginfod_get_user_data");
	dlclose(handle);
	return get_user_data ? get_user_data(client) : NULL;
}

/* Called at least once a second. Until a server has answered, `done` counts something other than bytes. */
static int watch(debuginfod_client *client, long done, long total)
{
	struct transfer *transfer = transfer_of(client);
	if (!transfer)
		return 1;
	const struct download_options *options = &transfer->downloader->options;
	bool has_begun = transfer->downloader->library.get_url(client);
	double now = seconds_now();
	if (has_begun && done - transfer->bytes >= LEAST_PROGRESS) {
		transfer->bytes = done;
		transfer->last_progress = now;
	}
	transfer->has_stalled = now - transfer->last_progress >= options->patience;
	if (transfer->has_stalled || now < transfer->next_notice)
		return transfer->has_stalled;
	transfer->next_notice = now + SECONDS_BETWEEN_NOTICES;
	if (has_begun && total > 0)
		notify(&options->notifier, "downloading %s%s: %.1f of %.1f MB", transfer->what,
		       transfer->name, (double)done / 1e6, (double)total / 1e6);
	else if (has_begun)
		notify(&options->notifier, "downloading %s%s: %.1f MB", transfer->what, transfer->name,
		       (double)done / 1e6);
	else
		notify(&options->notifier, "asking debuginfod for %s%s", transfer->what, transfer->name);
	return 0;
}

/* Returns 0 or an errno, which is ENOENT if the servers lack the file. */
static int ask_servers(struct downloader *downloader, enum download_kind kind, const struct build_id *id,
		       const char *name, char **path)
{
	const struct library *library = &downloader->library;
	if (!library->file.name)
		load_library(&downloader->library);
	if (library->file.failed)
		return ELIBACC;
	debuginfod_client *client = library->begin();
	if (!client)
		return ENOMEM;
	double now = seconds_now();
	struct transfer transfer = { downloader, kinds[kind].what, name, now, now + SECONDS_TO_FIRST_NOTICE };
	library->set_user_data(client, &transfer);
	library->set_progressfn(client, watch);
	AUTO(fd_close)
	int fd = (kind == DOWNLOAD_BINARY ? library->find_executable
					  : library->find_debuginfo)(client, id->bytes, id->size, path);
	const char *url = library->get_url(client);
	if (fd >= 0 && url)
		notify(&downloader->options.notifier, "downloaded %s%s from %.*s", transfer.what, name,
		       (int)(strlen(url) - strlen(strstr(url, "/buildid/") ?: "")), url);
	library->end(client);
	return fd >= 0 ? 0 : transfer.has_stalled ? ETIMEDOUT : -fd;
}

static void give_up(struct downloader *downloader, int code)
{
	const struct notifier *notifier = &downloader->options.notifier;
	downloader->has_given_up = true;
	if (code == ETIMEDOUT)
		notify(notifier,
		       "going on without debuginfod, which has stalled for %g s; DEBUGINFOD_TIMEOUT sets how long to wait",
		       downloader->options.patience);
	else if (code == ELIBACC)
		notify(notifier, "going on without debuginfod: %s",
		       *downloader->library.file.cause ? downloader->library.file.cause
						       : DEBUGINFOD_SONAME " is not installed");
	else
		notify(notifier, "going on without debuginfod: %s; check DEBUGINFOD_URLS", strerror(code));
}

static struct elf_file *get(struct downloader *downloader, enum download_kind kind, const struct build_id *id,
			    const char *name)
{
	AUTO(text_release) struct text cached = { 0 };
	text_format(&cached, "%s/%s/%s", downloader->cache ?: "", build_id_format(id).hex, kinds[kind].file);
	struct elf_file *file = downloader->cache ? elf_file_open_build(text_string(&cached), id) : NULL;
	if (file || downloader->has_given_up || interner_find(&downloader->asked, cached.data, cached.len))
		return file;
	AUTO(heap_drop) char *path = NULL;
	int code = ask_servers(downloader, kind, id, name, &path);
	if (!code && (file = elf_file_open_build(path, id)))
		return file;
	if (!code)
		notify(&downloader->options.notifier,
		       "not using %s: debuginfod gave it as %s%s, which it is not", path, kinds[kind].what,
		       name);
	else if (code != ENOENT)
		give_up(downloader, code);
	/* Up to version 0.188, the library notes a query that was broken off as one that found nothing. */
	struct stat status;
	if (code == ETIMEDOUT && downloader->cache && !stat(text_string(&cached), &status) && !status.st_size)
		unlink(text_string(&cached));
	if (!interner_add(&downloader->asked, cached.data, cached.len))
		give_up(downloader, ENOMEM);
	return NULL;
}

struct elf_file *downloader_get(struct downloader *downloader, enum download_kind kind,
				const struct build_id *id, const char *name)
{
	if (!downloader)
		return NULL;
	struct build_id_spellings spellings = build_id_spell(id);
	struct elf_file *file = NULL;
	pthread_mutex_lock(&downloader->lock);
	for (size_t i = 0; !file && i < spellings.count && spellings.ids[i].size <= id->size; i++)
		file = get(downloader, kind, &spellings.ids[i], name);
	pthread_mutex_unlock(&downloader->lock);
	return file;
}
