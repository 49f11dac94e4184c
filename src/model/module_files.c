/* Where the files of a module are. */
#include "binary/vdso32.h"
#include "model/catalog.h"

struct binary_search module_search(const struct module *module, struct binary_search search)
{
	const struct source *source = module->key.source;
	if (source) {
		search.recorded_by = (source->host ?: source)->recorded_by;
		search.same_kernel = source->same_kernel;
	}
	return search;
}

bool module_guest_root(const struct module *module, const struct binary_search *search, struct text *root)
{
	bool has_root = search->guests.mount && module_machine_pid(module) > 0;
	if (has_root)
		text_format(root, "%s/%d", search->guests.mount, module_machine_pid(module));
	return has_root;
}

/* Without a build ID nothing shows that a file of the host is the guest's. */
static enum binary_status locate_in_guest(const struct module *module, const struct binary_search *search,
					  const struct binary_identity *identity, struct elf_file **out)
{
	AUTO(text_release) struct text root = { 0 };
	enum binary_status status = BINARY_IN_GUEST;
	if (module_guest_root(module, search, &root))
		status = binary_locate(&(struct binary_search){ .symfs = text_string(&root) }, identity, out);
	if (status == BINARY_FOUND && !(*out)->lacks_code)
		return status;
	struct elf_file *same_build = NULL;
	if (identity->build_id.size && binary_locate(search, identity, &same_build) == BINARY_FOUND) {
		elf_file_free(status == BINARY_FOUND ? *out : NULL);
		*out = same_build;
		return BINARY_FOUND;
	}
	return status == BINARY_MISSING || status == BINARY_MISSING_WITHOUT_ID ? BINARY_NOT_IN_GUEST_MOUNT
									       : status;
}

/* No file holds it, unless perf has put it in the store. */
static enum binary_status locate_vdso32(const struct binary_search *search,
					const struct binary_identity *identity, struct elf_file **out)
{
	const struct build_id *id = &identity->build_id;
	if (id->size && binary_locate(search, identity, out) == BINARY_FOUND)
		return BINARY_FOUND;
	AUTO(elf_file_drop) struct elf_file *own = id->size || search->same_kernel ? vdso32_open_own() : NULL;
	if (!own || (id->size && !build_id_equal(id, &own->build_id)))
		return BINARY_OTHER_KERNEL;
	*out = MOVE(own);
	return BINARY_FOUND;
}

enum binary_status module_locate(const struct module *module, const struct binary_search *search,
				 struct elf_file **out)
{
	const struct module_key *key = &module->key;
	struct binary_search own = module_search(module, *search);
	struct binary_identity identity = { key->path,	      key->build_id, key->inode,
					    key->fingerprint, key->stamp,    module->ended };
	if (key->objection)
		return (enum binary_status)key->objection;
	if (!module_machine_pid(module) && !strcmp(key->path, VDSO32_NAME))
		return locate_vdso32(&own, &identity, out);
	return module_machine_pid(module) ? locate_in_guest(module, &own, &identity, out)
					  : binary_locate(&own, &identity, out);
}
