#include "inject/decoded.h"

/* A reader holds two rounds in memory, and a trace can turn into any number of samples. */
#define ROUND_SIZE MIB(4)

struct wick_error *decoded_open(struct decoded *decoded, const struct inject_options *options)
{
	decoded->options = options;
	decoded->path = options->input;
	decoded->reading = (struct session_options){ .paths = { &decoded->path, 1, 1 },
						     .force = options->force,
						     .symbols = options->symbols,
						     .itrace = options->itrace,
						     .notifier = options->notifier };
	decoded->reading.itrace.fallback = ITRACE_FOR_INJECT;
	decoded->reading.itrace.spill_folder = options->scratch_folder;
	TRY(session_open(&decoded->reading, &decoded->session));
	scanner_report_to(decoded->session->recordings.items->scanner, options->progress);
	if (header_sample_types(decoded->session->header) & PERF_SAMPLE_AUX)
		return error_new(
			"--itrace cannot replace the pieces of trace that the samples of %s hold; record with a whole trace or snapshots, not --aux-sample",
			decoded->session->name);
	return NULL;
}

struct wick_error *decoded_adapt_header(struct decoded *decoded, struct header *copy)
{
	copy->features[FEATURE_AUXTRACE] = copy->features[FEATURE_SAMPLE_TIME] =
		(struct feature_section){ 0 };
	return spare_ids_reserve(&decoded->spare_ids, decoded->session->header, copy, decoded->session->name);
}

static bool is_of_trace(uint32_t type)
{
	return type == RECORD_AUXTRACE_INFO || type == RECORD_AUXTRACE || type == PERF_RECORD_AUX ||
	       type == PERF_RECORD_ITRACE_START || type == PERF_RECORD_AUX_OUTPUT_HW_ID;
}

static bool is_stripped(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == RECORD_CALLCHAIN_DEFERRED || type == PERF_RECORD_READ ||
	       type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static struct wick_error *copy_record(struct decoded *decoded, const struct record *record,
				      struct rewriter *rewriter)
{
	uint32_t type = record->type;
	if (type == RECORD_AUXTRACE_INFO && aux_info_kind(record) != AUX_KIND_INTEL_PT)
		return error_new("--itrace cannot decode the hardware trace in %s, which is not Intel PT",
				 decoded->session->name);
	if (type == RECORD_ID_INDEX)
		TRY(spare_ids_note_index(&decoded->spare_ids, record));
	if (record_is_framing(record) || type == RECORD_FINISHED_ROUND || is_of_trace(type) ||
	    (decoded->options->strips && is_stripped(type)))
		return NULL;
	return rewriter_add_in_order(rewriter, record);
}

static struct wick_error *copy_sample(struct decoded *decoded, const struct batch *batch,
				      const struct sample *sample, struct rewriter *rewriter)
{
	struct record record = sample_record(batch, sample);
	if (LIKELY(!cpumode_is_guest(record.misc & PERF_RECORD_MISC_CPUMODE_MASK)))
		return rewriter_add_in_order(rewriter, &record);
	const struct task *task = catalog_task(decoded->session->catalog, sample->task);
	struct cursor records;
	TRY(spare_ids_apply(&decoded->spare_ids, sample->event, &record, task->machine_pid, task->vcpu,
			    &records));
	while (record_take(&records, &record))
		TRY(rewriter_add_in_order(rewriter, &record));
	return NULL;
}

/* The samples that were recorded come as records too, with nothing changed. */
static struct wick_error *copy_batch(struct decoded *decoded, const struct batch *batch,
				     struct rewriter *rewriter)
{
	size_t next = 0;
	for (size_t i = 0; i <= batch->samples.len; i++) {
		for (; next < batch->records.len && batch->records.items[next].samples_before <= i; next++) {
			struct record record = batch_record_at(batch, batch->records.items[next].raw_at);
			TRY(copy_record(decoded, &record, rewriter));
		}
		if (i < batch->samples.len && batch->samples.items[i].flow)
			TRY(copy_sample(decoded, batch, &batch->samples.items[i], rewriter));
	}
	return NULL;
}

struct wick_error *decoded_copy(struct decoded *decoded, struct rewriter *rewriter, struct writer *writer,
				struct wick_error **damage)
{
	struct session *session = decoded->session;
	size_t event_count = session->header->events.len;
	TRY(session_start(session, (struct session_needs){ .raw = true, .records = EVERY_RECORD }));
	uint64_t round_start = 0;
	for (const struct batch *batch; (batch = session_next(session));) {
		TRY(copy_batch(decoded, batch, rewriter));
		if (batch->is_pause || writer_totals(writer).given - round_start >= ROUND_SIZE) {
			TRY(writer_end_round(writer));
			round_start = writer_totals(writer).given;
		}
	}
	*damage = session_conclude(session, session_finish(session), NULL);
	if (session->header->events.len != event_count)
		return error_new("cannot rewrite %s: it declares an event after its first sample",
				 session->name);
	if (!session->totals.records.by_type[RECORD_AUXTRACE])
		notify(&decoded->options->notifier, "%s holds no hardware trace for --itrace to decode",
		       session->name);
	return NULL;
}

void decoded_release(struct decoded *decoded)
{
	spare_ids_release(&decoded->spare_ids);
	session_free(decoded->session);
}
