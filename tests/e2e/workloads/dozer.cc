/* Waits in two functions of its own, through the standard library, on threads that lambdas start. */
#include <chrono>
#include <thread>

static void fetch_page()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

static void update_index()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(150));
}

int main()
{
	std::thread first([] { fetch_page(); }), second([] { update_index(); });
	first.join();
	second.join();
}
