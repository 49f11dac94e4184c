/* Whole recordings, through the session and every view. */
#include <fcntl.h>

#include "recording_seeds.h"
#include "support/scratch.h"
#include "view/flame.h"
#include "view/header_text.h"
#include "view/overview.h"
#include "view/report.h"
#include "view/script.h"

static const struct view {
	enum {
		SCRIPT,
		REPORT,
		STATS,
		FLAME,
		OVERVIEW
	} kind;
	const char *argument, *chains, *time;
} views[] = {
	{ SCRIPT },
	{ SCRIPT, "+pid,+misc,+dsoff,+srcline", .time = "10%-90%" },
	{ SCRIPT, "hw:+uregs" },
	{ SCRIPT, "raw:+addr,+weight,+ins_lat,+iregs,+phys_addr,+data_page_size,+code_page_size" },
	{ REPORT },
	{ REPORT, "pid,cpu,srcfile,srcline", "fractal,callee,srcline" },
	{ REPORT, "dso", "folded,count" },
	{ REPORT, "symbol", "flat,period" },
	{ STATS },
	{ FLAME, "flame.svg" },
	{ FLAME, "flame.html" },
	{ OVERVIEW, "flame.html" },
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
	if (!options.kernel) {
		AUTO(text_release) struct text binary = { 0 };
		REQUIRE(!file_read(SPECIMEN_FOLDER "/specimen_plain.so", SIZE_MAX, &binary));
		scratch_write("root/" SEED_BINARY, binary.data, binary.len);
		scratch_write_string("root/tmp/perf-7.map", "600000 80 compiled\n600080 80 <other>\n");
		kernel.proc = kernel.sys = scratch_path("empty");
		options = (struct symbol_options){ .search.symfs = scratch_path("root"),
						   .kernel = &kernel,
						   .inlines = true };
		options.kallsyms = scratch_write_string(
			"kallsyms",
			"ffffffff81000000 T _text\nffffffff81000010 t work\nffffffffc0000000 t nat\t[nf_nat]\n");
	}
	return options;
}

static struct wick_error *show(struct session *session, const struct view *view, struct sink *sink)
{
	struct script_options script = { 0 };
	struct report_options report = { .children = !view->chains, .shows_counts = true };
	switch (view->kind) {
	case SCRIPT:
		REQUIRE(!view->argument || !script_fields_parse(&script.fields, view->argument));
		return script_print(session, &script, sink);
	case REPORT:
		REQUIRE(!view->argument || !column_list_parse(&report.columns, view->argument));
		REQUIRE(!chain_options_parse(&report.chains, view->chains));
		return report_print(session, &report, sink);
	case STATS:
		header_text_add(session, &sink->text);
		return report_print_stats(session, sink);
	case FLAME:
		return flame_draw(session, &(struct flame_options){ scratch_path(view->argument) });
	default:
		return overview_print(
			session,
			&(struct overview_options){ scratch_path(view->argument), &(struct health){ 0 }, 80 },
			sink);
	}
}

static struct wick_error *read_with(const struct view *view, const void *data, size_t size)
{
	const char *path = scratch_write("input", data, size);
	struct session_options options = { { &path, 1 },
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

/* One view an input keeps runs short, and any change to the input draws the view anew. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t sum = 0;
	for (size_t i = 0; i < size; i++)
		sum += data[i];
	fuzz_succeeded(read_with(&views[sum % ARRAY_LEN(views)], data, size));
	return 0;
}

unsigned fuzz_prepare(struct seeds *seeds)
{
	recording_seeds_add(seeds);
	vec_each(seed, seeds) {
		for (size_t i = 0; i < ARRAY_LEN(views); i++) {
			struct wick_error *error = read_with(&views[i], seed->data, seed->len);
			if (error)
				fuzz_fail(__FILE__, __LINE__, error_message(error));
		}
	}
	return 500;
}
