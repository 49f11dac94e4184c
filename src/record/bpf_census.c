/* kallsyms has these names too, but reading that far takes longer than a short recording does. */
#include "record/bpf_census.h"

#include "perfdata/bpf_program.h"
#include "perfdata/sideband.h"

enum {
	MAX_FUNCTIONS = 256 /* the kernel's limit */
};

struct functions {
	uint64_t starts[MAX_FUNCTIONS];
	uint32_t sizes[MAX_FUNCTIONS];
	uint8_t tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info types[MAX_FUNCTIONS];
};

/* The BTF that was asked for last. Programs that were loaded together share theirs. */
struct types {
	uint32_t id;
	struct text bytes;
};

/* The kernel wants every byte that it does not use to be 0. */
static int ask(const struct kernel *kernel, enum bpf_cmd command, uint32_t id, uint32_t *next)
{
	union bpf_attr request;
	memset(&request, 0, sizeof(request));
	request.start_id = id;
	int result = kernel->bpf(kernel, (int)command, &request, sizeof(request));
	if (next)
		*next = request.next_id;
	return result;
}

static bool describe(const struct kernel *kernel, int fd, void *info, uint32_t size)
{
	union bpf_attr request;
	memset(&request, 0, sizeof(request));
	request.info.bpf_fd = (uint32_t)fd;
	request.info.info_len = size;
	request.info.info = (uintptr_t)info;
	return fd >= 0 && !kernel->bpf(kernel, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof(request));
}

static void fetch_types(const struct kernel *kernel, uint32_t id, struct types *types)
{
	if (id == types->id)
		return;
	types->id = id;
	types->bytes.len = 0;
	AUTO(fd_close) int fd = id ? ask(kernel, BPF_BTF_GET_FD_BY_ID, id, NULL) : -1;
	struct bpf_btf_info info = { 0 };
	char *room =
		describe(kernel, fd, &info, sizeof(info)) ? text_room(&types->bytes, info.btf_size) : NULL;
	uint32_t size = info.btf_size;
	info = (struct bpf_btf_info){ .btf = (uintptr_t)room, .btf_size = size };
	if (room && describe(kernel, fd, &info, sizeof(info)))
		types->bytes.len = size;
}

/* Leaves offsets into `functions` in place of the pointers. */
static bool fetch_program(const struct kernel *kernel, uint32_t id, struct bpf_prog_info *info,
			  struct functions *functions)
{
	memset(info, 0, sizeof(*info));
	info->nr_jited_ksyms = info->nr_jited_func_lens = info->nr_prog_tags = info->nr_func_info =
		MAX_FUNCTIONS;
	info->func_info_rec_size = sizeof(*functions->types);
	info->jited_ksyms = (uintptr_t)functions->starts;
	info->jited_func_lens = (uintptr_t)functions->sizes;
	info->prog_tags = (uintptr_t)functions->tags;
	info->func_info = (uintptr_t)functions->types;
	AUTO(fd_close) int fd = ask(kernel, BPF_PROG_GET_FD_BY_ID, id, NULL);
	/* It takes the pointers away from a user who may not see addresses. */
	if (!describe(kernel, fd, info, sizeof(*info)) || !info->jited_prog_len || !info->jited_ksyms ||
	    info->nr_jited_ksyms > MAX_FUNCTIONS)
		return false;
	info->jited_ksyms = offsetof(struct functions, starts);
	info->jited_func_lens = offsetof(struct functions, sizes);
	info->prog_tags = offsetof(struct functions, tags);
	info->func_info = offsetof(struct functions, types);
	return true;
}

static void add_functions(const struct bpf_program *program, const struct event_attr *attr,
			  struct text *records)
{
	AUTO(text_release) struct text name = { 0 };
	struct bpf_function function;
	for (uint32_t i = 0; i < bpf_program_count_functions(program); i++, name.len = 0)
		if (bpf_program_function(program, i, &function, &name))
			ksymbol_encode(records, attr,
				       &(struct ksymbol_record){ function.start, function.size,
								 PERF_RECORD_KSYMBOL_TYPE_BPF,
								 .name = text_string(&name) });
	records->failed |= name.failed;
}

void bpf_census_take(const struct kernel *kernel, const struct event_attr *attr, struct text *records)
{
	struct types types = { 0 };
	struct functions functions = { 0 };
	struct bpf_prog_info info;
	for (uint32_t id = 0; kernel->bpf && !ask(kernel, BPF_PROG_GET_NEXT_ID, id, &id);) {
		if (!fetch_program(kernel, id, &info, &functions))
			continue;
		fetch_types(kernel, info.btf_id, &types);
		struct bpf_program program = { cursor_over(&info, sizeof(info), false),
					       cursor_over(&functions, sizeof(functions), false),
					       cursor_over(types.bytes.data, types.bytes.len, false) };
		program.types.failed = !types.bytes.len;
		add_functions(&program, attr, records);
	}
	text_release(&types.bytes);
}
