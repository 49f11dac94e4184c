#include "inject/guest_survey.h"

#include <sys/mman.h>

#include "binary/store.h"
#include "model/guests.h"

static bool is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* The code of the other kernel symbols, those of BPF programs, would be missing. */
static bool is_out_of_line_code(const struct record *record)
{
	struct cursor body = cursor_at(record_body(record), sizeof(uint64_t) + sizeof(uint32_t));
	return record->type == PERF_RECORD_KSYMBOL && cursor_u16(&body) == PERF_RECORD_KSYMBOL_TYPE_OOL;
}

static bool is_wanted(const struct record *record)
{
	const uint64_t types = BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2) | BIT(PERF_RECORD_COMM) |
			       BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_EXIT) | BIT(PERF_RECORD_LOST) |
			       BIT(PERF_RECORD_TEXT_POKE);
	return record->type < RECORD_FIRST_FROM_TOOL &&
	       !cpumode_is_guest(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) &&
	       (types & BIT(record->type) || is_switch(record) || is_out_of_line_code(record));
}

static void take_listing(struct guest_survey *guest, const struct record *record)
{
	struct build_id_record entry;
	if (!build_id_decode(record, &entry) || cpumode_is_guest(entry.cpumode))
		return;
	entry.cpumode = cpumode_in_guest(entry.cpumode);
	entry.machine_pid = guest->pid;
	guest->listing.swap = record->swap;
	build_id_encode(&guest->listing, &entry);
	machine_list_build_id(guest->survey.machine, &entry);
}

static struct wick_error *take_sideband(struct guest_survey *guest, const struct surveyed *item)
{
	const struct record *record = &item->record;
	struct sample_head head;
	if (!sample_decode_trailer(item->event, record, &head))
		return error_new("%s is damaged: a record is too short for its contents", guest->survey.name);
	/* The recorder leaves the trailer zero in the records that it makes up. */
	int32_t vcpu = machine_place_of(guest->survey.machine, record).cpu;
	vcpu = vcpu < 0 && item->time ? head.cpu : vcpu;
	guest->switches += is_switch(record) && item->time && head.tid >= 0 && vcpu >= 0;
	TRY_ALLOC(vec_push(&guest->records,
			   (struct guest_record){ item->time, guest->bytes.len, item->event, vcpu }));
	text_add(&guest->bytes, record->bytes, record->size);
	return NULL;
}

static bool has_buffers_of_cpus(const struct survey *survey)
{
	vec_each(place, &survey->machine->guests.places)
		if (place->cpu >= 0)
			return true;
	return false;
}

struct wick_error *guest_survey_read(struct guest_survey *guest, const char *path, bool force, int32_t pid)
{
	struct survey *survey = &guest->survey;
	guest->pid = pid;
	TRY(survey_open(survey, path, force));
	struct cursor section = header_feature(survey->header, FEATURE_BUILD_ID);
	for (struct record record; record_take(&section, &record);)
		take_listing(guest, &record);
	for (struct surveyed item; survey_next(survey, &item);) {
		guest->samples += item.record.type == PERF_RECORD_SAMPLE;
		if (item.record.type == RECORD_BUILD_ID)
			take_listing(guest, &item.record);
		if (item.event && is_wanted(&item.record))
			TRY(take_sideband(guest, &item));
	}
	TRY(survey_finish(survey));
	TRY_ALLOC(!guest->bytes.failed && !guest->listing.failed && vec_sort_by_key(&guest->records));
	if (!has_buffers_of_cpus(survey))
		return error_new(
			"%s has no ID_INDEX record that tells which vCPU wrote what; record the guest with -a, and with perfwick or perf 6.0 or later",
			survey->name);
	if (header_sample_types(survey->header) & SAMPLE_BUILD_ID_FIELDS)
		return error_new(
			"%s lacks the mappings of its binaries; record the guest without --buildid-offset",
			survey->name);
	return NULL;
}

/* Leaves a module in the catalog for each binary. */
static void map_binaries(struct guest_survey *guest)
{
	struct machine *machine = machine_guest(guest->survey.machine, guest->pid);
	vec_each(entry, &guest->records) {
		struct record record = guest_record_at(guest, entry->at);
		struct mmap_record map;
		if ((record.type != PERF_RECORD_MMAP && record.type != PERF_RECORD_MMAP2) ||
		    !mmap_decode(&record, &map) || map.cpumode != PERF_RECORD_MISC_USER ||
		    !(map.protection & PROT_EXEC) || *map.path != '/')
			continue;
		map.cpumode = PERF_RECORD_MISC_GUEST_USER;
		machine_map(machine, &map);
	}
}

struct shortfall {
	size_t count;
	const char *first;
};

/* Returns whether it is the first. */
static bool falls_short(struct shortfall *shortfall, const struct module *module)
{
	shortfall->first = shortfall->first ? shortfall->first : module->key.path;
	return !shortfall->count++;
}

struct wick_error *guest_survey_store_binaries(struct guest_survey *guest, const struct binary_search *search,
					       const struct notifier *notifier)
{
	struct catalog *catalog = guest->survey.catalog;
	map_binaries(guest);
	TRY_ALLOC(!catalog->failed);
	struct shortfall unlisted = { 0 }, absent = { 0 }, unstored = { 0 };
	const char *reason = NULL;
	struct wick_error *failure = NULL;
	for (uint32_t id = 0; id < catalog->modules.count; id++) {
		const struct module *module = stable_at(&catalog->modules, id, sizeof(*module));
		if (module->key.kind != MODULE_FILE)
			continue;
		AUTO(elf_file_drop) struct elf_file *file = NULL;
		enum binary_status status = module_locate(module, search, &file);
		struct wick_error *error = NULL;
		if (!file && falls_short(&absent, module))
			reason = binary_status_text(status);
		if (!module->key.build_id.size)
			falls_short(&unlisted, module);
		else if (file && search->cache && (error = store_add(search->cache, module->key.path, file)))
			falls_short(&unstored, module);
		failure = error_first(failure, error);
	}
	if (unlisted.count)
		notify(notifier,
		       "%zu of the guest's binaries, such as %s, have no build ID, without which perf cannot find them; record the guest with --buildid-all",
		       unlisted.count, unlisted.first);
	if (reason)
		notify(notifier,
		       "%zu of the guest's binaries, which decoding needs, were not found; of %s: %s",
		       absent.count, absent.first, reason);
	if (failure)
		notify(notifier, "%zu of the guest's binaries could not be stored: %s", unstored.count,
		       error_message(failure));
	error_free(failure);
	return NULL;
}

void guest_survey_release(struct guest_survey *guest)
{
	text_release(&guest->bytes);
	vec_release(&guest->records);
	text_release(&guest->listing);
	survey_release(&guest->survey);
}
