#include "script/script_record.h"

#include "perfdata/branch.h"
#include "script/dump_parts.h"
#include "script/script_code.h"
#include "script/script_fields.h"
#include "tally/data_source.h"

struct recorded_machine {
	uint16_t number; /* as in ELF */
	struct register_names registers;
};

struct wick_error *record_printer_start(struct record_printer *printer)
{
	vec_each(recording, &printer->session->recordings) {
		TRY_ALLOC(vec_push(&printer->machines,
				   (struct recorded_machine){ header_machine(recording->header) }));
		register_names_of(vec_last(&printer->machines)->number,
				  &vec_last(&printer->machines)->registers);
	}
	return NULL;
}

void record_printer_release(struct record_printer *printer)
{
	vec_release(&printer->machines);
}

bool record_fields_decode(struct record_fields *record)
{
	struct record raw = sample_record(record->batch, record->sample);
	const struct event_attr *attr = &record->sample->layout->attr;
	record->is_decoded = true;
	return sample_decode_head(attr, &raw, &record->head) &&
	       sample_decode_tail(attr, record->head.rest, &record->tail);
}

static const struct sample_details *details_of(const struct record_fields *record)
{
	static const struct sample_details none;
	return record->is_decoded ? sample_details(record->batch, record->sample) : &none;
}

static bool counts_page_faults(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void add_data_source(struct record_printer *printer, uint64_t source, struct text *out)
{
	size_t start = out->len;
	text_add_hex(out, source, 16);
	text_add_char(out, ' ');
	data_source_add(out, source);
	size_t width = out->len - start;
	printer->source_width = MAX(printer->source_width, width);
	text_add_repeated(out, ' ', printer->source_width - width);
}

void record_fields_add_leading(const struct record_fields *record, struct record_printer *printer,
			       struct text *out)
{
	const struct sample_details *details = details_of(record);
	if (record->fields & FIELD_ADDR) {
		text_add_hex(out, record->head.addr, 16);
		if (counts_page_faults(&record->sample->event->attr))
			script_add_names(printer->session, details->data_frame, record->fields, out);
	}
	if (record->fields & FIELD_DATA_SRC)
		add_data_source(printer, record->tail.data_src, out);
	if (record->fields & FIELD_WEIGHT)
		text_add_decimal(out, record->tail.weight, 16);
	if (record->fields & FIELD_INS_LAT)
		text_add_decimal(out, record->tail.weight2, 16);
	if (record->fields & FIELD_RETIRE_LAT)
		text_add_decimal(out, record->tail.weight3, 16);
	if (record->fields & FIELD_CGROUP) {
		text_add_char(out, ' ');
		text_add_string(out, details->cgroup ? details->cgroup : "unknown");
	}
}

static void add_registers(const struct sample_regs *regs, const struct register_names *names,
			  struct text *out)
{
	if (!regs->abi)
		return;
	text_add_string(out, " ABI:");
	text_add_decimal(out, regs->abi, 0);
	text_add_char(out, ' ');
	struct cursor values = regs->values;
	for (uint64_t mask = regs->mask; mask; mask &= mask - 1) {
		const char *name = names->by_number[__builtin_ctzll(mask)];
		text_add_repeated(out, ' ', 5 - MIN(5, strlen(name)));
		text_add_string(out, name);
		text_add_string(out, ":0x");
		text_add_hex(out, cursor_u64(&values), 0);
		text_add_char(out, ' ');
	}
}

static void add_branch_end(struct session *session, uint64_t fields, uint64_t address, uint32_t frame,
			   struct text *out)
{
	if (fields & FIELD_BRSTACKSYM) {
		script_add_function(session, frame, out);
	} else {
		text_add_string(out, "0x");
		text_add_hex(
			out,
			fields & FIELD_BRSTACK ? address : catalog_frame(session->catalog, frame)->offset, 0);
	}
	if (fields & FIELD_DSO)
		script_add_names(session, frame, fields & (FIELD_DSO | FIELD_DSOFF), out);
	text_add_char(out, '/');
}

static void add_branch_flags(const struct branch *branch, uint16_t machine, struct text *out)
{
	/* A branch that was not taken need not have been predicted at all. */
	text_add_string(out, branch->is_predicted      ? "P"
			     : branch->is_mispredicted ? "M"
			     : branch->is_not_taken    ? ""
						       : "-");
	text_add_string(out, branch->is_not_taken ? "N/" : "/");
	text_add_string(out, branch->is_in_transaction ? "X/" : "-/");
	text_add_string(out, branch->is_abort ? "A/" : "-/");
	text_add_decimal(out, branch->cycles, 0);
	text_add_char(out, '/');
	text_add_string(out, branch_type_name(branch, machine));
	text_add_char(out, '/');
	text_add_string(out, branch->speculation ? branch_speculation_name(branch) : "-");
	text_add_char(out, ' ');
}

static void add_branches(const struct record_fields *record, struct session *session, uint16_t machine,
			 struct text *out)
{
	const struct sample_details *details = details_of(record);
	struct cursor entries = record->tail.branches;
	struct branch branch;
	for (uint32_t i = 0; i < details->branch_count && branch_next(&entries, &branch); i++) {
		struct branch_frames frames = record->batch->branches.items[details->first_branch + i];
		text_add_repeated(out, ' ', !(record->fields & FIELD_BRSTACKSYM));
		add_branch_end(session, record->fields, branch.from, frames.from, out);
		add_branch_end(session, record->fields, branch.to, frames.to, out);
		add_branch_flags(&branch, machine, out);
	}
}

void record_fields_add_trailing(const struct record_fields *record, struct record_printer *printer,
				struct text *out)
{
	const struct recorded_machine *machine = &printer->machines.items[printer->session->current];
	if (record->fields & FIELD_IREGS)
		add_registers(&record->tail.intr_regs, &machine->registers, out);
	if (record->fields & FIELD_UREGS)
		add_registers(&record->tail.user_regs, &machine->registers, out);
	if (record->fields & FIELDS_OF_BRANCHES)
		add_branches(record, printer->session, machine->number, out);
}

void record_fields_add_pages(const struct record_fields *record, struct text *out)
{
	if (record->fields & FIELD_PHYS_ADDR)
		text_add_hex(out, record->tail.phys_addr, 16);
	if (record->fields & FIELD_DATA_PAGE_SIZE)
		add_page_size(out, " ", record->tail.data_page_size);
	if (record->fields & FIELD_CODE_PAGE_SIZE)
		add_page_size(out, " ", record->tail.code_page_size);
}
