#include "symbol/generated_symbols.h"

#include <elf.h>
#include <fcntl.h>

#include "model/generated.h"

/* Most modules come with their names. Those of guests and of traces have only the path of a perf map. */
void generated_symbols_load(struct module_symbols *symbols)
{
	const struct binary_search *search = &symbols->options->search;
	if (symbols->module->generated) {
		symbols->problem = symbols->module->generated->problem;
		return;
	}
	AUTO(text_release) struct text path = { 0 };
	if (!module_machine_pid(symbols->module)) {
		text_add_string(&path, search->symfs ?: "");
	} else if (!module_guest_root(symbols->module, search, &path)) {
		symbols->problem = binary_status_text(BINARY_IN_GUEST);
		return;
	}
	text_add_string(&path, symbols->module->key.path);
	struct code_file *map = symbols->map = malloc(sizeof(*map));
	if (map) {
		*map = CODE_FILE_INIT(false);
		AUTO(fd_close) int fd = code_file_open(AT_FDCWD, text_string(&path));
		code_file_read(map, fd, &(struct code_file_writer){ 0 });
		symbols->problem = map->state == CODE_FILE_READ ? NULL : generated_file_problem(map, NULL);
	}
	symbols->out_of_memory = !map || path.failed || map->list.failed;
}

void generated_symbols_release(struct module_symbols *symbols)
{
	if (symbols->map)
		code_file_release(symbols->map);
	free(MOVE(symbols->map));
}

/* Sets *offset to where the frame is in the load. */
static const struct code_load *find_load(const struct module_symbols *symbols, const struct frame *frame,
					 uint64_t *offset)
{
	const struct generated_names *names = symbols->module->generated;
	struct code_list *list = names ? names->list : symbols->map ? &symbols->map->list : NULL;
	if (!list || symbols->out_of_memory)
		return NULL;
	uint64_t place = frame_lookup_offset(frame);
	if (names && names->is_by_load) {
		/* At a load's very start, what was taken for a return address is a pointer. */
		*offset = (uint32_t)frame->offset ? (uint32_t)place : 0;
		return code_list_find_id(list, (uint32_t)(frame->offset >> 32));
	}
	const struct code_load *load = code_list_find_sole(list, place);
	*offset = load ? place - load->start : 0;
	return load;
}

struct finding generated_symbols_find_name(const struct module_symbols *symbols, const struct frame *frame)
{
	uint64_t offset;
	const struct code_load *load = find_load(symbols, frame, &offset);
	if (!load)
		return (struct finding){ symbols->problem };
	const struct generated_names *names = symbols->module->generated;
	bool is_by_load = names && names->is_by_load;
	uint64_t start = is_by_load ? frame->offset >> 32 << 32 : load->start;
	return (struct finding){
		.name = load->name,
		.start = start,
		.size = load->size,
		/* One load may be in several modules. Even, as the address of a symbol is. */
		.identity = hash_word((uintptr_t)load + ((uint64_t)symbols->module->id << 48)) << 1,
		.bias = load->start - start,
		.binding = STB_GLOBAL,
		.is_linked = is_by_load
	};
}

struct source_line generated_symbols_find_line(const struct module_symbols *symbols,
					       const struct frame *frame)
{
	uint64_t offset;
	const struct generated_names *names = symbols->module->generated;
	const struct code_load *load = names && names->has_lines ? find_load(symbols, frame, &offset) : NULL;
	const struct code_line *line = load ? code_load_line(load, offset) : NULL;
	return line ? (struct source_line){ line->file, line->number } : (struct source_line){ 0 };
}
