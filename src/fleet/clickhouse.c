#include "fleet/clickhouse.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/idmap.h"
#include "fleet/complaint.h"

#define FIRST_PAUSE (NS_PER_SECOND / 4)
#define PAUSE_STEP (NS_PER_SECOND / 50)

enum {
	TRIES = 5
};

/* A user's profile may turn any limit, or a shard that is away, into a result that is silently cut short. */
#define WHOLE_OR_NOTHING                                                                                             \
	"&skip_unavailable_shards=0&read_overflow_mode=throw&result_overflow_mode=throw&timeout_overflow_mode=throw" \
	"&group_by_overflow_mode=throw&sort_overflow_mode=throw&distinct_overflow_mode=throw"                        \
	"&set_overflow_mode=throw&transfer_overflow_mode=throw&fallback_to_stale_replicas_for_distributed_queries=0"

struct wick_error *clickhouse_open(struct clickhouse *server, const struct clickhouse_options *options)
{
	*server = (struct clickhouse){ *options };
	if (options->http.password && *options->http.password && fleet_address_is_exposed(&options->address))
		notify(&options->notifier, "the password goes to %s unencrypted; use https",
		       options->address.url);
	return http_new(&options->http, &server->http);
}

void clickhouse_close(struct clickhouse *server)
{
	http_free(MOVE(server->http));
	text_release(&server->reply.body);
}

/* Returns false if it is cut short, because a deadline has been set. */
static bool pause_for(const struct clickhouse *server, uint64_t duration)
{
	const _Atomic uint64_t *deadline = server->options.http.deadline;
	/* Hosts that failed together must not all come back together. */
	uint64_t end = clock_now() + duration / 2 + hash_word(clock_now()) % duration;
	while (!(deadline && *deadline)) {
		if (clock_now() >= end)
			return true;
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_STEP }, NULL);
	}
	return false;
}

struct wick_error *clickhouse_persist(struct clickhouse *server, struct wick_error *(*job)(void *context),
				      void *context)
{
	for (unsigned tries = 1;; tries++) {
		server->may_pass = false;
		struct wick_error *error = job(context);
		if (!error || !server->may_pass || tries == TRIES ||
		    !pause_for(server, FIRST_PAUSE << (tries - 1)))
			return error;
		error_free(error);
	}
}

/* With that setting the server keeps its answer until the end, so an error can still get its own status. */
static void start_url(const struct clickhouse *server, const char *sql, struct text *url)
{
	const struct fleet_address *address = &server->options.address;
	text_add(url, address->url, address->server_size);
	text_add_string(url, "?wait_end_of_query=1&query=");
	url_add_escaped(url, sql);
}

/* `text` is where the server's complaint is, if it has one. */
static struct wick_error *refusal(struct clickhouse *server, const char *text)
{
	struct complaint complaint =
		complaint_read(text, server->reply.status, server->options.http.password);
	server->code = complaint.code;
	server->may_pass = complaint.may_pass;
	return error_wrap(complaint.error, "%s", server->options.address.url);
}

static struct wick_error *post(struct clickhouse *server, struct text *url, struct http_request request)
{
	server->code = 0;
	server->may_pass = false;
	request.url = text_string(url);
	TRY_ALLOC(!url->failed);
	struct wick_error *error = http_post(server->http, &request, &server->reply);
	if (error) {
		server->may_pass = server->reply.may_pass;
		return error_wrap(error, "%s", server->options.address.url);
	}
	return server->reply.status == 200 ? NULL : refusal(server, text_string(&server->reply.body));
}

struct wick_error *clickhouse_run(struct clickhouse *server, const char *format, ...)
{
	AUTO(text_release) struct text sql = { 0 }, url = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&sql, format, args);
	va_end(args);
	start_url(server, text_string(&sql), &url);
	text_add_string(&url, server->only_queues ? "&distributed_ddl_task_timeout=0" : "");
	TRY_ALLOC(!sql.failed);
	TRY(post(server, &url, (struct http_request){ 0 }));
	/* A statement for a whole cluster answers with a line for each server. */
	const char *answer = text_string(&server->reply.body);
	return complaint_find(answer) ? refusal(server, answer) : NULL;
}

bool insertion_start(struct insertion *insertion, const char *table, const char *columns)
{
	*insertion = (struct insertion){
		table, columns, { .only_gathers = true }, { &insertion->body, EMPTY_ROWS }
	};
	return gzip_start(&insertion->gzip);
}

struct text *insertion_add(struct insertion *insertion)
{
	gzip_relieve(&insertion->gzip);
	insertion->count++;
	return &insertion->gzip.text;
}

void insertion_release(struct insertion *insertion)
{
	gzip_release(&insertion->gzip);
	text_release(&insertion->body.text);
}

/* They are spelled out so that a later version can add columns. */
static void add_column_names(const char *columns, struct text *out)
{
	while (*columns) {
		text_add(out, columns, strcspn(columns, " "));
		columns += strcspn(columns, ",");
		text_add(out, columns, strspn(columns, ", "));
		columns += strspn(columns, ", ");
	}
}

/* An old server refuses a setting that it does not know. */
static struct wick_error *ask_about_inserts(struct clickhouse *server)
{
	uint64_t count;
	TRY(clickhouse_ask(server, &count, 1,
			   "SELECT " ROW_MARK
			   ", count() FROM system.settings WHERE name = 'wait_for_async_insert'"));
	server->defers_inserts = count ? CHOICE_YES : CHOICE_NO;
	return NULL;
}

struct wick_error *clickhouse_insert(struct clickhouse *server, struct insertion *insertion)
{
	AUTO(text_release) struct text sql = { 0 }, url = { 0 };
	if (!insertion->count)
		return NULL;
	if (server->defers_inserts == CHOICE_OPEN)
		TRY(ask_about_inserts(server));
	gzip_finish(&insertion->gzip);
	text_format(&sql, "INSERT INTO `%s`.%s (", server->options.address.database, insertion->table);
	add_column_names(insertion->columns, &sql);
	text_add_string(&sql, ") FORMAT RowBinary");
	start_url(server, text_string(&sql), &url);
	/* Otherwise the rows for other shards are only queued, and a shard that is away may be left out. */
	text_add_string(&url, "&insert_distributed_sync=1&skip_unavailable_shards=0");
	text_add_string(&url, server->defers_inserts == CHOICE_YES ? "&wait_for_async_insert=1" : "");
	TRY_ALLOC(!sql.failed && !insertion->body.text.failed);
	TRY(post(server, &url, (struct http_request){ .gzipped_body = &insertion->body.text }));
	return server->reply.body.len ? refusal(server, text_string(&server->reply.body)) : NULL;
}

/* Behind a proxy, or without that setting, an error may still follow any number of bytes. */
static struct wick_error *take_rows(struct clickhouse *server, const struct query *query)
{
	const char *start = text_string(&server->reply.body);
	struct cursor rest = cursor_over(start, server->reply.body.len, HOST_BIG_ENDIAN);
	const uint8_t *row = rest.pos;
	for (; cursor_left(&rest) && cursor_u8(&rest) == 1; row = rest.pos) {
		TRY_ALLOC(query->take_row(query->context, &rest));
		if (rest.failed)
			break;
	}
	if (row == rest.end)
		return NULL;
	const char *text = complaint_find_among(start, server->reply.body.len);
	return refusal(server, text ? text : "");
}

static struct wick_error *run_query(struct clickhouse *server, const struct query *query, struct text *sql,
				    bool in_database)
{
	AUTO(text_release) struct text url = { 0 };
	text_add_string(sql, " FORMAT RowBinary");
	start_url(server, text_string(sql), &url);
	text_format(&url, WHOLE_OR_NOTHING "&max_execution_time=%" PRIu64, server->options.http.timeout);
	if (in_database)
		text_format(&url, "&database=%s", server->options.address.database);
	struct http_part parts[ARRAY_LEN(query->tables)];
	size_t count = 0;
	for (; count < ARRAY_LEN(parts) && query->tables[count].name; count++) {
		const struct query_table *table = &query->tables[count];
		text_format(&url, "&%s_format=RowBinary&%s_structure=", table->name, table->name);
		url_add_escaped(&url, table->structure);
		parts[count] = (struct http_part){ table->name, table->rows };
	}
	TRY_ALLOC(!sql->failed);
	TRY(post(server, &url, (struct http_request){ .parts = parts, .part_count = count }));
	return take_rows(server, query);
}

struct wick_error *clickhouse_query(struct clickhouse *server, const struct query *query, const char *format,
				    ...)
{
	AUTO(text_release) struct text sql = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&sql, format, args);
	va_end(args);
	return run_query(server, query, &sql, true);
}

struct numbers {
	uint64_t *items;
	size_t count;
};

static bool take_numbers(void *context, struct cursor *row)
{
	const struct numbers *numbers = context;
	for (size_t i = 0; i < numbers->count; i++)
		numbers->items[i] = cursor_u64(row);
	return true;
}

struct wick_error *clickhouse_ask(struct clickhouse *server, uint64_t *numbers, size_t count,
				  const char *format, ...)
{
	AUTO(text_release) struct text sql = { 0 };
	va_list args;
	va_start(args, format);
	text_vformat(&sql, format, args);
	va_end(args);
	memset(numbers, 0, count * sizeof(*numbers));
	struct query query = { .take_row = take_numbers, .context = &(struct numbers){ numbers, count } };
	return run_query(server, &query, &sql, false);
}
