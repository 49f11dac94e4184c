#include "rewrite/generated_keeper.h"

#include "base/clock.h"
#include "kernel/event_clock.h"
#include "model/generated_section.h"

enum {
	/* The files of further processes are opened only when they are read. */
	MAX_HELD_RUNTIMES = 64
};
#define CLOCKS_EVERY (NS_PER_SECOND / 10)

struct generated_keeper generated_keeper_begin(const struct rewrite_options *options, struct machine *machine,
					       const struct header *output)
{
	const uint64_t unseen = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER;
	if (options->is_live || options->keeps_generated)
		machine->generated.use = GENERATED_NOTED;
	return (struct generated_keeper){
		options, machine, header_sample_types(output) & unseen || options->listing == LIST_MAPPED
	};
}

static void drop_files(struct pending *pending)
{
	for (size_t i = 0; i < ARRAY_LEN(pending->files); i++) {
		if (pending->files[i])
			code_file_release(pending->files[i]);
		free(MOVE(pending->files[i]));
		early_copy_free(MOVE(pending->early[i]));
	}
}

void generated_keeper_release(struct generated_keeper *keeper)
{
	vec_each(watch, &keeper->watches)
		runtime_watch_let_go(watch);
	vec_each(pending, &keeper->pending)
		drop_files(pending);
	vec_release(&keeper->watches);
	vec_release(&keeper->pending);
	text_release(&keeper->section);
}

static struct runtime_watch *find_watch(const struct generated_keeper *keeper, int32_t pid)
{
	vec_each(watch, &keeper->watches)
		if (watch->pid == pid)
			return watch;
	return NULL;
}

static void look(struct generated_keeper *keeper, int32_t pid, const char *dump_path)
{
	const struct kernel *kernel = keeper->options->kernel;
	struct runtime_watch *watch = find_watch(keeper, pid);
	bool is_at_start = !watch && !keeper->first_round;
	if (!watch && keeper->watches.len < MAX_HELD_RUNTIMES &&
	    vec_push(&keeper->watches, runtime_watch_begin(kernel, pid)))
		watch = vec_last(&keeper->watches);
	if (watch)
		runtime_watch_look(watch, kernel, dump_path);
	if (watch && is_at_start)
		map_dates_start(&watch->dates, watch->map);
}

void generated_keeper_foresee(struct generated_keeper *keeper, const struct record *record)
{
	struct mmap_record map;
	if (!keeper->options->is_live || !mmap_decode(record, &map) || map.cpumode != PERF_RECORD_MISC_USER)
		return;
	bool is_marker = jitdump_is_marker(map.path);
	keeper->has_dump |= is_marker;
	if (is_marker || (mapping_is_generated(&map) && !find_watch(keeper, map.pid)))
		look(keeper, map.pid, is_marker ? map.path : NULL);
}

void generated_keeper_read_clocks(struct generated_keeper *keeper, bool is_last, struct text *records)
{
	if (!keeper->has_dump || (!is_last && clock_now() - keeper->last_round < CLOCKS_EVERY))
		return;
	const struct event_attr *attr = &keeper->machine->header->events.items[0]->attr;
	struct event_moment moment;
	keeper->last_round = clock_now();
	if ((attr->flags & ATTR_USE_CLOCKID && attr->clockid == CLOCK_MONOTONIC) ||
	    !event_clock_read(keeper->options->kernel, attr, &moment))
		return;
	clock_reading_encode(records, &(struct clock_reading){ moment.time, moment.before, moment.after });
	if (moment.has_scale && !keeper->has_scale)
		tsc_scale_encode(records, &moment.scale);
	keeper->has_scale |= moment.has_scale;
}

static bool is_wanted(const struct generated_keeper *keeper, const struct generator *generator)
{
	return generator->sampled.count ||
	       (keeper->keeps_unsampled && (generator->has_memory || generator->dump_path));
}

static bool is_replaced(struct generated_keeper *keeper, const struct generator *generator)
{
	return machine_process(keeper->machine, generator->pid)->generator != generator;
}

static const char *dump_path_of(struct generator *generator)
{
	const struct generator *owner = generator_dump_owner(generator);
	return owner ? owner->dump_path : NULL;
}

static struct code_file *read_file(struct generated_keeper *keeper, struct code_file blank, int fd,
				   const struct code_file_writer *writer)
{
	struct code_file *file = malloc(sizeof(*file));
	if (file) {
		*file = blank;
		code_file_read(file, fd, writer);
		code_file_date(file, fd); /* afterwards, so that a write during the reading counts */
	} else {
		code_file_release(&blank);
	}
	keeper->machine->catalog->failed |= !file || file->list.failed;
	return file;
}

/* True as well if that cannot be told. */
static bool is_dump_of(const struct generator *owner, int fd)
{
	struct stat status;
	return !owner->dump_inode || fstat(fd, &status) ||
	       (uint32_t)status.st_ino == (uint32_t)owner->dump_inode;
}

/* A child's own loads may be in the file that it has inherited, which is older than it is. */
static void read_dump(struct generated_keeper *keeper, struct pending *pending,
		      const struct runtime_watch *watch)
{
	const struct generator *owner = generator_dump_owner(pending->generator);
	const struct runtime_watch *of_owner =
		owner && watch->dump < 0 ? find_watch(keeper, owner->pid) : NULL;
	int fd = of_owner ? of_owner->dump : watch->dump;
	if (!owner || !is_dump_of(owner, fd))
		return;
	struct code_file blank = CODE_FILE_INIT(true);
	struct code_file_writer writer = pending->writer;
	if (owner != pending->generator) {
		blank.dump.pid = (uint32_t)(watch->own_pid ?: watch->pid);
		writer = (struct code_file_writer){ 0 };
	}
	pending->files[true] = read_file(keeper, blank, fd, &writer);
}

static void note_map(struct generator *generator, const struct runtime_watch *watch)
{
	struct stat status;
	generator->is_contained |= runtime_is_contained(watch);
	if (watch->map >= 0 && !fstat(watch->map, &status))
		generator->map_id = hash_word(status.st_dev) ^ status.st_ino;
}

static void date_map(const struct generated_keeper *keeper, const struct generator *generator,
		     struct runtime_watch *watch)
{
	/* What was there at the start is then another program's. */
	if (generator->born && watch->dates.by_size.len && watch->dates.by_size.items->time == BEFORE_SAMPLES)
		map_dates_release(&watch->dates);
	map_dates_look(&watch->dates, watch->map, keeper->options->kernel,
		       &keeper->machine->header->events.items[0]->attr);
}

/* Takes the generator's watch, whether or not its files are wanted. */
static void read_files(struct generated_keeper *keeper, struct pending *pending, bool is_running)
{
	const struct kernel *kernel = keeper->options->kernel;
	struct generator *generator = pending->generator;
	struct runtime_watch *held = find_watch(keeper, generator->pid);
	bool wants = is_wanted(keeper, generator) || generator->running_children;
	if (!held && !wants)
		return;
	AUTO(runtime_watch_let_go) struct runtime_watch watch =
		held ? *held : runtime_watch_begin(kernel, generator->pid);
	if (held)
		*held = keeper->watches.items[--keeper->watches.len];
	if (wants)
		runtime_watch_look(&watch, kernel, dump_path_of(generator));
	note_map(generator, &watch);
	if (!wants)
		return;
	pending->writer = watch.writer;
	pending->writer.may_go_on = is_running;
	if (generator->born && !watch.writer.started)
		pending->writer.started = keeper->first_round - 2;
	struct code_file map = CODE_FILE_INIT(false);
	date_map(keeper, generator, &watch);
	map.dates = watch.dates;
	watch.dates = (struct map_dates){ 0 };
	pending->files[false] = read_file(keeper, map, watch.map, &pending->writer);
	read_dump(keeper, pending, &watch);
}

static void add_file(struct generated_keeper *keeper, const struct generator *generator,
		     const struct code_file *file, const struct code_file_writer *writer)
{
	keeper->section.swap = keeper->machine->header->swap;
	generated_section_add(&keeper->section, generator, file, writer,
			      keeper->keeps_unsampled ? NULL : &generator->sampled);
}

static void vet_files(struct generated_keeper *keeper, struct pending *pending)
{
	for (size_t i = 0; i < ARRAY_LEN(pending->files); i++) {
		struct code_file *file = pending->files[i];
		if (!file || file->state != CODE_FILE_READ)
			continue;
		struct generator *writer =
			file->is_dump ? generator_dump_owner(pending->generator) : pending->generator;
		if (!generated_is_contested(keeper->machine, keeper->options->kernel, writer, file))
			continue;
		code_file_reject(file, CODE_FILE_CONTESTED);
		early_copy_restore(pending->early[i], keeper->machine, keeper->options->kernel, writer, file);
	}
}

/* Whoever may read a file later should not be told that nobody can. */
static void store_files(struct generated_keeper *keeper, struct pending *pending)
{
	for (size_t i = 0; i < ARRAY_LEN(pending->files); i++) {
		const struct code_file *file = pending->files[i];
		if (file && is_wanted(keeper, pending->generator) && file->state != CODE_FILE_DENIED &&
		    (file->state != CODE_FILE_MISSING || pending->writer.may_go_on))
			add_file(keeper, pending->generator, file, &pending->writer);
	}
	drop_files(pending);
	idmap_release(&pending->generator->sampled);
}

static void follow(struct generated_keeper *keeper, struct pending *pending)
{
	struct generator *generator = pending->generator;
	if (is_wanted(keeper, generator))
		look(keeper, generator->pid, dump_path_of(generator));
	struct runtime_watch *watch = find_watch(keeper, generator->pid);
	if (!watch)
		return;
	note_map(generator, watch);
	date_map(keeper, generator, watch);
	if (!is_wanted(keeper, generator))
		return;
	early_copy_read_on(&pending->early[false], false, watch->map, &watch->writer, keeper->time);
	if (generator->dump_path && is_dump_of(generator, watch->dump))
		early_copy_read_on(&pending->early[true], true, watch->dump, &watch->writer, keeper->time);
}

/* Returns whether it is done with. Children may yet run the code of a process that has ended. */
static bool attend(struct generated_keeper *keeper, struct pending *pending, bool is_last)
{
	struct generator *generator = pending->generator;
	if (!pending->files[false]) {
		bool is_running = !is_replaced(keeper, generator) &&
				  (!(is_last || generator->has_exited) ||
				   runtime_is_running(keeper->options->kernel, generator->pid));
		if (is_running && !is_last) {
			follow(keeper, pending);
			return false;
		}
		if (generator->has_memory || generator->dump_path || is_wanted(keeper, generator))
			read_files(keeper, pending, is_running);
	}
	/* Whose the files were is known only with the records of the time at which they were read. */
	if (!is_last && pending->files[false] &&
	    (pending->rounds++ < ROUNDS_OF_DELAY || generator->running_children))
		return false;
	vet_files(keeper, pending);
	store_files(keeper, pending);
	return true;
}

void generated_keeper_end_round(struct generated_keeper *keeper, uint64_t newest, bool is_last)
{
	const struct generated *generated = &keeper->machine->generated;
	if (!keeper->options->is_live)
		return;
	keeper->time = newest;
	keeper->first_round = keeper->first_round ?: time(NULL);
	for (; keeper->known < generated->all.len; keeper->known++)
		keeper->machine->catalog->failed |=
			!vec_push(&keeper->pending, (struct pending){ generated->all.items[keeper->known] });
	/* Children go first, while their parents' files are still open. */
	for (size_t i = keeper->pending.len; i--;)
		if (attend(keeper, &keeper->pending.items[i], is_last))
			keeper->pending.items[i].generator = NULL;
	size_t left = 0;
	vec_each(pending, &keeper->pending)
		if (pending->generator)
			keeper->pending.items[left++] = *pending;
	keeper->pending.len = left;
}

/* The files are those that a reader would use. */
static void keep_recorded(struct generated_keeper *keeper, struct generator *generator)
{
	struct machine *machine = keeper->machine;
	const struct code_file *map = generated_file(machine, generator, GENERATED_KEPT_MAP),
			       *later = generated_file(machine, generator, GENERATED_MAP);
	const struct code_file *files[] = { generated_file(machine, generator, GENERATED_DUMP),
					    map && map->state == CODE_FILE_READ ? map : later };
	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		if (!files[i] || files[i]->state == CODE_FILE_MISSING || files[i]->state == CODE_FILE_DENIED)
			continue;
		struct kept_file kept;
		if (!generated_section_find(machine, generator, files[i]->is_dump, &kept))
			kept.writer = (struct code_file_writer){ .may_go_on = true };
		add_file(keeper, generator, files[i], &kept.writer);
	}
}

struct wick_error *generated_keeper_finish(struct generated_keeper *keeper, struct header *output)
{
	if (!keeper->options->is_live && keeper->options->keeps_generated)
		vec_each(generator, &keeper->machine->generated.all)
			if (is_wanted(keeper, *generator))
				keep_recorded(keeper, *generator);
	TRY_ALLOC(!keeper->section.failed && !keeper->machine->catalog->failed);
	return keeper->section.len ? header_set_feature(output, FEATURE_GENERATED_CODE, keeper->section.data,
							keeper->section.len)
				   : NULL;
}
