#include "session/tracing.h"

#define SWITCH_FUNCTION "__switch_to"

/* One that was never finished has no features. */
bool tracing_is_likely(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type >= PERF_TYPE_MAX)
			return true;
	return !header_feature(header, FEATURE_AUXTRACE).failed;
}

struct wick_error *tracing_read(struct tracing *tracing, struct reader *reader,
				const struct itrace_options *options, const struct record *record)
{
	struct aux_piece piece;
	if (record->type == RECORD_AUXTRACE && tracing->decoder) {
		if (!aux_piece_decode(record, &piece))
			return error_new("it is damaged: a piece of its trace has no whole header");
		pt_decoder_add_piece(tracing->decoder, &piece, reader_trace_data(reader),
				     reader_maps_file(reader));
	}
	if (record->type != RECORD_AUXTRACE_INFO || tracing->decoder ||
	    (!options->is_given && options->fallback == ITRACE_UNDECODED))
		return NULL;
	if (aux_info_kind(record) == AUX_KIND_INTEL_PT)
		return pt_decoder_new(reader_open_header(reader), record, options, &tracing->decoder);
	tracing->foreign_kind = MAX(aux_info_kind(record), 1);
	return NULL;
}

static struct site find_switch_site(const struct pt_decoder *decoder, const struct symbol_options *symbols)
{
	struct module *kernel = pt_decoder_switching_kernel(decoder);
	uint64_t address = kernel ? kernel_function_address(kernel, symbols, SWITCH_FUNCTION) : 0;
	return address ? (struct site){ kernel, address - kernel->key.base } : (struct site){ 0 };
}

struct wick_error *tracing_run(struct tracing *tracing, struct intake *intake, struct timed_records records,
			       const struct symbol_options *symbols, struct trace_scope scope)
{
	struct pt_decoder *decoder = tracing->decoder;
	const struct header *header = intake->header;
	TRY(pt_decoder_prepare(decoder, intake->machine));
	vec_each(timed, &records) {
		struct record record = record_at(timed->bytes, header->swap);
		pt_decoder_foresee(decoder, header_event_of_any(header, &record), &record);
	}
	struct trace_outlet outlet = intake_outlet(intake);
	TRY(pt_decoder_start(decoder, &outlet, find_switch_site(decoder, symbols), scope));
	for (size_t i = 0; i < records.len && !intake->unwanted; i++) {
		struct record record = record_at(records.items[i].bytes, header->swap);
		pt_decoder_advance(decoder, header_event_of_any(header, &record), &record);
		intake_apply_and_deliver(intake, &record);
	}
	pt_decoder_finish(decoder);
	return NULL;
}

void tracing_tell(const struct tracing *tracing, const struct itrace_options *options, const char *name,
		  const struct notifier *notifier, struct diagnosis *diagnosis)
{
	if (tracing->decoder)
		pt_decoder_tell(tracing->decoder, name, notifier, diagnosis);
	else if (tracing->foreign_kind)
		diagnosis_add(diagnosis, (struct symptom){ GRAVITY_GRAVE },
			      "the hardware trace in %s is left out: only Intel PT can be decoded", name);
	else if (options->is_given)
		notify(notifier,
		       "%s has no Intel PT trace to make samples of; record -e intel_pt// makes one", name);
}
