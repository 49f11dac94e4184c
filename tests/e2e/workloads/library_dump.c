/* library_dump FLAGS SYMFS RECORDING...: prints all that libperfwick reads, as lines of fields. */
#include <inttypes.h>
#include <perfwick/perfwick.h>
#include <stdio.h>
#include <stdlib.h>

static void print_notice(void *stream, const char *line)
{
	fprintf(stream, "notice\t%s\n", line);
}

static void print_sample(const struct wick_sample *sample)
{
	printf("sample\t%s\t%d\t%d\t%d\t%" PRIu64 "\t%" PRIu64 "\t%s\t%" PRIx64 "\t%" PRIx64 "\t%u\t%s\n",
	       sample->comm, sample->pid, sample->tid, sample->cpu, sample->time, sample->period,
	       sample->event->name, sample->ip, sample->data_address, sample->recording, sample->trace);
	for (size_t i = 0; i < sample->depth; i++) {
		const struct wick_frame *frame = sample->stack[i];
		printf("frame\t%s\t%s\t%s\t%" PRIu64 "\t%s\t%" PRIu64 "\t%" PRIu64 "\t%u\n", frame->function,
		       frame->binary, frame->build_id, frame->offset, frame->file, frame->line, frame->flags,
		       frame->id);
	}
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	struct wick_reader_opts opts = { .size = sizeof(opts),
					 .flags = strtoull(argv[1], NULL, 10) | WICK_READER_FORCE,
					 .notice = print_notice,
					 .notice_context = stdout,
					 .symfs = *argv[2] ? argv[2] : NULL };
	struct wick_reader *reader;
	const struct wick_sample *sample;
	struct wick_error *error =
		wick_reader_open_all((const char *const *)argv + 3, (size_t)argc - 3, &opts, &reader);
	while (!error && !(error = wick_reader_next(reader, &sample)) && sample)
		print_sample(sample);
	const struct wick_event *event;
	for (size_t i = 0; (event = wick_reader_event(reader, i)); i++)
		printf("event\t%s\t%" PRIu64 "\n", event->name, event->flags);
	const struct wick_health *health = wick_reader_health(reader);
	if (health)
		printf("health\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
		       health->samples, health->lost_samples, health->cut_stacks, health->broken_stacks,
		       health->unnamed_samples);
	if (error)
		printf("error\t%s\n", wick_error_message(error));
	wick_error_free(error);
	wick_reader_free(reader);
	return 0;
}
