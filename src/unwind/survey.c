#include "unwind/survey.h"

#include <stdio.h>

#include "unwind/rules.h"

enum {
	/* Fewer chains than this are chance, such as a program's start or a call of memcpy now and then. */
	NOTABLE_CHAINS = 8,
	NOTABLE_PERCENT = 5,
	NEIGHBOURS = 4, /* on each side */
	PROBES = 4,
	POLLED_PLACES = 200, /* of a whole binary */
};

struct surveyed_chain *survey_begin(struct chain_survey *survey)
{
	if (survey->count == SURVEY_CHAINS) {
		survey->count /= 2;
		for (size_t i = 0; i < survey->count; i++)
			survey->chains[i] = survey->chains[2 * i];
		survey->skipped = survey->skipped * 2 + 1;
	}
	survey->chains[survey->count].count = 0;
	survey->chains[survey->count].has_caller = false;
	return &survey->chains[survey->count++];
}

/* Every thread's chain ends in the C library, whatever the program was built with. */
static bool starts_threads(const struct module *module)
{
	const char *name = module->short_label;
	return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
	       starts_with(name, "libpthread") || starts_with(name, "ld-");
}

bool survey_add(struct surveyed_chain *chain, const struct module *module, uint64_t offset)
{
	if (module->key.cpumode != PERF_RECORD_MISC_USER)
		return !chain->count;
	chain->has_caller |= chain->count && module->key.kind != MODULE_UNKNOWN;
	if (chain->count && chain->sites[chain->count - 1].module == module)
		return true;
	if (module->key.kind != MODULE_FILE || (chain->count && starts_threads(module)))
		return false;
	chain->sites[chain->count++] = (struct surveyed_site){ module, offset };
	return chain->count < SURVEY_SITES;
}

enum habit {
	NEEDS_NO_FRAME, /* or nothing tells */
	KEEPS_POINTER,
	OMITS_POINTER,
};

struct suspect {
	const struct module *module;
	const struct elf_file *binary;
	struct elf_file *owned;
	const struct arch *arch;
	struct cfi_table table;
	struct idmap habits;   /* by the start of a function, to the habit + 1 */
	struct idmap verdicts; /* likewise, to 1 + whether it is at fault */
	size_t faults;
};

static enum habit habit_at(const struct suspect *suspect, uint64_t address)
{
	const struct arch *arch = suspect->arch;
	struct cfi_row row;
	if (!cfi_table_row(&suspect->table, address, &row) || row.is_signal_frame)
		return NEEDS_NO_FRAME;
	if (row_has_frame_record(arch, &row) || row.rules[arch->frame_pointer].kind == CFI_AT_EXPRESSION)
		return KEEPS_POINTER;
	bool has_frame = row.cfa.kind == CFI_IN_REGISTER && row.cfa_register == arch->stack_pointer &&
			 row.cfa.value > arch->word_size &&
			 row.rules[row.return_register].kind == CFI_AT_OFFSET;
	return has_frame ? OMITS_POINTER : NEEDS_NO_FRAME;
}

/* Prologues, and paths that return early, have no frame pointer in any build. */
static enum habit habit_of(struct suspect *suspect, const struct cfi_entry *function)
{
	uint32_t known = idmap_get(&suspect->habits, function->start);
	if (known)
		return (enum habit)(known - 1);
	enum habit habit = NEEDS_NO_FRAME;
	for (unsigned i = 1; i <= PROBES && habit != KEEPS_POINTER; i++)
		habit = habit_at(suspect, function->start + function->size * i / (PROBES + 1)) ?: habit;
	return idmap_put(&suspect->habits, function->start, habit + 1) ? habit : NEEDS_NO_FRAME;
}

/*
 * A function that calls none may go without in any build, so its neighbours, which were most likely compiled
 * with it, have a say. Some of those need a frame pointer in any build.
 */
static bool omits_pointers(struct suspect *suspect, uint64_t offset)
{
	uint64_t address;
	struct cfi_entry function;
	if (!suspect->arch || !elf_file_address_of(suspect->binary, offset, &address) ||
	    !cfi_table_find(&suspect->table, address, &function) ||
	    habit_of(suspect, &function) == KEEPS_POINTER)
		return false;
	uint64_t start = function.start;
	uint32_t known = idmap_get(&suspect->verdicts, start);
	if (known)
		return known - 1;
	unsigned votes[OMITS_POINTER + 1] = { 0 };
	for (int distance = -NEIGHBOURS; distance <= NEIGHBOURS; distance++)
		if (cfi_table_neighbour(&suspect->table, address, distance, &function))
			votes[habit_of(suspect, &function)]++;
	bool omits = votes[OMITS_POINTER] > 2 * votes[KEEPS_POINTER];
	return idmap_put(&suspect->verdicts, start, omits + 1u) && omits;
}

/* Without an unwind table, only the want of any caller shows it. */
static bool strands(const struct suspect *suspect, const struct surveyed_chain *chain)
{
	uint64_t address;
	struct cfi_entry function;
	return !chain->has_caller && suspect->arch &&
	       elf_file_address_of(suspect->binary, chain->sites->offset, &address) &&
	       !cfi_table_find(&suspect->table, address, &function);
}

/* The binary may be NULL. */
static void suspect_open(struct suspect *suspect, const struct elf_file *binary)
{
	suspect->binary = binary;
	const struct arch *arch = binary ? arch_under(binary->machine, binary->address_size) : NULL;
	if (!arch || arch->frame_pointer == NO_REGISTER)
		return;
	suspect->arch = arch;
	cfi_table_open_eh_frame(&suspect->table, binary);
}

static void suspect_release(struct suspect *suspect)
{
	idmap_release(&suspect->habits);
	idmap_release(&suspect->verdicts);
	cfi_table_release(&suspect->table);
	elf_file_free(suspect->owned);
}

enum choice binary_keeps_frame_pointers(const struct elf_file *binary)
{
	AUTO(suspect_release) struct suspect suspect = { 0 };
	suspect_open(&suspect, binary);
	GElf_Shdr code = elf_file_section(binary, ".text").header;
	unsigned votes[OMITS_POINTER + 1] = { 0 };
	struct cfi_entry function;
	for (unsigned i = 0; suspect.arch && i < POLLED_PLACES; i++)
		if (cfi_table_find(&suspect.table, code.sh_addr + code.sh_size * i / POLLED_PLACES,
				   &function))
			votes[habit_of(&suspect, &function)]++;
	if (votes[KEEPS_POINTER] == votes[OMITS_POINTER])
		return CHOICE_OPEN;
	return votes[KEEPS_POINTER] > votes[OMITS_POINTER] ? CHOICE_YES : CHOICE_NO;
}

static bool is_notable(const struct chain_survey *survey, size_t chains)
{
	return chains >= NOTABLE_CHAINS && chains * 100 >= survey->count * NOTABLE_PERCENT;
}

static size_t count_visits(const struct chain_survey *survey, const struct module *module)
{
	size_t count = 0;
	for (const struct surveyed_chain *chain = survey->chains; chain < survey->chains + survey->count;
	     chain++)
		for (unsigned i = 0; i < chain->count; i++)
			count += chain->sites[i].module == module;
	return count;
}

struct suspects {
	struct suspect *items;
	size_t len, cap;
};

/* Only a binary that enough of the chains pass through is opened. NULL when memory runs out. */
static struct suspect *suspect_of(struct suspects *suspects, const struct chain_survey *survey,
				  const struct module *module, const struct binary_search *search)
{
	vec_each(suspect, suspects)
		if (suspect->module == module)
			return suspect;
	if (!vec_push(suspects, (struct suspect){ module }))
		return NULL;
	struct suspect *added = vec_last(suspects);
	if (is_notable(survey, count_visits(survey, module)))
		module_locate(module, search, &added->owned);
	suspect_open(added, added->owned);
	return added;
}

void survey_judge(const struct chain_survey *survey, struct binary_search search, struct culprit *culprits)
{
	search.downloader = NULL; /* a hint is not worth a wait */
	AUTO(vec_drop) struct suspects suspects = { 0 };
	size_t strays = 0;
	for (const struct surveyed_chain *chain = survey->chains; chain < survey->chains + survey->count;
	     chain++) {
		strays += chain->count && !chain->has_caller;
		/* What follows the first fault may be anything. */
		for (const struct surveyed_site *site = chain->sites; site < chain->sites + chain->count;
		     site++) {
			struct suspect *suspect = suspect_of(&suspects, survey, site->module, &search);
			if (suspect && (omits_pointers(suspect, site->offset) || strands(suspect, chain))) {
				suspect->faults++;
				strays -= !chain->has_caller;
				break;
			}
		}
	}
	/* A blameless function has no caller if an earlier one spoilt the pointer: most likely the worst
	 * culprit. */
	const struct suspect *worst = NULL;
	vec_each(suspect, &suspects)
		worst = !worst || suspect->faults > worst->faults ? suspect : worst;
	vec_each(suspect, &suspects) {
		size_t faults = suspect->faults + (suspect == worst ? strays : 0);
		if (is_notable(survey, suspect->faults))
			culprits_add(culprits, suspect->module->short_label,
				     survey->seen * faults / MAX(survey->count, 1));
		suspect_release(suspect);
	}
}

void culprits_add(struct culprit *culprits, const char *label, uint64_t samples)
{
	struct culprit added = { .samples = samples };
	snprintf(added.label, sizeof(added.label), "%s", label);
	size_t at = 0;
	while (at < SURVEY_CULPRITS - 1 && strcmp(culprits[at].label, added.label) != 0)
		at++;
	if (!strcmp(culprits[at].label, added.label))
		added.samples += culprits[at].samples;
	else if (culprits[at].samples >= samples)
		return;
	for (; at && culprits[at - 1].samples < added.samples; at--)
		culprits[at] = culprits[at - 1];
	culprits[at] = added;
}
