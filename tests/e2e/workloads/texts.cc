// Spends its time in memcpy, which it reaches through a function of the standard library's in its own binary.
#include <ctime>
#include <map>
#include <string>

#include "burn.h"

using Texts = std::map<int, std::string>;

#ifndef COPYING
#define COPYING NOT_INLINED
#endif

COPYING size_t copy_texts(const Texts &texts)
{
	return Texts(texts).size();
}

int main(int argc, char **argv)
{
	Texts texts;
	for (int key = 0; key < 100; key++)
		texts[key] = std::string(10000, 'a');
	while (argc == 2 && clock() < number(argv[1]) * (CLOCKS_PER_SEC / 1000))
		copy_texts(texts);
	return argc != 2;
}
