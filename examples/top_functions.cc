// Lists the functions that the first event's samples fell in, over any number of recordings.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <perfwick/perfwick.h>
#include <stdexcept>
#include <vector>

struct row {
	const wick_frame *frame;
	uint64_t weight;
};

static void check(wick_error *error)
{
	std::unique_ptr<wick_error, decltype(&wick_error_free)> owned(error, wick_error_free);
	if (error)
		throw std::runtime_error(wick_error_message(error));
}

static std::vector<row> add_up(wick_reader *reader)
{
	std::vector<row> rows; // by function_id, so no sample costs a search or a comparison of names
	const wick_sample *sample;
	while (check(wick_reader_next(reader, &sample)), sample) {
		const wick_frame *frame = sample->stack[0];
		if (sample->event->index != 0)
			continue;
		if (frame->function_id >= rows.size())
			rows.resize(frame->function_id + 1);
		rows[frame->function_id].frame = frame;
		rows[frame->function_id].weight += sample->period;
	}
	return rows;
}

int main(int argc, char **argv)
try {
	wick_reader_opts opts{};
	opts.size = sizeof(opts);
	opts.flags = WICK_READER_NO_INLINE;
	opts.notice = [](void *, const char *line) { std::fprintf(stderr, "%s\n", line); };
	wick_reader *opened;
	check(wick_reader_open_all(argv + 1, static_cast<size_t>(argc - 1), &opts, &opened));
	std::unique_ptr<wick_reader, decltype(&wick_reader_free)> reader(opened, wick_reader_free);

	std::vector<row> rows = add_up(reader.get());
	std::stable_sort(rows.begin(), rows.end(), [](row a, row b) { return a.weight > b.weight; });
	for (row each : rows)
		if (each.weight)
			std::printf("%14llu  %s (%s)\n", static_cast<unsigned long long>(each.weight),
				    each.frame->function, each.frame->binary);
	return 0;
} catch (const std::exception &failure) {
	std::fprintf(stderr, "%s\n", failure.what());
	return 1;
}
