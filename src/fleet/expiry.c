/* Dropping the days that are past the retention. Old servers have no TTL, so whoever writes does it. */
#include "base/vec.h"
#include "fleet/tables.h"

struct dates {
	uint16_t *items;
	size_t len, cap;
};

static bool take_date(void *dates, struct cursor *row)
{
	return vec_push((struct dates *)dates, cursor_u16(row));
}

static struct wick_error *expire_table(struct clickhouse *server, const struct fleet_settings *settings,
				       const char *table, size_t *most_days)
{
	const char *suffix = *settings->cluster ? LOCAL_SUFFIX : "";
	AUTO(vec_drop) struct dates dates = { 0 };
	TRY(clickhouse_query(server, &(struct query){ .take_row = take_date, &dates },
			     "SELECT " ROW_MARK ", date FROM %s%s WHERE date < '%s' GROUP BY date", table,
			     settings->spreads_statements ? "" : suffix,
			     date_format(fleet_oldest_date(settings)).digits));
	AUTO(text_release) struct text reach = { 0 };
	if (settings->spreads_statements)
		text_format(&reach, " ON CLUSTER `%s`", settings->cluster);
	TRY_ALLOC(!reach.failed);
	vec_each(date, &dates)
		TRY(clickhouse_run(server, "ALTER TABLE `%s`.%s%s%s DROP PARTITION '%s'",
				   server->options.address.database, table, suffix, text_string(&reach),
				   date_format(*date).digits));
	*most_days = MAX(*most_days, dates.len);
	return NULL;
}

struct wick_error *fleet_expire(struct clickhouse *server, const struct fleet_settings *settings)
{
	size_t days = 0;
	for (enum fleet_table table = 0; table < TABLE_SETTINGS; table++)
		TRY(expire_table(server, settings, table_spec(table)->name, &days));
	if (days)
		notify(&server->options.notifier, "dropped %zu day%s from before %s, since %u are kept", days,
		       plural(days), date_format(fleet_oldest_date(settings)).digits,
		       settings->retention_days);
	return NULL;
}
