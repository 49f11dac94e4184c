#include "session/filter.h"

void filter_options_release(struct filter_options *options)
{
	string_list_release(&options->comms);
	string_list_release(&options->dsos);
	string_list_release(&options->symbols);
	vec_release(&options->pids);
	vec_release(&options->tids);
	vec_release(&options->cpus);
}

void filter_release(struct filter *filter)
{
	vec_release(&filter->by_task);
	vec_release(&filter->by_frame);
}

bool filter_admits_task(struct filter *filter, uint32_t id)
{
	if (id < filter->by_task.len && filter->by_task.items[id])
		return filter->by_task.items[id] - 1;
	const struct filter_options *options = filter->options;
	const struct task *task = catalog_task(filter->catalog, id);
	bool admits = (!options->comms.strings.len || string_list_has(&options->comms, task->comm)) &&
		      (!options->pids.len || number_list_has(&options->pids, task->pid)) &&
		      (!options->tids.len || number_list_has(&options->tids, task->tid));
	if (vec_cover(&filter->by_task, id))
		filter->by_task.items[id] = 1 + admits;
	return admits;
}

static bool lists_address(const struct string_list *list, uint64_t address, uint64_t range)
{
	uint64_t listed;
	vec_each(item, &list->strings)
		if (starts_with(*item, "0x") && parse_uint(*item, &listed) && address >= listed &&
		    address - listed < range)
			return true;
	return false;
}

bool filter_lists_addresses(const struct filter_options *options)
{
	return lists_address(&options->symbols, UINT64_MAX - 1, UINT64_MAX);
}

static bool admits_module(const struct filter *filter, const struct module *module)
{
	const struct string_list *dsos = &filter->options->dsos;
	return !dsos->strings.len || string_list_has(dsos, module->short_label) ||
	       string_list_has(dsos, module->label);
}

static bool meet_symbol(struct filter *filter, const char *name)
{
	const struct string_list *symbols = &filter->options->symbols;
	for (size_t i = 0; i < symbols->strings.len; i++) {
		if (!strcmp(symbols->strings.items[i], name)) {
			filter->met_symbols |= i < WATCHED_SYMBOLS ? BIT(i) : 0;
			return true;
		}
	}
	return false;
}

bool filter_admits_code(struct filter *filter, const struct frame *frame, const char *name)
{
	const struct string_list *symbols = &filter->options->symbols;
	const struct module *module = catalog_module(filter->catalog, frame->module);
	if (!admits_module(filter, module))
		return false;
	return !symbols->strings.len ||
	       (name ? meet_symbol(filter, name)
		     : lists_address(symbols, module_shown_offset(module, frame->offset), 1));
}

bool filter_admits_address(const struct filter *filter, const struct sample *sample)
{
	const struct frame *frame = catalog_frame(filter->catalog, sample->frame);
	return lists_address(&filter->options->symbols, sample->address,
			     MAX(filter->options->address_range, 1)) &&
	       admits_module(filter, catalog_module(filter->catalog, frame->module));
}

bool filter_admits_frame(struct filter *filter, uint32_t frame)
{
	if (frame < filter->by_frame.len && filter->by_frame.items[frame])
		return filter->by_frame.items[frame] - 1;
	const struct frame *code = catalog_frame(filter->catalog, frame);
	uint32_t function =
		filter->options->symbols.strings.len ? symbolizer_function_at(filter->symbolizer, frame) : 0;
	const char *name = symbolizer_function(filter->symbolizer, function)->name;
	vec_each(listed, &filter->options->symbols.strings)
		if (!name && **listed == '[' && symbolizer_has_label(filter->symbolizer, code, *listed))
			name = *listed;
	bool admits = filter_admits_code(filter, code, name);
	if (vec_cover(&filter->by_frame, frame))
		filter->by_frame.items[frame] = 1 + admits;
	return admits;
}
