/* The tables of a fleet. docs/fleet-tables.md has the format, which is promised for good. */
#pragma once

#include <time.h>

#include "fleet/clickhouse.h"

#define LOCAL_SUFFIX "_local" /* in a cluster, of the table that holds one shard's rows */

enum {
	FLEET_FORMAT = 1,
	BUCKET_SECONDS = 60,
	HOUR_SECONDS = 60 * 60,
	DAY_SECONDS = 24 * HOUR_SECONDS,
};

/* Days are dropped in this order, so that no push outlives what it refers to. */
enum fleet_table {
	TABLE_PUSHES,
	TABLE_SAMPLES,
	TABLE_STACKS,
	TABLE_FRAMES,
	TABLE_BINARIES,
	TABLE_SETTINGS, /* alone has no days */
	FLEET_TABLES,
};

struct table_spec {
	const char *name, *columns;
	const char *family,
		*version; /* what goes before "MergeTree", and the column that picks among twins */
	const char *order;
	unsigned granule; /* rows */
};

const struct table_spec *table_spec(enum fleet_table table);
MUST_CHECK bool table_start_insertion(enum fleet_table table, struct insertion *insertion);

/* What each row of a table with days starts with. */
struct row_home {
	uint64_t shard; /* any number; equal ones go to the same shard */
	uint16_t date;	/* days since 1970, in UTC */
};

static inline struct text *insertion_add_at(struct insertion *insertion, struct row_home home)
{
	struct text *row = insertion_add(insertion);
	put_u64(row, home.shard);
	put_u16(row, home.date);
	return row;
}

/*
 * The same for a stack, frame or binary. A replicated table drops a block that it has seen before, even if
 * that has been lost since, so these rows say when they were sent.
 */
static inline struct text *insertion_add_entry(struct insertion *insertion, struct row_home home)
{
	struct text *row = insertion_add_at(insertion, home);
	put_u32(row, (uint32_t)time(NULL));
	return row;
}

struct date_text {
	char digits[sizeof("2000-01-01")];
};

struct date_text date_format(uint16_t date);

struct fleet_settings {
	uint64_t generation; /* 0 if there are none yet */
	uint32_t format, retention_days;
	char cluster[LONGEST_SQL_NAME + 1]; /* or empty */
	bool spreads_statements;	    /* ON CLUSTER works */
	uint32_t now;			    /* by the server's clock */
};

/*
 * Fails for a format of a later version, and unless `may_lack`, without any.
 */
MUST_CHECK struct wick_error *fleet_settings_read(struct clickhouse *server, bool may_lack,
						  struct fleet_settings *settings);
/* Gives each shard a copy; `slots` is the sum of their weights. */
MUST_CHECK struct wick_error *fleet_settings_write(struct clickhouse *server,
						   const struct fleet_settings *settings, uint64_t slots);

static inline uint16_t fleet_today(const struct fleet_settings *settings)
{
	return (uint16_t)(settings->now / DAY_SECONDS);
}

static inline uint16_t fleet_oldest_date(const struct fleet_settings *settings)
{
	return (uint16_t)(fleet_today(settings) - MIN(fleet_today(settings), settings->retention_days));
}

/* Drops the days before that, on all the servers that a statement reaches, and tells if there were any. */
MUST_CHECK struct wick_error *fleet_expire(struct clickhouse *server, const struct fleet_settings *settings);
