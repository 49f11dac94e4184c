/* The keys for a sample's thread and code, which `diff` has too, and the figures that a row can show. */
#include <inttypes.h>

#include "report/column_spec.h"

static void add_comm(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->key->origin.comm);
}

static int compare_comms(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(a->key->origin.comm, b->key->origin.comm);
}

static size_t measure_comm(const struct cell *cell)
{
	return strlen(cell->key->origin.comm);
}

static void add_named_id(const struct cell *cell, int32_t id, struct text *out)
{
	text_format(out, "%7d:%s", id, tally_thread_name(cell->tally, cell->key->origin.machine_pid, id));
}

static void add_thread(const struct cell *cell, struct text *out)
{
	add_named_id(cell, cell->key->origin.tid, out);
}

static int compare_machines(const struct cell *a, const struct cell *b)
{
	return COMPARE(a->key->origin.machine_pid, b->key->origin.machine_pid);
}

static int compare_threads(const struct cell *a, const struct cell *b)
{
	return COMPARE(a->key->origin.tid, b->key->origin.tid) ?: compare_machines(a, b);
}

static void add_process(const struct cell *cell, struct text *out)
{
	add_named_id(cell, cell->key->origin.pid, out);
}

static int compare_processes(const struct cell *a, const struct cell *b)
{
	return COMPARE(a->key->origin.pid, b->key->origin.pid) ?: compare_machines(a, b);
}

static void add_cpu(const struct cell *cell, struct text *out)
{
	text_format(out, "%.3d", cell->key->origin.cpu);
}

static int compare_cpus(const struct cell *a, const struct cell *b)
{
	return COMPARE(a->key->origin.cpu, b->key->origin.cpu);
}

static void add_machine(const struct cell *cell, struct text *out)
{
	text_add_signed(out, cell->key->origin.machine_pid, 0);
}

static void add_vcpu(const struct cell *cell, struct text *out)
{
	text_add_signed(out, cell->key->origin.vcpu, 0);
}

static int compare_vcpus(const struct cell *a, const struct cell *b)
{
	return COMPARE(a->key->origin.vcpu, b->key->origin.vcpu);
}

static void add_dso(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->key->dso);
}

static int compare_dsos(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(a->key->dso, b->key->dso);
}

static size_t measure_dso(const struct cell *cell)
{
	return strlen(cell->key->dso);
}

static const struct function *function_of(const struct cell *cell)
{
	return place_function(cell->tally, &cell->key->place);
}

static void add_symbol(const struct cell *cell, struct text *out)
{
	const struct module *module = place_module(cell->tally, &cell->key->place);
	const struct function *function = function_of(cell);
	cell_add_level(out, level_of(module->key.cpumode));
	if (!function->name) {
		cell_add_padded_address(out, module_shown_offset(module, cell->key->place.offset));
		return;
	}
	text_add_string(out, function->name);
	text_add_string(out, function->host ? " (inlined)" : "");
}

static int compare_symbols(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(function_of(a)->name, function_of(b)->name);
}

static size_t measure_symbol(const struct cell *cell)
{
	const char *name = function_of(cell)->name;
	return name ? strlen(name) + strlen("[.] ") : ADDRESS_CELL_WIDTH;
}

/* Code without line information is shown by its function, or else by its address. */
static void add_line(const struct cell *cell, struct text *out)
{
	const struct place *place = &cell->key->place;
	const struct module *module = place_module(cell->tally, place);
	const char *name = place->line ? place->line : function_of(cell)->name;
	if (name)
		text_add_string(out, name);
	else
		text_format(out, "%s[%" PRIx64 "]", module->short_label,
			    module_shown_offset(module, place->offset));
}

static int compare_lines(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(a->key->place.line, b->key->place.line);
}

static void add_file(const struct cell *cell, struct text *out)
{
	text_add_string(out, cell->key->place.file ? cell->key->place.file : "");
}

static int compare_files(const struct cell *a, const struct cell *b)
{
	return cell_compare_strings(a->key->place.file, b->key->place.file);
}

const struct column_spec code_columns[COLUMN_FAMILY] = {
	[COLUMN_PID] = { "pid", "    Pid:Command", { add_thread, compare_threads }, .needs = NEEDS_TID },
	[COLUMN_TGID] = { "tgid", "   Tgid:Command", { add_process, compare_processes }, .needs = NEEDS_PID },
	[COLUMN_COMM] = { "comm", "Command", { add_comm, compare_comms, measure_comm }, .needs = NEEDS_COMM },
	[COLUMN_DSO] = { "dso", "Shared Object", { add_dso, compare_dsos, measure_dso }, .needs = NEEDS_DSO },
	[COLUMN_SYMBOL] = { "symbol",
			    "Symbol",
			    { add_symbol, compare_symbols, measure_symbol },
			    .needs = NEEDS_FUNCTION,
			    .alignment = ALIGN_RAGGED },
	[COLUMN_CPU] = { "cpu", "CPU", { add_cpu, compare_cpus }, .needs = NEEDS_CPU },
	[COLUMN_SRCLINE] = { "srcline",
			     "Source:Line",
			     { add_line, compare_lines },
			     .needs = NEEDS_LINE,
			     .alignment = ALIGN_RAGGED },
	[COLUMN_SRCFILE] = { "srcfile",
			     "Source File",
			     { add_file, compare_files },
			     .needs = NEEDS_FILE,
			     .alignment = ALIGN_RAGGED },
	[COLUMN_MACHINE] = { "machine_pid",
			     "Machine",
			     { add_machine, compare_machines },
			     .needs = NEEDS_MACHINE,
			     .alignment = ALIGN_RIGHT },
	[COLUMN_VCPU] = { "vcpu",
			  "VCPU",
			  { add_vcpu, compare_vcpus },
			  .needs = NEEDS_VCPU,
			  .alignment = ALIGN_RIGHT },
};

#define FIGURE(name, heading, room, how, what)                                                               \
	{                                                                                                    \
		name, heading, .width = (room), .form = (how), .sum = (what)                                 \
	}

/* In the order of enum column, as far as that names them. */
const struct column_spec figure_columns[COLUMN_FAMILY] = {
	FIGURE("overhead", "Overhead", 8, FIGURE_SHARE, SUM_SELF),
	FIGURE("latency", "Latency", 8, FIGURE_SHARE, SUM_LATENCY),
	FIGURE("overhead_sys", "sys", 8, FIGURE_SHARE, SUM_KERNEL),
	FIGURE("overhead_us", "usr", 8, FIGURE_SHARE, SUM_USER),
	FIGURE("overhead_guest_sys", "guest sys", 9, FIGURE_SHARE, SUM_GUEST_KERNEL),
	FIGURE("overhead_guest_us", "guest usr", 9, FIGURE_SHARE, SUM_GUEST_USER),
	FIGURE("overhead_children", "Children", 8, FIGURE_SHARE, SUM_CHILDREN),
	FIGURE("latency_children", "Latency", 8, FIGURE_SHARE, SUM_CHILDREN_LATENCY),
	FIGURE("sample", "Samples", 12, FIGURE_NUMBER, SUM_SAMPLES),
	FIGURE("period", "Period", 12, FIGURE_NUMBER, SUM_SELF),
	FIGURE("weight1", "Weight1", 8, FIGURE_AVERAGE, SUM_WEIGHT),
	FIGURE("weight2", "Weight2", 8, FIGURE_AVERAGE, SUM_WEIGHT2),
	FIGURE("weight3", "Weight3", 8, FIGURE_AVERAGE, SUM_WEIGHT3),
	FIGURE("ins_lat", "Weight2", 8, FIGURE_AVERAGE, SUM_WEIGHT2),
	FIGURE("retire_lat", "Weight3", 8, FIGURE_AVERAGE, SUM_WEIGHT3),
	FIGURE("p_stage_cyc", "Weight3", 8, FIGURE_AVERAGE, SUM_WEIGHT3),
};
