/* faults PAGES: for each line of input, or once if it is a file, touches that many new pages and says so. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int touch(size_t pages)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *memory = mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return EXIT_FAILURE;
	madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < pages; page++)
		memory[page * size] = 1;
	return munmap((void *)memory, pages * size);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return EXIT_FAILURE;
	size_t pages = strtoul(argv[1], NULL, 10);
	if (lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0)
		return touch(pages);
	char line[16];
	for (int round = 0;
	     printf("round %d\n", round) > 0 && !fflush(stdout) && fgets(line, sizeof(line), stdin); round++)
		if (touch(pages))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
