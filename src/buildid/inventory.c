#include "buildid/inventory.h"

#include "perfdata/sideband.h"
#include "session/wholeness.h"

static int by_path(const void *left, const void *right)
{
	const struct used_binary *a = left, *b = right;
	return strcmp(a->path, b->path) ?: memcmp(a->id.bytes, b->id.bytes, sizeof(a->id.bytes));
}

static struct fingerprint fingerprint_of(const struct used_binary *binary)
{
	return binary->module ? binary->module->key.fingerprint : (struct fingerprint){ { 0 } };
}

static int by_build(const void *left, const void *right)
{
	struct fingerprint a = fingerprint_of(left), b = fingerprint_of(right);
	return by_path(left, right) ?: memcmp(a.bytes, b.bytes, sizeof(a.bytes));
}

static enum module_kind kind_of(const struct build_id_record *entry)
{
	if (!cpumode_is_kernel(entry->cpumode))
		return MODULE_FILE;
	return !strcmp(entry->path, KERNEL_NAME) || starts_with(path_base(entry->path), "vmlinux")
		       ? MODULE_KERNEL
		       : MODULE_KERNEL_MODULE;
}

static bool add_listed(const struct header *header, struct inventory *inventory)
{
	struct cursor section = header_feature(header, FEATURE_BUILD_ID);
	struct build_id_record entry;
	for (struct record record; record_take(&section, &record) && build_id_decode(&record, &entry);)
		if (!vec_push(inventory, (struct used_binary){ entry.build_id, entry.path, kind_of(&entry) }))
			return false;
	return true;
}

/* Mappings and samples can carry IDs that the header lacks. */
static bool lists_all(const struct header *header)
{
	bool has_ids_elsewhere = header_sample_types(header) & SAMPLE_BUILD_ID_FIELDS;
	vec_each(event, &header->events)
		has_ids_elsewhere |= !!((*event)->attr.flags & ATTR_BUILD_ID);
	return !has_ids_elsewhere && !header->is_pipe && header->features[FEATURE_BUILD_ID].bytes;
}

/* The header may know the kernel and its modules by the paths of their files. */
static const char *listed_path(const struct inventory *inventory, size_t listed, const struct module *module)
{
	const struct module_key *key = &module->key;
	for (size_t i = 0; key->kind != MODULE_FILE && key->build_id.size && i < listed; i++)
		if (build_id_equal(&inventory->items[i].id, &key->build_id))
			return inventory->items[i].path;
	return key->path;
}

static bool add_hits(const struct catalog *catalog, bool has_trace, bool keeps_unidentified,
		     struct inventory *inventory)
{
	AUTO(heap_drop) bool *is_hit = calloc(catalog->modules.count, sizeof(bool));
	size_t listed = inventory->len;
	for (uint32_t frame = 0; is_hit && frame < catalog->frames.count; frame++)
		is_hit[catalog_frame(catalog, frame)->module] = true;
	for (uint32_t id = 0; is_hit && id < catalog->modules.count; id++) {
		const struct module *module = catalog_module(catalog, id);
		bool may_be_traced = has_trace && module->key.kind != MODULE_MEMORY;
		if (!(is_hit[id] || may_be_traced) || module->key.kind == MODULE_UNKNOWN ||
		    !(module->key.build_id.size || keeps_unidentified))
			continue;
		struct used_binary hit = { module->key.build_id, listed_path(inventory, listed, module),
					   module->key.kind, module };
		if (!vec_push(inventory, hit))
			return false;
	}
	return is_hit;
}

static void sort_and_merge(struct inventory *inventory, bool only_hits)
{
	vec_sort(inventory, by_build);
	size_t kept = 0;
	vec_each(binary, inventory) {
		if (only_hits && !binary->module)
			continue;
		const struct used_binary *last = kept ? &inventory->items[kept - 1] : NULL;
		if (!last || (last->module ? by_build : by_path)(binary, last))
			inventory->items[kept++] = *binary;
		else if (binary->module)
			inventory->items[kept - 1] = *binary;
	}
	inventory->len = kept;
}

struct wick_error *inventory_take(struct session *session, bool only_hits, struct inventory *inventory)
{
	bool must_scan = only_hits, has_trace = false;
	vec_each(recording, &session->recordings) {
		TRY_ALLOC(add_listed(recording->header, inventory));
		has_trace |= !header_feature(recording->header, FEATURE_AUXTRACE).failed;
		must_scan |= !lists_all(recording->header);
	}
	/* The list of a recording that is not whole may not be either. */
	struct wick_error *error = must_scan ? NULL : session_check_whole(session);
	if (must_scan || error) {
		error_free(error);
		TRY(session_start(session, (struct session_needs){ .chains = true }));
		while (session_next(session))
			continue;
		error = session_finish(session);
		has_trace |= session->totals.records.by_type[RECORD_AUXTRACE] > 0;
		if (!add_hits(session->catalog, has_trace, (only_hits && !has_trace) || !inventory->len,
			      inventory))
			error = error_first(error_no_memory(), error);
	}
	sort_and_merge(inventory, only_hits && !has_trace);
	return error;
}

void used_binary_describe(const struct used_binary *binary, struct text *out)
{
	text_format(out, "%-40s ", build_id_format(&binary->id).hex);
	text_add_printable(out, binary->path);
	text_add_char(out, '\n');
}

enum binary_status used_binary_locate(const struct session *session, const struct used_binary *binary,
				      struct elf_file **out)
{
	const struct binary_search *search = &session->options->symbols.search;
	if (binary->module && (binary->module->key.kind == MODULE_FILE || module_machine_pid(binary->module)))
		return module_locate(binary->module, search, out);
	return binary_locate(search, &(struct binary_identity){ binary->path, binary->id }, out);
}
