/* The part of a recording that keeps what runtimes said of the sampled code; see docs/generated-code.md. */
#pragma once

#include "model/machine.h"

/* What the recorder found for one file of one generator. */
struct kept_file {
	struct code_file_writer writer; /* `may_go_on` is whether the process outlasted the recording */
	struct cursor rest;
};

/* Appends a file, and starts the section if that is empty. With `sampled`, only the loads at those grains. */
void generated_section_add(struct text *section, const struct generator *generator,
			   const struct code_file *file, const struct code_file_writer *writer,
			   const struct idmap *sampled);

/* Returns false if the recording says nothing of that file. */
bool generated_section_find(struct machine *machine, const struct generator *generator, bool is_dump,
			    struct kept_file *out);
/* Fills an unread file. Returns false, and leaves it unread, if the entry is damaged. */
bool kept_file_read(const struct kept_file *kept, struct code_file *file);
