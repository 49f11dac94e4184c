#include "rewrite/early_copy.h"

/* It is a mere precaution, so it must cost little. */
#define LARGEST_FILE MIB(8)

/* A map that has been written anew goes on in the middle of a line. */
static bool goes_on(const struct code_file *file, int fd, const struct stat *status)
{
	char last = '\n';
	return (!file->size || status->st_ino == file->inode) &&
	       (file->is_dump || !file->taken || pread(fd, &last, 1, (off_t)file->taken - 1) == 1) &&
	       last == '\n';
}

void early_copy_read_on(struct early_copy **slot, bool is_dump, int fd, const struct code_file_writer *writer,
			uint64_t time)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || (uint64_t)status.st_size > LARGEST_FILE)
		return;
	if (!*slot && (*slot = malloc(sizeof(**slot))))
		**slot = (struct early_copy){ { CODE_LIST_INIT, .is_dump = is_dump, .is_early = true } };
	struct early_copy *copy = *slot;
	struct code_file_writer running = *writer;
	running.may_go_on = true;
	if (!copy || !goes_on(&copy->file, fd, &status))
		return;
	struct code_file *file = &copy->file;
	bool has_grown = code_file_read(file, fd, &running);
	code_file_date(file, fd);
	copy->count += has_grown;
	struct early_reading *latest = &copy->readings[(copy->count - 1) % ARRAY_LEN(copy->readings)];
	if (has_grown || latest->written == file->written)
		*latest = (struct early_reading){ file->written, time, file->list.loads.count, file->is_cut };
	if (has_grown && copy->count == 1)
		copy->first_written = file->written;
}

void early_copy_restore(struct early_copy *copy, struct machine *machine, const struct kernel *kernel,
			const struct generator *generator, struct code_file *file)
{
	if (!copy || copy->file.state != CODE_FILE_READ || copy->file.list.failed)
		return;
	struct code_file *early = &copy->file;
	early->written = copy->first_written;
	if (generated_is_contested(machine, kernel, generator, early))
		return;
	for (size_t age = 1; age <= MIN(copy->count, ARRAY_LEN(copy->readings)); age++) {
		struct early_reading reading =
			copy->readings[(copy->count - age) % ARRAY_LEN(copy->readings)];
		early->written = reading.written;
		if (!reading.loads || generated_is_contested(machine, kernel, generator, early))
			continue;
		early->list.loads.count = reading.loads;
		early->is_cut = reading.is_cut;
		early->holds_until = reading.holds_until;
		*file = *early;
		*early = CODE_FILE_INIT(file->is_dump);
		return;
	}
}

void early_copy_free(struct early_copy *copy)
{
	if (copy)
		code_file_release(&copy->file);
	free(copy);
}
