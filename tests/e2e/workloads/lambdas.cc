// Spends its time in a lambda and an algorithm that are inlined into tally(), as that is into main().
#include <algorithm>
#include <vector>

#include "burn.h"

INLINED long tally(const std::vector<int> &numbers, int divisor)
{
	return std::count_if(numbers.begin(), numbers.end(),
			     [=](int number) { return number % divisor == 3; });
}

int main(int argc, char **argv)
{
	std::vector<int> numbers(100000, argc);
	volatile long sum = 0;
	for (int divisor = 5; argc == 2 && used_microseconds() < 1000 * number(argv[1]); divisor++)
		sum = sum + tally(numbers, divisor);
	return argc != 2;
}
