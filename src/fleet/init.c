#include "fleet/init.h"

#include <inttypes.h>

#include "fleet/tables.h"

struct founding {
	struct clickhouse *servers;
	size_t count;
	const struct init_options *options;
	/* What the first server says of the cluster. */
	uint64_t nodes, shards, slots;
	bool is_replicated, spreads_statements;
};

static const char *database_of(const struct founding *founding)
{
	return founding->servers->options.address.database;
}

/* A server without ZooKeeper says so in several ways, but never in one that may pass. */
static struct wick_error *ask_for_zookeeper(struct clickhouse *server, bool *is_there)
{
	uint64_t count;
	struct wick_error *error = clickhouse_ask(
		server, &count, 1, "SELECT " ROW_MARK ", count() FROM system.zookeeper WHERE path = '/'");
	*is_there = !error;
	if (!error || !server->code || server->may_pass || server->code == CLICKHOUSE_NOT_ALLOWED)
		return error;
	error_free(error);
	return NULL;
}

static struct wick_error *survey_cluster(struct founding *founding)
{
	struct clickhouse *server = founding->servers;
	const char *cluster = founding->options->cluster;
	uint64_t sizes[3], macros;
	bool has_zookeeper;
	TRY(clickhouse_ask(server, sizes, ARRAY_LEN(sizes),
			   "SELECT " ROW_MARK
			   ", count(), countIf(replica_num = 1), sumIf(shard_weight, replica_num = 1) "
			   "FROM system.clusters WHERE cluster = '%s'",
			   cluster));
	if (!sizes[0])
		return error_new("%s knows no cluster '%s'; remote_servers in its configuration lists them",
				 server->options.address.url, cluster);
	TRY(ask_for_zookeeper(server, &has_zookeeper));
	TRY(clickhouse_ask(server, &macros, 1,
			   "SELECT " ROW_MARK
			   ", count() FROM system.macros WHERE macro IN ('shard', 'replica')"));
	founding->nodes = sizes[0];
	founding->shards = sizes[1];
	founding->slots = sizes[2];
	founding->is_replicated = has_zookeeper && macros == 2;
	founding->spreads_statements = has_zookeeper;
	if (founding->nodes > founding->shards && !founding->is_replicated)
		return error_new("the cluster '%s' has replicas, which would drift apart without %s", cluster,
				 has_zookeeper ? "the macros 'shard' and 'replica' on each server"
					       : "ZooKeeper or Keeper");
	return NULL;
}

static struct wick_error *check_earlier(const struct founding *founding, struct clickhouse *server)
{
	uint64_t tables[2];
	TRY(clickhouse_ask(server, tables, ARRAY_LEN(tables),
			   "SELECT " ROW_MARK ", count(), countIf(engine = 'Distributed') FROM system.tables "
			   "WHERE database = '%s' AND name = 'settings'",
			   database_of(founding)));
	if (!tables[0] || !tables[1] == !founding->options->cluster)
		return NULL;
	return error_new(
		"the tables at %s were made %s --cluster; %s, or name another database, as in ?database=NAME",
		server->options.address.url, tables[1] ? "with" : "without",
		tables[1] ? "give it again" : "leave it out");
}

static void add_engine(const struct founding *founding, const struct table_spec *spec, bool has_days,
		       struct text *out)
{
	text_format(out, "%s%sMergeTree(", founding->is_replicated ? "Replicated" : "", spec->family);
	if (founding->is_replicated)
		text_format(out, "'/clickhouse/tables/{shard}/%s/%s', '{replica}'%s", database_of(founding),
			    spec->name, spec->version ? ", " : "");
	text_format(out, "%s) %sORDER BY (%s) SETTINGS index_granularity = %u",
		    spec->version ? spec->version : "", has_days ? "PARTITION BY date " : "", spec->order,
		    spec->granule);
}

/* `reach` is empty, or says ON CLUSTER. */
static struct wick_error *create_tables(const struct founding *founding, struct clickhouse *server,
					const char *reach)
{
	const char *database = database_of(founding), *cluster = founding->options->cluster;
	TRY(clickhouse_run(server, "CREATE DATABASE IF NOT EXISTS `%s`%s", database, reach));
	for (enum fleet_table table = 0; table < FLEET_TABLES; table++) {
		const struct table_spec *spec = table_spec(table);
		AUTO(text_release) struct text engine = { 0 };
		add_engine(founding, spec, table != TABLE_SETTINGS, &engine);
		TRY_ALLOC(!engine.failed);
		TRY(clickhouse_run(server, "CREATE TABLE IF NOT EXISTS `%s`.%s%s%s (%s) ENGINE = %s",
				   database, spec->name, cluster ? LOCAL_SUFFIX : "", reach, spec->columns,
				   text_string(&engine)));
		if (cluster)
			TRY(clickhouse_run(
				server,
				"CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s) ENGINE = Distributed('%s', '%s', '%s" LOCAL_SUFFIX
				"', shard)",
				database, spec->name, reach, spec->columns, cluster, database, spec->name));
	}
	return NULL;
}

static struct wick_error *create_everywhere(struct founding *founding)
{
	const char *cluster = founding->options->cluster;
	if (founding->spreads_statements) {
		char reach[LONGEST_SQL_NAME + sizeof(" ON CLUSTER ``")];
		snprintf(reach, sizeof(reach), " ON CLUSTER `%s`", cluster);
		struct wick_error *error = create_tables(founding, founding->servers, reach);
		if (founding->servers->code != CLICKHOUSE_NOT_CONFIGURED)
			return error;
		error_free(error);
		founding->spreads_statements = false;
	}
	if (founding->count < founding->nodes)
		return error_new(
			"the cluster '%s' has %" PRIu64
			" servers, and no distributed_ddl with ZooKeeper to pass statements on; give --url for each",
			cluster, founding->nodes);
	for (size_t i = 0; i < founding->count; i++)
		TRY(create_tables(founding, &founding->servers[i], ""));
	return NULL;
}

static struct wick_error *settle(const struct founding *founding, struct fleet_settings *settings)
{
	struct clickhouse *server = founding->servers;
	const char *cluster = founding->options->cluster ? founding->options->cluster : "";
	TRY(fleet_settings_read(server, true, settings));
	if (settings->generation && strcmp(settings->cluster, cluster) != 0)
		return error_new("the tables at %s were made for the cluster '%s'",
				 server->options.address.url, settings->cluster);
	settings->generation++;
	settings->format = FLEET_FORMAT;
	settings->retention_days = founding->options->retention_days ?: settings->retention_days ?: USUAL_RETENTION_DAYS;
	settings->spreads_statements = founding->spreads_statements;
	snprintf(settings->cluster, sizeof(settings->cluster), "%s", cluster);
	TRY(fleet_settings_write(server, settings, founding->slots));
	/* A replica may not have them yet, so only the date is taken from the server. */
	uint64_t now;
	TRY(clickhouse_ask(server, &now, 1, "SELECT " ROW_MARK ", toUInt64(toUnixTimestamp(now()))"));
	settings->now = (uint32_t)now;
	return NULL;
}

static void tell(const struct founding *founding, const struct fleet_settings *settings)
{
	AUTO(text_release) struct text where = { 0 };
	if (founding->options->cluster)
		text_format(&where, "%" PRIu64 " shard%s of the cluster %s, %s", founding->shards,
			    plural(founding->shards), settings->cluster,
			    founding->is_replicated ? "replicated" : "not replicated");
	else
		text_add_string(&where, "one server");
	notify(&founding->servers->options.notifier,
	       "the database %s is ready on %s, and keeps samples for %u day%s", database_of(founding),
	       text_string(&where), settings->retention_days, plural(settings->retention_days));
}

static struct wick_error *found(struct founding *founding)
{
	if (founding->options->cluster)
		TRY(survey_cluster(founding));
	for (size_t i = 0; i < founding->count; i++)
		TRY(check_earlier(founding, &founding->servers[i]));
	TRY(create_everywhere(founding));
	struct fleet_settings settings;
	TRY(settle(founding, &settings));
	for (size_t i = 0; i < (settings.spreads_statements ? 1 : founding->count); i++)
		TRY(fleet_expire(&founding->servers[i], &settings));
	tell(founding, &settings);
	return NULL;
}

static struct wick_error *attempt(void *context)
{
	struct founding *founding = context;
	for (size_t i = 0; i < founding->count; i++)
		founding->servers[i].may_pass = false;
	struct wick_error *error = found(founding);
	for (size_t i = 0; i < founding->count; i++)
		founding->servers->may_pass |= founding->servers[i].may_pass;
	return error;
}

struct wick_error *fleet_init(struct clickhouse *servers, size_t count, const struct init_options *options)
{
	struct founding founding = { servers, count, options, .nodes = 1, .shards = 1, .slots = 1 };
	if (options->cluster)
		TRY(sql_name_check("cluster", options->cluster));
	else if (count > 1)
		return error_new("several servers hold one fleet only as a cluster; name it with --cluster");
	for (size_t i = 0; i < count; i++)
		if (strcmp(servers[i].options.address.database, database_of(&founding)) != 0)
			return error_new("all the URLs must name the same database");
	return clickhouse_persist(servers, attempt, &founding);
}
