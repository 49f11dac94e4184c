// Spends its time in two lambdas, each of which is inlined into the library's code that it is handed to.
#include <functional>
#include <thread>

namespace
{
volatile long sink;

__attribute__((noinline)) void run(const std::function<void()> &work)
{
	work();
	sink = 0;
}
} // namespace

int main()
{
	run([] {
		for (long i = 0; i < 200000000; i++)
			sink = i;
	});
	std::thread([] {
		for (long i = 0; i < 200000000; i++)
			sink = -i;
	}).join();
}
