#include "cli/shrinking.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size;
static atomic_bool was_seen;

static void fill_with_zeros(int number, siginfo_t *info, void *context)
{
	(void)context;
	int saved = errno;
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;
	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
		was_seen = true;
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

void shrinking_survive(void)
{
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = fill_with_zeros, .sa_flags = SA_SIGINFO },
		  NULL);
}

bool shrinking_was_seen(void)
{
	return was_seen;
}
