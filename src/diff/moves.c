#include "diff/moves.h"

#include <ctype.h>

#include "tally/flame_name.h"

/* The functions whose names are equal but for what an edit changes. */
struct family {
	uint32_t places[SIDES]; /* of one of them on each side, or 0 */
	bool is_ambiguous;	/* a side has several */
};

struct inquiry {
	const struct tally *tally;
	VEC(uint8_t) sides_by_place; /* a bit for each */
	struct interner stems;
	VEC(struct family) families; /* by stem */
	struct text stem;
};

static void inquiry_release(struct inquiry *inquiry)
{
	vec_release(&inquiry->sides_by_place);
	interner_release(&inquiry->stems);
	vec_release(&inquiry->families);
	text_release(&inquiry->stem);
}

void moves_release(struct moves *moves)
{
	idmap_release(&moves->place_by_name);
}

static const char *name_at(const struct inquiry *inquiry, uint32_t place)
{
	return place_function(inquiry->tally, tally_place(inquiry->tally, place))->name;
}

static bool find_sides(struct inquiry *inquiry, size_t baselines)
{
	const struct tally *tally = inquiry->tally;
	if (!vec_cover(&inquiry->sides_by_place, placer_place_count(&tally->placer)))
		return false;
	for (uint32_t id = 1; id <= tally_path_count(tally); id++) {
		const struct path *path = tally_path(tally, id);
		enum side side = tally_origin(tally, path->origin)->recording < baselines ? BEFORE : AFTER;
		for (uint32_t i = 0; i <= path->depth; i++)
			inquiry->sides_by_place.items[i < path->depth ? path->places[i] : path->leaf] |=
				(uint8_t)BIT(side);
	}
	return true;
}

/* As in "JS:parse /app/a.js:12:3" and "py::parse:/app/a.py". NULL for Java's "Lcom/app/A;". */
static const char *find_folder(const char *name)
{
	for (const char *at = name; (at = strchr(at, '/')); at++)
		if (at > name && strchr(" :", at[-1]))
			return at;
	return NULL;
}

/* All that tells two such functions apart is their position. */
static bool is_anonymous(const char *name)
{
	const char *blank = strchr(name, ' ');
	return !blank || blank == name || blank[-1] == ':';
}

/* Of Java's "int a.B.run(int)" and .NET's "int32 [a] B::Run(int32)[Optimized]". Adds nothing for other names.
 */
static void add_method_stem(struct text *stem, const char *name)
{
	const char *open = strchr(name, '('), *close = strrchr(name, ')');
	if (flame_is_java_method(name)) {
		flame_add_brief_name(stem, name);
	} else if (open && close && close > open && memmem(name, (size_t)(open - name), "::", 2)) {
		text_add(stem, name, (size_t)(open - name));
		text_add_string(stem, close);
	}
}

static void add_generated_stem(struct text *stem, const char *name, bool keeps_line)
{
	const char *folder = find_folder(name), *file = strrchr(name, '/');
	if (!folder) {
		add_method_stem(stem, name);
		return;
	}
	const char *line = strchr(file, ':');
	bool drops_line = !keeps_line && line && isdigit((unsigned char)line[1]);
	text_add(stem, name, (size_t)(folder - name));
	text_add(stem, file, drops_line ? (size_t)(line - file) : strlen(file));
	if (drops_line && is_anonymous(name))
		text_add_string(stem,
				strrchr(line, ':')); /* its column, which an edit of other lines leaves */
}

/* How much of a C++ name comes before its parameters. Other names are whole. */
static size_t length_without_parameters(const char *name, size_t length)
{
	const char *end = memrchr(name, ')', length);
	if (!end || (end + 1 < name + length && end[1] != ' '))
		return length;
	size_t depth = 0;
	for (const char *at = end; at > name; at--) {
		depth += (size_t)((*at == ')') - (*at == '('));
		if (!depth)
			return memchr(end, '>', (size_t)(name + length - end)) ? length : (size_t)(at - name);
	}
	return length;
}

/* gcc numbers the copies that it makes for some callers, as "parse.isra.0" or "f(int) [clone .constprop.1]".
 */
static void add_compiled_stem(struct text *stem, const char *name, bool keeps_copy)
{
	const char *copy = flame_find_copy_mark(name);
	text_add(stem, name, length_without_parameters(name, (size_t)(copy - name)));
	/* These two are pieces of a function, and never the whole. */
	if (keeps_copy || strstr(copy, ".part.") || strstr(copy, ".cold"))
		text_add_string(stem, copy);
}

/* Leaves it empty for what is not to be matched. */
static void make_stem(struct inquiry *inquiry, uint32_t id, bool is_strict)
{
	const struct place *place = tally_place(inquiry->tally, id);
	const struct function *function = place_function(inquiry->tally, place);
	inquiry->stem.len = 0;
	if (!inquiry->sides_by_place.items[id] || !function->name || function->is_stand_in)
		return;
	if (place_module(inquiry->tally, place)->key.kind == MODULE_JIT)
		add_generated_stem(&inquiry->stem, function->name, is_strict);
	else if (place_module(inquiry->tally, place)->key.kind == MODULE_FILE)
		add_compiled_stem(&inquiry->stem, function->name, is_strict);
}

static bool join_family(struct inquiry *inquiry, uint32_t place)
{
	uint32_t id = interner_add(&inquiry->stems, inquiry->stem.data, inquiry->stem.len);
	if (!id || !vec_cover(&inquiry->families, id))
		return false;
	struct family *family = &inquiry->families.items[id];
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!(inquiry->sides_by_place.items[place] & BIT(side)))
			continue;
		family->is_ambiguous |= family->places[side] &&
					name_at(inquiry, family->places[side]) != name_at(inquiry, place);
		family->places[side] = place;
	}
	return true;
}

static bool match(struct inquiry *inquiry, bool is_strict, struct moves *moves)
{
	interner_release(&inquiry->stems);
	vec_release(&inquiry->families);
	for (uint32_t id = 1; id < inquiry->sides_by_place.len; id++) {
		make_stem(inquiry, id, is_strict);
		if (inquiry->stem.failed || (inquiry->stem.len && !join_family(inquiry, id)))
			return false;
	}
	vec_each(family, &inquiry->families) {
		if (family->is_ambiguous || !family->places[BEFORE] || !family->places[AFTER])
			continue;
		const char *before = name_at(inquiry, family->places[BEFORE]);
		if (before != name_at(inquiry, family->places[AFTER]) &&
		    !idmap_put(&moves->place_by_name, (uintptr_t)before, family->places[AFTER]))
			return false;
	}
	return true;
}

bool moves_find(struct moves *moves, const struct rename_search *search)
{
	AUTO(inquiry_release) struct inquiry inquiry = { search->tally };
	if (!search->is_wanted)
		return true;
	if (!find_sides(&inquiry, search->baselines) || !match(&inquiry, true, moves) ||
	    !match(&inquiry, false, moves))
		return false;
	size_t count = moves->place_by_name.count;
	if (count)
		notify(&search->tally->session->options->notifier,
		       "matching %zu function%s whose name%s changed only in parameters, line or folder",
		       count, plural(count), count == 1 ? " has" : "s have");
	return true;
}
