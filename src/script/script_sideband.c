#include "script/script_sideband.h"

#include "script/dump_parts.h"

static struct record_set types_of(const struct sideband_choice *choice)
{
	const struct {
		bool is_chosen;
		uint32_t types[3];
	} kinds[] = {
		{ choice->tasks, { PERF_RECORD_COMM, PERF_RECORD_FORK, PERF_RECORD_EXIT } },
		{ choice->mappings, { PERF_RECORD_MMAP, PERF_RECORD_MMAP2 } },
		{ choice->switches, { PERF_RECORD_SWITCH, PERF_RECORD_SWITCH_CPU_WIDE } },
		{ choice->namespaces, { PERF_RECORD_NAMESPACES } },
		{ choice->cgroups, { PERF_RECORD_CGROUP } },
		{ choice->losses, { PERF_RECORD_LOST } },
		{ choice->rounds, { RECORD_FINISHED_ROUND } },
		{ choice->bpf, { PERF_RECORD_KSYMBOL, PERF_RECORD_BPF_EVENT, RECORD_BPF_METADATA } },
		{ choice->text_pokes, { PERF_RECORD_KSYMBOL, PERF_RECORD_TEXT_POKE } },
	};
	struct record_set set = { 0 };
	for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
		for (size_t i = 0;
		     kinds[kind].is_chosen && i < ARRAY_LEN(kinds->types) && kinds[kind].types[i]; i++)
			record_set_add(&set, kinds[kind].types[i]);
	return set;
}

/* As in perf, a dummy event's records have the columns of the software events, or else all. */
static uint64_t software_type_of(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_SOFTWARE && !attr_is_dummy(&(*event)->attr))
			return (*event)->attr.sample_type;
	return UINT64_MAX;
}

struct wick_error *sideband_printer_start(struct sideband_printer *printer,
					  const struct sideband_choice *choice, struct session_needs *needs)
{
	vec_each(recording, &printer->session->recordings)
		TRY_ALLOC(vec_push(&printer->software_types, software_type_of(recording->header)));
	printer->types = types_of(choice);
	if (printer->plan->has_trace && printer->session->options->itrace.fallback != ITRACE_UNDECODED)
		record_set_add(&printer->types, RECORD_AUXTRACE_ERROR);
	needs->records = printer->types;
	/* Rounds mean something only in the order of the file. */
	needs->unordered |= choice->rounds;
	return NULL;
}

void sideband_printer_release(struct sideband_printer *printer)
{
	vec_release(&printer->software_types);
}

/* Where records have no trailer, what they are about stands in for it. */
static bool find_writer(const struct event *event, const struct record *record, struct sample_head *head)
{
	if (event->attr.flags & ATTR_SAMPLE_ID_ALL)
		return sample_decode_trailer(event, record, head);
	*head = (struct sample_head){ 0 };
	if (!sideband_subject(record, &head->pid, &head->tid))
		head->pid = head->tid = -1;
	struct cursor after_ids = cursor_at(record_body(record), 4 * sizeof(uint32_t));
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		head->time = cursor_u64(&after_ids);
	return true;
}

static void add_origin(struct sideband_printer *printer, const struct batch_record *kept,
		       const struct record *record, const struct sample_head *head, struct text *out)
{
	struct event event = { .attr = kept->event->attr };
	bool has_chain = printer->plan->shows_chains && event.attr.sample_type & SAMPLE_ANY_CHAIN;
	if (attr_is_dummy(&event.attr))
		event.attr.sample_type = printer->software_types.items[printer->session->current];
	uint64_t fields = field_plan_fields(printer->plan, &event);
	struct task task = *catalog_task(printer->session->catalog, kept->task);
	task.pid = head->pid;
	task.tid = head->tid;
	origin_add_task(printer->origins, fields, has_chain && fields & FIELD_IP, &task, out);
	origin_add_styled(printer->origins, fields,
			  (struct moment){ head->time, record->type, head->cpu, record->misc }, out);
}

bool sideband_printer_print(struct sideband_printer *printer, const struct batch *batch,
			    const struct batch_record *kept, struct text *out)
{
	struct record record = batch_record_at(batch, kept->raw_at);
	if (!record_set_has(&printer->types, record.type))
		return true;
	struct sample_head head;
	if (kept->event && find_writer(kept->event, &record, &head)) {
		const struct number_list *cpus = &printer->session->options->filter.cpus;
		if (cpus->len && head.cpu != -1 && !number_list_has(cpus, head.cpu))
			return true;
		add_origin(printer, kept, &record, &head, out);
	}
	if (record.type != RECORD_AUXTRACE_ERROR) {
		text_add_string(out, "PERF_RECORD_");
		text_add_string(out, record_type_name(record.type));
	}
	size_t start = out->len;
	if (record.type == RECORD_BPF_METADATA || record.type == RECORD_AUXTRACE_ERROR
		    ? dump_tool_record(&record, out)
		    : dump_sideband(printer->session, kept, &record, out))
		return true;
	out->len = start;
	text_add_string(out, DUMP_TOO_SHORT);
	return false;
}
