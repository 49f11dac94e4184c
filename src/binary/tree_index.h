/* The ELF files below some folders, by build ID. The folders are read at the first lookup, by any thread. */
#pragma once

#include "base/error.h"
#include "binary/elf_file.h"

struct tree_index;

/* NULL when memory runs out. Folders that cannot be read are told to the notifier. */
struct tree_index *tree_index_new(struct notifier notifier);
void tree_index_free(struct tree_index *index);
/* Only before the first lookup. Below the folder, links are followed to files but not to folders. */
MUST_CHECK bool tree_index_add_folder(struct tree_index *index, const char *folder);

/*
 * The path of the file with this ID that has its code, or else of the one with the most names, whether it
 * has code or not. NULL if there is none, or no index. It lives as long as the index.
 * The second also finds a .dwo or .dwp file by the dwarf_split_key of a unit in it.
 */
const char *tree_index_binary(struct tree_index *index, const struct build_id *id);
const char *tree_index_names(struct tree_index *index, const struct build_id *id);
