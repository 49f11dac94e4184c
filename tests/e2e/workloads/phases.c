/* phases: for each line that it reads, it faults as many pages as the line says: in first(), then in later().
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

INLINED void fault(long count)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (; count > 0 && page != MAP_FAILED; count--) {
		*page = 1;
		madvise((char *)page, size, MADV_DONTNEED);
	}
}

NOT_INLINED void first(long count)
{
	fault(count);
}

NOT_INLINED void later(long count)
{
	fault(count - 1);
	fault(1);
}

int main(void)
{
	char line[32];
	if (puts("begun") < 0 || fflush(stdout))
		return EXIT_FAILURE;
	for (long round = 0; fgets(line, sizeof(line), stdin); round++)
		(round ? later : first)(number(line));
	return EXIT_SUCCESS;
}
