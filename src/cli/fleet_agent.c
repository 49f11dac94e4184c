/* perfwick fleet agent */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/environment.h"
#include "cli/fleet.h"
#include "cli/input.h"
#include "cli/recording.h"
#include "event/syntax.h"
#include "fleet/courier.h"

enum {
	AGENT_FREQUENCY = 19, /* a prime, so that sampling does not fall into step with a timer */
	AGENT_ZSTD_LEVEL = 3,
	USUAL_INTERVAL = 60,
};

#define USUAL_SPOOL_SIZE MIB(256)

struct agent_arguments {
	struct recording_arguments recording; /* first, as its option groups expect */
	struct input_arguments input;
	struct spool_note note;
	const char *spool;
	uint64_t spool_size;
};

struct agent {
	struct agent_arguments *arguments;
	struct agent_spool spool;
	struct courier *courier;
	struct wick_error *failure; /* to start the courier */
};

static struct wick_error *size_option(void *field, const char *text)
{
	return byte_count_parse(field, text);
}

#define FIELD(name) offsetof(struct agent_arguments, name)
static const struct option_spec agent_options[] = {
	{ 0, "label", OPTION_VALUE, FIELD(note.labels),
	  "what queries can pick these samples by; may be given\nseveral times, and host is this machine's name by default",
	  "KEY=VALUE", label_option },
	{ 0, "interval", OPTION_VALUE, FIELD(recording.record.switching.seconds), "how often to push (60s)",
	  "DURATION", duration_option },
	{ 0, "spool", OPTION_VALUE, FIELD(spool),
	  "the folder in which recordings wait to be pushed\n(~/.perfwick-spool)", "DIR", string_option },
	{ 0, "spool-size", OPTION_VALUE, FIELD(spool_size),
	  "beyond this, the oldest of them are dropped (256M)", "SIZE", size_option },
	{ 'F', "freq", OPTION_VALUE, FIELD(recording.record.frequency), "samples a second on each CPU (19)",
	  "RATE", frequency_option },
	{ 0, "call-graph", OPTION_VALUE, FIELD(recording.record.call_graph), "as for record (live)", "METHOD",
	  call_graph_option },
	{ 0 },
};

static uint64_t milliseconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / (NS_PER_SECOND / 1000);
}

static void agent_release(struct agent *agent)
{
	courier_finish(MOVE(agent->courier));
	agent_spool_close(&agent->spool);
	error_free(agent->failure);
}

static struct wick_error *begin_interval(struct agent *agent, uint64_t now)
{
	agent->arguments->note.span = (struct day_span){ now };
	return agent_spool_announce(&agent->spool, &agent->arguments->note);
}

/* On the recorder's own thread. */
static struct wick_error *take_file(void *context)
{
	struct agent *agent = context;
	struct spool_note *note = &agent->arguments->note;
	uint64_t now = milliseconds_now();
	note->span = (struct day_span){ MIN(note->span.begin, now), now };
	TRY(agent_spool_add(&agent->spool, note));
	courier_take_entry(agent->courier);
	return begin_interval(agent, now);
}

static struct wick_error *open_spool(struct agent *agent)
{
	const char *folder = agent->arguments->spool, *home = environment_value("HOME");
	AUTO(text_release) struct text usual = { 0 };
	if (!folder && !home)
		return error_new("HOME is not set; name a folder for recordings to wait in with --spool");
	if (!folder)
		text_format(&usual, "%s/.perfwick-spool", home);
	TRY_ALLOC(!usual.failed);
	TRY(agent_spool_open(&agent->spool, folder ? folder : text_string(&usual)));
	return agent_spool_recover(&agent->spool);
}

static struct wick_error *hire_courier(struct agent *agent)
{
	struct agent_arguments *arguments = agent->arguments;
	struct courier_options options = { &agent->spool, arguments->spool_size,
					   .symbols = arguments->input.session.symbols };
	TRY(server_prepare(&arguments->input.fleet.server, 0, arguments->input.session.notifier,
			   &options.server));
	server_hide_credentials();
	return courier_new(&options, &agent->courier);
}

/* Not sooner, since a command is forked first. */
static void start_courier(void *context)
{
	struct agent *agent = context;
	agent->failure = courier_start(agent->courier);
	if (agent->failure)
		kill(getpid(), SIGTERM);
	else
		notify(&agent->arguments->input.session.notifier,
		       "recording for %s; SIGTERM or Ctrl-C stops it",
		       agent->arguments->input.fleet.server.addresses.items->url);
}

static struct wick_error *record(struct agent *agent, struct invocation *invocation)
{
	struct record_options *options = &agent->arguments->recording.record;
	options->output = agent->spool.current;
	TRY(begin_interval(agent, milliseconds_now()));
	struct caught_signals signals;
	TRY(signals_catch(&signals));
	struct record_control control = { signals.fd, signals.previous, start_courier, agent, -1, take_file };
	struct workload workload = WORKLOAD_INIT;
	struct wick_error *error = record_run(options, &control, &workload, &(struct record_totals){ 0 });
	courier_finish(MOVE(agent->courier));
	TRY(target_conclude(&signals, &workload, error_first(error, MOVE(agent->failure)), invocation));
	/* Being told to stop is how an agent ends well. */
	invocation->signal = options->target.command ? invocation->signal : 0;
	return NULL;
}

static struct wick_error *run(void *parsed, struct invocation *invocation)
{
	struct agent_arguments *arguments = parsed;
	struct record_options *options = &arguments->recording.record;
	const struct target_options *target = &options->target;
	struct wick_error *misuse = server_check_one(&arguments->input.fleet.server);
	if (misuse)
		return invocation_misuse(invocation, error_wrap(misuse, "fleet agent"));
	options->target.all_cpus |=
		!*invocation->operands && !target->pids.len && !target->tids.len && !target->cpus.len;
	TRY(recording_prepare(&arguments->recording, invocation));
	TRY(event_specs_refuse_traces(&options->events));
	TRY(input_prepare(&arguments->input, invocation));
	AUTO(agent_release) struct agent agent = { arguments, AGENT_SPOOL_INIT };
	TRY(open_spool(&agent));
	TRY(hire_courier(&agent));
	return record(&agent, invocation);
}

static void release(void *parsed)
{
	struct agent_arguments *arguments = parsed;
	recording_release(&arguments->recording);
	input_release(&arguments->input);
	spool_note_release(&arguments->note);
}

static const struct agent_arguments defaults = {
	.recording.record = { .default_frequency = AGENT_FREQUENCY,
			      .call_graph = { CALL_GRAPH_LIVE },
			      .clock = { true, CLOCK_MONOTONIC },
			      .switching = { true, .seconds = USUAL_INTERVAL },
			      .hook_takes_files = true,
			      .zstd_level = AGENT_ZSTD_LEVEL },
	.input = { .session.symbols.inlines = true, .is_offline = true },
	.spool_size = USUAL_SPOOL_SIZE,
};

const struct command fleet_agent_command = {
	.name = "fleet agent",
	.summary = "record this machine at a low rate, and keep pushing to a fleet",
	.operands = "[-- COMMAND [ARGUMENTS]]",
	.examples = "  perfwick fleet agent --url http://db:8123 --label service=web   the whole machine\n"
		    "  perfwick fleet agent --url http://db:8123 -G system.slice/web.service\n",
	.syntax = { { { server_options, FIELD(input.fleet) },
		      { agent_options },
		      { selection_options, FIELD(recording.selection) },
		      { sampling_options, 0, "no-buildid-cache" },
		      { target_options, FIELD(recording.record.target) } } },
	.arguments_size = sizeof(struct agent_arguments),
	.defaults = &defaults,
	.run = run,
	.release = release,
};
