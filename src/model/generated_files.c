/* Finds a generator's files for a reader: in the recording, or where the runtime left them. */
#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "model/generated_section.h"
#include "model/rivalry.h"

enum {
	/* The recording's clock runs free, and may have gained one part in so many since the boot. */
	GAIN_DIVISOR = 1000,
	SLACK_SECONDS = 2,
};

static int64_t seconds_by(clockid_t clock)
{
	struct timespec now;
	return clock_gettime(clock, &now) ? 0 : now.tv_sec;
}

/* The time of day before which a process cannot have started, or 0. */
static int64_t earliest_start(const struct machine *machine, uint64_t born)
{
	if (!born || !machine->header)
		return 0;
	struct cursor reference = cursor_at(header_feature(machine->header, FEATURE_CLOCK_DATA), 8);
	uint64_t day = cursor_u64(&reference), own = cursor_u64(&reference);
	if (!reference.failed)
		return (int64_t)((day + (born - own)) / NS_PER_SECOND) - SLACK_SECONDS;
	/* The usual clock counts from the boot, which is this one if the recording was made after it. */
	int64_t age = (int64_t)(born / NS_PER_SECOND), start = seconds_by(CLOCK_REALTIME) -
							       seconds_by(CLOCK_BOOTTIME) + age -
							       age / GAIN_DIVISOR - SLACK_SECONDS;
	return machine->source->same_kernel && start <= machine->source->recorded_by ? start : 0;
}

static struct code_file_writer writer_of(struct machine *machine, const struct generator *generator,
					 bool is_dump)
{
	struct kept_file kept;
	if (!generated_section_find(machine, generator, is_dump, &kept))
		kept.writer = (struct code_file_writer){ earliest_start(machine, generator->born) };
	/* Copies have other times and owners. */
	if (machine->search && machine->search->symfs)
		kept.writer = (struct code_file_writer){ 0 };
	kept.writer.may_go_on = machine->generated.follows;
	return kept.writer;
}

/* A child that has no dump of its own may write to the one that it has inherited. */
static struct generator *dump_owner(struct generator *generator)
{
	struct generator *owner = generator_dump_owner(generator);
	if (!owner || owner == generator)
		return owner;
	const struct code_file *shared = owner->files[GENERATED_DUMP];
	return shared && idmap_get(&shared->dump.other_pids, (uint32_t)generator->pid) ? owner : NULL;
}

/* Times would show that it is another run's. Without them only the inode can. */
static bool is_replaced(const struct machine *machine, const struct generator *owner,
			const struct code_file *file, int fd)
{
	struct stat status;
	return owner->dump_inode && !(machine->search && machine->search->symfs) && !fstat(fd, &status) &&
	       (uint32_t)status.st_ino != (uint32_t)owner->dump_inode &&
	       !clock_span_is_known(
		       clocks_span(&machine->generated.clocks, machine->header, file->dump.counts_cycles, 1));
}

/* Names that have been given out stay, so a file that passes to another program is only read no further. */
static bool read_unless_contested(struct machine *machine, const struct generator *owner,
				  struct code_file *file, int fd)
{
	const struct kernel *kernel = machine->search ? machine->search->kernel : NULL;
	bool is_in_use = file->state == CODE_FILE_READ, has_changed = code_file_date(file, fd);
	if (!has_changed && file->state == CODE_FILE_CONTESTED)
		return false;
	file->is_final = is_in_use && has_changed && generated_is_contested(machine, kernel, owner, file);
	if (file->is_final)
		return false;
	if (is_in_use && has_changed)
		code_file_notice_rewriting(file, fd);
	struct code_file_writer writer = writer_of(machine, owner, file->is_dump);
	bool has_grown = code_file_read(file, fd, &writer);
	if (!is_in_use && file->state == CODE_FILE_READ &&
	    generated_is_contested(machine, kernel, owner, file))
		code_file_reject(file, CODE_FILE_CONTESTED);
	return has_grown;
}

/* Whether the process that has its pid now is the one that was recorded. */
static bool still_runs(struct machine *machine, struct generator *owner, bool is_dump)
{
	const struct binary_search *search = machine->search;
	struct kept_file kept;
	bool is_kept = generated_section_find(machine, owner, is_dump, &kept);
	if (!search || !search->kernel || search->symfs || !machine->source->same_kernel ||
	    !(is_kept ? kept.writer.may_go_on : machine->generated.is_live))
		return false;
	if (!owner->watch.pid)
		owner->watch = runtime_watch_begin(search->kernel, owner->pid);
	return is_kept ? runtime_started_at(&owner->watch, kept.writer.started) : !owner->ended;
}

/* It may have a root and a pid of its own. Returns what code_file_open does. */
static int open_through_process(struct machine *machine, struct generator *owner, bool is_dump)
{
	if (!still_runs(machine, owner, is_dump))
		return -ENOENT;
	struct runtime_watch watch = owner->watch;
	runtime_watch_look(&watch, machine->search->kernel, is_dump ? owner->dump_path : NULL);
	int *wanted = is_dump ? &watch.dump : &watch.map, fd = *wanted;
	*wanted = -ENOENT;
	runtime_watch_let_go(&watch);
	return fd;
}

static bool read_outside(struct machine *machine, struct generator *generator, struct code_file *file)
{
	struct generator *owner = file->is_dump ? dump_owner(generator) : generator;
	if (!owner)
		return false;
	AUTO(text_release) struct text path = { 0 };
	text_add_string(&path, machine->search && machine->search->symfs ? machine->search->symfs : "");
	if (file->is_dump)
		text_add_string(&path, owner->dump_path);
	else
		text_format(&path, PERF_MAP_PATH, generator->pid);
	if (owner != generator)
		file->dump.pid = (uint32_t)generator->pid;
	AUTO(fd_close) int fd = open_through_process(machine, owner, file->is_dump);
	if (fd < 0)
		fd = code_file_open(AT_FDCWD, text_string(&path));
	if (machine->generated.is_live && !generator->born && !file->is_dump && !file->written) {
		map_dates_start(&file->dates, fd);
		file->dates.is_spoilt = true;
	}
	bool has_grown = read_unless_contested(machine, owner, file, fd);
	if (has_grown && file->is_dump && file->state == CODE_FILE_READ &&
	    is_replaced(machine, owner, file, fd))
		file->state = CODE_FILE_REPLACED;
	machine->catalog->failed |= path.failed || file->list.failed;
	return has_grown;
}

/* A runtime that outlasted the recording may have written more of that time since. */
static void prefer_finished_dump(struct machine *machine, struct generator *generator, struct code_file *kept)
{
	struct code_file outside = CODE_FILE_INIT(true);
	read_outside(machine, generator, &outside);
	bool is_better = outside.state == CODE_FILE_READ && (kept->state != CODE_FILE_READ || !kept->size ||
							     outside.dump.stamp == kept->dump.stamp);
	code_file_release(is_better ? kept : &outside);
	if (is_better)
		*kept = outside;
}

static void read_first(struct machine *machine, struct generator *generator, enum generated_file which)
{
	struct code_file *file = generator->files[which];
	struct kept_file kept;
	bool is_kept = generated_section_find(machine, generator, file->is_dump, &kept);
	if (which == GENERATED_MAP) {
		const struct code_file *copy = generator->files[GENERATED_KEPT_MAP];
		file->is_final = copy && copy->is_final && !kept.writer.may_go_on;
	} else {
		file->is_final = is_kept && kept_file_read(&kept, file);
		file->size = file->list.loads.count;
	}
	if (!file->is_final && which != GENERATED_KEPT_MAP)
		read_outside(machine, generator, file);
	else if (which == GENERATED_DUMP && kept.writer.may_go_on)
		prefer_finished_dump(machine, generator, file);
	machine->catalog->failed |= file->list.failed;
}

static struct code_file *obtain(struct machine *machine, struct generator *generator,
				enum generated_file which)
{
	if (generator->files[which])
		return generator->files[which];
	struct code_file *file = arena_alloc(&machine->generated.storage, sizeof(*file));
	machine->catalog->failed |= !file;
	if (file) {
		*file = CODE_FILE_INIT(which == GENERATED_DUMP);
		generator->files[which] = file;
		read_first(machine, generator, which);
	}
	return file;
}

/* Whether a file is read at all may depend on another. */
struct code_file *generated_file(struct machine *machine, struct generator *generator,
				 enum generated_file which)
{
	struct generator *owner = which == GENERATED_DUMP ? generator_dump_owner(generator) : NULL;
	if (owner)
		obtain(machine, owner, GENERATED_DUMP);
	if (which == GENERATED_MAP)
		obtain(machine, generator, GENERATED_KEPT_MAP);
	return obtain(machine, generator, which);
}

bool generated_read_on(struct machine *machine, struct generator *generator)
{
	bool has_grown = false;
	for (unsigned which = 0; which < GENERATED_FILES; which++) {
		struct code_file *file = generator->files[which];
		if (file && !file->is_final && which != GENERATED_KEPT_MAP)
			has_grown |= read_outside(machine, generator, file);
	}
	return has_grown;
}
