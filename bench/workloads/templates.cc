// Header-only JSON, std::regex and containers: long names and deep inlining.
// usage: templates MILLISECONDS_OF_CPU_TIME
#include <algorithm>
#include <ctime>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>
#include <string>
#include <vector>
using nlohmann::json;

static json make_tree(int depth, unsigned seed)
{
	json node = { { "name", "item_" + std::to_string(seed % 9973) }, { "weight", seed / 7.0 } };
	for (unsigned i = 0; depth > 0 && i < 4; i++)
		node["children"].push_back(make_tree(depth - 1, seed * 31 + i));
	return node;
}

static size_t count_names(const std::string &text)
{
	static const std::regex pattern("([a-z]+)_([0-9]+)");
	std::map<std::string, int> counts;
	for (std::sregex_iterator it(text.begin(), text.end(), pattern), end; it != end; ++it)
		counts[it->str()]++;
	std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
	std::stable_sort(sorted.begin(), sorted.end(),
			 [](const auto &a, const auto &b) { return a.second > b.second; });
	return sorted.size();
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	size_t total = 0;
	for (unsigned round = 0; std::clock() / (CLOCKS_PER_SEC / 1000) < std::stol(argv[1]); round++) {
		std::string text = make_tree(4, round).dump();
		json tree = json::from_cbor(json::to_cbor(json::parse(text)));
		total += count_names(text) + tree.flatten().size();
	}
	return total == 0;
}
