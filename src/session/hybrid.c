#include "session/hybrid.h"

#include "perfdata/event_names.h"

static bool is_listed_as_core(const struct header *header, const char *name, size_t length)
{
	struct cursor c = header_feature(header, FEATURE_HYBRID_TOPOLOGY);
	for (uint32_t count = cursor_u32(&c); count && cursor_left(&c); count--) {
		const char *pmu = cursor_counted_string(&c);
		if (strlen(pmu) == length && !strncmp(pmu, name, length))
			return true;
		cursor_counted_string(&c);
	}
	return false;
}

size_t hybrid_prefix_length(const struct header *header, const struct event *event)
{
	const char *name = event->name;
	size_t length = strcspn(name, "/");
	bool is_core = name[length] && (starts_with(name, "cpu_") || starts_with(name, "armv") ||
					is_listed_as_core(header, name, length));
	return is_core ? length + 1 : 0;
}

static bool has_pmu_in_config(const struct event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE) && attr->config >> 32;
}

/* A number may stand for different things on different cores, and a name does not. */
static bool is_given_by_name(const char *terms)
{
	bool is_raw = *terms == 'r' && strspn(terms + 1, "0123456789abcdefx") + 1 == strcspn(terms, ",/:");
	return !is_raw && terms[strcspn(terms, "=,/")] != '=';
}

static bool count_the_same(const struct header *header, const struct event *a, const struct event *b)
{
	const uint64_t scope = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST;
	if (has_pmu_in_config(&a->attr) && has_pmu_in_config(&b->attr))
		return a->attr.type == b->attr.type && a->attr.config != b->attr.config &&
		       (uint32_t)a->attr.config == (uint32_t)b->attr.config &&
		       !((a->attr.flags ^ b->attr.flags) & scope);
	size_t ours = hybrid_prefix_length(header, a), theirs = hybrid_prefix_length(header, b);
	return ours && theirs && strncmp(a->name, b->name, ours) != 0 &&
	       !strcmp(a->name + ours, b->name + theirs) && is_given_by_name(a->name + ours);
}

static bool are_laid_out_alike(const struct event_attr *a, const struct event_attr *b)
{
	return a->sample_type == b->sample_type && a->read_format == b->read_format &&
	       a->branch_sample_type == b->branch_sample_type && a->sample_regs_user == b->sample_regs_user &&
	       a->sample_regs_intr == b->sample_regs_intr;
}

/* How many earlier events count the same on the same kind of core. */
static size_t repetition_of(const struct header *header, const struct event *event)
{
	size_t count = 0;
	for (uint32_t i = 0; i < event->index; i++) {
		const struct event *other = header->events.items[i];
		count += other->attr.type == event->attr.type && other->attr.config == event->attr.config &&
			 other->attr.flags == event->attr.flags;
	}
	return count;
}

struct event *hybrid_partner(const struct header *header, const struct event *event)
{
	if (!has_pmu_in_config(&event->attr) && !hybrid_prefix_length(header, event))
		return NULL;
	/* An event that was asked for twice must not count twice. */
	size_t repetition = repetition_of(header, event);
	vec_each(other, &header->events)
		if (count_the_same(header, event, *other) &&
		    are_laid_out_alike(&event->attr, &(*other)->attr) && !repetition--)
			return *other;
	return NULL;
}

/* "cpu_core/cycles/P" becomes "cycles:P", and "cpu_core/cycles:u/" becomes "cycles:u". */
static void add_common_name(const struct header *header, const struct event *event, struct text *out)
{
	size_t prefix = hybrid_prefix_length(header, event);
	if (!prefix) {
		struct event_attr generic = event->attr;
		generic.config = (uint32_t)generic.config;
		event_default_name(&generic, out);
		return;
	}
	const char *terms = event->name + prefix;
	size_t length = strcspn(terms, "/");
	const char *modifiers = terms + length + strspn(terms + length, "/:");
	text_add(out, terms, length);
	if (*modifiers)
		text_format(out, ":%s", modifiers);
}

bool hybrid_merge(const struct header *header, struct catalog *catalog, struct event_map *leads)
{
	AUTO(vec_drop) VEC(struct event *) renamed = { 0 };
	vec_each(event, &header->events) {
		struct event *partner = hybrid_partner(header, *event);
		bool follows = partner && partner->index < (*event)->index;
		if (!vec_push(leads, follows ? partner : *event) ||
		    (partner && !follows && !vec_push(&renamed, *event)))
			return false;
	}
	if (!renamed.len)
		leads->len = 0;
	vec_each(lead, &renamed) {
		AUTO(text_release) struct text name = { 0 };
		add_common_name(header, *lead, &name);
		(*lead)->name = catalog_add_name(catalog, text_string(&name));
		catalog->failed |= name.failed;
	}
	return !catalog->failed;
}
