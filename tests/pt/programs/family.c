/*
 * Starts threads, loads two libraries in turn at one address, and forks two children, of which one becomes
 * another program.
 *
 * usage: family LIBRARY LIBRARY PROGRAM
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *name)
{
	char text[64];
	for (int i = 0; i < 6; i++)
		snprintf(text, sizeof(text), "%s %d %d", (char *)name, i << 3 * i, getppid() > 0);
	return NULL;
}

static void visit(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY);
	if (!library)
		errx(1, "%s", dlerror());
	((unsigned (*)(unsigned))dlsym(library, "collatz"))(27);
	dlclose(library);
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, "thread");
	if (fork() == 0) {
		visit(argv[2]);
		_exit(0);
	}
	if (fork() == 0) {
		work("child");
		execv(argv[3], argv + 3);
		_exit(1);
	}
	work("parent");
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	visit(argv[1]);
	visit(argv[2]);
	while (wait(NULL) > 0)
		;
	return 0;
}
