/*
 * toy_jit WORDS [MORE WORDS]: makes x86-64 code again and again at one address. While a piece runs, the
 * thread has its name.
 *
 *   dump, map   announce it in ./jit-PID.dump, or in /tmp/perf-PID.map
 *   apart       give each piece an address of its own
 *   memfd       run it in a second mapping of a file in memory
 *   fork        go on in a child halfway, which writes to the same dump but to a map of its own
 *   tidy        delete the files at the end, once a recorder has opened them
 *   wait        say "made" after the first piece, and go on with that for ever
 *   other       call the pieces otherwise
 *
 * With more words, it then calls exec and starts again with those.
 */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

enum {
	ROUNDS = 24,
	SLOT = 64,
	PAGE = 4096,
};

/* Both keep a frame pointer. The first calls its second argument, which counts its first down. */
static const uint8_t outer[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 },
		     inner[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3 };

struct toy {
	const char *words;
	uint8_t *written, *run;
	char dump_path[32], map_path[32];
	int dump, map;
	uint64_t index;
};

static bool wants(const struct toy *toy, const char *word)
{
	return strstr(toy->words, word);
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t pair(uint64_t first, uint64_t second)
{
	return first | second << 32;
}

static void put(int fd, const void *bytes, size_t size)
{
	if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size)
		exit(EXIT_FAILURE);
}

static void open_map(struct toy *toy)
{
	snprintf(toy->map_path, sizeof(toy->map_path), "/tmp/perf-%d.map", getpid());
	toy->map = wants(toy, "map") ? open(toy->map_path, O_WRONLY | O_CREAT | O_TRUNC, 0644) : -1;
}

static void open_dump(struct toy *toy)
{
	snprintf(toy->dump_path, sizeof(toy->dump_path), "jit-%d.dump", getpid());
	toy->dump = wants(toy, "dump") ? open(toy->dump_path, O_RDWR | O_CREAT | O_TRUNC, 0644) : -1;
	uint64_t header[] = { pair(0x4a695444, 1), pair(40, EM_X86_64), pair(0, (uint64_t)getpid()),
			      read_clock(CLOCK_MONOTONIC), 0 };
	put(toy->dump, header, sizeof(header));
	if (toy->dump >= 0 &&
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, toy->dump, 0) == MAP_FAILED)
		exit(EXIT_FAILURE);
}

/* All of a piece is on the line with the length of its name, in toy.src. */
static void make(struct toy *toy, size_t offset, const uint8_t *code, size_t size, const char *name)
{
	uint64_t start = (uintptr_t)toy->run + offset, now = read_clock(CLOCK_MONOTONIC),
		 length = strlen(name);
	memcpy(toy->written + offset, code, size);
	uint64_t lines[] = { pair(2, 56), now, start, 1, start, length, 0 };
	memcpy(&lines[6], "toy.src", sizeof(*lines));
	put(toy->dump, lines, sizeof(lines));
	uint64_t load[] = { pair(0, 56 + length + 1 + size),
			    now,
			    pair((uint64_t)getpid(), (uint64_t)getpid()),
			    start,
			    start,
			    size,
			    toy->index++ };
	put(toy->dump, load, sizeof(load));
	put(toy->dump, name, length + 1);
	put(toy->dump, code, size);
	if (toy->map >= 0)
		dprintf(toy->map, "%lx %zx %s\n", start, size, name);
}

NOT_INLINED void enter(const struct toy *toy, size_t offset)
{
	void (*call)(long, const void *);
	memcpy(&call, &toy->run, sizeof(call));
	for (uint64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 10000000;
	     read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
		call(500000, toy->run + offset);
}

static void map_memory(struct toy *toy)
{
	int fd = wants(toy, "memfd") ? memfd_create("doublemapper", 0) : -1;
	if (fd >= 0 && ftruncate(fd, PAGE))
		exit(EXIT_FAILURE);
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
	toy->run = mmap(NULL, PAGE, PROT_READ | PROT_EXEC | (fd < 0 ? PROT_WRITE : 0), flags, fd, 0);
	toy->written = fd < 0 ? toy->run : mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
	if (toy->run == MAP_FAILED || toy->written == MAP_FAILED)
		exit(EXIT_FAILURE);
}

/* A lease is granted only while nobody else has the file open. */
static void delete_when_held(int fd, const char *path)
{
	signal(SIGIO, SIG_IGN);
	for (int tries = 0; tries < 3000 && !fcntl(fd, F_SETLEASE, F_WRLCK); tries++) {
		fcntl(fd, F_SETLEASE, F_UNLCK);
		usleep(10000);
	}
	unlink(path);
}

int main(int argc, char **argv)
{
	static const char *const sets[][3] = { { "one", "four", "seven" }, { "two", "five", "eight" } };
	struct toy toy = { argc >= 2 ? argv[1] : "" };
	const char *const *names = sets[wants(&toy, "other")];
	open_dump(&toy);
	open_map(&toy);
	map_memory(&toy);
	make(&toy, 0, outer, sizeof(outer), "outer");
	for (size_t round = 0; round < ROUNDS; round++) {
		if (round == ROUNDS / 2 && wants(&toy, "fork")) {
			if (fork())
				return wait(NULL) < 0;
			open_map(&toy);
		}
		size_t offset = SLOT * (1 + (wants(&toy, "apart") ? round : 0));
		make(&toy, offset, inner, sizeof(inner), names[round % 3]);
		prctl(PR_SET_NAME, names[round % 3]);
		enter(&toy, offset);
		if (wants(&toy, "wait"))
			for (put(STDOUT_FILENO, "made\n", 5);;)
				enter(&toy, offset);
	}
	if (wants(&toy, "tidy")) {
		delete_when_held(toy.dump, toy.dump_path);
		delete_when_held(toy.map, toy.map_path);
	}
	if (argc > 2) {
		usleep(20000); /* so that the times of files tell the two programs apart */
		execl(argv[0], argv[0], argv[2], NULL);
	}
	return EXIT_SUCCESS;
}
