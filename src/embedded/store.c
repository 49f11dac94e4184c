#include "embedded/store.h"

_Static_assert(sizeof(struct embedded_key) == 40, "an interned key has no hidden padding");

void embedded_release(struct embedded *store)
{
	vec_each(module, &store->modules) {
		vec_release(&module->places);
		vec_release(&module->rules);
		idmap_release(&module->place_by_offset);
		idmap_release(&module->rule_by_offset);
	}
	vec_release(&store->modules);
	vec_release(&store->module_by_key);
	interner_release(&store->strings);
	interner_release(&store->functions);
	interner_release(&store->calls);
	interner_release(&store->keys);
	interner_release(&store->rows);
}

uint32_t embedded_intern(struct embedded *store, struct interner *table, const void *bytes, size_t size)
{
	uint32_t id = interner_add(table, bytes, size);
	store->failed |= !id;
	return id;
}

uint32_t embedded_add_string(struct embedded *store, const char *string)
{
	return string ? embedded_intern(store, &store->strings, string, strlen(string)) : 0;
}

uint32_t embedded_module_by_key(const struct embedded *store, const struct embedded_key *key)
{
	uint32_t id = interner_find(&store->keys, key, sizeof(*key));
	return id && id < store->module_by_key.len ? store->module_by_key.items[id] : 0;
}

uint32_t embedded_add_key(struct embedded *store, const struct embedded_key *key, uint32_t module)
{
	uint32_t known = embedded_module_by_key(store, key);
	if (known)
		return known;
	if (!module && vec_cover(&store->modules, store->modules.len))
		module = (uint32_t)store->modules.len;
	uint32_t id = module ? interner_add(&store->keys, key, sizeof(*key)) : 0;
	if (id && vec_cover(&store->module_by_key, id))
		return store->module_by_key.items[id] = module;
	store->failed = true;
	return 0;
}

static uint8_t kind_of(const struct module_key *module)
{
	switch (module->kind) {
	case MODULE_FILE:
		return EMBEDDED_FILE;
	case MODULE_KERNEL:
		return EMBEDDED_KERNEL;
	case MODULE_KERNEL_MODULE:
		return EMBEDDED_KERNEL_MODULE;
	case MODULE_JIT:
		return EMBEDDED_JIT;
	default:
		return 0;
	}
}

/* The two kinds of key are made without their names, which these return: NULL if there is no such key. */
static const char *make_id_key(const struct module_key *module, const struct build_id *id,
			       struct embedded_key *key)
{
	*key = (struct embedded_key){ .kind = kind_of(module) };
	/* Without a base the kernel's offsets are addresses, which differ from boot to boot. */
	if (!id->size || (module->kind == MODULE_KERNEL && !module->base))
		return NULL;
	memcpy(key->build_id, id->bytes, BUILD_ID_MAX);
	return module->kind != MODULE_KERNEL ? "" : *module->anchor ? module->anchor : "_text";
}

static const char *make_path_key(const struct embedded *store, const struct module_key *module,
				 struct embedded_key *key)
{
	bool is_file = module->kind == MODULE_FILE;
	*key = (struct embedded_key){ .mark = is_file || module->kind == MODULE_JIT ? module->inode
										    : module->base,
				      .recording = module->source ? module->source->recording : 0,
				      .kind = kind_of(module),
				      .is_path = true };
	/* A file that gains a build ID later was stored under that too, but the kernel's parts were not. */
	if ((is_file && module_filing_id(module).size) || (!module->source && store->merges))
		return NULL;
	/* The key could not tell a guest's file from the host's. */
	return module->source && module->source->host && module->kind != MODULE_KERNEL ? NULL : module->path;
}

static uint32_t find_named(const struct embedded *store, const char *name, struct embedded_key *key)
{
	key->name = name ? interner_find(&store->strings, name, strlen(name)) : 0;
	return key->name ? embedded_module_by_key(store, key) : 0;
}

uint32_t embedded_find_module(const struct embedded *store, const struct module *module)
{
	struct embedded_key key;
	struct build_id id = module_filing_id(&module->key);
	uint32_t found = find_named(store, make_id_key(&module->key, &id, &key), &key);
	return found ? found : find_named(store, make_path_key(store, &module->key, &key), &key);
}

/* Like embedded_add_key, but without a name it only returns `module`. */
static uint32_t add_named(struct embedded *store, const char *name, struct embedded_key *key, uint32_t module)
{
	key->name = embedded_add_string(store, name);
	return key->name ? embedded_add_key(store, key, module) : module;
}

uint32_t embedded_add_module(struct embedded *store, const struct module *module,
			     const struct build_id *binary_id)
{
	struct build_id filed = module_filing_id(&module->key);
	const struct build_id *stated = &filed,
			      *id = binary_id && !fingerprint_is_known(&module->key.fingerprint) ? binary_id
												 : stated;
	struct embedded_key key;
	uint32_t known = stated->size ? embedded_find_module(store, module) : 0;
	uint32_t by_id = add_named(store, make_id_key(&module->key, id, &key), &key, known);
	/* Where the files are gone, nothing would tell namesakes apart. */
	if ((by_id && stated->size) || module->has_namesake)
		return by_id;
	uint32_t by_path = add_named(store, make_path_key(store, &module->key, &key), &key, by_id);
	return by_id ? by_id : by_path;
}

static void improve(struct embedded_place *known, const struct embedded_place *place)
{
	if (place_merit(place) > place_merit(known)) {
		known->function = place->function;
		known->bias = place->bias;
		known->flags =
			(uint8_t)((place->flags & ~PLACE_HAS_DWARF) | (known->flags & PLACE_HAS_DWARF));
	}
	known->depth = known->function ? 0 : known->depth ?: place->depth;
	if (place->flags & ~known->flags & PLACE_HAS_DWARF) {
		known->call = place->call;
		known->file = place->file;
		known->line = place->line;
		known->flags |= PLACE_HAS_DWARF;
	}
}

void embedded_add_place(struct embedded *store, uint32_t module, const struct embedded_place *place)
{
	if (!module)
		return;
	struct embedded_module *own = &store->modules.items[module - 1];
	uint32_t known = idmap_get(&own->place_by_offset, place->offset);
	if (known)
		improve(&own->places.items[known - 1], place);
	else
		store->failed |= !vec_push(&own->places, *place) ||
				 !idmap_put(&own->place_by_offset, place->offset, (uint32_t)own->places.len);
}

void embedded_delimit_place(struct embedded *store, uint32_t module, uint64_t offset, uint32_t depth)
{
	struct embedded_module *own = module ? &store->modules.items[module - 1] : NULL;
	uint32_t known = own ? idmap_get(&own->place_by_offset, offset) : 0;
	if (known && !own->places.items[known - 1].function)
		own->places.items[known - 1].depth = depth;
}

void embedded_add_rule(struct embedded *store, uint32_t module, struct embedded_rule rule)
{
	struct embedded_module *own = module ? &store->modules.items[module - 1] : NULL;
	if (own && rule.row && !idmap_get(&own->rule_by_offset, rule.offset))
		store->failed |= !vec_push(&own->rules, rule) ||
				 !idmap_put(&own->rule_by_offset, rule.offset, (uint32_t)own->rules.len);
}

static const struct embedded_place *place_at(const struct embedded_module *module, uint64_t offset)
{
	uint32_t found = idmap_get(&module->place_by_offset, offset);
	return found ? &module->places.items[found - 1] : NULL;
}

const struct embedded_place *embedded_find_place(const struct embedded *store, uint32_t module,
						 const struct frame *frame)
{
	if (!module)
		return NULL;
	const struct embedded_module *own = &store->modules.items[module - 1];
	const struct embedded_place *place = place_at(own, frame_lookup_offset(frame));
	bool is_pointer = place && frame->is_return && place->flags & PLACE_PRECEDES_POINTER;
	return is_pointer ? place_at(own, frame->offset) : place;
}

uint32_t embedded_find_row(const struct embedded *store, uint32_t module, const struct frame *frame)
{
	if (!module)
		return 0;
	const struct embedded_module *own = &store->modules.items[module - 1];
	uint32_t found = idmap_get(&own->rule_by_offset, frame_lookup_offset(frame));
	return found ? own->rules.items[found - 1].row : 0;
}
