/* A recording that is a folder, on its way into an archive and out of it. */
#pragma once

#include "base/text.h"
#include "buildid/tar.h"

/* Adds a recording, be it a file or a folder, under its last name. Returns 0 or an errno. */
MUST_CHECK int archive_add_recording(struct tar_writer *tar, const char *path);
/* The same for all of an open file. */
MUST_CHECK int archive_add_whole(struct tar_writer *tar, const char *name, int fd);

/*
 * If a member is a file of such a folder, returns its path inside that, such as "data.3" or
 * "kcore_dir/modules", and puts the folder's name in `folder`. Else NULL.
 */
const char *archived_folder_part(const char *member, struct text *folder);
