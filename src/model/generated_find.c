/* Decides which piece of generated code lay at an address when it was sampled. */
#include <stdio.h>

#include "binary/v8_names.h"
#include "model/machine.h"

enum {
	ANSWERS = 1 << 13,
};
/* A runtime may announce code after it has begun to run. */
#define ANNOUNCED_WITHIN NS_PER_SECOND
#define READ_ON_EVERY (NS_PER_SECOND / 1000)

/* Each has a module of its own, so that what is wrong with a name is counted as its samples are. */
enum verdict {
	NAMED,
	NAMED_WITHOUT_LINES,
	NAMED_BY_CUT_LINE,
	NAMED_AFTER_END,
	NAMED_TOO_SOON,
	NAMED_BY_STRANGER,
	NAMED_BY_DATE,
	REUSED_IN_MAP,
	REUSED_WITHOUT_CLOCK,
	REUSED_WITHOUT_CYCLES,
	REUSED_JUST_THEN,
	UNLISTED,
	UNLISTED_BEFORE_START,
	UNLISTED_AFTER_END,
	UNLISTED_TOO_SOON,
	UNLISTED_IN_EARLY_COPY,
	UNREAD,
};

static const struct generated_names verdicts[] = {
	[NAMED] = { .has_lines = true },
	[NAMED_BY_CUT_LINE] = { .doubt =
					"they are from the last line of the perf map, which has no end and may be cut short" },
	[NAMED_AFTER_END] = { .has_lines = true,
			      .doubt =
				      "the jitdump is unfinished, and later code may have taken their addresses; let the program end by itself" },
	[NAMED_TOO_SOON] = { .has_lines = true,
			     .doubt =
				     "the jitdump was still being written, and later code may have taken their addresses; to be sure, record to a file until the program ends" },
	[NAMED_BY_STRANGER] = { .has_lines = true,
				.doubt =
					"they are from another user's file, and the recording does not say whose the process was" },
	[REUSED_IN_MAP] = { .is_withheld = true,
			    .is_slight = true,
			    .problem =
				    "the perf map gives their addresses several names, and no times; have the runtime write a jitdump (node --perf-prof)" },
	[REUSED_WITHOUT_CLOCK] = { .is_withheld = true,
				   .problem =
					   "their addresses were used again, and the recording's clock is not the jitdump's; record with perfwick, or with -k mono" },
	[REUSED_WITHOUT_CYCLES] = { .is_withheld = true,
				    .problem =
					    "their addresses were used again, and the recording is not tied to the cycles that the jitdump counts; unset JITDUMP_USE_ARCH_TIMESTAMP" },
	[REUSED_JUST_THEN] = { .is_withheld = true,
			       .is_slight = true,
			       .problem =
				       "their addresses passed to other code within microseconds of them; record with -k mono" },
	[UNLISTED] = { .is_slight = true },
	[UNLISTED_BEFORE_START] = { .is_slight = true,
				    .problem =
					    "the jitdump was begun after them, perhaps by another program with the same pid; run each in a folder of its own" },
	[UNLISTED_AFTER_END] = { .is_slight = true,
				 .problem =
					 "the jitdump is unfinished or damaged, and ends before their code; let the program end by itself" },
	[UNLISTED_IN_EARLY_COPY] = { .is_slight = true,
				     .problem =
					     "another program with the same pid overwrote the runtime's file before its end was read; record the programs one at a time" },
	[UNLISTED_TOO_SOON] = { .is_slight = true,
				.problem =
					"the runtime had not yet written their code to the jitdump; record to a file, and read that afterwards" },
	[UNREAD] = { 0 },
};

/* It holds for `lasts` nanoseconds from `time` on. */
struct generated_answer {
	struct mapping mapping;
	const struct generator *generator;
	uint64_t time, lasts;
};

struct question {
	struct machine *machine;
	const struct space *space;
	struct generator *generator; /* that is being asked */
	uint64_t address, time;
	struct generated_answer *answer;
};

static struct module *add_module(const struct question *question, enum generated_file which,
				 enum verdict verdict)
{
	struct machine *machine = question->machine;
	struct generator *generator = question->generator;
	struct code_file *file = generator->files[which];
	struct generated_names *names = arena_alloc(&machine->generated.storage, sizeof(*names));
	if (!names) {
		machine->catalog->failed = true;
		return machine->unknown[PERF_RECORD_MISC_USER];
	}
	*names = verdicts[verdict];
	names->list = verdict < REUSED_IN_MAP ? &file->list : NULL;
	machine->generated.has_nameless |= !names->list;
	names->has_code = names->list && file->is_dump;
	names->is_by_load = names->has_code || verdict == NAMED_BY_DATE;
	if (verdict == UNREAD || (verdict == UNLISTED && !file->is_dump))
		names->problem = generated_file_problem(file, question->space);
	const struct generator *owner = names->has_code ? generator_dump_owner(generator) : NULL;
	char path[40], mark[40];
	snprintf(path, sizeof(path), PERF_MAP_PATH, generator->pid);
	snprintf(mark, sizeof(mark), "%u.%u.%u", generator->index, which, verdict);
	struct module *module = catalog_add_module(
		machine->catalog,
		(struct module_key){ owner ? owner->dump_path : path, mark, .inode = generator->number,
				     .source = machine->source, .kind = MODULE_JIT,
				     .cpumode = PERF_RECORD_MISC_USER });
	if (!machine->catalog->failed)
		module->generated = names;
	return module;
}

static void give(const struct question *question, enum generated_file which, enum verdict verdict,
		 uint64_t offset)
{
	struct catalog *catalog = question->machine->catalog;
	uint64_t key = (uint64_t)verdict * GENERATED_FILES + which;
	uint32_t id = idmap_get(&question->generator->modules, key);
	if (!id && (id = add_module(question, which, verdict)->id))
		catalog->failed |= !idmap_put(&question->generator->modules, key, id);
	question->answer->mapping.module = stable_at(&catalog->modules, id, sizeof(struct module));
	question->answer->mapping.bias = offset - question->address;
}

/* Shortens the answer's life so that it ends before `duration` has passed, on clocks that drift. */
static void expire_within(const struct question *question, uint64_t duration)
{
	question->answer->lasts = MIN(question->answer->lasts, duration - duration / 512);
}

/* Whether an early copy has been overtaken: the code that it has missed may be at any address. */
static bool is_outlived(const struct question *question, const struct code_file *file)
{
	if (file->is_early && question->time <= file->holds_until)
		expire_within(question, file->holds_until - question->time);
	return file->is_early && question->time > file->holds_until;
}

static uint64_t offset_by_load(const struct question *question, const struct code_list *list, uint32_t id)
{
	return (uint64_t)id << 32 | (question->address - code_list_at(list, id)->start);
}

/* Of an address that has several names. Another runtime than V8 may write a line long after it holds. */
static bool ask_dates(const struct question *question, enum generated_file which, struct code_owners all)
{
	const struct code_file *file = question->generator->files[which];
	const struct code_list *list = &file->list;
	if (code_list_at(list, list->loads.count - 1)->time <= AMONG_SAMPLES ||
	    question->time <= AMONG_SAMPLES || file->is_cut || file->is_of_stranger)
		return false;
	expire_within(question, 0);
	struct code_owners owners =
		code_list_find(list, question->address, question->time, question->time + MAP_DATE_SLACK);
	if (!owners.latest || owners.names_differ ||
	    !(v8_tier_of(code_list_at(list, all.latest - 1)->name) ||
	      v8_tier_of(code_list_at(list, owners.latest - 1)->name)))
		return false;
	give(question, which, NAMED_BY_DATE, offset_by_load(question, list, owners.latest - 1));
	return true;
}

static bool ask_map(const struct question *question, enum generated_file which)
{
	const struct code_file *file = generated_file(question->machine, question->generator, which);
	if (!file || file->state != CODE_FILE_READ || is_outlived(question, file))
		return false;
	struct code_owners owners = code_list_find_in_map(&file->list, question->address);
	if (owners.latest && !(owners.names_differ && ask_dates(question, which, owners)))
		give(question, which,
		     owners.names_differ				       ? REUSED_IN_MAP
		     : file->is_cut && owners.latest == file->list.loads.count ? NAMED_BY_CUT_LINE
		     : file->is_of_stranger				       ? NAMED_BY_STRANGER
									       : NAMED,
		     question->address);
	return owners.latest;
}

static uint64_t time_until(const struct question *question, const struct code_file *dump,
			   struct clock_span span, uint32_t id)
{
	uint64_t time = code_list_at(&dump->list, id)->time;
	return time > span.to ? clocks_nanoseconds(&question->machine->generated.clocks,
						   dump->dump.counts_cycles, time - span.to)
			      : 0;
}

static enum verdict judge(const struct question *question, const struct code_file *dump,
			  struct clock_span span, struct code_owners owners)
{
	if (owners.are_several && clock_span_is_known(span))
		expire_within(question, 0);
	if (owners.names_differ)
		return clock_span_is_known(span)  ? REUSED_JUST_THEN
		       : dump->dump.counts_cycles ? REUSED_WITHOUT_CYCLES
						  : REUSED_WITHOUT_CLOCK;
	if (dump->is_cut) {
		uint64_t left = time_until(question, dump, span, dump->list.loads.count - 1);
		if (!left)
			return question->machine->generated.follows ? NAMED_TOO_SOON : NAMED_AFTER_END;
		expire_within(question, left);
	}
	return owners.are_several ? NAMED_WITHOUT_LINES : dump->is_of_stranger ? NAMED_BY_STRANGER : NAMED;
}

/*
 * If not, it may be that of a later program, of which a stream has yet to tell. V8's stamp is a time of day.
 */
static bool was_begun_by(const struct code_file *dump, struct clock_span span)
{
	return dump->is_final || !dump->list.loads.count || code_list_at(&dump->list, 0)->time <= span.to ||
	       (!dump->dump.is_of_v8 && dump->dump.stamp <= span.to);
}

static struct clock_span span_of(const struct question *question, const struct code_file *dump)
{
	const struct machine *machine = question->machine;
	return clocks_span(&machine->generated.clocks, machine->header, dump->dump.counts_cycles,
			   question->time);
}

static bool ask_dump(const struct question *question)
{
	struct machine *machine = question->machine;
	const struct code_file *dump = generated_file(machine, question->generator, GENERATED_DUMP);
	if (!dump || dump->state != CODE_FILE_READ || is_outlived(question, dump))
		return false;
	struct clock_span span = span_of(question, dump);
	struct code_owners owners = code_list_find(&dump->list, question->address, span.from, span.to);
	expire_within(question, span.holds_for);
	if (!was_begun_by(dump, span)) {
		expire_within(question, 0);
		return false;
	}
	if (owners.next) {
		uint64_t wait = time_until(question, dump, span, owners.next - 1);
		/* What an ancestor made after the fork is not in the child. */
		bool is_own = question->generator == question->answer->generator;
		if (!owners.latest && is_own && wait <= ANNOUNCED_WITHIN)
			owners.latest = owners.next;
		if (is_own)
			expire_within(question, owners.latest ? wait : wait - ANNOUNCED_WITHIN);
	}
	if (!owners.latest)
		return false;
	enum verdict verdict = judge(question, dump, span, owners);
	uint64_t offset = offset_by_load(question, &dump->list, owners.latest - 1);
	give(question, GENERATED_DUMP, verdict, owners.names_differ ? question->address : offset);
	return true;
}

/* How much a file says about why it has no name for an address. */
static int relevance(const struct generator *generator, enum generated_file which)
{
	const struct code_file *file = generator->files[which];
	if (!file || file->state == CODE_FILE_MISSING)
		return !file ? -1 : file->is_dump ? generator->dump_path ? 3 : -1 : 0;
	return file->state == CODE_FILE_READ ? 2 + file->is_dump : 1 + 2 * file->is_dump;
}

static enum verdict explain_gap(const struct question *question, const struct code_file *file)
{
	if (file->state != CODE_FILE_READ)
		return UNREAD;
	if (file->is_early || !file->is_dump)
		return file->is_early ? UNLISTED_IN_EARLY_COPY : UNLISTED;
	if (!was_begun_by(file, span_of(question, file)))
		return UNLISTED_BEFORE_START;
	if (question->machine->generated.follows && !file->is_final && file->dump.state != JITDUMP_CLOSED)
		return UNLISTED_TOO_SOON;
	return file->is_cut ? UNLISTED_AFTER_END : UNLISTED;
}

static void give_no_name(const struct question *question)
{
	enum generated_file best = GENERATED_MAP;
	for (enum generated_file which = 0; which < GENERATED_FILES; which++)
		if (relevance(question->generator, which) > relevance(question->generator, best))
			best = which;
	const struct code_file *file = question->generator->files[best];
	if (file)
		give(question, best, explain_gap(question, file), question->address);
}

/*
 * A fork from before the recording is only inferred from addresses, which also agree after an exec if they
 * are not randomised. So the parent only fills the gaps in a map of the child's own.
 */
static bool may_ask_parent(const struct generator *generator)
{
	const struct code_file *kept = generator->files[GENERATED_KEPT_MAP],
			       *map = generator->files[GENERATED_MAP];
	return generator->parent &&
	       (!generator->is_inferred_child || (kept && kept->state == CODE_FILE_READ) ||
		(map && map->state == CODE_FILE_READ));
}

static void ask(struct question question)
{
	for (unsigned steps = 0;; steps++) {
		if (ask_dump(&question) || ask_map(&question, GENERATED_KEPT_MAP) ||
		    ask_map(&question, GENERATED_MAP))
			return;
		if (!may_ask_parent(question.generator) || steps == MAX_ANCESTORS)
			break;
		question.time = question.generator->born;
		question.generator = question.generator->parent;
	}
	give_no_name(&question);
}

/* A return address stands for the byte before it, and either may be what is looked up. */
static void note(struct machine *machine, struct generator *generator, uint64_t address)
{
	for (unsigned steps = 0; generator && steps <= MAX_ANCESTORS; generator = generator->parent, steps++)
		machine->catalog->failed |=
			!idmap_put(&generator->sampled, address / GENERATED_GRAIN, 1) ||
			!idmap_put(&generator->sampled, (address - 1) / GENERATED_GRAIN, 1);
}

void generated_forget_answers(struct generated *generated)
{
	if (generated->answers)
		memset(generated->answers, 0, ANSWERS * sizeof(*generated->answers));
}

/* What comes through a pipe may be happening now. */
static void follow(struct machine *machine, struct generator *generator)
{
	struct generated *generated = &machine->generated;
	if (generated->now - generator->looked_at < READ_ON_EVERY)
		return;
	generator->looked_at = generated->now;
	bool has_grown = false;
	for (unsigned steps = 0; generator && steps <= MAX_ANCESTORS; generator = generator->parent, steps++)
		has_grown |= generated_read_on(machine, generator);
	if (has_grown)
		generated_forget_answers(generated);
}

const struct mapping *generated_find(struct machine *machine, const struct process *process,
				     const struct mapping *mapping, uint64_t address)
{
	struct generated *generated = &machine->generated;
	struct generator *generator = process->generator;
	if (generated->use == GENERATED_NOTED)
		note(machine, generator, address);
	if (!generator || generated->use != GENERATED_NAMED)
		return mapping;
	if (UNLIKELY(!generated->answers) &&
	    !(generated->answers = arena_alloc(&generated->storage, ANSWERS * sizeof(*generated->answers)))) {
		machine->catalog->failed = true;
		return mapping;
	}
	if (generated->follows)
		follow(machine, generator);
	struct generated_answer *answer =
		&generated->answers[hash_word(address + generator->index) % ANSWERS];
	if (answer->mapping.start == address && answer->generator == generator &&
	    generated->now - answer->time < answer->lasts && generated->now >= answer->time)
		return &answer->mapping;
	*answer = (struct generated_answer){ *mapping, generator, generated->now, UINT64_MAX };
	answer->mapping.start = address;
	answer->mapping.size = 1;
	ask((struct question){ machine, process->space, generator, address, generated->now, answer });
	return &answer->mapping;
}
