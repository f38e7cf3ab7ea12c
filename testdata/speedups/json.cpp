// Usage: json SEED ROUNDS. Builds, prints, parses and compares documents.
#include <cstdio>
#include <nlohmann/json.hpp>

#include "random.h"

using nlohmann::json;

static json make_record(uint64_t *state, unsigned int longest_list)
{
	json record;
	record["id"] = random_below(state, 1000000);
	record["name"] = "user \"" + std::to_string(random_below(state, 100000)) + "\"";
	record["score"] = random_below(state, 100000) / 7.0;
	record["active"] = random_below(state, 2) == 0;
	for (unsigned int left = random_below(state, longest_list); left > 0; left--)
		record["visits"].push_back(random_below(state, 1000));
	return record;
}

static size_t run(uint64_t state, long rounds)
{
	unsigned int longest_list = 4 + random_below(&state, 12);
	size_t total = 0;
	for (long round = 0; round < rounds; round++) {
		json document;
		for (int i = 0; i < 200; i++)
			document.push_back(make_record(&state, longest_list));
		std::string text = document.dump(round % 2 ? 2 : -1);
		total += text.size() + (json::parse(text) == document);
	}
	return total;
}

int main(int argc, char **argv)
try {
	if (argc != 3)
		return 2;
	printf("%zu\n", run(strtoul(argv[1], nullptr, 10), strtol(argv[2], nullptr, 10)));
	return 0;
} catch (...) {
	return 1;
}
