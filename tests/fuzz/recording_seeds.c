#include "recording_seeds.h"

#include <elf.h>
#include <sys/mman.h>

#include "binary/elf_file.h"
#include "perfdata/sample.h"
#include "support/random.h"
#include "support/recording.h"

#define CODE UINT64_C(0x400000)
#define JIT UINT64_C(0x600000)
#define STACK UINT64_C(0x7ffe0000)
#define VDSO UINT64_C(0x7ffff7fc0000) /* below 4 GiB it would be that of a 32-bit process */
#define KERNEL UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)
#define USUAL_FIELDS                                                                                         \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)

#define DEFERRING (ATTR_SAMPLE_ID_ALL | ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)

/* Only some seeds have the later events, since those take every sample off the fast path. */
enum {
	CLASSIC_EVENTS = 3
};

static const struct event_attr attrs[] = {
	{ PERF_TYPE_SOFTWARE, 144, .period = 1000, .sample_type = USUAL_FIELDS, .flags = ATTR_SAMPLE_ID_ALL },
	{ PERF_TYPE_HARDWARE, 144, .period = 1000,
	  .sample_type = USUAL_FIELDS | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
	  .flags = ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_CALLCHAIN_USER, .sample_regs_user = 0x1c0,
	  .sample_stack_user = 64 },
	{ PERF_TYPE_RAW, 144,
	  .sample_type = KNOWN_SAMPLE_FIELDS & ~(PERF_SAMPLE_WEIGHT | SAMPLE_BUILD_ID_FIELDS),
	  .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST,
	  .flags = ATTR_SAMPLE_ID_ALL | ATTR_FREQ,
	  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX,
	  .sample_regs_user = 0x1c0, .sample_stack_user = 64, .sample_regs_intr = 3 },
	{ PERF_TYPE_SOFTWARE, 144, .period = 1000, .sample_type = USUAL_FIELDS, .flags = DEFERRING },
	{ PERF_TYPE_SOFTWARE, 144, .period = 1000,
	  .sample_type = (USUAL_FIELDS & TRAILER_FIELDS) | SAMPLE_BUILD_ID_FIELDS, .flags = DEFERRING },
	{ PERF_TYPE_SOFTWARE, 144, .period = 1000,
	  .sample_type = (USUAL_FIELDS & TRAILER_FIELDS) | PERF_SAMPLE_AUX | SAMPLE_BUILD_ID_OFFSET,
	  .flags = DEFERRING },
};

static void end_sideband(struct bytes *out, size_t start)
{
	build_trailer(out, start, attrs, &(struct sample_values){ .id = 1, .time = 5, .pid = 7, .tid = 7 });
}

static void add_mapping(struct bytes *out, uint64_t address, const char *path)
{
	bool in_kernel = address >= KERNEL;
	size_t start = build_record_begin(out, in_kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
					  in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	BYTES_WORDS(out, 4, in_kernel ? UINT32_MAX : 7, 7);
	BYTES_WORDS(out, 8, address, 0x10000, address == KERNEL ? address : 0);
	if (!in_kernel)
		BYTES_WORDS(out, 4, 0, 0, 0, 0, 0, 0, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	bytes_string(out, path, 8);
	end_sideband(out, start);
}

static void add_sideband(struct bytes *out)
{
	size_t start = build_record_begin(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	BYTES_WORDS(out, 4, 7, 7);
	bytes_string(out, "seed <&>", 8);
	end_sideband(out, start);
	add_mapping(out, KERNEL, "[kernel.kallsyms]_text");
	add_mapping(out, MODULE, "/lib/modules/nf-nat.ko.xz");
	add_mapping(out, CODE, "/" SEED_BINARY);
	add_mapping(out, JIT, "//anon");
	add_mapping(out, VDSO, "[vdso]");
	static const uint32_t types[] = { PERF_RECORD_FORK,	PERF_RECORD_EXIT,
					  PERF_RECORD_LOST,	PERF_RECORD_LOST_SAMPLES,
					  PERF_RECORD_THROTTLE, RECORD_CALLCHAIN_DEFERRED };
	for (size_t i = 0; i < ARRAY_LEN(types); i++) {
		start = build_record_begin(out, types[i], 0);
		if (types[i] == RECORD_CALLCHAIN_DEFERRED)
			BYTES_WORDS(out, 8, 1, 1, CODE);
		else
			BYTES_WORDS(out, 4, 8, 7, 8, 7, 0, 0);
		end_sideband(out, start);
	}
}

/* The second event's id is a guest's, whose kernel makes a function. */
static void add_guest(struct bytes *out)
{
	size_t start = build_record_begin(out, RECORD_ID_INDEX, 0);
	BYTES_WORDS(out, 8, 1, 2, 0, UINT64_MAX, 8, 7, 1);
	build_record_end(out, start);
	start = build_record_begin(out, PERF_RECORD_KSYMBOL, PERF_RECORD_MISC_GUEST_KERNEL);
	BYTES_WORDS(out, 8, MODULE);
	BYTES_WORDS(out, 4, 64, 0);
	bytes_string(out, "bpf_prog_seed", 8);
	build_trailer(out, start, &attrs[1],
		      &(struct sample_values){ .id = 2, .time = 6, .pid = 9, .tid = 9 });
	for (uint32_t i = 0; i < 3; i++)
		build_sample(out, &attrs[i / 2],
			     &(struct sample_values){ .id = 1 + i / 2,
						      .ip = i ? MODULE + 8 : CODE + 0x1100,
						      .time = 7 + i,
						      .pid = 7,
						      .tid = 8,
						      .misc = i ? PERF_RECORD_MISC_GUEST_KERNEL
								: PERF_RECORD_MISC_GUEST_USER,
						      .registers = (uint64_t[9]){ 0 } });
}

/* Only the dump looks inside these. Counts of 0 and 1 suit them all. */
static void add_rare_records(struct bytes *out)
{
	static const uint32_t types[] = {
		PERF_RECORD_READ,	PERF_RECORD_AUX,       PERF_RECORD_SWITCH_CPU_WIDE,
		PERF_RECORD_NAMESPACES, PERF_RECORD_KSYMBOL,   PERF_RECORD_BPF_EVENT,
		PERF_RECORD_CGROUP,	PERF_RECORD_TEXT_POKE, RECORD_ID_INDEX,
		RECORD_AUXTRACE_ERROR,	RECORD_THREAD_MAP,     RECORD_CPU_MAP,
		RECORD_STAT_CONFIG,	RECORD_STAT,	       RECORD_TIME_CONV,
		RECORD_SCHEDSTAT_CPU,
	};
	for (size_t i = 0; i < ARRAY_LEN(types); i++) {
		size_t start = build_record_begin(out, types[i], 0);
		BYTES_WORDS(out, 8, types[i] != RECORD_CPU_MAP, 1, 0, 0, 0, 0, 0);
		if (types[i] < RECORD_FIRST_FROM_TOOL)
			end_sideband(out, start);
		else
			build_record_end(out, start);
	}
}

/* Linkers put the specimen's code in its second page. */
static uint64_t somewhere(struct random *random)
{
	static const uint64_t areas[] = { CODE + 0x1000, CODE + 0x1100, CODE + 0x1200, JIT, VDSO + 0x900 };
	uint64_t area = areas[random_below(random, ARRAY_LEN(areas))];
	return area + random_below(random, 0x100);
}

static void add_samples(struct bytes *out)
{
	struct random random = { 1 };
	for (uint32_t i = 0; i < 9; i++) {
		uint64_t chain[] = {
			PERF_CONTEXT_KERNEL, KERNEL + 0x20, MODULE + 8, PERF_CONTEXT_USER, 0, 0, 0
		};
		AUTO(bytes_release) struct bytes stack = { out->big_endian };
		for (size_t at = 4; at < ARRAY_LEN(chain); at++) {
			chain[at] = somewhere(&random);
			BYTES_WORDS(&stack, 8, chain[at], chain[at]);
		}
		size_t skipped = i % 2 ? 3 : 0, event = i % CLASSIC_EVENTS;
		const uint64_t registers[] = { [6] = STACK + 16, STACK, chain[4] };
		struct sample_values values = {
			.id = event + 1,
			.ip = chain[skipped + 1],
			.time = 100 + (i ^ 1),
			.pid = 7 + i / 5,
			.tid = 7 + i / 5,
			.misc = skipped ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL,
			.chain = chain + skipped,
			.depth = ARRAY_LEN(chain) - skipped,
			.registers = registers,
			.has_simd = i == 8,
			.stack = { (const uint8_t *)stack.text.data, stack.text.len }
		};
		build_sample(out, &attrs[event], &values);
		if (i % 4 == 3)
			build_record_end(out, build_record_begin(out, RECORD_FINISHED_ROUND, 0));
	}
}

static struct build_id specimen_id(void)
{
	AUTO(elf_file_drop) struct elf_file *file = NULL;
	REQUIRE(!elf_file_open(SPECIMEN_FOLDER "/specimen_plain.so", &file) && file->build_id.size);
	return file->build_id;
}

static bool is_in_specimen(uint64_t address)
{
	return address >= CODE && address < JIT;
}

static void add_entry(struct bytes *out, const struct build_id *id, uint64_t address)
{
	size_t end = out->text.len + 24;
	if (is_in_specimen(address)) {
		BYTES_WORDS(out, 1, id->size, 0, 0, 0);
		bytes_add(out, id->bytes, id->size);
	}
	bytes_pad(out, end);
	bytes_uint(out, is_in_specimen(address) ? address - CODE : address, 8);
}

static void add_id_chain(struct bytes *out, const struct build_id *id, const struct sample_values *values,
			 bool as_table)
{
	if (as_table) {
		BYTES_WORDS(out, 4, 1, values->depth);
		size_t end = out->text.len + ALIGN_UP((size_t)id->size + 1, 8);
		bytes_uint(out, id->size, 1);
		bytes_add(out, id->bytes, id->size);
		bytes_pad(out, end);
	} else {
		bytes_uint(out, values->depth, 8);
	}
	for (const uint64_t *address = values->chain; address < values->chain + values->depth; address++)
		if (as_table)
			bytes_uint(out, is_in_specimen(*address) ? BIT(56) | (*address - CODE) : *address, 8);
		else
			add_entry(out, id, *address);
}

/* A cookie of 0 leaves the IP as it is. */
static void add_id_sample(struct bytes *out, const struct build_id *id, const struct sample_values *values,
			  uint64_t cookie, bool as_table)
{
	const struct event_attr *attr = &attrs[values->id - 1];
	size_t start = out->text.len;
	build_sample(out, attr, values);
	if (attr->sample_type & SAMPLE_BUILD_ID_OFFSET && cookie)
		BYTES_WORDS(out, 8, 0, CONTEXT_USER_DEFERRED, cookie, values->ip);
	else if (attr->sample_type & SAMPLE_BUILD_ID_OFFSET)
		add_entry(out, id, values->ip);
	if (attr->sample_type & SAMPLE_CALLCHAIN_BUILD_ID_OFFSET)
		add_id_chain(out, id, values, as_table);
	build_record_end(out, start);
}

static void add_deferred(struct bytes *out, const struct build_id *id, const struct sample_values *values,
			 uint64_t cookie, bool as_table)
{
	const struct event_attr *attr = &attrs[values->id - 1];
	bool has_ids = attr->sample_type & SAMPLE_BUILD_ID_FIELDS;
	size_t start =
		build_record_begin(out, RECORD_CALLCHAIN_DEFERRED,
				   PERF_RECORD_MISC_USER | (has_ids ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
	bytes_uint(out, cookie, 8);
	if (has_ids) {
		add_id_chain(out, id, values, as_table);
	} else {
		bytes_uint(out, values->depth, 8);
		bytes_words(out, 8, values->chain, values->depth);
	}
	build_trailer(out, start, attr, values);
}

/* Each event has a sample that needs no record, and others whose record is early, late or lost. */
static void add_later_events(struct bytes *out)
{
	struct random random = { 2 };
	struct build_id id = specimen_id();
	size_t events = ARRAY_LEN(attrs) - CLASSIC_EVENTS;
	for (uint32_t i = 0; i < 4 * events; i++) {
		uint64_t kind = i / events, cookie = kind ? (uint64_t)i << 32 | 1 : 0;
		const uint64_t user[] = { PERF_CONTEXT_USER, CODE + 0x1100, somewhere(&random),
					  somewhere(&random) };
		const uint64_t waiting[] = { PERF_CONTEXT_KERNEL, KERNEL + 0x20, CONTEXT_USER_DEFERRED,
					     cookie };
		struct sample_values values = {
			CLASSIC_EVENTS + 1 + i % events, user[1], 200 + 10 * i, 7, 7, PERF_RECORD_MISC_USER,
			kind ? waiting : user,		 4
		};
		add_id_sample(out, &id, &values, cookie, i % 2);
		for (unsigned round = 0; kind == 2 && round < 2; round++)
			build_record_end(out, build_record_begin(out, RECORD_FINISHED_ROUND, 0));
		values.time = kind == 1 ? values.time - 1 : values.time + 1;
		values.chain = user + 1;
		values.depth = ARRAY_LEN(user) - 1;
		if (kind == 1 || kind == 2)
			add_deferred(out, &id, &values, cookie, i % 2);
	}
}

static void add_counted(struct bytes *out, const char *string)
{
	bytes_uint(out, ALIGN_UP(strlen(string) + 1, 8), 4);
	bytes_string(out, string, 8);
}

static void add_hardware_features(struct bytes *features)
{
	for (int list = 0; list < 2; list++) {
		BYTES_WORDS(&features[FEATURE_CPU_TOPOLOGY], 4, 1);
		add_counted(&features[FEATURE_CPU_TOPOLOGY], "0-3");
	}
	BYTES_WORDS(&features[FEATURE_CPU_TOPOLOGY], 4, 0, 0, 1, 0, 0, 1, 1, 1);
	BYTES_WORDS(&features[FEATURE_NUMA_TOPOLOGY], 4, 1, 0, 9, 0, 5, 0);
	add_counted(&features[FEATURE_NUMA_TOPOLOGY], "0-3");
	BYTES_WORDS(&features[FEATURE_CACHE], 4, 1, 1, 1, 64, 8, 8);
	add_counted(&features[FEATURE_CACHE], "Data");
	BYTES_WORDS(&features[FEATURE_MEM_TOPOLOGY], 8, 1, 4096, 1, 0, 70, 70, 0xf0f, 3);
	BYTES_WORDS(&features[FEATURE_CLOCK_DATA], 8, 1, 1000, 2000);
	BYTES_WORDS(&features[FEATURE_PMU_CAPS], 4, 1, 1);
	add_counted(&features[FEATURE_PMU_CAPS], "branches");
	BYTES_WORDS(&features[FEATURE_CPU_DOMAIN_INFO], 4, 17, 1, 0, 1, 0);
	/* One program, in whose description every count and every offset is 1, and its types. */
	BYTES_WORDS(&features[FEATURE_BPF_PROG_INFO], 4, 1, 192, 32, 0, 0);
	for (int word = 0; word < (192 + 32) / 4; word++)
		bytes_uint(&features[FEATURE_BPF_PROG_INFO], 1, 4);
	BYTES_WORDS(&features[FEATURE_BPF_BTF], 4, 1, 1, 40, 0, 24, 0, 12, 12, 4, 0, 0, 0, 'f');
}

static void add_features(struct bytes *features)
{
	for (unsigned i = FEATURE_HOSTNAME; i <= FEATURE_CPUID; i++)
		if (i != FEATURE_NRCPUS)
			add_counted(&features[i], "x86_64");
	BYTES_WORDS(&features[FEATURE_NRCPUS], 4, 4, 4);
	BYTES_WORDS(&features[FEATURE_TOTAL_MEM], 8, 1 << 20);
	BYTES_WORDS(&features[FEATURE_CMDLINE], 4, 1);
	add_counted(&features[FEATURE_CMDLINE], "perfwick");
	BYTES_WORDS(&features[FEATURE_EVENT_DESC], 4, 1, attrs->size);
	build_attr(&features[FEATURE_EVENT_DESC], attrs);
	bytes_uint(&features[FEATURE_EVENT_DESC], 1, 4);
	add_counted(&features[FEATURE_EVENT_DESC], "named");
	bytes_uint(&features[FEATURE_EVENT_DESC], 1, 8);
	BYTES_WORDS(&features[FEATURE_PMU_MAPPINGS], 4, 1, 4);
	add_counted(&features[FEATURE_PMU_MAPPINGS], "cpu");
	BYTES_WORDS(&features[FEATURE_GROUP_DESC], 4, 1);
	add_counted(&features[FEATURE_GROUP_DESC], "group");
	BYTES_WORDS(&features[FEATURE_GROUP_DESC], 4, 0, 2);
	BYTES_WORDS(&features[FEATURE_SAMPLE_TIME], 8, 100, 109);
	BYTES_WORDS(&features[FEATURE_COMPRESSED], 4, 0, COMPRESSION_ZSTD, 1, 2, 4096);
	BYTES_WORDS(&features[FEATURE_E_MACHINE], 4, EM_X86_64, 0);
	add_hardware_features(features);
	struct bytes *ids = &features[FEATURE_BUILD_ID];
	size_t start = build_record_begin(ids, RECORD_BUILD_ID, PERF_RECORD_MISC_KERNEL | MISC_BUILD_ID_SIZE);
	bytes_uint(ids, UINT32_MAX, 4);
	bytes_string(ids, "twenty bytes of hash\x14", 24);
	bytes_string(ids, "/lib/modules/nf-nat.ko.xz", 12);
	build_record_end(ids, start);
}

static void add_pipe(struct bytes *out, size_t events, const struct bytes *records,
		     const struct bytes *features)
{
	build_pipe_start(out, attrs, events);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++) {
		if (!features[i].text.len)
			continue;
		size_t start = build_record_begin(out, RECORD_FEATURE, 0);
		bytes_uint(out, i, 8);
		bytes_add(out, features[i].text.data, features[i].text.len);
		build_record_end(out, start);
	}
	size_t start = build_record_begin(out, RECORD_EVENT_UPDATE, 0);
	BYTES_WORDS(out, 8, 2, 2);
	bytes_string(out, "renamed", 8);
	build_record_end(out, start);
	start = build_record_begin(out, RECORD_TRACING_DATA, 0);
	BYTES_WORDS(out, 4, 8, 0);
	build_record_end(out, start);
	bytes_string(out, "payload", 8);
	bytes_add(out, records->text.data, records->text.len);
}

static void add_seed(struct seeds *seeds, bool big_endian, bool is_pipe, uint32_t compression, size_t events)
{
	AUTO(bytes_release) struct bytes plain = { big_endian }, packed = { big_endian },
					 out = { big_endian };
	struct bytes features[FEATURE_KNOWN_LIMIT];
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		features[i] = (struct bytes){ big_endian };
	add_features(features);
	add_sideband(&plain);
	add_samples(&plain);
	add_rare_records(&plain);
	add_guest(&plain);
	if (events > CLASSIC_EVENTS)
		add_later_events(&plain);
	if (compression)
		build_compressed(&packed, compression, &plain, 300);
	if (is_pipe)
		add_pipe(&out, events, compression ? &packed : &plain, features);
	else
		build_file(&out, attrs, events, compression ? &packed : &plain, features);
	seeds_add(seeds, out.text.data, out.text.len);
	for (unsigned i = 0; i < FEATURE_KNOWN_LIMIT; i++)
		bytes_release(&features[i]);
}

void recording_seeds_add(struct seeds *seeds)
{
	for (unsigned form = 0; form < 4; form++) {
		add_seed(seeds, form & 2, form & 1, 0, CLASSIC_EVENTS);
		add_seed(seeds, form & 2, form & 1, 0, ARRAY_LEN(attrs));
	}
	add_seed(seeds, false, false, RECORD_COMPRESSED2, CLASSIC_EVENTS);
	add_seed(seeds, false, true, RECORD_COMPRESSED, CLASSIC_EVENTS);
}
