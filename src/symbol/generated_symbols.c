#include "symbol/generated_symbols.h"

#include <sys/stat.h>

#include "base/file.h"
#include "binary/text_symbols.h"

void generated_symbols_load(struct module_symbols *symbols)
{
	const struct binary_search *search = &symbols->options->search;
	AUTO(text_release) struct text path = { 0 };
	if (!module_machine_pid(symbols->module)) {
		text_add_string(&path, search->symfs ?: "");
	} else if (!module_guest_root(symbols->module, search, &path)) {
		symbols->problem = binary_status_text(BINARY_IN_GUEST);
		return;
	}
	text_add_string(&path, symbols->module->key.path);
	struct stat status;
	if (stat(text_string(&path), &status) || !S_ISREG(status.st_mode) ||
	    file_read(text_string(&path), SIZE_MAX, &symbols->list)) {
		symbols->problem = "it is generated code, and its runtime left no readable perf map";
		return;
	}
	text_string(&symbols->list);
	symbols->out_of_memory = symbols->list.failed || !perf_map_parse(symbols->list.data, &symbols->table);
}
