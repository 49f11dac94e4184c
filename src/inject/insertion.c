#include "inject/insertion.h"

#include <inttypes.h>

#include "inject/guest_ids.h"
#include "inject/guest_survey.h"
#include "inject/host_survey.h"
#include "perfdata/encode.h"

struct insertion {
	const struct header *header;
	struct text records;  /* the ID_INDEX, and then the guest's in time order */
	struct cursor unsent; /* of those */
	uint64_t host_time;   /* the latest so far */
	bool has_begun;
};

/* Where a vCPU's thread is, at the time of the record that is being converted. */
struct seat {
	int32_t cpu; /* the latest that it ran on */
	bool is_away;
};

struct joining {
	const struct inject_options *options;
	struct header *header;
	struct text *out;
	struct host_survey host;
	struct guest_survey guest;
	uint32_t first_event;
	uint64_t first_id; /* the ids go by event, and within that by vCPU */
	VEC(struct seat) seats;
	size_t next_stay;
	uint64_t concurrent, strays; /* records from while the host recorded; those of a vCPU that was away */
};

static void joining_release(struct joining *joining)
{
	host_survey_release(&joining->host);
	guest_survey_release(&joining->guest);
	vec_release(&joining->seats);
}

static uint64_t host_time_of(const struct joining *joining, uint64_t guest_time)
{
	uint64_t tsc = time_to_tsc(&joining->guest.survey.scale, guest_time);
	tsc = guest_data_host_tsc(&joining->options->guest, tsc);
	return guest_time ? tsc_to_time(&joining->host.survey.scale, tsc) : 0;
}

static struct wick_error *check_times(const struct joining *joining)
{
	const struct survey *host = &joining->host.survey, *guest = &joining->guest.survey;
	uint64_t first = host_time_of(joining, guest->first_time),
		 last = host_time_of(joining, guest->last_time);
	if (guest->first_time && (first > last || first > host->last_time || last < host->first_time))
		return error_new(
			"with a TSC offset of %#" PRIx64
			" the guest's records lie at %.6f to %.6f s, outside the host's at %.6f to %.6f s; record both at once, and give the offset that --vm-time-correlation=dry-run prints",
			joining->options->guest.offset, (double)first / 1e9, (double)last / 1e9,
			(double)host->first_time / 1e9, (double)host->last_time / 1e9);
	if (joining->host.uncorrected_stamps)
		return error_new(
			"the trace in %s still has the guest's time in %" PRIu64
			" TSC packets; correct them first, with --vm-time-correlation=%#" PRIx64 " --force",
			host->name, joining->host.uncorrected_stamps, joining->options->guest.offset);
	return NULL;
}

static struct wick_error *check_pair(const struct joining *joining)
{
	const struct survey *host = &joining->host.survey, *guest = &joining->guest.survey;
	if (host->header->swap != guest->header->swap)
		return error_new("%s and %s differ in their byte order", host->name, guest->name);
	if (joining->host.has_trace && !joining->guest.switches)
		return error_new(
			"%s has no switch records that tell which thread ran on which vCPU; record the guest with -a --switch-events --sample-identifier",
			guest->name);
	return check_times(joining);
}

/* No sample comes along, so nothing is kept that a reader would need more of the guest's recording for. */
static struct event_attr attr_in_host(struct event_attr attr)
{
	attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME;
	attr.flags = (attr.flags | ATTR_EXCLUDE_HOST | ATTR_SAMPLE_ID_ALL) &
		     ~(ATTR_EXCLUDE_GUEST | ATTR_AUX_OUTPUT);
	if (attr.type == PERF_TYPE_TRACEPOINT || attr.type >= PERF_TYPE_MAX) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
	}
	return attr;
}

static uint64_t id_of(const struct joining *joining, uint32_t event, size_t vcpu)
{
	return joining->first_id + event * joining->host.vcpus.len + vcpu;
}

static struct wick_error *add_event(struct joining *joining, const struct event *from)
{
	struct event_attr attr = attr_in_host(from->attr);
	struct event *event;
	TRY(header_add_event(joining->header, &attr, NULL, &event));
	AUTO(vec_drop) VEC(struct guest_id) ids = { 0 };
	for (size_t vcpu = 0; vcpu < joining->host.vcpus.len; vcpu++) {
		struct guest_id id = { id_of(joining, from->index, vcpu), joining->guest.pid, (int32_t)vcpu,
				       joining->host.vcpus.items[vcpu].tid };
		if (id.tid) {
			TRY(header_add_id(joining->header, event, id.id));
			TRY_ALLOC(vec_push(&ids, id));
		}
	}
	guest_ids_encode(joining->out, ids.items, ids.len);
	return NULL;
}

static struct wick_error *add_events(struct joining *joining)
{
	TRY(guest_ids_find_free(joining->header, joining->host.survey.name, &joining->first_id));
	joining->first_event = (uint32_t)joining->header->events.len;
	vec_each(from, &joining->guest.survey.header->events)
		TRY(add_event(joining, *from));
	return NULL;
}

static struct wick_error *add_listing(const struct joining *joining)
{
	const struct feature_section *own = &joining->header->features[FEATURE_BUILD_ID];
	AUTO(text_release) struct text all = { 0 };
	text_add(&all, own->bytes, own->size);
	text_add(&all, joining->guest.listing.data, joining->guest.listing.len);
	TRY_ALLOC(!all.failed);
	return all.len ? header_set_feature(joining->header, FEATURE_BUILD_ID, all.data, all.len) : NULL;
}

static void move_vcpus(struct joining *joining, uint64_t time)
{
	const struct host_survey *host = &joining->host;
	for (; joining->next_stay < host->stays.len; joining->next_stay++) {
		const struct stay *stay = &host->stays.items[joining->next_stay];
		if (stay->time > time)
			break;
		uint32_t found = idmap_get(&host->vcpu_by_tid, (uint32_t)stay->tid);
		struct seat *seat = found ? &joining->seats.items[found - 1] : NULL;
		if (seat)
			*seat = (struct seat){ stay->cpu < 0 ? seat->cpu : stay->cpu, stay->cpu < 0 };
	}
}

static struct wick_error *convert(struct joining *joining, const struct guest_record *entry)
{
	const struct host_survey *host = &joining->host;
	const struct event *event = joining->header->events.items[joining->first_event + entry->event->index];
	size_t vcpu = entry->vcpu < 0 ? (event->ids.items[0] - joining->first_id) % host->vcpus.len
				      : (size_t)entry->vcpu;
	if (vcpu >= host->vcpus.len || !host->vcpus.items[vcpu].tid)
		return error_new(
			"%s has records of vCPU %zu, but in %s no thread of process %d is named \"CPU %zu/KVM\"",
			joining->guest.survey.name, vcpu, host->survey.name, joining->guest.pid, vcpu);
	struct record record = guest_record_at(&joining->guest, entry->at);
	struct sample_head head;
	bool has_trailer = sample_decode_trailer(entry->event, &record, &head);
	head.time = host_time_of(joining, entry->time);
	move_vcpus(joining, head.time);
	const struct seat *seat = &joining->seats.items[vcpu];
	head.id = head.stream_id = id_of(joining, entry->event->index, vcpu);
	head.cpu = seat->cpu;
	if (entry->vcpu >= 0 && head.time >= host->survey.first_time && head.time <= host->survey.last_time) {
		joining->concurrent++;
		joining->strays += seat->is_away;
	}
	uint16_t misc =
		(uint16_t)(record.misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | cpumode_in_guest(record.misc);
	size_t start = record_begin(joining->out, record.type, misc);
	text_add(joining->out, record.bytes + RECORD_HEADER_SIZE,
		 (size_t)record.size - RECORD_HEADER_SIZE - entry->event->trailer_size);
	sample_encode_trailer(joining->out, &event->attr, &head);
	bool fits = record_end(joining->out, start);
	TRY_ALLOC(!joining->out->failed);
	return fits && has_trailer ? NULL
				   : error_new("%s is damaged: a record has an impossible size",
					       joining->guest.survey.name);
}

static void tell_doubts(const struct joining *joining)
{
	const struct notifier *notifier = &joining->options->notifier;
	const struct host_survey *host = &joining->host;
	if (joining->strays && percent_of(joining->strays, joining->concurrent) >= 1)
		notify(notifier,
		       "%" PRIu64 " of %" PRIu64
		       " records of the guest come from a vCPU that the host was not running then; unless the host recorded only some CPUs or lost records, the TSC offset or scale is wrong",
		       joining->strays, joining->concurrent);
	if (host->foreign_stamps)
		notify(notifier,
		       "%" PRIu64
		       " TSC packets in the trace have neither the host's time nor this guest's; if no other guest ran, --vm-time-correlation was given a wrong offset or none",
		       host->foreign_stamps);
	if (!host->has_finished_init)
		notify(notifier,
		       "%s has no FINISHED_INIT record, which perf writes from 6.0 on, so the guest's records begin before its first timed one",
		       host->survey.name);
	if (joining->guest.samples)
		notify(notifier,
		       "the %" PRIu64
		       " samples in %s are left out; report reads them there, and -e dummy records none",
		       joining->guest.samples, joining->guest.survey.name);
}

static struct wick_error *join(struct joining *joining)
{
	const struct inject_options *options = joining->options;
	TRY(host_survey_read(&joining->host, options->input, options->force, &options->guest));
	TRY(guest_survey_read(&joining->guest, options->guest.path, options->force, options->guest.pid));
	TRY(check_pair(joining));
	TRY(add_events(joining));
	TRY(add_listing(joining));
	vec_each(vcpu, &joining->host.vcpus)
		TRY_ALLOC(vec_push(&joining->seats, (struct seat){ MAX(vcpu->first_cpu, 0) }));
	vec_each(entry, &joining->guest.records)
		TRY(convert(joining, entry));
	TRY_ALLOC(!joining->out->failed);
	tell_doubts(joining);
	return guest_survey_store_binaries(&joining->guest, &options->symbols.search, &options->notifier);
}

struct wick_error *insertion_new(const struct inject_options *options, struct header *header,
				 struct insertion **out)
{
	AUTO(insertion_drop) struct insertion *insertion = malloc(sizeof(*insertion));
	TRY_ALLOC(insertion);
	*insertion = (struct insertion){ header, .records.swap = header->swap };
	AUTO(joining_release) struct joining joining = { options, header, &insertion->records };
	struct wick_error *error = join(&joining);
	if (error)
		return error_wrap(error, "cannot insert the guest's records");
	insertion->unsent = cursor_over(insertion->records.data, insertion->records.len, header->swap);
	*out = MOVE(insertion);
	return NULL;
}

void insertion_free(struct insertion *insertion)
{
	if (insertion)
		text_release(&insertion->records);
	free(insertion);
}

static uint64_t time_of(const struct header *header, const struct record *record)
{
	const struct event *event = header_event_of_any(header, record);
	return event ? record_time(event, record) : 0;
}

/* The rewriter sorts, so it is enough that each of its rounds gets the guest's records up to the host's. */
struct wick_error *insertion_advance(struct insertion *insertion, const struct record *next,
				     struct rewriter *rewriter)
{
	uint64_t time = next ? time_of(insertion->header, next) : UINT64_MAX;
	insertion->host_time = MAX(insertion->host_time, time);
	/* A reader forgets which vCPU a thread runs if it is only then told that the thread was made. */
	insertion->has_begun |= !next || time || next->type == RECORD_FINISHED_INIT;
	struct record record;
	for (struct cursor ahead = insertion->unsent;
	     insertion->has_begun && record_take(&ahead, &record) &&
	     time_of(insertion->header, &record) <= insertion->host_time;
	     insertion->unsent = ahead)
		TRY(rewriter_add(rewriter, &record));
	return NULL;
}
