#include "fleet/binaries.h"

#include "model/generated.h"

#define ALL_GENERATED_CODE "[JIT]"
#define PROGRAM_KIND "kernel program"

/* These words are stored. */
static const char *const kinds[] = {
	[MODULE_UNKNOWN] = "unknown", [MODULE_FILE] = "file",
	[MODULE_KERNEL] = "kernel",   [MODULE_KERNEL_MODULE] = "kernel module",
	[MODULE_JIT] = "generated",   [MODULE_MEMORY] = "memory",
};

bool module_is_portable(const struct module *module)
{
	const struct module_key *key = &module->key;
	if (key->kind == MODULE_FILE)
		return module_filing_id(key).size && !key->objection;
	/* Without a base, the kernel's offsets are addresses, which differ from boot to boot. */
	return key->build_id.size && !key->is_registered &&
	       (key->kind == MODULE_KERNEL_MODULE || (key->kind == MODULE_KERNEL && key->base));
}

static void put_identity(struct text *row, const struct module *module)
{
	const struct module_key *key = &module->key;
	bool is_portable = module_is_portable(module);
	struct build_id fingerprint = build_id_from(key->fingerprint.bytes, sizeof(key->fingerprint.bytes));
	put_string(row, key->is_registered ? PROGRAM_KIND : kinds[key->kind]);
	put_u8(row, key->cpumode);
	put_string(row, is_portable ? build_id_format(&key->build_id).hex : "");
	put_string(row, is_portable && fingerprint_is_known(&key->fingerprint)
				? build_id_format(&fingerprint).hex
				: "");
	put_string(row, key->kind != MODULE_KERNEL ? "" : *key->anchor ? key->anchor : "_text");
}

/* Generated code goes by the number of its process, which is another on each host. */
static const char *path_of(const struct module *module)
{
	return module->key.kind == MODULE_JIT ? ALL_GENERATED_CODE : module->key.path;
}

uint64_t binary_id_of(const struct module *module)
{
	AUTO(text_release) struct text identity = EMPTY_ROWS;
	put_identity(&identity, module);
	if (!module_is_portable(module))
		put_string(&identity, path_of(module));
	return identity.failed ? 0 : hash_text(&identity) ?: 1;
}

void binary_row_put(struct text *row, const struct module *module)
{
	put_identity(row, module);
	put_string(row, path_of(module));
	put_u64(row, module_is_portable(module) ? module->key.base : 0);
}

static struct build_id take_id(struct cursor *row)
{
	struct cursor hex = take_array(row, 1);
	return build_id_parse((const char *)hex.pos, cursor_left(&hex));
}

static void set_kind(struct module_key *key, const char *word)
{
	key->is_registered = !strcmp(word, PROGRAM_KIND);
	key->kind = key->is_registered ? MODULE_KERNEL_MODULE : MODULE_UNKNOWN;
	for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
		if (!strcmp(word, kinds[kind]))
			key->kind = (uint8_t)kind;
}

static bool take_binary(void *context, struct cursor *row)
{
	static const struct generated_names unnamed = {
		.problem =
			"their hosts had no names for the generated code; let the runtime write a perf map or a jitdump"
	};
	struct binary_table *table = context;
	AUTO(text_release) struct text word = { 0 }, anchor = { 0 }, path = { 0 };
	struct module_key key = { .source = table->source };
	uint64_t id = cursor_u64(row);
	set_kind(&key, take_string(row, &word));
	key.cpumode = cursor_u8(row);
	key.build_id = take_id(row);
	memcpy(key.fingerprint.bytes, take_id(row).bytes, sizeof(key.fingerprint.bytes));
	key.anchor = take_string(row, &anchor);
	key.anchor = key.kind == MODULE_KERNEL ? key.anchor : NULL;
	key.path = take_string(row, &path);
	key.base = cursor_u64(row);
	/* Nothing shows that a file of that path here is the one that ran there. */
	if (key.kind == MODULE_FILE && !module_filing_id(&key).size)
		key.objection = BINARY_MISSING_WITHOUT_ID;
	struct module *module = catalog_add_module(table->catalog, key);
	if (module->key.kind == MODULE_JIT)
		module->generated = &unnamed;
	return !word.failed && !anchor.failed && !path.failed && !table->catalog->failed &&
	       vec_push(&table->all, (struct fleet_binary){ id, module }) &&
	       idmap_put(&table->by_id, id, (uint32_t)table->all.len);
}

struct wick_error *binary_table_fetch(struct binary_table *table, struct clickhouse *server,
				      const struct text *ids)
{
	TRY_ALLOC(table->source = catalog_add_source(table->catalog));
	*table->source = (struct source){ 0 };
	struct query query = { { { ids ? "wanted" : NULL, "id UInt64", ids } },
			       .take_row = take_binary,
			       table };
	return clickhouse_query(
		server, &query,
		"SELECT " ROW_MARK ", binary_id, kind, cpumode, build_id, fingerprint, anchor, path, base "
		"FROM binaries_v1 WHERE %s ORDER BY path, binary_id, base LIMIT 1 BY binary_id",
		ids ? "binary_id IN wanted" : "build_id != '' OR fingerprint != ''");
}

void binary_table_release(struct binary_table *table)
{
	vec_release(&table->all);
	idmap_release(&table->by_id);
}
