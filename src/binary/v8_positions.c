#include "binary/v8_positions.h"

#include "binary/v8_names.h"

enum {
	MOST_CLAIMS_ASKED = 64, /* for one position, from the newest on */
	/* Unrelated functions share a position or two by chance. */
	LEAST_MATCHES = 3,
	MOST_POSITIONS_A_MATCH = 5,
};

struct v8_function {
	const char *file;
	struct v8_position start;
	bool is_whole; /* all its positions are known */
	uint32_t position_count;
	uint32_t last_load, matches; /* how many of that load's foreign positions it has */
};

/* That a function has a position. */
struct v8_claim {
	uint32_t function, older, last_load;
};

void v8_positions_release(struct v8_positions *known)
{
	interner_release(&known->function_ids);
	vec_release(&known->functions);
	vec_release(&known->claims);
	idmap_release(&known->newest_claim);
	idmap_release(&known->claimed);
}

/* A name ends in ":LINE:COLUMN". */
static struct v8_position start_in(const char *name)
{
	const char *column = strrchr(name, ':'), *line = memrchr(name, ':', (size_t)(column - name));
	return (struct v8_position){ line ? (uint32_t)strtoul(line + 1, NULL, 10) : 0,
				     (uint32_t)strtoul(column + 1, NULL, 10) };
}

static uint64_t rank_of(struct v8_position position)
{
	return (uint64_t)position.line << 32 | position.column;
}

static uint64_t claim_key(uint32_t function, struct v8_position position)
{
	return hash_word(rank_of(position)) + function;
}

static struct v8_function *function_at(const struct v8_positions *known, uint32_t id)
{
	return &known->functions.items[id - 1];
}

static bool has(const struct v8_positions *known, uint32_t function, struct v8_position position)
{
	return idmap_get(&known->claimed, claim_key(function, position));
}

static bool claim(struct v8_positions *known, uint32_t function, struct v8_position position)
{
	if (has(known, function, position))
		return true;
	function_at(known, function)->position_count++;
	struct v8_claim made = { function, idmap_get(&known->newest_claim, rank_of(position)) };
	return vec_push(&known->claims, made) &&
	       idmap_put(&known->newest_claim, rank_of(position), (uint32_t)known->claims.len) &&
	       idmap_put(&known->claimed, claim_key(function, position), 1);
}

/* Returns 0 when memory runs out. */
static uint32_t add_function(struct v8_positions *known, const char *file, struct v8_position start)
{
	const uint64_t key[] = { (uintptr_t)file, rank_of(start) };
	uint32_t id = interner_add(&known->function_ids, key, sizeof(key));
	if (id > known->functions.len && !vec_push(&known->functions, ((struct v8_function){ file, start })))
		return 0;
	return id && claim(known, id, start) ? id : 0;
}

static void count_match(struct v8_positions *known, struct v8_position position)
{
	uint32_t id = idmap_get(&known->newest_claim, rank_of(position));
	for (unsigned asked = 0; id && asked < MOST_CLAIMS_ASKED; asked++) {
		struct v8_claim *made = &known->claims.items[id - 1];
		struct v8_function *function = function_at(known, made->function);
		if (function->last_load != known->load_count)
			function->matches = 0;
		function->matches += made->last_load != known->load_count;
		function->last_load = made->last_load = known->load_count;
		id = made->older;
	}
}

static bool seems_inlined(const struct v8_positions *known, const struct v8_function *function,
			  const struct v8_function *caller)
{
	return function->last_load == known->load_count &&
	       (function->file == caller->file ||
		(function->matches >= LEAST_MATCHES &&
		 function->matches >= function->position_count / MOST_POSITIONS_A_MATCH));
}

/* The function with this position that fits the load best, or NULL. */
static const struct v8_function *find_inlined(const struct v8_positions *known, struct v8_position position,
					      const struct v8_function *caller, bool *has_rival)
{
	const struct v8_function *best = NULL;
	uint32_t id = idmap_get(&known->newest_claim, rank_of(position));
	for (unsigned asked = 0; id && asked < MOST_CLAIMS_ASKED; asked++) {
		const struct v8_claim *made = &known->claims.items[id - 1];
		const struct v8_function *function = function_at(known, made->function);
		id = made->older;
		if (!seems_inlined(known, function, caller) || (best && function->matches < best->matches))
			continue;
		*has_rival = best && function->matches == best->matches &&
			     (*has_rival || function->file != best->file);
		best = function;
	}
	return best;
}

/* Until its baseline code is known, a function is taken to have what no other one explains. */
static bool mend_line(struct v8_positions *known, uint32_t id, struct v8_position position,
		      struct code_line *line)
{
	const struct v8_function *own = function_at(known, id);
	bool has_rival = false, is_own = has(known, id, position);
	const struct v8_function *inlined = find_inlined(known, position, own, &has_rival);
	bool is_news = !inlined && !own->is_whole && rank_of(position) > rank_of(own->start);
	line->file = inlined ? inlined->file : own->file;
	if (inlined ? has_rival || (is_own && inlined->file != own->file) : !is_own && !is_news)
		line->number = 0;
	return !is_news || claim(known, id, position);
}

bool v8_positions_mend(struct v8_positions *known, const char *name, const struct v8_position *positions,
		       struct code_line *lines, uint32_t *count)
{
	enum v8_tier tier = v8_tier_of(name);
	if (tier < V8_BASELINE || !*count)
		return true;
	uint32_t id = add_function(known, lines->file, start_in(name));
	bool fits = id;
	if (fits && tier == V8_BASELINE) {
		function_at(known, id)->is_whole = true;
		for (uint32_t i = 0; fits && i < *count; i++)
			fits = claim(known, id, positions[i]);
		*count = 0; /* its offsets are those of the bytecode, and not of the machine code */
	}
	known->load_count++;
	for (uint32_t i = 0; fits && i < *count; i++)
		if (!has(known, id, positions[i]))
			count_match(known, positions[i]);
	for (uint32_t i = 0; fits && i < *count; i++)
		fits = mend_line(known, id, positions[i], &lines[i]);
	return fits;
}
