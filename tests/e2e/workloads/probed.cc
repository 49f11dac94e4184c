// Calls its functions a known number of times: in the main thread, in another, in a child and after an exec.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static volatile long sum;

extern "C" KEEP void tick()
{
	sum = sum + 1;
}
extern "C" KEEP void tock()
{
	sum = sum + 2;
}

namespace shapes
{
KEEP void area(int side)
{
	sum = sum + side;
}
KEEP void area(int width, int height)
{
	sum = sum + width * height;
}
template <typename T> KEEP T twice(T value)
{
	return value + value;
}
} // namespace shapes

static void *repeat(void *count)
{
	for (long i = 0; i < (long)count; i++)
		tick();
	return nullptr;
}

static bool succeeds(pid_t child)
{
	int status;
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "again"))
		return repeat((void *)8) != nullptr;
	if (argc > 1 && (puts("ready"), fflush(stdout), getchar() == EOF))
		return 1;
	repeat((void *)1);
	pthread_t thread;
	if (pthread_create(&thread, nullptr, repeat, (void *)2) || pthread_join(thread, nullptr))
		return 2;
	pid_t child = fork();
	if (!child)
		_exit(repeat((void *)4) != nullptr);
	if (!succeeds(child))
		return 3;
	if (!(child = fork()))
		_exit(execl("/proc/self/exe", argv[0], "again", nullptr));
	for (int i = 0; i < 3; i++) {
		tock();
		shapes::area(i);
		sum = sum + getppid() + shapes::twice(i);
	}
	shapes::area(2, 3);
	return succeeds(child) ? 0 : 4;
}
