#include "stat/saver.h"

#include "kernel/tasks.h"
#include "perfdata/stat_records.h"
#include "stat/splits.h"
#include "target/computer.h"

#define LONGEST_THREAD_NAME 15

/* Tool events have no id of the kernel's, so each meter goes by its place. */
static uint64_t id_of(const struct meters *meters, const struct meter *meter)
{
	return (uint64_t)(meter - meters->all.items) + 1;
}

static struct wick_error *declare(struct saver *saver, const struct meters *meters, uint32_t index,
				  struct text *records)
{
	struct header *header = &saver->header;
	const struct event_spec *spec = &meters->agenda->specs.items[index];
	AUTO(text_release) struct text name = { 0 };
	if (spec->origin)
		event_spec_add_qualified_name(spec, &name);
	struct event_attr attr = spec->attr;
	attr.period = 0;
	/* perf needs it in a file, and its script refuses it in a pipe. */
	attr.sample_type = saver->file.is_stream ? 0 : PERF_SAMPLE_IDENTIFIER;
	struct event *event;
	TRY(header_add_event(header, &attr, name.len ? text_string(&name) : spec->name, &event));
	AUTO(vec_drop) struct number_list cpus = { 0 };
	vec_each(meter, &meters->all) {
		if (meter->spec == index) {
			TRY(header_add_id(header, event, id_of(meters, meter)));
			TRY_ALLOC(vec_push(&cpus, meter->cpu));
		}
	}
	if (!cpus.len)
		return NULL;
	number_list_sort(&cpus);
	stat_put_labels(records, event->ids.items[0], event->name, spec->unit, spec->scale);
	TRY_ALLOC(!spec->cpus.len || stat_put_cpus(records, event->ids.items[0], cpus.items, cpus.len));
	return NULL;
}

static struct wick_error *put_target(const struct stat_options *options, const struct meters *meters,
				     struct text *records)
{
	const struct event_target *target = &meters->agenda->target;
	AUTO(vec_drop) VEC(struct stat_thread) threads = { 0 };
	vec_each(tid, &target->threads) {
		struct task_status status;
		TRY_ALLOC(vec_push(&threads, (struct stat_thread){ *tid }));
		/* A command has yet to take its name. */
		const char *name = meters->agenda->kind == TARGET_COMMAND
					   ? path_base(*options->target.command)
				   : task_read_status(meters->set.kernel, *tid, &status) ? ""
											 : status.comm;
		memcpy(vec_last(&threads)->name, name, strnlen(name, LONGEST_THREAD_NAME));
	}
	TRY_ALLOC(threads.len || vec_push(&threads, (struct stat_thread){ ANY_THREAD }));
	if (!stat_put_threads(records, threads.items, threads.len) && !records->failed)
		return error_new("a recording has no room for the counts of %zu threads", threads.len);
	TRY_ALLOC(stat_put_cpus(records, 0, target->cpus.items, target->cpus.len));
	return NULL;
}

struct wick_error *saver_open(struct saver *saver, const struct stat_options *options,
			      const struct meters *meters)
{
	const struct agenda *agenda = meters->agenda;
	AUTO(text_release) struct text records = { 0 };
	TRY(output_file_open(&saver->file, options->recording, 0600));
	for (uint32_t i = 0; i < agenda->specs.len; i++) {
		const struct event_spec *spec = &agenda->specs.items[i];
		if (spec->is_snapshot && options->interval)
			return error_new("%s is a level, which a recording's intervals would show as a sum",
					 spec->name);
		if (!spec->is_missing || !agenda->purposes.items[i].is_dispensable)
			TRY(declare(saver, meters, i, &records));
	}
	TRY(put_target(options, meters, &records));
	stat_put_settings(&records,
			  &(struct stat_settings){ split_of(options->layout.grouping), options->interval,
						   options->layout.is_unscaled });
	TRY_ALLOC(!records.failed);
	TRY(computer_describe(&saver->header, meters->set.kernel, options->own_arguments));
	TRY(header_set_feature(&saver->header, FEATURE_STAT, "", 0));
	TRY(writer_open(&saver->file, &saver->header, 0, &saver->writer));
	return writer_add(saver->writer, records.data, records.len);
}

/* What belongs to no thread goes with the first. */
static uint32_t index_of(const struct number_list *threads, int32_t tid)
{
	const int32_t *found = number_list_find(threads, tid);
	return found ? (uint32_t)(found - threads->items) : 0;
}

struct wick_error *saver_add_round(struct saver *saver, const struct meters *meters, uint64_t time,
				   bool is_final)
{
	AUTO(text_release) struct text records = { 0 };
	vec_each(meter, &meters->all) {
		struct count count = meters->counts.items[meter - meters->all.items];
		uint32_t thread = index_of(&meters->agenda->target.threads, meter->thread);
		stat_put_reading(&records, id_of(meters, meter),
				 &(struct stat_reading){ 0, thread, meter->cpu, count.value, count.enabled,
							 count.running });
	}
	stat_put_round(&records, time, is_final);
	TRY_ALLOC(!records.failed);
	TRY(writer_add(saver->writer, records.data, records.len));
	TRY(writer_end_round(saver->writer));
	return output_file_publish(&saver->file);
}

struct wick_error *saver_finish(struct saver *saver)
{
	TRY(writer_finish(saver->writer));
	return output_file_publish(&saver->file);
}

void saver_close(struct saver *saver)
{
	writer_free(saver->writer);
	header_release(&saver->header);
	output_file_close(&saver->file);
}
