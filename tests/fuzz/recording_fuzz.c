/* Whole recordings, through the session and every view, and through inject. */
#include "export/export.h"
#include "flame/flame.h"
#include "flame/overview.h"
#include "inject/inject.h"
#include "inquirer.h"
#include "recording_seeds.h"
#include "report/report.h"
#include "script/header_text.h"
#include "script/script.h"
#include "support/scratch.h"

static const struct view {
	enum {
		SCRIPT,
		DUMP,
		REPORT,
		STATS,
		TASKS,
		FLAME,
		EXPORT,
		OVERVIEW
	} kind;
	const char *argument, *chains, *time;
	struct report_options report;
	bool has_plugin;
} views[] = {
	{ SCRIPT },
	{ SCRIPT, "+pid,+misc,+dsoff,+srcline", .time = "10%-90%" },
	{ SCRIPT, "hw:+uregs" },
	{ SCRIPT, "raw:+cgroup,+brstacksym" },
	{ DUMP, "+misc,+brstackoff" },
	{ SCRIPT, "raw:+addr,+weight,+ins_lat,+iregs,+phys_addr,+data_page_size,+code_page_size" },
	{ SCRIPT, "+flags,+ipc,+callindent,+insn,+disasm,+brstackdisasm,+machine_pid,+vcpu" },
	{ REPORT },
	{ REPORT, "pid,cpu,srcfile,srcline", "fractal,callee,srcline" },
	{ REPORT, "dso", "folded,count" },
	{ REPORT, "symbol", "flat,period" },
	{ REPORT, "{comm,time},parent,socket,cgroup,trace,symoff",
	  .report = { .hierarchy = true, .groups = CHOICE_YES } },
	{ REPORT, .report = { .fields = "weight1,overhead_us,transaction,pid", .separator = "," } },
	{ REPORT, "+addr_to,srcline_from,mispredict", "none", .report.branches = CHOICE_YES },
	{ REPORT, "+dcacheline,phys_daddr,data_page_size", .report.memory = true },
	{ SCRIPT, .has_plugin = true },
	{ REPORT, .has_plugin = true },
	{ TASKS },
	{ STATS },
	{ FLAME, "flame.svg" },
	{ FLAME, "flame.html" },
	{ OVERVIEW, "flame.html" },
	{ EXPORT, "folded" },
	{ EXPORT, "pprof" },
	{ EXPORT, "firefox" },
	{ EXPORT, "speedscope" },
	{ EXPORT, "trace" },
	{ EXPORT, "jsonl" },
};

/* Those that name no output write a file. */
static const struct inject_options injections[] = {
	{ .to_build_ids = true },
	{ .to_build_ids = true, .plain_chains = true, .output = "-" },
	{ .to_addresses = true, .zstd_level = 1 },
	{ .plain_chains = true, .lists_sampled = true, .embeds = true },
	{ .lists_mapped = true, .embeds = true, .output = "-" },
	{ .decodes = true, .stamps_sampled = true },
	{ .repairs = true },
};

enum {
	USES = ARRAY_LEN(views) + ARRAY_LEN(injections)
};

static void check_notice(void *context, const char *line)
{
	(void)context;
	require_printable(line);
}

/* Whatever paths an input names are looked for in a folder of our own. */
static struct symbol_options symbol_sources(void)
{
	static struct kernel kernel;
	static struct symbol_options options;
	if (!options.search.kernel) {
		AUTO(text_release) struct text binary = { 0 };
		REQUIRE(!file_read(SPECIMEN_FOLDER "/specimen_plain.so", SIZE_MAX, &binary));
		scratch_write("root/" SEED_BINARY, binary.data, binary.len);
		scratch_write_string("root/tmp/perf-7.map", "600000 80 compiled\n600080 80 <other>\n");
		kernel.proc = kernel.sys = scratch_path("empty");
		options = (struct symbol_options){ .search.symfs = scratch_path("root"),
						   .search.kernel = &kernel,
						   .search.guests.runs_host_code = true,
						   .inlines = true };
		options.search.kallsyms = scratch_write_string(
			"kallsyms",
			"ffffffff81000000 T _text\nffffffff81000010 t work\nffffffffc0000000 t nat\t[nf_nat]\n");
	}
	return options;
}

static struct wick_error *export_as(struct session *session, const char *name)
{
	const struct export_format *format = export_formats;
	while (strcmp(format->name, name) != 0)
		format++;
	AUTO(output_file_close) struct output_file file = OUTPUT_FILE_INIT;
	TRY(output_file_open(&file, "/dev/null", 0666));
	return export_run(session, &(struct export_options){ format }, &file);
}

static struct wick_error *show(struct session *session, const struct view *view, struct sink *sink)
{
	struct script_options script = { 0 };
	struct report_options report = view->report;
	report.children = !view->chains;
	report.shows_counts = true;
	switch (view->kind) {
	case DUMP:
		script.dumps = script.style.since_previous = true;
		script.shows = (struct sideband_choice){ true, true, true,	  true,
							 true, true, .bpf = true, .text_pokes = true };
		__attribute__((fallthrough));
	case SCRIPT:
		REQUIRE(!view->argument || !script_fields_parse(&script.fields, view->argument));
		return script_print(session, &script, sink);
	case REPORT:
		report.sort = view->argument;
		REQUIRE(!chain_options_parse(&report.chains, view->chains));
		return report_print(session, &report, sink);
	case STATS:
		header_text_add(session, true, &sink->text);
		return report_print_stats(session, sink);
	case TASKS:
		return report_print_tasks(session, true, sink);
	case FLAME:
		return flame_draw(session, &(struct flame_options){ scratch_path(view->argument) });
	case EXPORT:
		return export_as(session, view->argument);
	default:
		return overview_print(
			session,
			&(struct overview_options){ scratch_path(view->argument), &(struct health){ 0 }, 80 },
			sink);
	}
}

static struct wick_error *read_with(const struct view *view, const char *path)
{
	struct inquirer inquirer = inquirer_new();
	struct session_options options = { { &path, 1 },
					   .screen = view->has_plugin ? &inquirer.screen : NULL,
					   .symbols = symbol_sources(),
					   .filter.time = view->time,
					   .notifier = { check_notice } };
	AUTO(session_drop) struct session *session = NULL;
	TRY(session_open(&options, &session));
	AUTO(fd_close) int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct sink sink = { .fd = fd, .name = "nowhere" };
	struct wick_error *error = show(session, view, &sink);
	text_release(&sink.text);
	return error;
}

/* Standard output goes to the same file, which is then read. */
static struct wick_error *inject_with(struct inject_options options, const char *path)
{
	const char *output = scratch_write("output", "", 0);
	AUTO(fd_close) int fd = open(output, O_WRONLY | O_CLOEXEC);
	REQUIRE(dup2(fd, STDOUT_FILENO) >= 0);
	options.input = path;
	options.output = options.output ? options.output : output;
	options.scratch_folder = scratch_path(".");
	options.symbols = symbol_sources();
	options.notifier = (struct notifier){ check_notice };
	TRY(inject_run(&options));
	return read_with(views, output);
}

static struct wick_error *use(size_t number, const void *data, size_t size)
{
	bool is_piped = number % 2 && fuzz_is_stream(data, size);
	const char *path = is_piped ? fuzz_pipe(data, size) : scratch_write("input", data, size);
	return number < ARRAY_LEN(views) ? read_with(&views[number], path)
					 : inject_with(injections[number - ARRAY_LEN(views)], path);
}

/* One use an input keeps runs short. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t way = fuzz_take_way(data, &size, USES);
	fuzz_succeeded(use(way, data, size));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	recording_seeds_add(seeds);
	vec_each(seed, seeds) {
		for (size_t i = 0; i < USES; i++) {
			struct wick_error *error = use(i, seed->data, seed->len);
			/* The seeds are from another kernel, whose vDSO is nowhere, and not all suit all
			 * modes. */
			if (error && !strstr(error_message(error), "cannot unwind through [vdso]") &&
			    !strstr(error_message(error), "; record with "))
				fuzz_fail(__FILE__, __LINE__, error_message(error));
			error_free(error);
		}
	}
	seeds_multiply(seeds, USES);
	return 500;
}
