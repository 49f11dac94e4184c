#include "inject/guest_ids.h"

#include "perfdata/encode.h"
#include "perfdata/sample.h"
#include "perfdata/sideband.h"

enum {
	IDS_IN_ONE_INDEX = 1024 /* many more would not fit a record */
};

struct wick_error *guest_ids_find_free(const struct header *header, const char *name, uint64_t *first)
{
	uint64_t highest = 1;
	vec_each(event, &header->events)
		vec_each(id, &(*event)->ids)
			highest = MAX(highest, *id);
	*first = highest + 1;
	return highest > INT64_MAX ? error_new("%s leaves no sample ids for a guest", name) : NULL;
}

/* To the host, each of a guest's buffers follows one thread. */
static void put_index(struct text *out, const struct guest_id *ids, size_t count)
{
	size_t start = record_begin(out, RECORD_ID_INDEX, 0);
	put_u64(out, count);
	for (size_t i = 0; i < count; i++)
		put_words(out, (uint64_t[]){ ids[i].id, 0, UINT64_MAX, (uint64_t)ids[i].tid }, 4);
	for (size_t i = 0; i < count; i++)
		put_words(out, (uint64_t[]){ (uint64_t)ids[i].machine_pid, (uint64_t)ids[i].vcpu }, 2);
	record_end(out, start);
}

void guest_ids_encode(struct text *out, const struct guest_id *ids, size_t count)
{
	for (size_t done = 0; done < count; done += IDS_IN_ONE_INDEX)
		put_index(out, ids + done, MIN(IDS_IN_ONE_INDEX, count - done));
}

static bool is_made_of_trace(const struct event *event)
{
	return event->is_synthesized || event->attr.flags & ATTR_AUX_OUTPUT;
}

static uint64_t spare_id(const struct spare_ids *spare, uint32_t event, size_t number)
{
	return spare->first + event * spare->each + number;
}

struct wick_error *spare_ids_reserve(struct spare_ids *spare, const struct header *decoded,
				     struct header *header, const char *name)
{
	/* A guest's events have an id for each of its vCPUs. */
	vec_each(event, &decoded->events)
		if (!is_made_of_trace(*event) && (*event)->attr.flags & ATTR_EXCLUDE_HOST)
			spare->each += (*event)->ids.len;
	if (!spare->each)
		return NULL;
	TRY(guest_ids_find_free(header, name, &spare->first));
	spare->made.swap = header->swap;
	vec_each(from, &decoded->events) {
		uint32_t index = (*from)->index;
		if (!is_made_of_trace(*from))
			continue;
		TRY_ALLOC(vec_push(&spare->events, index));
		for (size_t i = 0; i < spare->each; i++)
			TRY(header_add_id(header, header->events.items[index], spare_id(spare, index, i)));
	}
	return NULL;
}

static uint64_t vcpu_key(int32_t machine_pid, int32_t vcpu)
{
	return (uint64_t)machine_pid << 32 | (uint32_t)vcpu;
}

struct wick_error *spare_ids_note_index(struct spare_ids *spare, const struct record *record)
{
	struct id_index index;
	struct record_place place;
	if (id_index_decode(record, &index))
		for (uint64_t id; id_index_next(&index, &id, &place);)
			TRY_ALLOC(
				idmap_put(&spare->indexed_vcpus, vcpu_key(place.machine_pid, place.vcpu), 1));
	return NULL;
}

/* Returns 1 + the vCPU's number, or 0 if there is no id for it. */
static uint32_t number_of(struct spare_ids *spare, int32_t machine_pid, int32_t vcpu)
{
	uint64_t key = vcpu_key(machine_pid, vcpu);
	/* A guest that was not inserted is known by its samples' pid, and must not use up the others' ids. */
	if (!idmap_get(&spare->indexed_vcpus, key))
		return 0;
	uint32_t found = idmap_get(&spare->number_by_vcpu, key),
		 taken = (uint32_t)spare->number_by_vcpu.count;
	if (found || taken == spare->each)
		return found;
	spare->made.failed |= !idmap_put(&spare->number_by_vcpu, key, taken + 1);
	vec_each(event, &spare->events)
		put_index(&spare->made,
			  &(struct guest_id){ spare_id(spare, *event, taken), machine_pid, vcpu, -1 }, 1);
	return taken + 1;
}

struct wick_error *spare_ids_apply(struct spare_ids *spare, const struct event *event,
				   const struct record *sample, int32_t machine_pid, int32_t vcpu,
				   struct cursor *records)
{
	struct text *made = &spare->made;
	struct sample_head head;
	made->len = 0;
	*records = cursor_over(sample->bytes, sample->size, sample->swap);
	uint32_t number =
		sample_decode_head(&event->attr, sample, &head) ? number_of(spare, machine_pid, vcpu) : 0;
	if (!number)
		return NULL;
	head.id = head.stream_id = spare_id(spare, event->index, number - 1);
	size_t start = record_begin(made, PERF_RECORD_SAMPLE, sample->misc);
	sample_encode_head(made, event->attr.sample_type, &head);
	size_t done = made->len - start;
	text_add(made, sample->bytes + done, made->failed ? 0 : sample->size - done);
	TRY_ALLOC(record_end(made, start));
	*records = cursor_over(made->data, made->len, sample->swap);
	return NULL;
}

void spare_ids_release(struct spare_ids *spare)
{
	idmap_release(&spare->indexed_vcpus);
	idmap_release(&spare->number_by_vcpu);
	vec_release(&spare->events);
	text_release(&spare->made);
}
