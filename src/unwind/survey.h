/*
 * Finds the binaries in which the kernel's chains go wrong, because their code keeps no frame pointers. A
 * few chains, evenly spread, are kept as they pass, and judged by the unwind tables at the end.
 */
#pragma once

#include "model/catalog.h"

enum {
	SURVEY_CHAINS = 256,
	SURVEY_SITES = 4,
	SURVEY_CULPRITS = 3,
};

/* A zeroed one is empty. It holds nothing to release, and must not outlive the catalog. */
struct chain_survey {
	/* The innermost place in user space, and each at which the chain enters another module. */
	struct surveyed_chain {
		struct surveyed_site {
			const struct module *module;
			uint64_t offset;
		} sites[SURVEY_SITES];
		unsigned count;
		bool has_caller; /* its second place in user space is in some code */
	} chains[SURVEY_CHAINS];
	size_t count;
	uint64_t seen, skipped; /* the second is a mask of the first */
};

struct culprit {
	char label[64];	  /* printable */
	uint64_t samples; /* an estimate; 0 if there is no culprit */
};

/* Call it for each chain. Returns whether this one is wanted; survey_begin and survey_add then take it. */
static ALWAYS_INLINE bool survey_wants(struct chain_survey *survey)
{
	return !(survey->seen++ & survey->skipped);
}

struct surveyed_chain *survey_begin(struct chain_survey *survey);
/* From the innermost frame on. Returns whether more are wanted. */
bool survey_add(struct surveyed_chain *chain, const struct module *module, uint64_t offset);

/* Adds to SURVEY_CULPRITS culprits, which stay sorted by their samples. */
void survey_judge(const struct chain_survey *survey, struct binary_search search, struct culprit *culprits);
/* Whether most of a binary's functions keep one. It is open if its unwind table does not tell. */
enum choice binary_keeps_frame_pointers(const struct elf_file *binary);
void culprits_add(struct culprit *culprits, const char *label, uint64_t samples);
