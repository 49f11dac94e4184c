/* A fleet's answers, through a view. An input is one answer after another, each behind its size in two bytes.
 */
#include "export/export.h"
#include "fleet/fetch.h"
#include "fleet/moments.h"
#include "fuzz.h"

/* These three take the place of fleet/http.c. */
struct http {
	struct cursor answers;
};

struct wick_error *http_new(const struct http_options *options, struct http **out)
{
	(void)options;
	REQUIRE(*out = calloc(1, sizeof(**out)));
	return NULL;
}

void http_free(struct http *http)
{
	free(http);
}

struct wick_error *http_post(struct http *http, const struct http_request *request, struct http_reply *reply)
{
	(void)request;
	size_t size = cursor_u16(&http->answers);
	struct cursor answer = cursor_split(&http->answers, MIN(size, cursor_left(&http->answers)), 1);
	reply->status = 200;
	reply->body.len = 0;
	text_add(&reply->body, answer.pos, cursor_left(&answer));
	return NULL;
}

static bool export(struct aggregate *aggregate, const struct export_format *format)
{
	struct session_options options = { .symbols.inlines = true, .aggregate = aggregate };
	AUTO(session_drop) struct session *session = NULL;
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	REQUIRE(!output_file_open(&file, "/dev/null", 0666));
	return fuzz_succeeded(session_open(&options, &session)) &&
	       fuzz_succeeded(export_run(session, &(struct export_options){ format }, &file));
}

static bool read_fleet(const uint8_t *data, size_t size, const struct export_format *format)
{
	static const _Atomic uint64_t past = 1; /* so that nothing is tried again */
	struct clickhouse_options options = { .http = { .password = "word", .deadline = &past } };
	REQUIRE(!fleet_address_parse(&options.address, "http://localhost"));
	AUTO(clickhouse_close) struct clickhouse server = { 0 };
	AUTO(aggregate_release) struct aggregate aggregate = { 0 };
	REQUIRE(!clickhouse_open(&server, &options));
	server.http->answers = cursor_over(data, size, HOST_BIG_ENDIAN);
	size_t baselines;
	struct fetch_request request = { &(struct fleet_selection){ .since = 0 } };
	return fuzz_succeeded(fleet_fetch(&server, request, &aggregate, &baselines)) &&
	       export(&aggregate, format);
}

/* What users type for a fleet. */
static void parse_words(const uint8_t *data, size_t size)
{
	AUTO(heap_drop) char *text = fuzz_string(data, MIN(size, 300));
	AUTO(string_list_release) struct string_list labels = { 0 };
	struct fleet_address address;
	uint32_t moment, again;
	fuzz_succeeded(labels_add(&labels, text, false));
	if (fuzz_succeeded(fleet_address_parse(&address, text)))
		REQUIRE(!strpbrk(address.database, "`'\\ "));
	if (fuzz_succeeded(moment_parse(&moment, text, INT32_MAX)))
		REQUIRE(!moment_parse(&again, moment_format(moment).text, 0) &&
			again == moment - moment % 60);
}

static size_t count_formats(void)
{
	size_t count = 0;
	while (export_formats[count].name)
		count++;
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t way = fuzz_take_way(data, &size, count_formats());
	read_fleet(data, size, &export_formats[way]);
	parse_words(data, size);
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const words[] = { "https://db:8443/way?database=a-b", "2026-03-01T14:30:05+01:00",
					     "90m", "a=b" };
	seeds_add_file(seeds, FIXTURE_FOLDER "/fleet-1/answers");
	REQUIRE(read_fleet((const uint8_t *)seeds->items->data, seeds->items->len, export_formats));
	seeds_multiply(seeds, count_formats());
	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		seeds_add(seeds, words[i], strlen(words[i]) + 1);
	return 1500;
}
