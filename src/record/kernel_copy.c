#include "record/kernel_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "kernel/host.h"
#include "perfdata/format.h"
#include "record/core_extract.h"

/* Room for the headers of more than a thousand segments. */
#define CORE_HEAD_SIZE KIB(64)
#define COPY_STEP MIB(1)

/* It is as secret as the kernel's addresses are. */
static struct wick_error *create(const char *folder, const char *name, struct sink *sink)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/%s", folder, name);
	*sink = (struct sink){ .fd = open(text_string(&path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
			       .name = name };
	return sink->fd < 0 ? error_from_errno(errno, "cannot write %s", text_string(&path)) : NULL;
}

static void sink_close(struct sink *sink)
{
	fd_close(&sink->fd);
	text_release(&sink->text);
}

/* A kernel without modules has no list of them. */
static struct wick_error *copy_list(const struct kernel *kernel, const char *folder, const char *name,
				    struct text *list)
{
	int code = host_read(list, SIZE_MAX, kernel->proc, "%s", name);
	if (code && (code != ENOENT || strcmp(name, "modules") != 0))
		return error_from_errno(code, "cannot read %s/%s", kernel->proc, name);
	AUTO(sink_close) struct sink sink = { .fd = -1 };
	TRY(create(folder, name, &sink));
	sink.error = write_all(sink.fd, list->data, list->len);
	return sink_finish(&sink);
}

static struct wick_error *read_core(int core, uint64_t offset, size_t size, struct text *into, size_t *got)
{
	char *room = text_room(into, size);
	TRY_ALLOC(room);
	ssize_t result = TEMP_FAILURE_RETRY(pread(core, room, size, (off_t)offset));
	if (result <= 0)
		return result ? error_from_errno(errno, "cannot read kcore")
			      : error_new("kcore ends too early");
	into->len += *got = (size_t)result;
	return NULL;
}

static struct wick_error *copy_code(int core, const struct core_extract *extract, const char *folder)
{
	AUTO(sink_close) struct sink sink = { .fd = -1 };
	TRY(create(folder, "kcore", &sink));
	core_extract_put_head(extract, &sink.text);
	vec_each(part, &extract->parts)
		for (size_t done = 0, got = 0; done < part->size && sink_flush(&sink); done += got)
			TRY(read_core(core, part->offset + done, MIN(COPY_STEP, part->size - done),
				      &sink.text, &got));
	return sink_finish(&sink);
}

static struct wick_error *open_core(const struct kernel *kernel, int *core)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/kcore", kernel->proc);
	if ((*core = open(text_string(&path), O_RDONLY | O_CLOEXEC)) >= 0)
		return NULL;
	if (errno == ENOENT)
		return error_new("there is no %s, which needs a kernel with CONFIG_PROC_KCORE", path.data);
	if (errno == EACCES || errno == EPERM)
		return error_new(
			"no permission to read %s: it needs root, and a kernel that is not locked down",
			path.data);
	return error_from_errno(errno, "cannot read %s", path.data);
}

static struct wick_error *copy_all(const struct kernel *kernel, const char *folder)
{
	AUTO(fd_close) int core = -1;
	TRY(open_core(kernel, &core));
	if (mkdir(folder, 0700))
		return error_from_errno(errno, "cannot make %s", folder);
	AUTO(text_release) struct text symbols = { 0 }, modules = { 0 }, head = { 0 };
	TRY(copy_list(kernel, folder, "kallsyms", &symbols));
	TRY(copy_list(kernel, folder, "modules", &modules));
	TRY(read_core(core, 0, CORE_HEAD_SIZE, &head, &(size_t){ 0 }));
	AUTO(core_extract_release) struct core_extract extract = { 0 };
	TRY(core_extract_choose(&extract, cursor_over(head.data, head.len, false), symbols.data,
				modules.data));
	return copy_code(core, &extract, folder);
}

struct wick_error *kernel_copy_make(const struct kernel *kernel, const char *folder)
{
	AUTO(text_release) struct text path = { 0 };
	text_format(&path, "%s/" FOLDER_KERNEL, folder);
	TRY_ALLOC(!path.failed);
	struct wick_error *error = copy_all(kernel, text_string(&path));
	return error ? error_wrap(error, "cannot copy the kernel for --kcore") : NULL;
}
