/* What the shells offer as values. The tests hold the words against what perfwick takes. */
#include "manual.h"

/* Completing asks no server for debug files. */
#define COLUMN(key)                                                                                          \
	"DEBUGINFOD_URLS= \"$0\" report -i \"$1\" --stdio -q -g none --no-children -t \"|\" -F " key         \
	" | sed -e \"s/^[[].[]] //\" -e \"s/ *$//\" -e \"/^0x/d\" -e \"/^$/d\""

#define DIFF_KEYS "comm pid tgid cpu dso symbol srcfile srcline machine_pid vcpu"
#define REPORT_KEYS                                                                                          \
	DIFF_KEYS " parent parallelism local_weight local_ins_lat local_p_stage_cyc p_stage_cyc weight "     \
		  "ins_lat local_retire_lat retire_lat transaction comm_nodigit socket trace cgroup "        \
		  "cgroup_id time code_page_size addr symoff overhead latency overhead_sys overhead_us "     \
		  "overhead_guest_sys overhead_guest_us overhead_children latency_children sample period "   \
		  "weight1 weight2 weight3"

const struct value all_values[] = {
	{ "file", VALUE_FILE },
	{ "folder", VALUE_FOLDER },
	{ "program", VALUE_PROGRAM },

	{ "events", VALUE_LIST, .script = "\"$0\" list --raw-dump | xargs -n 500 printf \"%s\\n\"" },
	{ "recorded_event", VALUE_WORD, .script = "\"$0\" evlist -i \"$1\" | grep -v \"^#\"" },
	{ "function", VALUE_WORD, .script = COLUMN("symbol") },
	{ "functions", VALUE_LIST, .script = COLUMN("symbol") },
	{ "binaries", VALUE_LIST, .script = COLUMN("dso") },
	{ "thread_names", VALUE_LIST, .script = COLUMN("comm") },
	{ "processes", VALUE_LIST, .script = "ls /proc | grep \"^[0-9]\"" },
	{ "threads", VALUE_LIST, .script = "printf \"%s\\n\" /proc/[0-9]*/task/* | cut -d/ -f5" },
	{ "user", VALUE_WORD, .script = "getent passwd | cut -d: -f1" },
	{ "cgroups", VALUE_LIST, .script = "cd /sys/fs/cgroup && find * -type d" },
	{ "pmu", VALUE_WORD, .script = "ls /sys/bus/event_source/devices" },
	{ "plugin", VALUE_WORD,
	  .script = "\"$0\" script --list-dlfilters | sed -n \"s/^  *//p\" | cut -d\" \" -f1" },
	{ "features", VALUE_LIST,
	  .script = "echo feature; \"$0\" version --build-options | grep : | cut -d: -f1 | tr -d \" \"" },

	{ "kind_of_event", VALUE_WORD, "hw sw cache tracepoint pmu pfm" },
	{ "call_graph", VALUE_WORD, "fp fp,defer dwarf live lbr no" },
	{ "call_graph_style", VALUE_LIST,
	  "graph fractal flat folded none caller callee percent period count" },
	{ "branches", VALUE_LIST,
	  "any any_call any_ret call ind_call ind_jmp cond stack in_tx no_tx abort_tx u k hv no_flags "
	  "no_cycles save_type hw_index priv counter" },
	{ "clock", VALUE_WORD, "monotonic monotonic_raw realtime boottime tai" },
	{ "synth", VALUE_LIST, "all no task mmap cgroup" },
	{ "reader_unit", VALUE_WORD, "cpu core package numa" },
	{ "metrics", VALUE_LIST,
	  "cs_per_second migrations_per_second page_faults_per_second CPUs_utilized branch_miss_rate "
	  "branch_frequency cycles_frequency insn_per_cycle frontend_cycles_idle backend_cycles_idle "
	  "l1d_miss_rate llc_miss_rate l1i_miss_rate dtlb_miss_rate itlb_miss_rate l1_prefetch_miss_rate" },
	{ "report_keys", VALUE_LIST, REPORT_KEYS },
	{ "diff_keys", VALUE_LIST, DIFF_KEYS },
	{ "script_fields", VALUE_LIST,
	  "comm pid tid cpu misc tod time period event trace addr data_src weight ins_lat retire_lat cgroup "
	  "ip sym symoff dso dsoff srcline iregs uregs brstack brstacksym brstackoff brstackinsn "
	  "brstackinsnlen brstackdisasm phys_addr data_page_size code_page_size flags ipc callindent synth "
	  "insn insnlen disasm machine_pid vcpu" },
	{ "cut_stacks", VALUE_WORD, "mark join keep" },
	{ "colours", VALUE_WORD, "always never auto" },
	{ "syntax", VALUE_WORD, "att intel" },
	{ "percent_type", VALUE_WORD, "local-period local-hits global-period global-hits" },
	{ "instruction_form", VALUE_WORD, "raw disasm" },
	{ "export_format", VALUE_WORD, "folded pprof firefox speedscope trace jsonl" },
	{ "comparison", VALUE_WORD, "delta delta-abs ratio" },
	{ "percentage", VALUE_WORD, "absolute relative" },
	{ 0 },
};

#define WATCHERS "profile record stat top fleet"

/* The first that fits counts. An option without one gets files or folders if its value's name says so. */
static const struct rule {
	const char *commands; /* the first words of their names; NULL for any */
	const char *option;   /* empty for the operands */
	const char *value;
} rules[] = {
	{ "annotate", "", "function" },
	{ "list", "", "kind_of_event" },
	{ "check", "", "features" },

	{ WATCHERS, "event", "events" },
	{ WATCHERS, "pid", "processes" },
	{ WATCHERS, "tid", "threads" },
	{ "profile record top fleet", "call-graph", "call_graph" },
	{ "report", "call-graph", "call_graph_style" },
	{ "flame export", "event", "recorded_event" },
	{ "report top", "sort", "report_keys" },
	{ "report top", "fields", "report_keys" },
	{ "script", "fields", "script_fields" },
	{ "diff", "sort", "diff_keys" },
	{ "diff", "compute", "comparison" },
	{ "annotate", "symbol", "function" },
	{ "export", "format", "export_format" },
	{ "record", "threads", "reader_unit" },
	{ "list", "unit", "pmu" },
	{ NULL, "pmu-filter", "pmu" },
	{ NULL, "switch-on", "recorded_event" },
	{ NULL, "switch-off", "recorded_event" },
	{ NULL, "symbols", "functions" },
	{ NULL, "dsos", "binaries" },
	{ NULL, "comms", "thread_names" },
	{ NULL, "uid", "user" },
	{ NULL, "cgroup", "cgroups" },
	{ NULL, "for-each-cgroup", "cgroups" },
	{ NULL, "dlfilter", "plugin" },
	{ NULL, "branch-filter", "branches" },
	{ NULL, "clockid", "clock" },
	{ NULL, "synth", "synth" },
	{ NULL, "metrics", "metrics" },
	{ NULL, "cut-stacks", "cut_stacks" },
	{ NULL, "stdio-color", "colours" },
	{ NULL, "disassembler-style", "syntax" },
	{ NULL, "percent-type", "percent_type" },
	{ NULL, "insn-trace", "instruction_form" },
	{ NULL, "percentage", "percentage" },
	{ NULL, "diff", "file" },
	{ NULL, "guest-data", "file" },
};

static const struct value *find_value(const char *name)
{
	const struct value *value = all_values;
	while (value->name && strcmp(value->name, name) != 0)
		value++;
	return value->name ? value : NULL;
}

static bool fits(const struct rule *rule, const struct command *command, const struct option_spec *spec)
{
	if (rule->commands && !command_is_among(command, rule->commands))
		return false;
	return spec ? spec->name && spec->value_name && !strcmp(rule->option, spec->name)
		    : command->operands && !*rule->option;
}

const struct value *value_of(const struct command *command, const struct option_spec *spec)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_LEN(rules); rule++)
		if (fits(rule, command, spec))
			return find_value(rule->value);
	if (!spec && command->operands && strstr(command->operands, "COMMAND"))
		return find_value("program");
	if (!spec)
		return command->operands || command->syntax.operand ? find_value("file") : NULL;
	const char *name = spec->value_name ?: "";
	return strstr(name, "FILE") ? find_value("file") : strstr(name, "DIR") ? find_value("folder") : NULL;
}

static bool is_used(const struct rule *rule, const struct manual *manual)
{
	vec_each(page, &manual->pages) {
		if (fits(rule, &page->command, NULL))
			return true;
		vec_each(spec, &page->options)
			if (fits(rule, &page->command, *spec))
				return true;
	}
	return false;
}

struct wick_error *values_check(const struct manual *manual)
{
	for (const struct rule *rule = rules; rule < rules + ARRAY_LEN(rules); rule++)
		if (!find_value(rule->value) || !is_used(rule, manual))
			return error_new("%s: no option --%s takes %s", __FILE__, rule->option, rule->value);
	return NULL;
}

void value_add_script(const struct value *value, struct text *out)
{
	if (value->words)
		text_format(out, "'printf \"%%s\\n\" %s'", value->words);
	else
		text_format(out, "'%s'", value->script);
}
