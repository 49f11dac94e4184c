#include "fleet/courier.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>

#include "base/clock.h"
#include "fleet/containers.h"
#include "fleet/moments.h"
#include "inject/inject.h"
#include "session/embed.h"

#define TIME_TO_ANSWER (5 * NS_PER_SECOND)
#define TIME_TO_FINISH (5 * NS_PER_SECOND)

struct courier {
	struct courier_options options;
	struct clickhouse server;
	struct pusher pusher;
	pthread_t thread;
	bool is_running;
	sem_t news;
	_Atomic uint64_t deadline; /* 0 until it is to finish */
	pthread_mutex_t lock;	   /* is held to drop entries, and to take one in hand */
	uint64_t in_hand;	   /* the number of the entry that the thread works on, or 0 */

	/* The thread's own. */
	struct number_list containers;
	uint64_t embedded_up_to; /* the number of an entry */
	bool has_remarked, is_away;
	long told_cause; /* of that */
};

static const struct notifier *notifier_of(const struct courier *courier)
{
	return &courier->options.server.notifier;
}

/* Takes over the error, which may be NULL. */
static void tell(const struct courier *courier, struct wick_error *error)
{
	if (error)
		notify(notifier_of(courier), "%s", error_message(error));
	error_free(error);
}

/* The agent keeps no copies of binaries, so those in containers are read through processes that run there. */
static struct symbol_options symbols_of(const struct courier *courier)
{
	struct symbol_options symbols = courier->options.symbols;
	symbols.search.processes = courier->containers;
	return symbols;
}

static struct wick_error *repair(const struct courier *courier, const char *path)
{
	AUTO(text_release) struct text copy = { 0 };
	text_format(&copy, "%s.repaired", path);
	TRY_ALLOC(!copy.failed);
	unlink(text_string(&copy));
	TRY(inject_run(&(struct inject_options){ path, text_string(&copy), .force = true, .repairs = true,
						 .symbols = symbols_of(courier) }));
	return rename(text_string(&copy), path) ? error_from_errno(errno, "cannot replace %s", path) : NULL;
}

static struct wick_error *push_file(struct courier *courier, const char *path, const struct spool_note *note,
				    enum push_outcome *outcome)
{
	struct session_options options = { .paths = { &path, 1, 1 },
					   .force = true,
					   .symbols = symbols_of(courier) };
	AUTO(session_drop) struct session *session = NULL;
	AUTO(haul_release) struct haul haul = { 0 };
	TRY(session_open(&options, &session));
	TRY(haul_collect(&haul, session, note->span));
	/* An idle interval counts as time that was recorded. */
	if (!haul.samples && !note->span.end)
		return NULL;
	TRY(pusher_push(&courier->pusher, &haul, &note->labels, outcome));
	options.notifier = courier->has_remarked ? options.notifier : *notifier_of(courier);
	courier->has_remarked |= haul.samples > 0;
	return session_conclude(session, NULL, NULL);
}

/* Takes over the error. Each cause is told once, for as long as it lasts. */
static void note_absence(struct courier *courier, const struct clickhouse *server, struct wick_error *error)
{
	long cause = error_code(error) ? -error_code(error) : server->reply.status << 16 | server->code;
	if (!courier->is_away || cause != courier->told_cause)
		notify(notifier_of(courier), "%s; recordings wait in %s", error_message(error),
		       courier->options.spool->folder);
	courier->is_away = true;
	courier->told_cause = cause;
	error_free(error);
}

/* Whether it is this machine's fault, and not the recording's. */
static bool is_shortage(const struct wick_error *error)
{
	int code = error_code(error);
	return code == ENOMEM || code == ENOSPC || code == EDQUOT || code == EMFILE || code == ENFILE ||
	       code == EAGAIN;
}

/* Returns false if the others had better wait too. */
static bool deliver(struct courier *courier, struct spool_entry *entry)
{
	const struct agent_spool *spool = courier->options.spool;
	AUTO(spool_note_release) struct spool_note note = { 0 };
	AUTO(text_release) struct text path = { 0 };
	enum push_outcome outcome = PUSH_REJECTED;
	agent_spool_add_path(spool, entry, &path);
	struct wick_error *error = agent_spool_read_note(spool, entry, &note);
	if (!error && !note.span.end)
		error = repair(courier, text_string(&path));
	if (!error)
		error = push_file(courier, text_string(&path), &note, &outcome);
	if (error && (outcome == PUSH_FAILED || is_shortage(error))) {
		note_absence(courier, &courier->server, error);
		return false;
	}
	if (courier->is_away && outcome != PUSH_REJECTED)
		notify(notifier_of(courier), "%s takes pushes again", courier->options.server.address.url);
	courier->is_away &= outcome == PUSH_REJECTED;
	bool is_rejected = error && outcome == PUSH_REJECTED;
	tell(courier, is_rejected ? error_wrap(error, "a recording is set aside as NUMBER.rejected") : error);
	tell(courier, is_rejected ? agent_spool_reject(spool, entry) : agent_spool_remove(spool, entry));
	return true;
}

/* Keeps the entry from being dropped, until the next is taken. Returns false if that has happened already. */
static bool take_in_hand(struct courier *courier, const struct spool_entry *entry)
{
	pthread_mutex_lock(&courier->lock);
	courier->in_hand = entry->number;
	bool is_there = agent_spool_holds(courier->options.spool, entry);
	pthread_mutex_unlock(&courier->lock);
	return is_there;
}

/* By the time that the server is back, the binaries may be gone. */
static void embed_names(struct courier *courier, const struct spool_entries *entries)
{
	struct symbol_options symbols = symbols_of(courier);
	vec_each(entry, entries) {
		if (entry->is_rejected || entry->number <= courier->embedded_up_to ||
		    !take_in_hand(courier, entry))
			continue;
		AUTO(text_release) struct text path = { 0 };
		agent_spool_add_path(courier->options.spool, entry, &path);
		error_free(embed_symbols(text_string(&path), &symbols, &(struct notifier){ 0 }));
		courier->embedded_up_to = entry->number;
	}
}

/* With the lock. Entries after `last` count, but stay: they have not had their turn. */
static struct wick_error *drop_oldest(const struct courier *courier, uint64_t last)
{
	const struct courier_options *options = &courier->options;
	AUTO(vec_drop) struct spool_entries entries = { 0 };
	TRY(agent_spool_list(options->spool, &entries));
	uint64_t bytes = 0, first = 0;
	size_t count = 0;
	vec_each(entry, &entries)
		bytes += entry->bytes;
	vec_each(entry, &entries) {
		if (bytes <= options->most_bytes || entry->number > last || entry->number == courier->in_hand)
			continue;
		tell(courier, agent_spool_remove(options->spool, entry));
		bytes -= entry->bytes;
		first = first ?: entry->number;
		count++;
	}
	if (count)
		notify(notifier_of(courier),
		       "the spool is over its limit of %" PRIu64
		       " bytes, so %zu recording%s from %s on %s dropped; --spool-size allows more",
		       options->most_bytes, count, plural(count),
		       moment_format((uint32_t)(first / 1000)).text, count == 1 ? "was" : "were");
	return NULL;
}

static struct wick_error *do_round(struct courier *courier)
{
	AUTO(vec_drop) struct spool_entries entries = { 0 };
	courier->containers.len = 0;
	TRY_ALLOC(containers_list(courier->options.symbols.search.kernel, &courier->containers));
	TRY(agent_spool_list(courier->options.spool, &entries));
	uint64_t last = entries.len ? vec_last(&entries)->number : 0;
	vec_each(entry, &entries) {
		if (courier->deadline && clock_now() >= courier->deadline)
			break;
		if (!entry->is_rejected && take_in_hand(courier, entry) && !deliver(courier, entry))
			break;
	}
	TRY(agent_spool_list(courier->options.spool, &entries));
	embed_names(courier, &entries);
	pthread_mutex_lock(&courier->lock);
	courier->in_hand = 0;
	struct wick_error *error = drop_oldest(courier, last);
	pthread_mutex_unlock(&courier->lock);
	return error;
}

static void *run(void *context)
{
	struct courier *courier = context;
	for (bool is_last = false; !is_last;) {
		while (sem_wait(&courier->news))
			continue;
		while (!sem_trywait(&courier->news))
			continue;
		is_last = courier->deadline;
		tell(courier, do_round(courier));
		malloc_trim(0);
	}
	return NULL;
}

/*
 * A server that is away is what the spool is for. One that refuses is a mistake, best told at once. The
 * connection for this is closed again, or a command that is started next would inherit it.
 */
static struct wick_error *check_server(struct courier *courier)
{
	const _Atomic uint64_t deadline = clock_now() + TIME_TO_ANSWER;
	struct clickhouse_options options = { courier->options.server.address, courier->options.server.http };
	options.http.deadline = &deadline;
	AUTO(clickhouse_close) struct clickhouse server = { 0 };
	struct fleet_settings settings;
	TRY(clickhouse_open(&server, &options));
	struct wick_error *error = fleet_settings_read(&server, false, &settings);
	if (!error || (server.reply.status && !server.may_pass))
		return error;
	note_absence(courier, &server, error);
	return NULL;
}

static void courier_free(struct courier *courier)
{
	if (!courier)
		return;
	pusher_release(&courier->pusher);
	clickhouse_close(&courier->server);
	vec_release(&courier->containers);
	sem_destroy(&courier->news);
	pthread_mutex_destroy(&courier->lock);
	free(courier);
}
DEFINE_DROP(courier)

struct wick_error *courier_new(const struct courier_options *options, struct courier **out)
{
	AUTO(courier_drop) struct courier *courier = malloc(sizeof(*courier));
	TRY_ALLOC(courier);
	*courier = (struct courier){ *options, .pusher = { &courier->server, true },
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .embedded_up_to = options->spool->inherited };
	sem_init(&courier->news, 0, 1);
	courier->options.server.http.deadline = &courier->deadline;
	TRY(check_server(courier));
	*out = MOVE(courier);
	return NULL;
}

struct wick_error *courier_start(struct courier *courier)
{
	TRY(clickhouse_open(&courier->server, &courier->options.server));
	int code = pthread_create(&courier->thread, NULL, run, courier);
	courier->is_running = !code;
	return code ? error_from_errno(code, "cannot start a thread") : NULL;
}

/* The thread may be waiting for a server that hangs, so it cannot be left to keep the bound. */
void courier_take_entry(struct courier *courier)
{
	pthread_mutex_lock(&courier->lock);
	tell(courier, drop_oldest(courier, courier->options.spool->latest - 1));
	pthread_mutex_unlock(&courier->lock);
	sem_post(&courier->news);
}

void courier_finish(struct courier *courier)
{
	if (!courier)
		return;
	courier->deadline = clock_now() + TIME_TO_FINISH;
	sem_post(&courier->news);
	if (courier->is_running)
		pthread_join(courier->thread, NULL);
	courier_free(courier);
}
