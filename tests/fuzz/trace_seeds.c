#include "trace_seeds.h"

#include <sys/mman.h>

#include "perfdata/aux.h"
#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "support/recording.h"

#define START (UINT64_C(1) << 40) /* the first time in the stored traces */
#define MADE_CODE UINT64_C(0xffffffffc0000000)

enum {
	PMU = 8,
	WITH_TSC = 1 << 10,
	WITH_BRANCHES = 1 << 13,
	PARENT = 7,
	CHILD = 8,
};

static const struct event_attr attr = { PMU, 144, WITH_TSC | WITH_BRANCHES,
					.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
						       PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
					.flags = ATTR_SAMPLE_ID_ALL | ATTR_CONTEXT_SWITCH };

static uint64_t pair(uint32_t low, uint32_t high)
{
	return (uint64_t)high << 32 | low;
}

#define ADD_RECORD(out, type, misc, time, ...)                                                               \
	add_record(out, type, misc, time, (const uint64_t[]){ __VA_ARGS__ },                                 \
		   ARRAY_LEN(((uint64_t[]){ __VA_ARGS__ })))

static void add_record(struct text *out, uint32_t type, uint16_t misc, uint64_t time, const uint64_t *words,
		       size_t count)
{
	size_t start = record_begin(out, type, misc);
	put_words(out, words, count);
	sample_encode_trailer(out, &attr,
			      &(struct sample_head){ .id = 1, .time = time, .pid = CHILD, .tid = CHILD });
	record_end(out, start);
}

static void add_sideband(struct text *out)
{
	mmap_encode(out, &attr,
		    &(struct mmap_record){ PARENT, PARENT, 0x400000, 0x1000, .protection = PROT_EXEC,
					   .cpumode = PERF_RECORD_MISC_USER, .path = "/bin/work" });
	uint64_t parent = pair(PARENT, PARENT), child = pair(CHILD, CHILD), family = pair(CHILD, PARENT);
	ADD_RECORD(out, PERF_RECORD_ITRACE_START, 0, 1, parent);
	ADD_RECORD(out, PERF_RECORD_FORK, 0, 2, family, family, 2);
	ADD_RECORD(out, PERF_RECORD_KSYMBOL, PERF_RECORD_MISC_KERNEL, 3, MADE_CODE, pair(4096, 2), 'k');
	/* Four new bytes: nop; nop; jmp *%rax. Then the second is replaced. */
	ADD_RECORD(out, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL, 4, MADE_CODE,
		   pair(4 << 16, 0xe0ff9090));
	ADD_RECORD(out, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL, START + 20000, MADE_CODE + 1,
		   pair(1 << 16 | 1, 0xc390));
	ADD_RECORD(out, PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT, START + 9000, child);
	ADD_RECORD(out, PERF_RECORD_SWITCH_CPU_WIDE, 0, START + 9100, parent);
	ADD_RECORD(out, PERF_RECORD_AUX, 0, START + 9200, 0, 200, PERF_AUX_FLAG_TRUNCATED);
	ADD_RECORD(out, PERF_RECORD_EXIT, 0, START + 90000, family, family, START + 90000);
}

static void add_piece(struct text *out, const struct text *trace, size_t start, size_t end)
{
	struct aux_piece piece = { ALIGN_UP(end - start, 8), start, START + 100000, .tid = -1 };
	aux_piece_encode(out, &piece);
	text_add(out, trace->data + start, end - start);
	text_add_repeated(out, 0, piece.size - (end - start));
}

static void add_seed(struct seeds *seeds, struct pt_info info, const struct text *trace)
{
	AUTO(bytes_release) struct bytes seed = { 0 };
	build_pipe_start(&seed, &attr, 1);
	info.pmu_type = PMU;
	info.scale.multiplier = info.has_time_zero = info.is_per_cpu = 1;
	info.tsc_mask = WITH_TSC;
	pt_info_encode(&seed.text, &info);
	add_sideband(&seed.text);
	add_piece(&seed.text, trace, 0, info.is_snapshot ? 300 : 200);
	add_piece(&seed.text, trace, info.is_snapshot ? 50 : 200, trace->len);
	seeds_add(seeds, seed.text.data, seed.text.len);
}

void trace_seeds_add(struct seeds *seeds)
{
	AUTO(text_release) struct text trace = { 0 };
	REQUIRE(!file_read(TRACES "/raw/basic.pt", SIZE_MAX, &trace));
	/* TIP.PGE to the kernel's new code, and TIP.PGD. */
	text_add_char(&trace, (char)0xd1);
	put_u64(&trace, MADE_CODE);
	text_add_char(&trace, 1);
	add_seed(seeds, (struct pt_info){ .switches = SWITCHES_OF_CPUS }, &trace);
	add_seed(seeds, (struct pt_info){ .switches = SWITCHES_OF_TASKS, .is_snapshot = true }, &trace);
	add_seed(seeds, (struct pt_info){ .filter = "filter 0x100/0x80@/bin/work,stop 0x300/8@/bin/work" },
		 &trace);
}
