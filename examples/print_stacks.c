/* Prints each sample of a recording with its named stack. */
#include <perfwick/perfwick.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct wick_reader *reader;
	const struct wick_sample *sample;
	struct wick_error *error = wick_reader_open(argc > 1 ? argv[1] : "perf.data", NULL, &reader);
	while (!error && !(error = wick_reader_next(reader, &sample)) && sample) {
		printf("%s %d %s\n", sample->comm, sample->tid, sample->event->name);
		for (size_t i = 0; i < sample->depth; i++) {
			const struct wick_frame *frame = sample->stack[i];
			printf("\t%s (%s)\n", frame->function,
			       frame->flags & WICK_FRAME_INLINED ? "inlined" : frame->binary);
		}
	}
	wick_reader_free(reader);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", wick_error_message(error));
	wick_error_free(error);
	return 1;
}
