/* Profiles one part of its own work into a recording, which `perfwick report` then shows. */
#include <perfwick/perfwick.h>
#include <stdio.h>
#include <time.h>

__attribute__((noinline)) static unsigned long count_primes(void)
{
	unsigned long primes = 0, number = 2;
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;) {
		for (unsigned long last = number + 1000; number < last; number++) {
			unsigned long divisor = 2;
			while (divisor * divisor <= number && number % divisor)
				divisor++;
			primes += divisor * divisor > number;
		}
	}
	return primes;
}

static void print_notice(void *stream, const char *line)
{
	fprintf(stream, "%s\n", line);
}

int main(int argc, char **argv)
{
	struct wick_sampler_opts opts = {
		.size = sizeof(opts), .frequency = 1000, .notice = print_notice, .notice_context = stderr
	};
	struct wick_sampler *sampler;
	struct wick_error *error = wick_sampler_start(argc > 1 ? argv[1] : "perf.data", &opts, &sampler);
	if (!error) {
		printf("%lu primes\n", count_primes());
		error = wick_sampler_stop(sampler);
	}
	if (!error)
		printf("%llu samples\n", (unsigned long long)wick_sampler_health(sampler)->samples);
	wick_sampler_free(sampler);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", wick_error_message(error));
	wick_error_free(error);
	return 1;
}
