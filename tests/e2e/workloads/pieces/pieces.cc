// A program that is never run: lambdas, local classes and templates, inlined into one another.
#include <algorithm>
#include <map>
#include <vector>

int main(int count, char **)
{
	struct local {
		static __attribute__((noinline)) long gather(std::vector<long> &values)
		{
			std::sort(values.begin(), values.end(), [](long a, long b) { return a % 7 < b % 7; });
			return values.front();
		}
	};
	std::map<int, std::vector<long>> lists;
	for (int i = 0; i < count; i++)
		lists[i % 5].push_back(i);
	return (int)local::gather(lists[count]);
}
