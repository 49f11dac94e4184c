#include "model/guests.h"

enum {
	MAX_VCPUS = 4096 /* as in KVM */
};

void guests_release(struct guests *guests)
{
	vec_each(guest, &guests->machines)
		machine_free(*guest);
	vec_release(&guests->machines);
	vec_release(&guests->places);
	idmap_release(&guests->by_pid);
	idmap_release(&guests->place_by_id);
	idmap_release(&guests->place_by_vcpu_tid);
}

static struct machine *find_guest(const struct machine *host, int32_t machine_pid)
{
	uint32_t found = idmap_get(&host->guests.by_pid, (uint32_t)machine_pid);
	return found ? host->guests.machines.items[found - 1] : NULL;
}

struct machine *machine_guest(struct machine *host, int32_t machine_pid)
{
	struct machine *guest = machine_pid ? find_guest(host, machine_pid) : host;
	if (guest)
		return guest;
	struct guests *guests = &host->guests;
	guest = machine_new_of(host->catalog, catalog_guest_source(host->catalog, host->source, machine_pid));
	if (!guest || !vec_push(&guests->machines, guest)) {
		machine_free(guest);
		host->catalog->failed = true;
		return host;
	}
	guest->host = host;
	host->catalog->failed |=
		!idmap_put(&guests->by_pid, (uint32_t)machine_pid, (uint32_t)guests->machines.len);
	return guest;
}

static bool add_place(struct machine *host, uint64_t id, struct record_place place)
{
	struct guests *guests = &host->guests;
	uint32_t number = (uint32_t)guests->places.len + 1;
	machine_guest(host, place.machine_pid);
	return vec_push(&guests->places, place) && idmap_put(&guests->place_by_id, id, number) &&
	       (!place.machine_pid || idmap_put(&guests->place_by_vcpu_tid, (uint32_t)place.tid, number));
}

bool machine_apply_id_index(struct machine *host, const struct record *record)
{
	struct id_index index;
	if (!id_index_decode(record, &index))
		return false;
	struct record_place place;
	for (uint64_t id; id_index_next(&index, &id, &place);)
		host->catalog->failed |= !add_place(host, id, place);
	return true;
}

struct record_place machine_place_of(const struct machine *host, const struct record *record)
{
	const struct event *event = host->header ? header_event_of_any(host->header, record) : NULL;
	uint64_t id = event ? record_sample_id(event, record) : 0;
	uint32_t found = id ? idmap_get(&host->guests.place_by_id, id) : 0;
	return found ? host->guests.places.items[found - 1] : (struct record_place){ -1, -1, -1, 0, -1 };
}

struct machine *machine_of_record(struct machine *host, const struct record *record)
{
	int32_t machine_pid = host->guests.machines.len ? machine_place_of(host, record).machine_pid : 0;
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	if (!machine_pid && is_mapping && cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK)) {
		/* A recorder on the host describes a guest's kernel under the hypervisor's pid. */
		struct cursor body = record_body(record);
		machine_pid = (int32_t)cursor_u32(&body) ?: ANY_GUEST;
	}
	return machine_guest(host, machine_pid);
}

int32_t machine_vcpu_of(const struct machine *host, int32_t tid)
{
	uint32_t found = idmap_get(&host->guests.place_by_vcpu_tid, (uint32_t)tid);
	return found ? host->guests.places.items[found - 1].vcpu : -1;
}

uint32_t machine_task_on(struct machine *guest, const struct thread *thread, int32_t vcpu)
{
	if (!guest->host)
		return thread->task;
	uint64_t key = (uint64_t)thread->task << 32 | (uint32_t)vcpu;
	uint32_t id = idmap_get(&guest->task_by_vcpu, key);
	if (id)
		return id;
	struct task task = *catalog_task(guest->catalog, thread->task);
	task.vcpu = vcpu;
	id = catalog_add_task(guest->catalog, task);
	guest->catalog->failed |= id && !idmap_put(&guest->task_by_vcpu, key, id);
	return id;
}

int32_t vcpu_in_name(const char *comm)
{
	const char *number = starts_with(comm, "CPU ") ? comm + strlen("CPU ") : "";
	size_t digits = strspn(number, "0123456789");
	unsigned long vcpu =
		digits && !strcmp(number + digits, "/KVM") ? strtoul(number, NULL, 10) : MAX_VCPUS;
	return vcpu < MAX_VCPUS ? (int32_t)vcpu : -1;
}

int32_t machine_vcpu_run_by(struct machine *host, int32_t pid, int32_t tid)
{
	int32_t listed = machine_vcpu_of(host, tid);
	return listed >= 0 ? listed
			   : vcpu_in_name(catalog_task(host->catalog, machine_task_of(host, pid, tid))->comm);
}

struct record_place machine_place_of_sample(struct machine *host, const struct record *record,
					    const struct sample_head *head)
{
	struct record_place place = machine_place_of(host, record);
	if (place.machine_pid)
		return place;
	place.machine_pid = head->pid ?: ANY_GUEST;
	place.vcpu = machine_vcpu_run_by(host, head->pid, head->tid);
	return place;
}
