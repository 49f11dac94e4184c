#include "perfdata/event_groups.h"

struct group_walk group_walk_over(const struct header *header)
{
	struct group_walk walk = { header, header_feature(header, FEATURE_GROUP_DESC) };
	walk.left = cursor_u32(&walk.rest);
	return walk;
}

static uint64_t end_of(struct event_group group)
{
	return (uint64_t)group.first + group.count;
}

struct event_group group_walk_to(struct group_walk *walk, const struct event *event)
{
	for (; walk->left && end_of(walk->latest) <= event->index; walk->left--) {
		const char *name = cursor_counted_string(&walk->rest);
		struct event_group group = { strcmp(name, "{anon_group}") ? name : "",
					     cursor_u32(&walk->rest) };
		group.count = cursor_u32(&walk->rest);
		/* Groups that overlap are damage. */
		if (walk->rest.failed || group.first < end_of(walk->latest) ||
		    end_of(group) > walk->header->events.len)
			walk->left = 1;
		else
			walk->latest = group;
	}
	bool is_member = event->index - walk->latest.first < walk->latest.count;
	return is_member ? walk->latest : (struct event_group){ "", event->index, 1 };
}

void event_group_add_text(const struct header *header, struct event_group group, struct text *out)
{
	if (group.count > 1) {
		text_add_printable(out, group.name);
		text_add_char(out, '{');
	}
	for (uint32_t i = 0; i < group.count; i++)
		text_format(out, "%s%s", i ? "," : "", header->events.items[group.first + i]->name);
	text_add_string(out, group.count > 1 ? "}" : "");
}
