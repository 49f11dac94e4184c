#include "record/live.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "perfdata/encode.h"
#include "perfdata/sideband.h"
#include "session/order.h"

/* With a marker before each, these still fit a record, beside the longest chain of the kernel's. */
enum {
	MAX_USER_FRAMES = 3000
};

struct live {
	const struct header *sampled;
	struct writer *writer;
	struct health *health;
	struct order order;
	struct catalog *catalog;
	struct machine *machine;
	struct unwinder *unwinder;
	struct chain chain;
	struct text sample;
};

struct event_attr live_stored_attr(const struct event_attr *sampled)
{
	struct event_attr attr = *sampled;
	attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = attr.sample_stack_user = 0;
	return attr;
}

struct live *live_new(const struct header *sampled, struct writer *writer, struct health *health)
{
	struct live *live = malloc(sizeof(*live));
	if (!live)
		return NULL;
	*live = (struct live){ sampled, writer, health, .catalog = catalog_new() };
	live->machine = live->catalog ? machine_new(live->catalog) : NULL;
	struct binary_search search = { 0 };
	live->unwinder = live->machine ? unwinder_new(live->machine, host_machine(), &search) : NULL;
	if (live->unwinder)
		return live;
	live_free(live);
	return NULL;
}

void live_free(struct live *live)
{
	if (!live)
		return;
	unwinder_free(live->unwinder);
	machine_free(live->machine);
	catalog_free(live->catalog);
	order_release(&live->order);
	vec_release(&live->chain);
	text_release(&live->sample);
	free(live);
}

/* Returns what comes before the user's part, and leaves `chain` at its first address. */
static struct cursor split_at_user(struct cursor *chain)
{
	struct cursor kernel = *chain;
	uint64_t count = 0;
	while (cursor_left(chain) && cursor_u64(chain) != PERF_CONTEXT_USER)
		count++;
	return cursor_split(&kernel, count, sizeof(uint64_t));
}

/* As in the kernel's chains, an address after a marker was interrupted and the others follow calls. */
static void put_chain(struct text *out, struct cursor kernel, const struct chain *user)
{
	size_t count_at = out->len;
	put_u64(out, 0);
	text_add(out, kernel.pos, cursor_left(&kernel));
	vec_each(link, user) {
		if (!link->is_inside_call)
			put_u64(out, PERF_CONTEXT_USER);
		put_u64(out, link->address + link->is_inside_call);
	}
	uint64_t count = (out->len - count_at) / sizeof(uint64_t) - 1;
	if (!out->failed)
		memcpy(out->data + count_at, &count, sizeof(count));
}

static struct wick_error *add_sample(struct live *live, const struct event *event,
				     const struct record *record)
{
	struct sample_head head;
	struct sample_tail tail;
	if (!sample_decode_head(&event->attr, record, &head) ||
	    !sample_decode_tail(&event->attr, head.rest, &tail))
		return error_new("the kernel wrote a sample that lacks fields it was asked for");
	const struct thread *thread = machine_sampled_thread(live->machine, head.pid, head.tid,
							     record->misc & PERF_RECORD_MISC_CPUMODE_MASK);
	struct unwind_request request = { thread->process, &tail, head.chain, MAX_USER_FRAMES };
	struct cursor kernel = split_at_user(&request.kernel_chain);
	live->chain.len = 0;
	health_note_stack(live->health, &event->attr,
			  unwinder_unwind(live->unwinder, &request, &live->chain));

	struct text *out = &live->sample;
	out->len = 0;
	size_t start = record_begin(out, PERF_RECORD_SAMPLE, record->misc);
	sample_encode_head(out, event->attr.sample_type, &head);
	put_chain(out, kernel, &live->chain);
	live->health->lost_records += !record_end(out, start);
	TRY_ALLOC(!out->failed);
	return writer_add(live->writer, out->data, out->len);
}

/*
 * A deleted binary can still be read through a process that maps it. The first way needs privilege, and
 * the second leads to the right file only for the main program, which the build ID settles.
 */
static void add_mapping(struct live *live, struct mmap_record map)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "/proc/%d/root%s", map.pid, map.path);
	if (map.pid > 0 && map.build_id.size && access(map.path, F_OK) && access(path, F_OK)) {
		snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map.pid, map.start,
			 map.start + map.size);
		if (access(path, R_OK))
			snprintf(path, sizeof(path), "/proc/%d/exe", map.pid);
		map.path = path;
	}
	const struct module *module = machine_map(live->machine, &map);
	struct binary_identity identity = { module->key.path, module->key.build_id, module->key.inode };
	struct binary_search search = { .recorded_by = INT64_MAX };
	struct elf_file *binary = NULL;
	if (module->key.kind == MODULE_FILE && (binary_try_process(&search, &identity, map.pid, &binary) ||
						binary_locate(&search, &identity, &binary) == BINARY_FOUND))
		unwinder_adopt(live->unwinder, module, binary);
}

static struct wick_error *add_sideband(struct live *live, const struct record *record)
{
	struct mmap_record map;
	if (record->type == PERF_RECORD_MMAP2 && mmap_decode(record, &map))
		add_mapping(live, map);
	else if (!machine_apply(live->machine, record))
		return error_new("the kernel wrote a %s record that is too short",
				 record_type_name(record->type));
	return writer_add(live->writer, record->bytes, record->size);
}

struct wick_error *live_add_round(struct live *live, const struct text *records, bool is_last)
{
	struct cursor rest = cursor_over(records->data, records->len, false);
	for (struct record record; record_take(&rest, &record);) {
		const struct event *event = header_event_of(live->sampled, &record);
		if (!event)
			return error_new("the kernel wrote a record for an event that was not opened");
		TRY_ALLOC(order_add(&live->order, record_time(event, &record), record.bytes));
	}
	struct timed_records ready;
	TRY_ALLOC(order_end_round(&live->order, is_last, &ready));
	vec_each(timed, &ready) {
		struct record record = record_at(timed->bytes, false);
		TRY(record.type == PERF_RECORD_SAMPLE
			    ? add_sample(live, header_event_of(live->sampled, &record), &record)
			    : add_sideband(live, &record));
	}
	TRY_ALLOC(!live->catalog->failed);
	return NULL;
}
