/* Recordings with an Intel PT trace, through the decoder with each kind of sample. */
#include "session/session.h"
#include "support/scratch.h"
#include "trace_seeds.h"

static const char *const letters[] = { "e",	  "iybxwpoIe", "i1ig4l4", "i7tyAe",   "crs10pe",
				       "qibpoIe", "qqipe",     "Zbe",	  "i1usgxoe", "i1il8oe" };

static void check_notice(void *context, const char *line)
{
	(void)context;
	require_printable(line);
}

/* What the decoder makes must be as sound as what a kernel writes. */
static void check(const struct batch *batch, const struct sample *sample)
{
	const struct sample_flow *flow = sample_flow(batch, sample);
	if (!flow)
		return;
	struct record record = sample_record(batch, sample);
	struct sample_head head;
	struct sample_tail tail;
	REQUIRE(sample_decode_head(&sample->event->attr, &record, &head));
	REQUIRE(sample_decode_tail(&sample->event->attr, head.rest, &tail));
	REQUIRE(flow->code_size <= sizeof(flow->code) && flow->target_frame < batch->frame_count);
}

static struct wick_error *decode(const char *itrace, const char *path, uint64_t *samples)
{
	static struct kernel kernel;
	kernel.proc = kernel.sys = kernel.proc ? kernel.proc : scratch_path("empty");
	struct session_options options = { { &path, 1 },
					   .symbols.search = { .symfs = TRACES "/symfs",
							       .kernel = &kernel,
							       .guests.mount = TRACES "/guest/mnt" },
					   .notifier = { check_notice } };
	REQUIRE(!itrace_options_parse(&options.itrace, itrace));
	AUTO(session_drop) struct session *session = NULL;
	TRY(session_open(&options, &session));
	struct session_needs needs = {
		.chains = true, .branches = true, .code = true, .call_depths = itrace[1]
	};
	record_set_add(&needs.records, RECORD_AUXTRACE_ERROR);
	TRY(session_start(session, needs));
	for (const struct batch *batch; (batch = session_next(session)); *samples += batch->samples.len)
		vec_each(sample, &batch->samples)
			check(batch, sample);
	return session_conclude(session, session_finish(session), NULL);
}

/* Every other way takes a stream from a real pipe, whose trace cannot be mapped. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t way = fuzz_take_way(data, &size, ARRAY_LEN(letters));
	uint64_t samples = 0;
	bool is_piped = way % 2 && fuzz_is_stream(data, size);
	fuzz_succeeded(decode(letters[way],
			      is_piped ? fuzz_pipe(data, size) : scratch_write("input", data, size),
			      &samples));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	static const char *const paths[] = { TRACES "/defer.data",	   TRACES "/event-trace.data",
					     TRACES "/overflow.data",	   TRACES "/pebs-two-events.data",
					     TRACES "/timeless.data",	   TRACES "/timing.data",
					     TRACES "/guest-injected/data" };
	for (size_t i = 0; i < ARRAY_LEN(paths); i++)
		seeds_add_file(seeds, paths[i]);
	trace_seeds_add(seeds);
	vec_each(seed, seeds) {
		uint64_t samples = 0;
		REQUIRE(!decode("i1i", scratch_write("input", seed->data, seed->len), &samples) &&
			samples > 1000);
	}
	seeds_add_file(seeds, TRACES "/pebs-only.data");
	seeds_multiply(seeds, ARRAY_LEN(letters));
	return 400;
}
