#include "fleet/naming.h"

#include <inttypes.h>

#include "fleet/binaries.h"
#include "fleet/frames.h"

struct naming {
	struct clickhouse *server;
	struct symbol_options options;
};

/* One binary at a time is loaded, and its frames are sent. */
struct christening {
	const struct fleet_binary *binary;
	struct sources sources;
	struct frame_names names;
	struct text stored_name;
	struct insertion insertion;
	uint64_t frames, nameless;
};

static void christening_release(struct christening *christening)
{
	sources_release(&christening->sources);
	frame_names_release(&christening->names);
	text_release(&christening->stored_name);
	insertion_release(&christening->insertion);
}

static bool is_better(const struct frame_names *names, unsigned stored_merit, const char *stored_name)
{
	unsigned merit = frame_names_merit(names);
	return merit / TRUST_LEVELS > stored_merit / TRUST_LEVELS ||
	       (merit > stored_merit && strcmp(names->finding.name ?: "", stored_name) != 0);
}

/* A name is filed under the last day that has its frame, and so lasts as long. */
static bool take_frame(void *context, struct cursor *row)
{
	struct christening *christening = context;
	struct fleet_frame stored = frame_row_take_key(row);
	struct row_home home = { stored.binary, cursor_u16(row) };
	unsigned merit = cursor_u8(row);
	const char *name = take_string(row, &christening->stored_name);
	struct frame frame = { stored.offset, christening->binary->module->id, stored.is_return };
	frame_names_find(&christening->names, &christening->sources, &frame);
	christening->frames++;
	christening->nameless += !christening->names.finding.name;
	christening->names.trust = TRUST_NAMED_LATER;
	if (is_better(&christening->names, merit, name))
		frame_row_put(insertion_add_entry(&christening->insertion, home), &stored,
			      &christening->names);
	return !christening->sources.failed;
}

static void tell(const struct christening *christening, const struct notifier *notifier)
{
	const struct module *module = christening->binary->module;
	struct naming_outcome outcome = sources_outcome(&christening->sources, module->id);
	struct build_id id = module_filing_id(&module->key);
	AUTO(text_release) struct text line = { 0 };
	text_format(&line, "%s (%.8s): better names for %" PRIu64 " of %" PRIu64 " frames", module->label,
		    build_id_format(&id).hex, christening->insertion.count, christening->frames);
	const char *problem = outcome.problem ? outcome.problem : outcome.debug_problem;
	if (problem)
		text_format(&line, ": %s", problem);
	else if (christening->nameless)
		text_format(&line, "; %s no name for %" PRIu64,
			    outcome.is_stripped ? "this file is stripped too, and has" : "it has",
			    christening->nameless);
	notify(notifier, "%s", text_string(&line));
}

struct naming_job {
	const struct naming *naming;
	const struct catalog *catalog;
	const struct fleet_binary *binary;
};

static struct wick_error *name_binary(void *context)
{
	static const struct embedded nothing;
	const struct naming_job *job = context;
	struct clickhouse *server = job->naming->server;
	AUTO(christening_release) struct christening christening = {
		job->binary, { job->catalog, &nothing, job->naming->options, pool_new() }
	};
	TRY_ALLOC(christening.sources.pool && table_start_insertion(TABLE_FRAMES, &christening.insertion));
	TRY(clickhouse_query(
		server, &(struct query){ .take_row = take_frame, &christening },
		"SELECT " ROW_MARK
		", binary_id, file_offset, is_return, max(date), argMax(merit, toUInt32(date) * 256 + merit), "
		"argMax(symbol, toUInt32(date) * 256 + merit) "
		"FROM frames_v1 WHERE binary_id = %" PRIu64
		" GROUP BY binary_id, file_offset, is_return ORDER BY file_offset",
		job->binary->id));
	TRY(clickhouse_insert(server, &christening.insertion));
	tell(&christening, &server->options.notifier);
	return NULL;
}

struct listing {
	struct clickhouse *server;
	struct binary_table *table;
};

static struct wick_error *list_binaries(void *context)
{
	const struct listing *listing = context;
	struct fleet_settings settings;
	binary_table_release(listing->table);
	TRY(fleet_settings_read(listing->server, false, &settings));
	return binary_table_fetch(listing->table, listing->server, NULL);
}

struct wick_error *fleet_name_frames(struct clickhouse *server, const struct symbol_options *options)
{
	struct naming naming = { server, *options };
	naming.options.inlines = naming.options.lines = true;
	AUTO(catalog_drop) struct catalog *catalog = catalog_new();
	TRY_ALLOC(catalog);
	catalog->merges = true;
	AUTO(binary_table_release) struct binary_table table = { catalog };
	TRY(clickhouse_persist(server, list_binaries, &(struct listing){ server, &table }));
	size_t matches = 0;
	vec_each(binary, &table.all) {
		struct build_id id = module_filing_id(&binary->module->key);
		if (!tree_index_names(options->search.symbol_paths, &id))
			continue;
		matches++;
		TRY(clickhouse_persist(server, name_binary,
				       &(struct naming_job){ &naming, catalog, binary }));
	}
	return matches ? NULL
		       : error_new(
				 "no file there has the build ID of any of the fleet's %zu binaries; only frames that have been pushed can be named",
				 table.all.len);
}
