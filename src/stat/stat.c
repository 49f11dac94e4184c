#include "stat/stat.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "kernel/host.h"
#include "stat/run.h"
#include "stat/saver.h"
#include "stat/sheet.h"

struct counting {
	const struct stat_options *options;
	struct agenda *agenda;
	const struct stat_steering *steering;
	struct sink *output;
	struct saver saver; /* has a writer if the counts are stored */

	/* Known once the events have been opened. */
	struct event_rows rows;
	struct places places;

	struct ledger ledger;
	struct run_times times;
	uint64_t intervals, good_runs, failed_runs;
	bool has_starved; /* some event never had its turn on the hardware */
	bool is_over;
	int status;
};

/* What the intervals of one run need. */
struct intervals {
	struct counting *counting;
	const struct meters *meters;
	struct baseline baseline;
};

static void counting_release(struct counting *counting)
{
	saver_close(&counting->saver);
	event_rows_release(&counting->rows);
	places_release(&counting->places);
	ledger_release(&counting->ledger);
	vec_release(&counting->times.each);
}

static struct wick_error *print(struct counting *counting, struct sheet sheet)
{
	struct sink *output = counting->output;
	if (!output)
		return NULL;
	sheet.options = counting->options;
	sheet.agenda = counting->agenda;
	sheet_add(&sheet, &output->text);
	return sink_flush(output) ? NULL : error_from_errno(output->error, "cannot write %s", output->name);
}

static struct wick_error *print_interval(void *context, uint64_t time)
{
	struct intervals *intervals = context;
	struct counting *counting = intervals->counting;
	const struct stat_layout *layout = &counting->options->layout;
	AUTO(ledger_release) struct ledger ledger = { &counting->rows, &counting->places };
	TRY(ledger_add(&ledger, intervals->meters, &intervals->baseline, layout->is_unscaled));
	if (counting->saver.writer)
		TRY(saver_add_round(&counting->saver, intervals->meters, time, false));
	bool has_heading = sheet_heading_is_due(layout, counting->intervals++);
	return print(counting, (struct sheet){ .ledger = &ledger, .has_heading = has_heading, .time = time });
}

static struct wick_error *print_totals(struct counting *counting)
{
	const struct stat_options *options = counting->options;
	if (counting->times.elapsed.count > 0 && (!options->interval || options->layout.has_summary))
		TRY(print(counting, (struct sheet){ .ledger = &counting->ledger,
						    .has_heading = !counting->intervals,
						    .times = &counting->times }));
	ledger_release(&counting->ledger);
	counting->times.elapsed = (struct spread){ 0 };
	return NULL;
}

/* Where privilege is why the kernel is left out, opening the events has said so, and what to do. */
static void tell_of_gaps(const struct counting *counting)
{
	const struct stat_options *options = counting->options;
	const struct event_row *blind = NULL;
	bool has_figures = false;
	vec_each(row, &counting->rows.all) {
		has_figures |= row->purpose.figure != NULL;
		if (!blind && row->is_blind && row->spec->states_levels)
			blind = row;
	}
	if (blind)
		notify(&options->scope.notifier,
		       "events such as %s happen only in the kernel, so they are not counted; leave out %s",
		       blind->name, options->only_user ? "--all-user" : "the modifier");
	if (options->layout.only_figures && !has_figures)
		notify(&options->scope.notifier, "the events of -e have no metrics to show; -M chooses some");
}

static struct wick_error *set_up(struct counting *counting, struct run *run)
{
	const struct stat_options *options = counting->options;
	struct agenda *agenda = counting->agenda;
	if (options->target.command)
		TRY(workload_fork(&run->workload, options->target.command, &counting->steering->signal_mask,
				  stat_takes_stdout(options)));
	if (agenda->kind == TARGET_COMMAND) {
		agenda->target.threads.len = 0;
		TRY_ALLOC(vec_push(&agenda->target.threads, run->workload.pid));
	}
	/* The rows of threads are those of the first run. */
	if (counting->places.all.len)
		return meters_open(&run->meters, agenda,
				   options->layout.grouping == BY_THREAD ? &(struct target_options){ 0 }
									 : &options->target,
				   &(struct notifier){ 0 });
	TRY(meters_open(&run->meters, agenda, &options->target, &options->scope.notifier));
	TRY(event_rows_form(&counting->rows, &run->meters, &options->layout));
	tell_of_gaps(counting);
	TRY(places_find(&counting->places, &run->meters, &options->layout, NULL));
	return options->recording ? saver_open(&counting->saver, options, &run->meters) : NULL;
}

/* An event that is tied to some CPUs may also have waited for its thread to come there. */
static bool has_starved(const struct meters *meters)
{
	for (size_t i = 0; i < meters->set.events.len; i++) {
		const struct count *count = &meters->counts.items[i];
		const struct meter *meter = &meters->all.items[i];
		const struct event_spec *spec = &meters->agenda->specs.items[meter->spec];
		if (count->enabled && !count->running && spec->attr.type != PERF_TYPE_SOFTWARE &&
		    (meter->thread == ANY_THREAD || !spec->cpus.len))
			return true;
	}
	return false;
}

static struct wick_error *take_outcome(struct counting *counting, const struct run *run)
{
	struct run_times *times = &counting->times;
	const struct stat_layout *layout = &counting->options->layout;
	counting->status = run->workload.status;
	counting->is_over = run->is_last || (WIFSIGNALED(counting->status) && !run->has_timed_out);
	if (run->was_signalled && times->elapsed.count > 0) {
		notify(&counting->options->scope.notifier, "the interrupted run is left out of the means");
		return NULL;
	}
	counting->good_runs += !counting->status;
	counting->failed_runs += WIFEXITED(counting->status) && counting->status;
	double seconds = (double)run->elapsed / (double)NS_PER_SECOND;
	spread_add(&times->elapsed, seconds);
	TRY_ALLOC(!layout->lists_runs || vec_push(&times->each, seconds));
	times->has_usage = counting->agenda->kind == TARGET_COMMAND;
	times->usage = run->workload.usage;
	counting->has_starved |= has_starved(&run->meters);
	AUTO(baseline_release) struct baseline start = { 0 };
	TRY(ledger_add(&counting->ledger, &run->meters, &start, layout->is_unscaled));
	if (counting->saver.writer && !counting->options->interval)
		TRY(saver_add_round(&counting->saver, &run->meters, run->elapsed, true));
	return counting->saver.writer ? saver_finish(&counting->saver) : NULL;
}

static struct wick_error *run_once(struct counting *counting)
{
	const struct stat_options *options = counting->options;
	struct intervals intervals = { counting };
	struct run run = { options,	  counting->steering, { { options->scope.kernel } },
			   WORKLOAD_INIT, print_interval,     &intervals };
	intervals.meters = &run.meters;
	struct rlimit files;
	bool knows_limit = !getrlimit(RLIMIT_NOFILE, &files);
	struct wick_error *error = set_up(counting, &run);
	error = error ? error : run_watch(&run);
	error = error ? error : take_outcome(counting, &run);
	workload_end(&run.workload);
	meters_close(&run.meters);
	/* The events may have raised it, and the next command is to have the user's. */
	if (knows_limit)
		setrlimit(RLIMIT_NOFILE, &files);
	baseline_release(&intervals.baseline);
	return error;
}

static struct wick_error *run_shell(const struct counting *counting, const char *option, const char *line)
{
	if (!line)
		return NULL;
	const char *words[] = { "/bin/sh", "-c", line, NULL };
	AUTO(workload_end) struct workload shell = WORKLOAD_INIT;
	TRY(workload_fork(&shell, (char *const *)words, &counting->steering->signal_mask,
			  stat_takes_stdout(counting->options)));
	TRY(workload_start(&shell));
	workload_wait(&shell);
	if (WIFSIGNALED(shell.status))
		return error_new("the command of %s was ended by signal %d", option, WTERMSIG(shell.status));
	return shell.status ? error_new("the command of %s failed with status %d", option,
					WEXITSTATUS(shell.status))
			    : NULL;
}

static struct wick_error *run_all(struct counting *counting)
{
	const struct stat_options *options = counting->options;
	const struct stat_steering *steering = counting->steering;
	for (uint64_t done = 0; !counting->is_over && (options->runs == RUN_FOREVER || done < options->runs);
	     done++) {
		if (done && steering->wakeup >= 0 && steering->ask(steering->context) != INTERRUPTION_NONE)
			break;
		TRY(run_shell(counting, "--pre", options->before));
		if (options->syncs)
			sync();
		TRY(run_once(counting));
		if (!counting->status)
			TRY(run_shell(counting, "--post", options->after));
		if (options->runs == RUN_FOREVER)
			TRY(print_totals(counting));
	}
	return NULL;
}

struct wick_error *stat_count(const struct stat_options *options, struct agenda *agenda,
			      const struct stat_steering *steering, struct sink *output, int *status)
{
	AUTO(counting_release) struct counting counting = { options, agenda, steering, output, SAVER_INIT };
	counting.ledger = (struct ledger){ &counting.rows, &counting.places };
	TRY(agenda_aim(agenda, options));
	struct wick_error *error = run_all(&counting);
	/* The runs before a failure are still worth having. */
	error = error_first(error, print_totals(&counting));
	/* The status is only that of the last. */
	if (counting.failed_runs && counting.good_runs)
		notify(&options->scope.notifier, "%" PRIu64 " of the runs failed, and the means include that",
		       counting.failed_runs);
	if (counting.has_starved)
		notify(&options->scope.notifier, "some events never had their turn; count fewer at once%s",
		       host_setting(options->scope.kernel, "nmi_watchdog", 0)
			       ? ", or free a counter with sysctl kernel.nmi_watchdog=0"
			       : "");
	*status = counting.status;
	return error;
}
