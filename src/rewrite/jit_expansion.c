#include "rewrite/jit_expansion.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/file.h"
#include "binary/code_object.h"

enum {
	IS_EXPANDED = 1,
	IS_NOT_EXPANDED,
};

struct expanding {
	int32_t pid;
	int fd;
	struct code_file file;
	struct text folder;	    /* as recorded, with its last slash */
	uint32_t next;		    /* load */
	VEC(struct build_id) ids;   /* by load */
	struct idmap load_by_index; /* to id + 1 */
};

static void expanding_free(struct expanding *dump)
{
	if (!dump)
		return;
	fd_close(&dump->fd);
	code_file_release(&dump->file);
	text_release(&dump->folder);
	vec_release(&dump->ids);
	idmap_release(&dump->load_by_index);
	free(dump);
}
DEFINE_DROP(expanding)

void jit_expansion_release(struct jit_expansion *expansion)
{
	vec_each(dump, &expansion->dumps)
		expanding_free(*dump);
	vec_release(&expansion->dumps);
	idmap_release(&expansion->pids);
}

static struct wick_error *begin(struct jit_expansion *expansion, const struct mmap_record *marker)
{
	AUTO(expanding_drop) struct expanding *dump = malloc(sizeof(*dump));
	TRY_ALLOC(dump);
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s%s", expansion->options->search.symfs ?: "", marker->path);
	*dump = (struct expanding){ marker->pid, code_file_open(AT_FDCWD, text_string(&path)),
				    CODE_FILE_INIT(true) };
	dump->file.dump.notes_origins = true;
	code_file_read(&dump->file, dump->fd, &(struct code_file_writer){ 0 });
	text_add(&dump->folder, marker->path, (size_t)(path_base(marker->path) - marker->path));
	TRY_ALLOC(!dump->file.list.failed && !dump->folder.failed);
	const struct notifier *notifier = &expansion->options->notifier;
	if (dump->file.state != CODE_FILE_READ) {
		notify(notifier, "the code of process %d stays as it is: %s", marker->pid,
		       generated_file_problem(&dump->file, NULL));
		return NULL;
	}
	if (dump->file.is_cut)
		notify(notifier, "%s is unfinished or damaged, so the latest code may be missing",
		       marker->path);
	TRY_ALLOC(idmap_put(&expansion->pids, (uint32_t)marker->pid, IS_EXPANDED) &&
		  vec_push(&expansion->dumps, dump));
	dump = NULL;
	return NULL;
}

static struct cursor read_bytes(const struct expanding *dump, uint64_t at, uint64_t size, struct text *room)
{
	char *bytes = text_room(room, (size_t)size);
	bool is_whole = bytes && pread(dump->fd, bytes, (size_t)size, (off_t)at) == (ssize_t)size;
	struct cursor c = cursor_over(bytes, is_whole ? (size_t)size : 0, false);
	c.failed = !is_whole;
	return c;
}

/* Whatever had the name is replaced, and never written through. */
static struct wick_error *write_file(const char *path, const struct text *bytes)
{
	TRY_ALLOC(!bytes->failed);
	unlink(path);
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	int code = fd < 0 ? errno : write_all(fd, bytes->data, bytes->len);
	return code ? error_from_errno(code, "cannot write %s", path) : NULL;
}

static struct wick_error *write_object(const struct jit_expansion *expansion, const struct expanding *dump,
				       const char *path, struct build_id *id)
{
	const struct jitdump_origin *origin = &dump->file.dump.origins.items[dump->next];
	AUTO(text_release) struct text code = { 0 }, unwinding = { 0 },
				       file = { .swap = dump->file.dump.swap }, rooted = { 0 };
	struct code_object object = { code_list_at(&dump->file.list, dump->next), dump->file.dump.machine };
	object.code = read_bytes(dump, origin->code_at, object.load->size, &code);
	object.frames_header = read_bytes(dump, origin->unwinding_at, origin->unwinding_size, &unwinding);
	object.frames = cursor_split(&object.frames_header,
				     origin->unwinding_size - origin->unwinding_header_size, 1);
	if (object.code.failed || object.frames.failed)
		return error_new("cannot write %s: its jitdump was cut short while it was read", path);
	*id = code_object_write(&object, &file);
	text_format(&rooted, "%s%s", expansion->options->search.symfs ?: "", path);
	TRY_ALLOC(!rooted.failed);
	return write_file(text_string(&rooted), &file);
}

static struct wick_error *put_next(const struct jit_expansion *expansion, struct expanding *dump,
				   const struct event_attr *attr, struct sample_head moment,
				   struct text *mappings)
{
	const struct code_load *load = code_list_at(&dump->file.list, dump->next);
	const struct jitdump_origin *origin = &dump->file.dump.origins.items[dump->next];
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%sjitted-%" PRIu32 "-%" PRIu64 ".so", text_string(&dump->folder),
		    dump->file.dump.pid, origin->index);
	TRY_ALLOC(!path.failed && vec_cover(&dump->ids, dump->next));
	struct build_id *id = &dump->ids.items[dump->next];
	uint32_t moved = origin->is_move ? idmap_get(&dump->load_by_index, origin->index) : 0;
	if (moved)
		*id = dump->ids.items[moved - 1];
	else
		TRY(write_object(expansion, dump, text_string(&path), id));
	TRY_ALLOC(idmap_put(&dump->load_by_index, origin->index, dump->next + 1));
	moment.pid = moment.tid = dump->pid;
	struct mmap_record map = { dump->pid,
				   dump->pid,
				   load->start,
				   load->size,
				   CODE_OBJECT_TEXT,
				   *id,
				   .protection = PROT_READ | PROT_EXEC,
				   .flags = MAP_PRIVATE,
				   .cpumode = PERF_RECORD_MISC_USER,
				   .path = text_string(&path) };
	mmap_encode_at(mappings, attr, &map, &moment);
	return NULL;
}

static struct wick_error *put_due(const struct jit_expansion *expansion, struct expanding *dump,
				  const struct event_attr *attr, const struct sample_head *moment,
				  struct text *mappings)
{
	const struct machine *machine = expansion->machine;
	const struct code_list *list = &dump->file.list;
	struct clock_span span = clocks_span(&machine->generated.clocks, machine->header,
					     dump->file.dump.counts_cycles, moment->time);
	if (!clock_span_is_known(span))
		return error_new(
			"--jit cannot tell when process %d made its code, since the recording's clock is not the jitdump's; record with %s",
			dump->pid,
			dump->file.dump.counts_cycles ? "the default clock" : "perfwick, or with -k mono");
	for (; dump->next < list->loads.count &&
	       code_list_at(list, dump->next)->time <= span.from + (span.to - span.from) / 2;
	     dump->next++)
		TRY(put_next(expansion, dump, attr, *moment, mappings));
	return NULL;
}

/* Another program in the process has nothing to do with the dump. */
static struct wick_error *note_start(struct jit_expansion *expansion, int32_t pid)
{
	vec_each(dump, &expansion->dumps)
		if ((*dump)->pid == pid)
			(*dump)->next = (*dump)->file.list.loads.count;
	TRY_ALLOC(!idmap_get(&expansion->pids, (uint32_t)pid) ||
		  idmap_put(&expansion->pids, (uint32_t)pid, IS_NOT_EXPANDED));
	return NULL;
}

static struct wick_error *note_record(struct jit_expansion *expansion, const struct record *record,
				      bool *is_replaced)
{
	struct mmap_record map;
	int32_t pid, tid;
	bool starts = record->type == PERF_RECORD_FORK ||
		      (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC);
	if (starts && sideband_subject(record, &pid, &tid) && pid == tid)
		return note_start(expansion, pid);
	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !mmap_decode(record, &map) || map.cpumode != PERF_RECORD_MISC_USER)
		return NULL;
	bool is_marker = jitdump_is_marker(map.path);
	if (is_marker && idmap_get(&expansion->pids, (uint32_t)map.pid) != IS_EXPANDED)
		TRY(begin(expansion, &map));
	/* A later mapping of the memory would hide the code in it. */
	*is_replaced = (is_marker || mapping_is_generated(&map)) &&
		       idmap_get(&expansion->pids, (uint32_t)map.pid) == IS_EXPANDED;
	return NULL;
}

struct wick_error *jit_expansion_take(struct jit_expansion *expansion, const struct event *event,
				      const struct record *record, struct text *mappings, bool *is_replaced)
{
	struct sample_head moment;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	*is_replaced = false;
	if (expansion->dumps.len &&
	    (is_sample ? sample_decode_head(&event->attr, record, &moment)
		       : sample_decode_trailer(event, record, &moment) && moment.time)) {
		for (size_t i = expansion->dumps.len; i--;) {
			struct expanding *dump = expansion->dumps.items[i];
			TRY(put_due(expansion, dump, &event->attr, &moment, mappings));
			if (dump->next < dump->file.list.loads.count)
				continue;
			expanding_free(dump);
			expansion->dumps.items[i] = expansion->dumps.items[--expansion->dumps.len];
		}
	}
	return note_record(expansion, record, is_replaced);
}
