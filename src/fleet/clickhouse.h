/*
 * Statements, inserts and queries over ClickHouse's HTTP interface. SQL is made only of our own words, of
 * numbers, and of names that have passed sql_name_check; all else travels as rows. For one thread at a time.
 */
#pragma once

#include "base/gzip.h"
#include "base/parse.h"
#include "fleet/address.h"
#include "fleet/http.h"
#include "fleet/rows.h"

/* ClickHouse's numbers for the errors that a caller can act on. */
enum clickhouse_code {
	CLICKHOUSE_UNKNOWN_TABLE = 60,
	CLICKHOUSE_UNKNOWN_DATABASE = 81,
	CLICKHOUSE_NOT_CONFIGURED = 139,
	CLICKHOUSE_READ_ONLY = 164,
	CLICKHOUSE_NOT_ALLOWED = 497,
};

struct clickhouse_options {
	struct fleet_address address;
	struct http_options http;
	struct notifier notifier;
};

/* It must not move. */
struct clickhouse {
	struct clickhouse_options options;
	struct http *http;
	struct http_reply reply;
	enum choice defers_inserts; /* whether it could, and so must be told to wait for them */
	bool only_queues;	    /* a statement for a whole cluster is not waited for */
	/* Of the latest error. A job that finds fault with an answer may set the second. */
	int code; /* the server's, or 0 */
	bool may_pass;
};

MUST_CHECK struct wick_error *clickhouse_open(struct clickhouse *server,
					      const struct clickhouse_options *options);
void clickhouse_close(struct clickhouse *server);

/* Runs the job, and again after ever longer pauses while it fails in a way that may pass. */
MUST_CHECK struct wick_error *clickhouse_persist(struct clickhouse *server,
						 struct wick_error *(*job)(void *context), void *context);

/* For a statement that yields no rows. Tables must be named with their database. */
MUST_CHECK PRINTF_LIKE(2, 3) struct wick_error *clickhouse_run(struct clickhouse *server, const char *format,
							       ...);

/* Rows on their way into a table, compressed as they come. It must not move. */
struct insertion {
	const char *table, *columns; /* the latter as when the table is made, with no comma in a type */
	struct sink body;
	struct gzip gzip;
	uint64_t count;
};

MUST_CHECK bool insertion_start(struct insertion *insertion, const char *table, const char *columns);
/* Where the next row is to be put. */
struct text *insertion_add(struct insertion *insertion);
void insertion_release(struct insertion *insertion);
/* Returns once every shard has stored its rows. No row can be added afterwards. */
MUST_CHECK struct wick_error *clickhouse_insert(struct clickhouse *server, struct insertion *insertion);

/* Rows that travel with a query, which knows them as a table. */
struct query_table {
	const char *name, *structure;
	const struct text *rows;
};

/* The first column of every query, so that no row can start as an error's text does. */
#define ROW_MARK "toUInt8(1) AS mark"

struct query {
	struct query_table tables[2];
	/* Reads one row, past its mark. Returns false when memory runs out. */
	bool (*take_row)(void *context, struct cursor *row);
	void *context;
};

/* Tables are those of the fleet's database. After an error, some rows may have been taken. */
MUST_CHECK PRINTF_LIKE(3, 4) struct wick_error *clickhouse_query(struct clickhouse *server,
								 const struct query *query,
								 const char *format, ...);
/*
 * The same for one row of UInt64s, which need not name any table of that database. Without a row, all are 0.
 */
MUST_CHECK PRINTF_LIKE(4, 5) struct wick_error *clickhouse_ask(struct clickhouse *server, uint64_t *numbers,
							       size_t count, const char *format, ...);
