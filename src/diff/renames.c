#include "diff/renames.h"

/* What has a smaller share of its side's samples may be missing from the other by chance. */
#define NOTABLE_PERCENT 2.0

/* A binary or a command. The numbers are of samples. */
struct program {
	const char *name;
	uint64_t samples[SIDES], unnamed[SIDES];
	uint64_t telling, shared; /* in functions that could tell of a partner, and in those that do */
	uint64_t best_evidence;
	uint32_t partner;
};

struct census {
	const struct rename_search *search;
	bool of_commands;
	VEC(struct program) programs; /* by id */
	struct idmap by_name;
	struct idmap loner_by_function[SIDES]; /* from a name to a program that only that side has */
	uint64_t samples[SIDES];
};

/* What a path says about its program. */
struct sighting {
	uint32_t program;
	enum side side;
	uint64_t samples;
	const struct module *module;
	const char *function;
};

static void census_release(struct census *census)
{
	vec_release(&census->programs);
	idmap_release(&census->by_name);
	idmap_release(&census->loner_by_function[BEFORE]);
	idmap_release(&census->loner_by_function[AFTER]);
}

static uint32_t program_named(struct census *census, const char *name)
{
	uint32_t id = idmap_get(&census->by_name, (uintptr_t)name);
	if (id)
		return id;
	id = (uint32_t)census->by_name.count + 1;
	if (!vec_cover(&census->programs, id) || !idmap_put(&census->by_name, (uintptr_t)name, id))
		return 0;
	census->programs.items[id].name = name;
	return id;
}

typedef bool visitor(struct census *census, struct program *program, const struct sighting *sighting);

static bool visit_paths(struct census *census, visitor *visit)
{
	const struct tally *tally = census->search->tally;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const struct origin *origin = tally_origin(tally, tally_path(tally, id)->origin);
		const struct place *place = tally_place(tally, tally_path(tally, id)->leaf);
		const struct module *module = place_module(tally, place);
		const struct function *function = place_function(tally, place);
		struct sighting sighting = {
			program_named(census, census->of_commands ? origin->comm : module->short_label),
			origin->recording < census->search->baselines ? BEFORE : AFTER,
			tally_weight(tally, id).count, module, function->is_stand_in ? NULL : function->name
		};
		if (!sighting.program || !visit(census, &census->programs.items[sighting.program], &sighting))
			return false;
	}
	return true;
}

static bool count(struct census *census, struct program *program, const struct sighting *sighting)
{
	census->samples[sighting->side] += sighting->samples;
	program->samples[sighting->side] += sighting->samples;
	program->unnamed[sighting->side] += sighting->function ? 0 : sighting->samples;
	return true;
}

static bool is_notable(const struct census *census, const uint64_t *samples, enum side side)
{
	return percent_of(samples[side], census->samples[side]) >= NOTABLE_PERCENT;
}

/* Any two commands share the kernel and libraries. */
static bool is_telling(const struct census *census, const struct program *program,
		       const struct sighting *sighting)
{
	enum side side = sighting->side;
	const struct module *module = sighting->module;
	return !program->samples[!side] && is_notable(census, program->samples, side) && sighting->function &&
	       module->key.kind == MODULE_FILE &&
	       !(census->of_commands && strstr(module->short_label, ".so"));
}

static bool list_loner(struct census *census, struct program *program, const struct sighting *sighting)
{
	return !is_telling(census, program, sighting) ||
	       idmap_put(&census->loner_by_function[sighting->side], (uintptr_t)sighting->function,
			 sighting->program);
}

static bool seek_partner(struct census *census, struct program *program, const struct sighting *sighting)
{
	if (!is_telling(census, program, sighting))
		return true;
	uint32_t partner =
		idmap_get(&census->loner_by_function[!sighting->side], (uintptr_t)sighting->function);
	program->telling += sighting->samples;
	program->shared += partner ? sighting->samples : 0;
	if (partner && sighting->samples > program->best_evidence) {
		program->best_evidence = sighting->samples;
		program->partner = partner;
	}
	return true;
}

/* A change may remove most of a program's work, or add it, so what either side has left is evidence enough.
 */
static const struct program *successor_of(const struct census *census, const struct program *program)
{
	if (!program->samples[BEFORE] || !program->partner)
		return NULL;
	const struct program *partner = &census->programs.items[program->partner];
	bool is_mutual = &census->programs.items[partner->partner] == program;
	return program->shared > program->telling / 2 || (is_mutual && partner->shared > partner->telling / 2)
		       ? partner
		       : NULL;
}

static bool find(struct renames *renames, struct census *census)
{
	const struct notifier *notifier = &census->search->tally->session->options->notifier;
	const char *what = census->of_commands ? "command" : "binary";
	if (!visit_paths(census, count) || !visit_paths(census, list_loner) ||
	    !visit_paths(census, seek_partner))
		return false;
	vec_each(program, &census->programs) {
		const struct program *successor = successor_of(census, program);
		if (!successor)
			continue;
		struct rename rename = { program->name, successor->name };
		if (!census->search->is_wanted)
			notify(notifier,
			       "the rows of the %s %s do not meet those of %s; with --vs between the recordings they do",
			       what, rename.before, rename.after);
		else if (vec_push(renames, rename))
			notify(notifier, "taking the baseline's %s %s for %s, which has the same functions",
			       what, rename.before, rename.after);
		else
			return false;
	}
	return true;
}

static bool is_nameless(const struct program *binary, enum side side)
{
	return binary->samples[side] && binary->unnamed[side] == binary->samples[side];
}

static void tell_of_names(const struct census *census, const struct program *binary)
{
	const struct notifier *notifier = &census->search->tally->session->options->notifier;
	if (!is_notable(census, binary->samples, BEFORE) || !is_notable(census, binary->samples, AFTER))
		return;
	if (is_nameless(binary, BEFORE) != is_nameless(binary, AFTER))
		notify(notifier, "%s has no names %s the change, so its functions only seem to be %s",
		       binary->name, is_nameless(binary, BEFORE) ? "before" : "after",
		       is_nameless(binary, BEFORE) ? "new" : "gone");
}

bool renames_find_binaries(struct renames *renames, const struct rename_search *search)
{
	AUTO(census_release) struct census census = { search };
	if (!find(renames, &census))
		return false;
	vec_each(binary, &census.programs)
		tell_of_names(&census, binary);
	return true;
}

bool renames_find_commands(struct renames *renames, const struct rename_search *search)
{
	AUTO(census_release) struct census census = { search, .of_commands = true };
	return find(renames, &census);
}
