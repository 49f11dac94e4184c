// Spends its time in copying strings for lambdas, which the library's sort calls.
#include <algorithm>
#include <string>
#include <vector>

#include "burn.h"

using Texts = std::vector<std::string>;

NOT_INLINED void by_name(Texts texts)
{
	std::sort(texts.begin(), texts.end(), [](std::string a, std::string b) { return a < b; });
}

NOT_INLINED void by_last(Texts texts)
{
	std::stable_sort(texts.begin(), texts.end(), [](auto a, auto b) { return a.back() < b.back(); });
}

int main(int argc, char **argv)
{
	Texts texts;
	for (int key = 0; key < 1000; key++)
		texts.push_back(std::string(3000, 'a') + std::to_string(key * 7919 % 1009));
	while (argc == 2 && used_microseconds() < 1000 * number(argv[1])) {
		by_name(texts);
		by_last(texts);
	}
	return argc != 2;
}
