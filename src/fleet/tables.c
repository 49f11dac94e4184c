#include "fleet/tables.h"

#define HOME "shard UInt64, date Date, "
#define ENTRY HOME "sent DateTime, "

static const struct table_spec specs[FLEET_TABLES] = {
	[TABLE_PUSHES] = { "pushes_v1",
			   HOME
			   "recording UInt64, digest UInt64, generation UInt32, attempt UInt64, series UInt64, "
			   "labels Array(String), begin_ms UInt64, end_ms UInt64, architecture String, "
			   "layout UInt64, event UInt32, event_name String, event_type UInt32, event_config UInt64, "
			   "event_flags UInt64, has_chains UInt8, part UInt64, buckets Array(DateTime), "
			   "bucket_samples Array(UInt64), lost UInt64, health Array(UInt64), stack_ends Array(UInt64)",
			   "", NULL, "shard, end_ms", 1024 },
	/* With an hour's rows of one stack side by side, adding up takes a third of the time. */
	[TABLE_SAMPLES] = { "samples_v1",
			    HOME
			    "series UInt64, hour UInt32, bucket DateTime, part UInt64, stack UInt64, samples UInt64, period UInt64",
			    "", NULL, "series, hour, stack", 8192 },
	[TABLE_STACKS] = { "stacks_v1",
			   ENTRY
			   "series UInt64, stack UInt64, comm String, machine_pid Int32, "
			   "binary_ids Array(UInt64), file_offsets Array(UInt64), are_returns Array(UInt8)",
			   "Replacing", NULL, "series, stack", 512 },
	[TABLE_FRAMES] = { "frames_v1",
			   ENTRY
			   "binary_id UInt64, file_offset UInt64, is_return UInt8, merit UInt8, flags UInt8, "
			   "symbol String, symbol_start UInt64, bias UInt64, file String, line UInt32, "
			   "inlined_symbols Array(String), call_files Array(String), call_lines Array(UInt32)",
			   "Replacing", "merit", "binary_id, file_offset, is_return", 1024 },
	[TABLE_BINARIES] = { "binaries_v1",
			     ENTRY
			     "binary_id UInt64, kind String, cpumode UInt8, build_id String, fingerprint String, "
			     "anchor String, path String, base UInt64",
			     "Replacing", NULL, "binary_id, path", 1024 },
	[TABLE_SETTINGS] = { "settings",
			     "shard UInt64, generation UInt64, format_version UInt32, retention_days UInt32, "
			     "cluster_name String, spreads_statements UInt8",
			     "", NULL, "generation", 1024 },
};

const struct table_spec *table_spec(enum fleet_table table)
{
	return &specs[table];
}

bool table_start_insertion(enum fleet_table table, struct insertion *insertion)
{
	return insertion_start(insertion, specs[table].name, specs[table].columns);
}

struct date_text date_format(uint16_t date)
{
	struct date_text text;
	struct tm parts;
	strftime(text.digits, sizeof(text.digits), "%Y-%m-%d",
		 gmtime_r(&(time_t){ (time_t)date * DAY_SECONDS }, &parts));
	return text;
}

static bool take_settings(void *context, struct cursor *row)
{
	struct fleet_settings *settings = context;
	AUTO(text_release) struct text cluster = { 0 };
	settings->generation = cursor_u64(row);
	settings->format = cursor_u32(row);
	settings->retention_days = cursor_u32(row);
	snprintf(settings->cluster, sizeof(settings->cluster), "%s", take_string(row, &cluster));
	settings->spreads_statements = cursor_u8(row);
	settings->now = cursor_u32(row);
	return !cluster.failed;
}

struct wick_error *fleet_settings_read(struct clickhouse *server, bool may_lack,
				       struct fleet_settings *settings)
{
	const struct fleet_address *address = &server->options.address;
	*settings = (struct fleet_settings){ 0 };
	struct wick_error *error = clickhouse_query(
		server, &(struct query){ .take_row = take_settings, settings },
		"SELECT " ROW_MARK
		", generation, format_version, retention_days, cluster_name, spreads_statements, now() "
		"FROM settings ORDER BY generation DESC LIMIT 1");
	if (error && (may_lack || (server->code != CLICKHOUSE_UNKNOWN_TABLE &&
				   server->code != CLICKHOUSE_UNKNOWN_DATABASE)))
		return error;
	error_free(error);
	if (!settings->generation && !may_lack)
		return error_new("%s has no fleet in its database %s; 'perfwick fleet init' makes the tables",
				 address->url, address->database);
	if (settings->format > FLEET_FORMAT)
		return error_new("the tables at %s are of format %u, which needs a newer perfwick",
				 address->url, settings->format);
	return *settings->cluster ? sql_name_check("cluster", settings->cluster) : NULL;
}

struct wick_error *fleet_settings_write(struct clickhouse *server, const struct fleet_settings *settings,
					uint64_t slots)
{
	AUTO(insertion_release) struct insertion insertion = { 0 };
	TRY_ALLOC(table_start_insertion(TABLE_SETTINGS, &insertion));
	for (uint64_t shard = 0; shard < slots; shard++) {
		struct text *row = insertion_add(&insertion);
		put_u64(row, shard);
		put_u64(row, settings->generation);
		put_u32(row, settings->format);
		put_u32(row, settings->retention_days);
		put_string(row, settings->cluster);
		put_u8(row, settings->spreads_statements);
	}
	return clickhouse_insert(server, &insertion);
}
