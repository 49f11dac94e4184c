#include "session/session.h"

#include <sys/utsname.h>

struct wick_error *session_open(const struct session_options *options, struct session **out)
{
	AUTO(session_drop) struct session *session = malloc(sizeof(*session));
	TRY_ALLOC(session);
	*session = (struct session){ .options = options, .catalog = catalog_new() };
	TRY_ALLOC(session->catalog);
	TRY(scanner_open(options->path, options->force, session->catalog, &session->scanner));
	const struct header *header = session->header = scanner_header(session->scanner);
	if (options->filter.time)
		TRY(time_ranges_parse(&session->filter.times, options->filter.time, header));
	if (options->filter.cpus.len && !(header_sample_types(header) & PERF_SAMPLE_CPU))
		return error_new("cannot select CPUs: the samples in %s do not say where they were taken",
				 options->path);
	*out = MOVE(session);
	return NULL;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	scanner_free(session->scanner);
	filter_release(&session->filter);
	symbolizer_free(session->symbolizer);
	catalog_free(session->catalog);
	free(session);
}

static bool agrees(const struct header *header, unsigned feature, const char *here)
{
	const char *there = header_feature_string(header, feature);
	return !there || !strcmp(there, here);
}

static bool may_be_this_kernel(const struct header *header)
{
	struct utsname names;
	return !uname(&names) && header_machine(header) == host_machine() &&
	       agrees(header, FEATURE_OSRELEASE, names.release) &&
	       agrees(header, FEATURE_HOSTNAME, names.nodename);
}

static bool samples_kernel(const struct header *header)
{
	vec_each(event, &header->events)
		if (!((*event)->attr.flags & ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

struct wick_error *session_start(struct session *session, struct session_needs needs)
{
	const struct session_options *options = session->options;
	needs.chains &= !!(header_sample_types(session->header) & PERF_SAMPLE_CALLCHAIN);
	struct symbol_options symbols = options->symbols;
	symbols.search.recorded_by = session->header->modified;
	symbols.search.same_kernel = may_be_this_kernel(session->header);
	symbols.inlines &= needs.chains;
	symbols.lines = needs.lines;
	session->symbolizer = symbolizer_new(session->catalog, &symbols);
	TRY_ALLOC(session->symbolizer);
	session->prefetches = needs.names || needs.lines;
	if (session->prefetches && samples_kernel(session->header))
		symbolizer_prefetch_kernel(session->symbolizer);
	session->filter = (struct filter){ &options->filter, session->catalog, session->symbolizer,
					   session->filter.times };
	struct resolver_options resolving = { needs.chains, needs.raw,
					      options->max_frames ? options->max_frames : UINT32_MAX };
	return scanner_start(session->scanner, &resolving, &symbols.search);
}

const struct batch *session_next(struct session *session)
{
	const struct batch *batch = scanner_next(session->scanner);
	if (batch && session->prefetches)
		symbolizer_prefetch(session->symbolizer, batch->frame_count);
	return batch;
}

struct wick_error *session_finish(struct session *session)
{
	return scanner_stop(session->scanner);
}

static void tell_health(struct session *session)
{
	const struct notifier *notifier = &session->options->notifier;
	const struct scan_totals *totals = scanner_totals(session->scanner);
	health_tell(&totals->health, notifier);
	if (session->prefetches)
		health_tell_names(session->catalog, session->symbolizer, &totals->resolver->frame_counts,
				  notifier);
}

struct wick_error *session_conclude(struct session *session, struct wick_error *damage,
				    struct wick_error *own)
{
	if (!own && symbolizer_failed(session->symbolizer))
		own = error_no_memory();
	if (!own)
		tell_health(session);
	return error_first(own, damage);
}
