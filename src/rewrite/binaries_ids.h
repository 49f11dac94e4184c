/* The half of struct binaries that finds the build IDs that a recording lacks, and lists them. */
#pragma once

#include "rewrite/binaries.h"

/* It is started on first use. */
struct identifier *binaries_identifier(struct binaries *binaries);
/* For binaries_cannot_list: a build has been mapped under its path. */
void binaries_note_path(struct binaries *binaries, const struct module_key *key);
/* An ID goes under the first path that it ran as. The mappings of any other are kept. */
void binaries_list(struct binaries *binaries, const struct build_id *id);
