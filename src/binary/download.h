/*
 * Files from debuginfod servers, through libdebuginfod, which is loaded at the first need and takes the
 * servers from DEBUGINFOD_URLS. Any thread may ask; they take turns.
 */
#pragma once

#include "base/error.h"
#include "binary/elf_file.h"

struct download_options {
	const char *cache; /* the folder in which libdebuginfod keeps its files, or NULL; copied */
	double patience;   /* seconds without progress after which the servers are given up for good */
	struct notifier notifier;
};

enum download_kind {
	DOWNLOAD_BINARY,
	DOWNLOAD_DEBUG_FILE,
};

struct downloader;

/* NULL when memory runs out. */
struct downloader *downloader_new(const struct download_options *options);
void downloader_free(struct downloader *downloader);

/* A file that has been seen to have the ID, or NULL, as without a downloader. `name` is for notices. */
struct elf_file *downloader_get(struct downloader *downloader, enum download_kind kind,
				const struct build_id *id, const char *name);
