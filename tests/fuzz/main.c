/*
 * Runs a fuzz target without libFuzzer.
 *
 *   NAME_fuzz                     its seeds, and a second's worth of mutations of them
 *   NAME_fuzz FILE...             each file as it is
 *   NAME_fuzz COUNT [FILE...]     that many mutations, with the files as further seeds
 *
 * The same arguments give the same inputs. One that crashes or hangs is saved as NAME_fuzz.crash.
 */
#include <fcntl.h>
#include <signal.h>

#include "base/parse.h"
#include "mutate.h"

enum {
	HANG_SECONDS = 60
};

/* For the signal handler. */
static struct {
	char path[256];
	const uint8_t *data;
	size_t size;
} current;

/* The sanitizers call these, and then report through SIGABRT like any other failure. */
const char *asan_options(void) __asm__("__asan_default_options") __attribute__((visibility("default")));
const char *ubsan_options(void) __asm__("__ubsan_default_options") __attribute__((visibility("default")));

const char *asan_options(void)
{
	return "abort_on_error=1";
}

const char *ubsan_options(void)
{
	return "abort_on_error=1:print_stacktrace=1";
}

static bool save(const char *path, const void *bytes, size_t size)
{
	AUTO(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	return fd >= 0 && !write_all(fd, bytes, size);
}

static void save_and_die(int number)
{
	static const char message[] = "the input is saved in the current folder, as NAME_fuzz.crash\n";
	if (current.data && save(current.path, current.data, current.size) &&
	    write_all(STDERR_FILENO, message, sizeof(message) - 1))
		_exit(1);
	raise(number);
}

static void catch_failures(void)
{
	static const int signals[] = { SIGABRT, SIGALRM, SIGSEGV, SIGBUS, SIGFPE };
	snprintf(current.path, sizeof(current.path), "%s.crash", program_invocation_short_name);
	for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
		struct sigaction action = { .sa_handler = save_and_die, .sa_flags = (int)SA_RESETHAND }, old;
		/* A sanitizer's own handler says more. */
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
}

/* The copy has no spare room after it that would hide an overrun. */
static void run(const struct text *input)
{
	AUTO(heap_drop) uint8_t *copy = malloc(MAX(input->len, 1));
	REQUIRE(copy);
	if (input->len)
		memcpy(copy, input->data, input->len);
	current.data = copy;
	current.size = input->len;
	alarm(HANG_SECONDS);
	LLVMFuzzerTestOneInput(copy, input->len);
	current.data = NULL;
}

int main(int argc, char **argv)
{
	AUTO(seeds_release) struct seeds seeds = { 0 }, files = { 0 };
	uint64_t count = fuzz_prepare(&seeds);
	bool has_count = argc > 1 && parse_uint(argv[1], &count), replays = argc > 1 && !has_count;
	for (int i = 1 + has_count; i < argc; i++)
		seeds_add_file(&files, argv[i]);
	catch_failures();
	vec_each(file, &files) {
		run(file);
		if (file->len)
			seeds_add(&seeds, file->data, file->len);
	}
	if (replays)
		return 0;
	vec_each(seed, &seeds)
		run(seed);
	AUTO(text_release) struct text input = { 0 };
	for (struct random random = { count }; count; count--) {
		mutate(&input, &seeds, &random);
		run(&input);
	}
	return 0;
}
