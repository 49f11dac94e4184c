/* Between a catalog's modules and the rows of the table of binaries. */
#pragma once

#include "fleet/tables.h"
#include "model/catalog.h"

/*
 * Whether an offset in the module means the same code on every host. The frames of other modules go by their
 * names, and are nothing more than their module if they have none.
 */
bool module_is_portable(const struct module *module);
/* The same on every host. 0 when memory runs out. */
uint64_t binary_id_of(const struct module *module);
/* Puts the columns that follow the id. */
void binary_row_put(struct text *row, const struct module *module);

/* Zero it and set the catalog, which must merge. */
struct binary_table {
	struct catalog *catalog;
	VEC(struct fleet_binary {
		uint64_t id;
		struct module *module;
	}) all;
	struct idmap by_id; /* to index + 1 */
	struct source *source;
};

/* Adds a module for each of the ids, which are rows of one UInt64; or with NULL, for each portable binary. */
MUST_CHECK struct wick_error *binary_table_fetch(struct binary_table *table, struct clickhouse *server,
						 const struct text *ids);
void binary_table_release(struct binary_table *table);

/* NULL if there is none. */
static inline struct module *binary_table_find(const struct binary_table *table, uint64_t id)
{
	uint32_t found = idmap_get(&table->by_id, id);
	return found ? table->all.items[found - 1].module : NULL;
}
