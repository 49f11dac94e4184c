#include "flame/name_families.h"

#include <ctype.h>

enum {
	MOST_APART = 8
};

/* Up to its last number. What follows that varies too, since the kernel cuts names short. 0 without one. */
static int stem_length(const char *name)
{
	int end = (int)strlen(name);
	while (end && !isdigit((unsigned char)name[end - 1]))
		end--;
	while (end && isdigit((unsigned char)name[end - 1]))
		end--;
	return end;
}

bool name_families_find(struct name_families *families, const struct tally *tally, const struct event *event,
			struct interner *names)
{
	AUTO(text_release) struct text family = { 0 };
	for (uint32_t path = 1; path <= tally_path_count(tally); path++) {
		const struct origin *origin = tally_origin(tally, tally_path(tally, path)->origin);
		int stem = origin->event == event && !idmap_get(&families->by_name, (uintptr_t)origin->comm)
				   ? stem_length(origin->comm)
				   : 0;
		if (!stem)
			continue;
		family.len = 0;
		text_format(&family, "%.*s*", stem, origin->comm);
		uint32_t id = interner_add(names, text_string(&family), family.len);
		if (!id || !vec_cover(&families->sizes, id) ||
		    !idmap_put(&families->by_name, (uintptr_t)origin->comm, id))
			return false;
		families->sizes.items[id]++;
	}
	return !family.failed;
}

void name_families_release(struct name_families *families)
{
	idmap_release(&families->by_name);
	vec_release(&families->sizes);
}

const char *name_families_fold(const struct name_families *families, const struct interner *names,
			       const char *name)
{
	uint32_t id = idmap_get(&families->by_name, (uintptr_t)name);
	return id && families->sizes.items[id] > MOST_APART ? interner_key(names, id) : name;
}
