#include "cli/search.h"

#include <math.h>

#include "cli/environment.h"

#define DEFAULT_PATIENCE 5.0 /* seconds; the library's own is 90 */

/* The folder that libdebuginfod will choose, or nothing. */
static void find_download_cache(struct text *folder)
{
	const char *given = environment_value("DEBUGINFOD_CACHE_PATH"), *home = environment_value("HOME"),
		   *caches = environment_value("XDG_CACHE_HOME");
	if (given) {
		text_add_string(folder, given);
		return;
	}
	if (home)
		text_format(folder, "%s/.debuginfod_client_cache", home);
	if (home && !access(text_string(folder), F_OK))
		return;
	folder->len = 0;
	if (caches || home)
		text_format(folder, "%s%s/debuginfod_client", caches ? caches : home,
			    caches ? "" : "/.cache");
}

static struct wick_error *prepare_downloads(struct binary_search *search, struct notifier notifier)
{
	AUTO(text_release) struct text cache = { 0 };
	find_download_cache(&cache);
	struct download_options options = { cache.len ? text_string(&cache) : NULL, DEFAULT_PATIENCE,
					    notifier };
	const char *timeout = environment_value("DEBUGINFOD_TIMEOUT");
	if (timeout && !parse_real(timeout + (*timeout == '-'), &options.patience))
		return error_new("DEBUGINFOD_TIMEOUT is '%s', and not a number of seconds", timeout);
	if (timeout && (*timeout == '-' || options.patience == 0))
		options.patience = INFINITY;
	TRY_ALLOC(!cache.failed && (search->downloader = downloader_new(&options)));
	return NULL;
}

/* `--symfs /` only vouches for this machine's files. Nobody wants all of those read. */
static bool is_root(const char *folder)
{
	AUTO(heap_drop) char *path = realpath(folder, NULL);
	return path && !strcmp(path, "/");
}

struct wick_error *search_prepare(struct binary_search *search, const struct string_list *folders,
				  bool is_offline, struct notifier notifier)
{
	if (folders->strings.len)
		TRY_ALLOC(search->symbol_paths = tree_index_new(notifier));
	vec_each(folder, &folders->strings)
		TRY_ALLOC(tree_index_add_folder(search->symbol_paths, *folder));
	if (search->symfs && !is_root(search->symfs))
		TRY_ALLOC((search->symfs_index = tree_index_new(notifier)) &&
			  tree_index_add_folder(search->symfs_index, search->symfs));
	const char *urls = is_offline ? NULL : environment_value("DEBUGINFOD_URLS");
	return urls && urls[strspn(urls, " ")] ? prepare_downloads(search, notifier) : NULL;
}

void search_release(struct binary_search *search)
{
	tree_index_free(search->symbol_paths);
	tree_index_free(search->symfs_index);
	downloader_free(search->downloader);
}
