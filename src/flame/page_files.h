/* The files of the page folder, which the build turns into strings. */
#pragma once

struct page_file {
	const char *name, *text;
};

/* Ends with a zeroed entry. */
extern const struct page_file page_files[];
