#include "fleet/push.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/random.h>

#include "base/clock.h"
#include "fleet/consignment.h"
#include "fleet/moments.h"

/* So that a server which has lost rows gets them again, and the memory of what was sent stays small. */
#define REMEMBERED_NS (3600 * NS_PER_SECOND)
#define MOST_REMEMBERED 500000

struct push {
	struct pusher *pusher;
	const struct haul *haul;
	struct string_list labels;
	struct row_home home;
	struct day_span span;
	uint64_t recording, series;
	struct fleet_settings settings;
	enum push_outcome outcome;
	bool may_have_stored; /* an attempt got as far as its last insert */
};

/* The attempt that counts, if a recording has been pushed before. */
struct precedent {
	uint32_t generation;
	uint64_t digest, attempt, series, samples;
	uint16_t date;
	struct day_span span;
	uint32_t last_event;
	struct text labels;
};

void pusher_release(struct pusher *pusher)
{
	idmap_release(&pusher->sent);
}

static void precedent_release(struct precedent *precedent)
{
	text_release(&precedent->labels);
}

static void push_release(struct push *push)
{
	string_list_release(&push->labels);
}

static const char *name_of(const struct push *push)
{
	return push->haul->tally.session->name;
}

static struct wick_error *complete_labels(struct push *push, const struct string_list *given)
{
	vec_each(label, &given->strings)
		TRY(labels_add(&push->labels, *label, false));
	if (labels_find_key(given, HOST_KEY))
		return NULL;
	const char *host = header_feature_string(push->haul->tally.session->header, FEATURE_HOSTNAME);
	if (!host || !*host)
		return error_new("%s does not say where it was made; give --label " HOST_KEY "NAME",
				 name_of(push));
	AUTO(text_release) struct text label = { 0 };
	text_add_string(&label, HOST_KEY);
	text_add_printable(&label, host);
	TRY_ALLOC(!label.failed);
	return labels_add(&push->labels, text_string(&label), false);
}

/* Hosts with the same other labels are a series: they run much the same stacks, which are stored together. */
static bool identify(struct push *push)
{
	const char *host = labels_find_key(&push->labels, HOST_KEY);
	AUTO(text_release) struct text series = EMPTY_ROWS, recording = EMPTY_ROWS;
	vec_each(label, &push->labels.strings)
		put_string(*label == host ? &recording : &series, *label);
	push->home.shard = hash_text(&recording);
	push->home.date = (uint16_t)MIN(push->haul->span.end / 1000 / DAY_SECONDS, UINT16_MAX);
	put_u64(&recording, push->haul->mark);
	push->recording = hash_text(&recording);
	push->series = hash_text(&series);
	return !series.failed && !recording.failed;
}

static struct wick_error *reject(struct push *push, struct wick_error *error)
{
	push->outcome = PUSH_REJECTED;
	return error;
}

static struct wick_error *check_date(struct push *push)
{
	struct moment_text end = moment_format((uint32_t)MIN(push->span.end / 1000, UINT32_MAX));
	if (push->home.date < fleet_oldest_date(&push->settings))
		return reject(push, error_new("%s is from %s, and the fleet keeps only %u days",
					      name_of(push), end.text, push->settings.retention_days));
	if (push->home.date > fleet_today(&push->settings) + 1)
		return error_new("it is from %s, which is in the server's future; is a clock wrong?",
				 end.text);
	return NULL;
}

static bool take_precedent(void *context, struct cursor *row)
{
	struct precedent *precedent = context;
	precedent->generation = cursor_u32(row);
	precedent->attempt = cursor_u64(row);
	precedent->digest = cursor_u64(row);
	precedent->series = cursor_u64(row);
	precedent->date = cursor_u16(row);
	precedent->span.begin = cursor_u64(row);
	precedent->span.end = cursor_u64(row);
	take_string(row, &precedent->labels);
	precedent->samples = cursor_u64(row);
	precedent->last_event = cursor_u32(row);
	return !precedent->labels.failed;
}

/* This only saves work and finds mistakes: readers would count one attempt of several in any case. */
static struct wick_error *find_precedent(const struct push *push, struct precedent *precedent)
{
	return clickhouse_query(
		push->pusher->server, &(struct query){ .take_row = take_precedent, precedent },
		"SELECT " ROW_MARK
		", generation, attempt, any(digest), any(series), any(date), any(begin_ms), any(end_ms), "
		"any(arrayStringConcat(labels, ' ')), sum(arraySum(bucket_samples)), max(event) FROM pushes_v1 "
		"WHERE shard = %" PRIu64 " AND recording = %" PRIu64 " AND date >= '%s' "
		"GROUP BY generation, attempt ORDER BY generation DESC, attempt LIMIT 1",
		push->home.shard, push->recording, date_format(fleet_oldest_date(&push->settings)).digits);
}

/* ClickHouse does not wait for its disk, so a power cut may have taken the samples and left the push. */
static struct wick_error *judge_precedent(struct push *push, struct precedent *precedent, bool *is_whole)
{
	if (precedent->digest != push->haul->digest)
		return reject(
			push,
			error_new("another version of %s, with %" PRIu64
				  " sample%s, has been pushed for that host, and they would count twice",
				  name_of(push), precedent->samples, plural(precedent->samples)));
	if (precedent->series != push->series)
		return reject(push, error_new("%s has been pushed with other labels, and keeps them: %s",
					      name_of(push), text_string(&precedent->labels)));
	uint64_t stored;
	TRY(clickhouse_ask(push->pusher->server, &stored, 1,
			   "SELECT " ROW_MARK
			   ", sum(samples) FROM `%s`.samples_v1 WHERE date = '%s' AND series = %" PRIu64
			   " AND part BETWEEN %" PRIu64 " AND %" PRIu64,
			   push->pusher->server->options.address.database,
			   date_format(precedent->date).digits, push->series, precedent->attempt,
			   precedent->attempt + precedent->last_event));
	*is_whole = stored == precedent->samples;
	/* Whoever would find the earlier attempt must find this one. */
	push->home.date = precedent->date;
	push->span = precedent->span;
	return NULL;
}

static struct wick_error *send_samples(struct push *push, const struct glossary *glossary,
				       uint32_t generation)
{
	AUTO(consignment_release)
	struct consignment consignment = { push->haul,	    &push->labels, push->home, push->span,
					   push->recording, push->series,  generation };
	if (getrandom(&consignment.attempt, sizeof(consignment.attempt), 0) != sizeof(consignment.attempt))
		return error_from_errno(errno, "cannot get a random number");
	consignment.attempt >>= 1;
	TRY(consignment_send_samples(&consignment, glossary, push->pusher->server));
	push->may_have_stored = true;
	return consignment_commit(&consignment, push->pusher->server);
}

/* The glossary goes even where the samples need not, since it may have better names than the first time. */
static struct wick_error *store(struct push *push)
{
	struct clickhouse *server = push->pusher->server;
	AUTO(precedent_release) struct precedent precedent = { 0 };
	bool is_there = false;
	TRY(fleet_settings_read(server, false, &push->settings));
	TRY(find_precedent(push, &precedent));
	if (precedent.generation)
		TRY(judge_precedent(push, &precedent, &is_there));
	TRY(check_date(push));
	AUTO(glossary_release) struct glossary glossary = { &push->haul->tally, push->home, push->series,
							    &push->pusher->sent };
	TRY(glossary_make(&glossary));
	TRY(glossary_send(&glossary, server));
	if (!is_there)
		TRY(send_samples(push, &glossary, precedent.generation + 1));
	push->outcome = push->may_have_stored ? PUSH_STORED : PUSH_WAS_THERE;
	return NULL;
}

static struct wick_error *attempt(void *context)
{
	struct pusher *pusher = ((struct push *)context)->pusher;
	if (clock_now() >= pusher->forgets_at || pusher->sent.count > MOST_REMEMBERED) {
		idmap_release(&pusher->sent);
		pusher->forgets_at = clock_now() + REMEMBERED_NS;
	}
	struct wick_error *error = store(context);
	if (error)
		idmap_release(&pusher->sent);
	return error;
}

/* Otherwise all agents would do it at midnight. A replica that is away must not hold up a push. */
static void expire(struct pusher *pusher, const struct fleet_settings *settings, uint64_t host)
{
	bool is_early = pusher->waits_its_turn && settings->now % DAY_SECONDS < host % HOUR_SECONDS;
	if (is_early || pusher->expired_on == fleet_today(settings))
		return;
	pusher->expired_on = fleet_today(settings);
	pusher->server->only_queues = true;
	struct wick_error *error = fleet_expire(pusher->server, settings);
	if (error && !pusher->server->may_pass)
		notify(&pusher->server->options.notifier,
		       "cannot drop the days that have expired, which 'fleet init' does too: %s",
		       error_message(error));
	error_free(error);
}

struct wick_error *pusher_push(struct pusher *pusher, const struct haul *haul,
			       const struct string_list *labels, enum push_outcome *outcome)
{
	AUTO(push_release) struct push push = { pusher, haul, .span = haul->span };
	*outcome = PUSH_REJECTED;
	TRY(complete_labels(&push, labels));
	*outcome = PUSH_FAILED;
	TRY_ALLOC(identify(&push));
	struct wick_error *error = clickhouse_persist(pusher->server, attempt, &push);
	*outcome = push.outcome;
	pusher->ended = (uint32_t)(push.span.end / 1000);
	if (!error)
		expire(pusher, &push.settings, push.home.shard);
	return error && push.outcome == PUSH_FAILED ? error_wrap(error, "cannot push %s", name_of(&push))
						    : error;
}
