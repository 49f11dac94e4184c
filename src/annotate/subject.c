#include "annotate/subject.h"

#include "binary/elf_symbols.h"
#include "model/kernel_files.h"

/* A symbol without a size reaches to the next, which may be very far. */
#define LARGEST_FUNCTION MIB(16)

void module_extras_release(struct module_extras *extras)
{
	dumped_code_free(extras->dump);
	plt_slots_release(&extras->slots);
	debug_info_free(extras->kernel_lines);
	elf_file_free(extras->vmlinux);
}

static struct sources *sources_of(const struct subject *subject)
{
	return symbolizer_sources(subject->session->symbolizer);
}

/* For code whose own file does not say. */
static uint16_t recorded_machine(const struct subject *subject)
{
	const struct source *source = subject->module->key.source;
	return header_machine(
		subject->session->recordings.items[source ? (source->host ?: source)->recording : 0].header);
}

static struct wick_error *find_generated(struct subject *subject, struct arena *arena)
{
	const struct generated_names *names = subject->module->generated;
	if (!names || !names->has_code)
		return error_new(
			"a perf map holds no instructions or lines; only a jitdump does, such as that of node --perf-prof; report --children -S NAME shows what a function calls");
	struct module_extras *extras = subject->extras;
	if (!extras->dump)
		TRY_ALLOC(extras->dump =
				  dumped_code_new(subject->module, &sources_of(subject)->options.search));
	TRY(dumped_code_read(extras->dump, subject->function->start, arena, &subject->piece));
	subject->code = subject->piece.bytes;
	subject->address = subject->piece.load->start;
	subject->machine = subject->piece.machine;
	subject->bits = subject->machine == EM_386 ? 32 : 64;
	if (subject->piece.is_moved)
		subject->doubt =
			"the runtime has moved code, whose jitdump has the bytes from before; the addresses that it refers to may be wrong";
	return NULL;
}

/*
 * The recording may carry a name for which the binary has only an unwind entry. Returns 0 if neither tells.
 */
static uint64_t measure(struct subject *subject)
{
	const struct module *module = subject->module;
	uint64_t start = subject->function->start, size = 0;
	struct finding found =
		module_symbols_find_name(subject->symbols, &(struct frame){ start, module->id });
	subject->address = found.is_linked ? start + found.bias : module_shown_offset(module, start);
	if (module->key.is_registered)
		return module->size;
	/* A shorter symbol may start at the same place. */
	while (found.name && found.start == start && found.size > size) {
		size = found.size;
		found = module_symbols_find_name(subject->symbols,
						 &(struct frame){ start + size, module->id });
	}
	struct cfi_entry entry;
	if (!size && cfi_table_find(&subject->symbols->names.unwind_table, subject->address, &entry) &&
	    entry.start == subject->address)
		return entry.size;
	return size;
}

static struct wick_error *open_vmlinux(struct subject *subject)
{
	struct module_extras *extras = subject->extras;
	const struct module *kernel = subject->module;
	const struct binary_search *search = &sources_of(subject)->options.search;
	if (!extras->has_sought_vmlinux && kernel->key.base) {
		extras->vmlinux = kernel_open_vmlinux(kernel, search);
		extras->anchor =
			extras->vmlinux ? elf_symbol_address(extras->vmlinux, kernel_anchor(kernel)) : 0;
	}
	if (!extras->has_sought_vmlinux && extras->anchor) {
		struct debug_origin origin = debug_origin_of(search, kernel->key.path, extras->vmlinux, NULL);
		extras->kernel_lines = debug_info_open(&origin, true);
	}
	extras->has_sought_vmlinux = true;
	if (!search->vmlinux || extras->vmlinux || module_machine_pid(kernel))
		return NULL;
	return kernel->key.build_id.size
		       ? error_new("%s is not the kernel that ran, whose build ID is %s", search->vmlinux,
				   build_id_format(&kernel->key.build_id).hex)
		       : error_new("the recording lacks the kernel's build ID, so nothing shows that %s ran",
				   search->vmlinux);
}

static struct wick_error *find_compiled(struct subject *subject)
{
	const struct module *module = subject->module;
	if (module->key.kind == MODULE_KERNEL)
		TRY(open_vmlinux(subject));
	const struct code_image *image = sources_code(sources_of(subject), module->id);
	const char *problem = sources_outcome(sources_of(subject), module->id).code_problem;
	TRY_ALLOC(image || problem);
	bool takes_vmlinux = module->key.kind == MODULE_KERNEL && module->key.build_id.size;
	if (!image)
		return error_new("%s%s", problem,
				 takes_vmlinux ? ", or give the folder of its vmlinux with --symbol-path"
					       : "");
	uint64_t size = measure(subject);
	if (!size)
		return error_new(
			"%s",
			subject->symbols->problem
				?: "nothing says where it ends; give its debug file with --symbol-path");
	struct cursor code = code_image_at(image, subject->function->start);
	subject->code = cursor_split(&code, MIN(size, cursor_left(&code)), 1);
	if (!cursor_left(&subject->code))
		return error_new("the file with the code of its module lacks that part");
	const struct elf_file *file = code_image_file(image);
	subject->machine = file && file->machine ? file->machine : recorded_machine(subject);
	subject->bits = code_image_bits(image);
	if (code_image_is_unpatched(image))
		subject->doubt =
			"the kernel's instructions are from vmlinux, and it patches some when it starts; record --kcore keeps those that ran";
	return NULL;
}

struct wick_error *subject_find(struct subject *subject, struct arena *arena)
{
	subject->symbols = sources_load(sources_of(subject), subject->module->id);
	if (!subject->symbols)
		return error_new("no file holds its code");
	TRY(subject->module->key.kind == MODULE_JIT ? find_generated(subject, arena)
						    : find_compiled(subject));
	return cursor_left(&subject->code) > LARGEST_FUNCTION ? error_new("it is larger than 16 MiB") : NULL;
}

struct source_line subject_find_lines(const struct subject *subject, uint64_t distance,
				      struct inlined_calls *calls)
{
	struct frame place = { subject->function->start + distance, subject->module->id };
	const struct module_extras *extras = subject->extras;
	if (extras->kernel_lines) {
		debug_info_inlines(extras->kernel_lines, extras->anchor + place.offset, true, calls);
		return debug_info_line(extras->kernel_lines, extras->anchor + place.offset);
	}
	/*
	 * Failing the binary's own, the recording may carry the lines of the instructions that were sampled.
	 */
	return subject->symbols->debug_info ? module_symbols_find_lines(subject->symbols, &place, true, calls)
					    : sources_find_lines(sources_of(subject), &place, true, calls);
}
