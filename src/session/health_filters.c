#include "session/health_filters.h"

#include "base/spelling.h"

enum {
	WATCHED_NAMES = 8, /* a longer list was not typed, and is not expected to match in full */
	SHORTEST_PART = 3,
};

struct search {
	struct speller speller;
	const char *part;   /* what follows the typed name's last scope */
	const char *longer; /* the weightiest name that holds it */
	uint64_t weight;
	bool is_there;
};

static void offer(struct search *search, const char *name, uint64_t weight)
{
	if (!name)
		return;
	search->is_there |= !strcmp(name, search->speller.typed);
	speller_offer(&search->speller, name);
	if (weight > search->weight && strlen(search->part) >= SHORTEST_PART && strstr(name, search->part)) {
		search->longer = name;
		search->weight = weight;
	}
}

static void offer_functions(struct session *session, struct search *search)
{
	const struct frame_counts *counts = &session->frame_counts;
	for (uint32_t frame = 0; frame < MIN(counts->len, session->catalog->frames.count); frame++) {
		uint32_t function =
			counts->items[frame] ? symbolizer_function_at(session->symbolizer, frame) : 0;
		offer(search, symbolizer_function(session->symbolizer, function)->name, counts->items[frame]);
	}
}

static void offer_binaries(struct session *session, struct search *search)
{
	for (uint32_t id = 0; id < session->catalog->modules.count; id++) {
		const struct module *module = catalog_module(session->catalog, id);
		offer(search, module->short_label, 1);
		search->is_there |= !strcmp(module->label, search->speller.typed);
	}
}

static void offer_commands(struct session *session, struct search *search)
{
	for (uint32_t id = 0; id < session->catalog->tasks.count; id++)
		offer(search, catalog_task(session->catalog, id)->comm, 1);
}

/* `met` has a bit for each name that is known to be there. */
static void check(struct session *session, const char *option, const struct string_list *names, uint64_t met,
		  void (*offer_all)(struct session *, struct search *))
{
	const struct notifier *notifier = &session->options->notifier;
	for (size_t i = 0; names->strings.len <= WATCHED_NAMES && i < names->strings.len; i++) {
		const char *typed = names->strings.items[i], *colon = strrchr(typed, ':');
		if (met & BIT(i) || starts_with(typed, "0x"))
			continue;
		struct search search = { { typed },
					 colon && colon > typed && colon[-1] == ':' ? colon + 1 : typed };
		offer_all(session, &search);
		const char *meant = *search.speller.nearest ? search.speller.nearest : search.longer;
		if (search.is_there || !meant)
			continue;
		/* A list cannot hold a name with a comma. */
		if (strchr(meant, ',') && offer_all == offer_functions)
			notify(notifier,
			       "%s: nothing that was sampled has the whole name '%s'; report --symbol-filter takes a part, such as '%s'",
			       option, typed, search.part);
		else
			notify(notifier,
			       "%s: nothing that was sampled has the whole name '%s'; did you mean '%s'?",
			       option, typed, meant);
	}
}

void health_tell_near_misses(struct session *session)
{
	const struct filter_options *options = &session->options->filter;
	check(session, "--symbols", &options->symbols, session->filter.met_symbols, offer_functions);
	check(session, "--dsos", &options->dsos, 0, offer_binaries);
	check(session, "--comms", &options->comms, 0, offer_commands);
}
