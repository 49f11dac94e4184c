/* The keys for what a sample says beyond its thread and code. */
#include <inttypes.h>

#include "report/column_spec.h"
#include "trace/tracepoint.h"

enum plain_trait {
	WEIGHT,
	WEIGHT2,
	WEIGHT3,
	TRANSACTION,
	ADDRESS,
	PAGE_SIZE,
};

static uint64_t read_plain(struct traits *traits, const struct observation *seen, unsigned which)
{
	const struct sample_tail *tail = &seen->tail;
	bool is_branch = traits->mode == MODE_BRANCHES;
	const uint64_t values[] = {
		[WEIGHT] = is_branch ? MAX(seen->branch.cycles, 1) : tail->weight,
		[WEIGHT2] = tail->weight2,
		[WEIGHT3] = tail->weight3,
		[TRANSACTION] = tail->transaction,
		[ADDRESS] = is_branch ? seen->branch.to : seen->sample->address,
		[PAGE_SIZE] = tail->code_page_size,
	};
	return values[which];
}

static void add_product(const struct cell *cell, struct text *out)
{
	text_add_decimal(out, cell->value * cell->samples, 0);
}

static void add_address(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->value ? "0x" : "");
	text_add_hex(out, cell->value, 0);
}

static void add_parent(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->value ? cell_text(cell) : "[other]");
}

static uint64_t read_socket(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return (uint32_t)topology_socket(&traits->topologies.items[traits->session->current],
					 seen->sample->cpu);
}

static void add_socket(const struct cell *cell, struct text *out)
{
	text_format(out, "%.3d", (int32_t)cell->value);
}

static void add_transaction(const struct cell *cell, struct text *out)
{
	static const char *const names[] = { "EL ",    "TX ",  "SYNC ",	     "ASYNC ",
					     "RETRY ", "CON ", "CAP-WRITE ", "CAP-READ " };
	for (size_t bit = 0; bit < ARRAY_LEN(names); bit++)
		text_add_string(out, cell->value & BIT(bit) ? names[bit] : "");
	if (cell->value && !(cell->value & (PERF_TXN_SYNC | PERF_TXN_ASYNC)))
		text_add_string(out, "NEITHER ");
	if (cell->value >> PERF_TXN_ABORT_SHIFT)
		text_format(out, ":%" PRIx64, cell->value >> PERF_TXN_ABORT_SHIFT);
}

static uint64_t read_cgroup(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)traits, (void)argument;
	static const char unknown[] = "unknown";
	return (uintptr_t)(seen->details->cgroup ? seen->details->cgroup
			   : seen->tail.cgroup	 ? unknown
						 : NULL);
}

static uint64_t read_namespace(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	text_add_decimal(&traits->scratch, seen->details->cgroup_namespace.device, 0);
	text_add_string(&traits->scratch, "/0x");
	text_add_hex(&traits->scratch, seen->details->cgroup_namespace.inode, 0);
	return traits_keep_text(traits);
}

static uint64_t read_time(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	uint64_t quantum = traits->options->time_quantum ? traits->options->time_quantum : NS_PER_SECOND / 10;
	return seen->sample->time / quantum * quantum;
}

static void add_time(const struct cell *cell, struct text *out)
{
	bool is_fine = cell->tally->traits->options->shows_nanoseconds;
	text_add_decimal(out, cell->value / NS_PER_SECOND, 0);
	text_add_char(out, '.');
	text_add_digits(out, cell->value % NS_PER_SECOND / (is_fine ? 1 : 1000), is_fine ? 9 : 6);
}

static size_t measure_time(const struct cell *cell)
{
	size_t digits = 5;
	for (uint64_t seconds = cell->value / NS_PER_SECOND; seconds > 99999; seconds /= 10)
		digits++;
	return digits + (cell->tally->traits->options->shows_nanoseconds ? 11 : 7);
}

static uint64_t read_offset(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	return traits_keep_spot(traits, spot_at(traits, seen->frame, true));
}

static uint64_t read_undigited_comm(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	for (const char *rest = catalog_task(traits->session->catalog, seen->sample->task)->comm; *rest;) {
		size_t digits = strspn(rest, "0123456789");
		text_add(&traits->scratch, digits ? "<N>" : rest, digits ? 3 : 1);
		rest += MAX(digits, 1);
	}
	return traits_keep_text(traits);
}

/* It is made once for each observation. */
static const char *trace_text(struct traits *traits, const struct observation *seen)
{
	if (!traits->trace.len &&
	    !trace_printer_print(&traits->printer, seen->sample, seen->tail.raw, &traits->trace))
		traits->is_short = true;
	return text_string(&traits->trace);
}

static uint64_t read_trace(struct traits *traits, const struct observation *seen, unsigned argument)
{
	(void)argument;
	if (seen->sample->event->attr.type != PERF_TYPE_TRACEPOINT)
		return 0;
	text_add_string(&traits->scratch, trace_text(traits, seen));
	return traits_keep_text(traits);
}

/* The word after "name=" in a tracepoint's text, or NULL. */
static const char *find_printed(const char *text, const char *name)
{
	for (const char *word = text; *word; word += strcspn(word, " "), word += strspn(word, " "))
		if (starts_with(word, name) && word[strlen(name)] == '=')
			return word + strlen(name) + 1;
	return NULL;
}

/* The field's bytes follow the text, so that values which are shown alike stay apart. */
static uint64_t read_field(struct traits *traits, const struct observation *seen, unsigned number)
{
	const struct trace_key *key = trace_keys_find(traits->trace_keys, seen->sample->event, number);
	if (!key || seen->sample->event != seen->sample->layout)
		return 0;
	struct cursor raw = seen->tail.raw;
	raw.swap = traits->trace_keys->swap;
	struct cursor bytes = trace_field_bytes(key->field, raw);
	traits->is_short |= bytes.failed;
	if (bytes.failed)
		return 0;
	bool is_plain = key->is_raw || key->field->may_be_text;
	const char *printed = is_plain ? NULL : find_printed(trace_text(traits, seen), key->name);
	if (printed) {
		text_add(&traits->scratch, printed, strcspn(printed, " "));
		text_add_char(&traits->scratch, '\0');
		text_add(&traits->scratch, bytes.pos, cursor_left(&bytes));
	} else {
		traits->plain.len = 0;
		trace_field_print(key->field, bytes, &traits->plain);
		text_add_printable(&traits->scratch, text_string(&traits->plain));
	}
	return traits_keep_text(traits);
}

static size_t measure_field(const struct cell *cell)
{
	const struct trace_key *key =
		trace_keys_find(cell->tally->traits->trace_keys, cell->key->origin.event, cell->argument);
	size_t length = strlen(cell->value ? cell_text(cell) : "N/A");
	if (!key)
		return length;
	const struct trace_field *field = key->field;
	bool is_dynamic = field->kind == TRACE_DYNAMIC || field->kind == TRACE_RELATIVE;
	size_t room = field->may_be_text ? field->size : 2 * (size_t)field->size + 2;
	return MAX(length + is_dynamic, MIN(room, UINT16_MAX));
}

const struct column_spec field_column = { "",
					  "",
					  { cell_add_text, cell_compare_texts, measure_field },
					  { read_field },
					  READS_TRACE,
					  .alignment = ALIGN_RIGHT };

#define WEIGHT_COLUMN(name, heading, add, which, room)                                                       \
	{                                                                                                    \
		name, heading, { add }, { read_plain, which }, .width = (room), .is_descending = true        \
	}

/* In the order of enum column, as far as that names them. */
const struct column_spec sample_columns[COLUMN_FAMILY] = {
	{ "parent",
	  "Parent symbol",
	  { add_parent, cell_compare_texts },
	  { traits_read_parent },
	  READS_NAMES },
	{ "parallelism",
	  "Parallelism",
	  { cell_add_number },
	  { traits_read_parallelism },
	  .alignment = ALIGN_RIGHT },
	WEIGHT_COLUMN("local_weight", "Local Weight", cell_add_number, WEIGHT, 12),
	WEIGHT_COLUMN("local_ins_lat", "Local INSTR Latency", cell_add_number, WEIGHT2, 13),
	WEIGHT_COLUMN("local_p_stage_cyc", "Local Retire Latency", cell_add_number, WEIGHT3, 13),
	WEIGHT_COLUMN("p_stage_cyc", "Retire Latency", add_product, WEIGHT3, 13),
	WEIGHT_COLUMN("weight", "Weight", add_product, WEIGHT, 12),
	WEIGHT_COLUMN("ins_lat", "INSTR Latency", add_product, WEIGHT2, 13),
	WEIGHT_COLUMN("local_retire_lat", "Local Pipeline Stage Cycle", cell_add_number, WEIGHT3, 13),
	WEIGHT_COLUMN("retire_lat", "Pipeline Stage Cycle", add_product, WEIGHT3, 13),
	WEIGHT_COLUMN("transaction", "Transaction                ", add_transaction, TRANSACTION, 0),
	{ "comm_nodigit", "CommandNoDigit", { cell_add_text, cell_compare_texts }, { read_undigited_comm } },
	{ "socket", "Socket", { add_socket }, { read_socket }, .alignment = ALIGN_RIGHT },
	{ "trace",
	  "Trace output",
	  { cell_add_text, cell_compare_texts },
	  { read_trace },
	  READS_TRACE,
	  .alignment = ALIGN_RAGGED },
	{ "cgroup",
	  "Cgroup",
	  { cell_add_text, cell_compare_texts },
	  { read_cgroup },
	  .alignment = ALIGN_RAGGED },
	{ "cgroup_id",
	  "cgroup id (dev/inode)",
	  { cell_add_text, cell_compare_texts },
	  { read_namespace },
	  .alignment = ALIGN_RAGGED },
	{ "time", "Time", { add_time, NULL, measure_time }, { read_time }, .alignment = ALIGN_RAGGED },
	{ "code_page_size", "Code Page Size", { cell_add_page_size }, { read_plain, PAGE_SIZE } },
	{ "addr", "Address", { add_address }, { read_plain, ADDRESS }, .width = 18 },
	{ "symoff",
	  "Symbol Offset",
	  { cell_add_spot, cell_compare_spots },
	  { read_offset },
	  READS_NAMES,
	  .alignment = ALIGN_RAGGED },
};
