#include "symbol/stand_ins.h"

#include <inttypes.h>

void stand_ins_release(struct stand_ins *stand_ins)
{
	vec_release(&stand_ins->by_module);
}

static bool are_other_builds(const struct module *a, const struct module *b)
{
	if (b->key.kind != MODULE_FILE || strcmp(a->short_label, b->short_label) != 0)
		return false;
	struct build_id first = module_filing_id(&a->key), second = module_filing_id(&b->key);
	return first.size || second.size ? !build_id_equal(&first, &second) : a->key.inode != b->key.inode;
}

bool stand_ins_are_ambiguous(struct stand_ins *stand_ins, const struct catalog *catalog, uint32_t module)
{
	if (module < stand_ins->by_module.len && stand_ins->by_module.items[module])
		return stand_ins->by_module.items[module] - 1;
	bool is_ambiguous = false;
	for (uint32_t other = 0; !is_ambiguous && other < catalog->modules.count; other++)
		is_ambiguous =
			are_other_builds(catalog_module(catalog, module), catalog_module(catalog, other));
	if (vec_cover(&stand_ins->by_module, module))
		stand_ins->by_module.items[module] = 1 + is_ambiguous;
	return is_ambiguous;
}

static void add_label(const struct module *binary, bool with_id, uint64_t start, struct text *label)
{
	const char *name = binary->short_label;
	bool has_brackets = *name == '[' && ends_with(name, "]");
	text_format(label, "%s%.*s", has_brackets ? "" : "[", (int)strlen(name) - has_brackets, name);
	struct build_id id = module_filing_id(&binary->key);
	if (id.size && with_id)
		text_format(label, "@%.8s", build_id_format(&id).hex);
	text_format(label, "+0x%" PRIx64 "]", start);
}

void stand_ins_add_label(struct stand_ins *stand_ins, const struct catalog *catalog, uint32_t module,
			 uint64_t start, struct text *label)
{
	add_label(catalog_module(catalog, module), stand_ins_are_ambiguous(stand_ins, catalog, module), start,
		  label);
}

bool stand_in_goes_by(const struct module *binary, uint64_t start, const char *label)
{
	AUTO(text_release) struct text plain = { 0 }, with_id = { 0 };
	add_label(binary, false, start, &plain);
	add_label(binary, true, start, &with_id);
	return !strcmp(label, text_string(&plain)) || !strcmp(label, text_string(&with_id));
}
