#include "view/script_record.h"

#include <inttypes.h>

#include "view/script_code.h"
#include "view/script_fields.h"

bool record_fields_decode(struct record_fields *record, const struct batch *batch)
{
	struct record raw = sample_record(batch, record->sample);
	record->details = sample_details(batch, record->sample);
	const struct event_attr *attr = &record->sample->layout->attr;
	return sample_decode_head(attr, &raw, &record->head) &&
	       sample_decode_tail(attr, record->head.rest, &record->tail);
}

static bool counts_page_faults(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_PAGE_FAULTS || attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void record_fields_add_leading(const struct record_fields *record, struct session *session, struct text *out)
{
	if (record->fields & FIELD_ADDR) {
		text_add_hex(out, record->head.addr, 16);
		if (counts_page_faults(&record->sample->event->attr))
			script_add_names(session, record->details->data_frame, record->fields, out);
	}
	if (record->fields & FIELD_WEIGHT)
		text_add_decimal(out, record->tail.weight, 16);
	if (record->fields & FIELD_INS_LAT)
		text_add_decimal(out, record->tail.weight2, 16);
	if (record->fields & FIELD_RETIRE_LAT)
		text_add_decimal(out, record->tail.weight3, 16);
}

static void add_registers(const struct sample_regs *regs, const struct arch *arch, struct text *out)
{
	if (!regs->abi)
		return;
	text_format(out, " ABI:%" PRIu64 " ", regs->abi);
	struct cursor values = regs->values;
	for (uint64_t mask = regs->mask; mask; mask &= mask - 1) {
		unsigned number = (unsigned)__builtin_ctzll(mask);
		const char *name =
			arch && number < ARRAY_LEN(arch->registers) ? arch->registers[number].name : NULL;
		text_format(out, "%5s:0x%" PRIx64 " ", name ? name : "unknown", cursor_u64(&values));
	}
}

static void add_page_size(uint64_t size, struct text *out)
{
	const char *unit = "BKMG";
	for (; size >= 1024 && unit[1]; size /= 1024)
		unit++;
	if (size)
		text_format(out, " %" PRIu64 "%c", size, *unit);
	else
		text_add_string(out, " N/A");
}

void record_fields_add_trailing(const struct record_fields *record, const struct arch *arch, struct text *out)
{
	if (record->fields & FIELD_IREGS)
		add_registers(&record->tail.intr_regs, arch, out);
	if (record->fields & FIELD_UREGS)
		add_registers(&record->tail.user_regs, arch, out);
	if (record->fields & FIELD_PHYS_ADDR)
		text_add_hex(out, record->tail.phys_addr, 16);
	if (record->fields & FIELD_DATA_PAGE_SIZE)
		add_page_size(record->tail.data_page_size, out);
	if (record->fields & FIELD_CODE_PAGE_SIZE)
		add_page_size(record->tail.code_page_size, out);
}
